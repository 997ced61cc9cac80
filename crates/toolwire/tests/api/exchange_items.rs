//! The wrapper that gptel puts around an array's schema.

use serde_json::{Value, json};
use toolwire::{Api, Gateway, Response};

use crate::support::conversation::Part::Text;
use crate::support::conversation::*;

fn wrapper() -> Value {
    json!({"type": "object", "properties": {"items": {"type": "array", "items": schema()}},
        "required": ["items"], "additionalProperties": false, "propertyOrdering": ["items"]})
}

fn text_for_client(
    gateway: &Gateway,
    api: Api,
    streams: bool,
    schema: &Value,
    wire: &str,
) -> String {
    let (mut exchange, _) = start(gateway, api, streams, &asking_for_output(api, streams, schema));
    let relayed = relay(&mut exchange, answer(api, &[Text(wire)]).bytes(streams));
    Response::parse(api, relayed).unwrap().text().to_owned()
}

#[test]
fn it_is_taken_off_only_when_asked() {
    let wire = format!(r#"{{"items":[{WIRE}]}}"#);
    for api in [Api::OpenAiChat, Api::OpenAiResponses, Api::Anthropic] {
        for streams in [false, true] {
            let text = |gateway| text_for_client(&gateway, api, streams, &wrapper(), &wire);
            assert_eq!(text(strict().unwrap_items(true)), format!("[{SOURCE}]"), "{api}");
            assert_eq!(text(strict()), format!(r#"{{"items":[{SOURCE}]}}"#), "{api}");
        }
    }
}

#[test]
fn an_object_that_only_resembles_it_stays() {
    let differences = [
        ("/description", json!("A basket.")),
        ("/required", json!([])),
        ("/additionalProperties", json!({"type": "string"})),
        ("/properties/count", json!({"type": "integer"})),
        ("/properties/items/type", json!(["array", "null"])),
        ("/properties/items/items", json!({"$ref": "#/properties/items"})),
    ];
    let gateway = Gateway::new().unwrap_items(true);
    for (path, value) in differences {
        let (mut schema, (parent, key)) = (wrapper(), path.rsplit_once('/').unwrap());
        schema.pointer_mut(parent).unwrap()[key] = value;
        let text = text_for_client(&gateway, Api::OpenAiChat, false, &schema, r#"{"items":[]}"#);
        assert_eq!(text, r#"{"items":[]}"#, "{path}");
    }
}

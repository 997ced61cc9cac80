//! OpenAPI operations as tools.

use serde_json::{Value, json};
use toolwire::{
    ChangeCode, CompiledTools, ErrorCode, OpenApi, Operation, Status, ToolResult, Tools,
};

use crate::support::{decode, target, value};

pub(crate) fn document(version: &str, paths: Value, schemas: Value) -> OpenApi {
    let scheme = json!({"type": "apiKey", "in": "query", "name": "key"});
    let document = json!({"openapi": version, "servers": [{"url": "https://example.org/v1"}], "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"key": scheme}}});
    OpenApi::parse(document.to_string()).unwrap()
}

fn posting(schema: Value, schemas: Value) -> OpenApi {
    let body = json!({"required": true, "content": {"application/json": {"schema": schema}}});
    document("3.0.3", json!({"/pets/{id}": {"post": {"requestBody": body}}}), schemas)
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn compile(api: &OpenApi) -> CompiledTools {
    api.tools().compile(&target("anthropic"))
}

fn accepts(api: &OpenApi, arguments: Value) -> bool {
    let tools = compile(api);
    decode(
        tools.iter().next().unwrap_or_else(|| panic!("{:?}", tools.errors())).compiled(),
        &arguments,
    )
    .is_ok()
}

fn input_schema(api: &OpenApi) -> Value {
    value(&api.tools().to_mcp())["tools"][0]["inputSchema"].clone()
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn names_are_readable_unique_and_unchanged_by_selection() {
    let paths = json!({"/pets": {"get": {"operationId": "list", "tags": ["pets"]}, "post": {"operationId": "list"}},
        "/pets/{id}/toys": {"get": {"summary": "Toys.", "description": "All of them."}}, "/pets/by/id/toys": {"get": {}}});
    let api = document("3.1.0", paths, json!({}));
    let names =
        |api: &OpenApi| api.operations().iter().map(Operation::name).collect::<Vec<_>>().join(" ");
    assert_eq!(names(&api), "list post_pets get_pets_by_id_toys get_pets_by_id_toys_2");
    assert_eq!(value(&api.tools().to_mcp())["tools"][2]["description"], "Toys.\n\nAll of them.");
    assert_eq!(
        names(
            &api.select(|operation| operation.method() == "POST" || operation.tags().eq(["pets"]))
        ),
        "list post_pets"
    );
}

#[test]
fn a_body_is_flat_unless_a_name_collides_and_has_only_what_it_reaches() {
    let schemas = json!({
        "Named": {"properties": {"id": {"type": "integer", "readOnly": true}, "name": {"type": "string"}}},
        "Pet": {"allOf": [reference("Named"), {"properties": {"owner": reference("Owner")}, "required": ["id", "name"]}]},
        "Owner": {"type": "object", "nullable": true, "properties": {"friend": reference("Owner")}},
        "Unused": {"type": "string"}});
    let nested = posting(reference("Pet"), schemas.clone());
    assert_eq!(keys(&input_schema(&nested)["properties"]), ["id", "body"]);
    assert_eq!(keys(&input_schema(&nested)["$defs"]), ["Pet", "Named", "Owner"]);
    assert!(accepts(
        &nested,
        json!({"id": "1", "body": {"name": "Rex", "owner": {"friend": null}}})
    ));

    let body = json!({"content": {"application/json": {"schema": reference("Pet")}}});
    let flat = document("3.0.3", json!({"/pets": {"post": {"requestBody": body}}}), schemas);
    assert_eq!(keys(&input_schema(&flat)["properties"]), ["name", "owner"]);
    // The body is optional, but has a required property.
    assert!(accepts(&flat, json!({})) && !accepts(&flat, json!({"owner": null})));
}

#[test]
fn a_discriminator_s_values_reach_the_model() {
    let subtype = |name: &str| json!({"allOf": [reference("Pet"), {"properties": {name: {"type": "boolean"}}}]});
    let base = json!({"type": "object", "properties": {"kind": {"type": "string"}},
        "discriminator": {"propertyName": "kind", "mapping": {"cat": "#/components/schemas/Cat"}}});
    let mut listing = base.clone();
    listing["oneOf"] = json!([reference("Cat"), reference("Dog")]);
    for pet in [base, listing] {
        let api = posting(
            reference("Pet"),
            json!({"Pet": pet, "Cat": subtype("purrs"), "Dog": subtype("barks")}),
        );
        let accepts = |body: Value| accepts(&api, json!({"id": "1", "body": body}));
        assert!(accepts(json!({"kind": "cat", "purrs": true})) && accepts(json!({"kind": "Dog"})));
        assert!(!accepts(json!({"kind": "cat", "purrs": 7})) && !accepts(json!({"kind": "fish"})));
    }
}

#[test]
fn credentials_are_never_parameters() {
    let parameter = |(location, name): (&str, &str)| json!({"in": location, "name": name});
    let all = [
        ("query", "key"),
        ("header", "Authorization"),
        ("header", "X-Auth-Token"),
        ("query", "access_token"),
        ("header", "Host"),
        ("query", "page_token"),
        ("header", "page_token"),
    ];
    let api =
        document("3.1.0", json!({"/": {"parameters": all.map(parameter), "get": {}}}), json!({}));
    assert_eq!(keys(&input_schema(&api)["properties"]), ["page_token", "header_page_token"]);
    assert_eq!(
        compile(&api)
            .report()
            .iter()
            .filter(|change| change.code() == ChangeCode::HiddenParameter)
            .count(),
        5
    );
}

#[test]
fn an_operation_that_cannot_be_imported_is_set_aside_with_its_place() {
    let remote = json!({"parameters": [{"$ref": "other.yaml#/Id"}]});
    let paths = json!({"/a": {"get": remote, "put": {"parameters": [{"name": "x"}]}, "post": {}}, "/b": {"$ref": "#/gone"}});
    let tools = compile(&document("3.1.0", paths, json!({})));
    assert_eq!(tools.iter().count(), 1);
    let codes: Vec<ErrorCode> = tools.errors().iter().map(|error| error.code()).collect();
    assert_eq!(codes, [ErrorCode::RemoteRef, ErrorCode::InvalidOperation, ErrorCode::DanglingRef]);
    assert_eq!(
        (tools.errors()[0].tool(), tools.errors()[0].path()),
        (Some("get_a"), Some("/paths/~1a/get/parameters/0/$ref"))
    );
}

#[test]
fn a_response_s_schema_describes_the_result_s_data() {
    let list = json!({"type": "array", "items": reference("Pet")});
    let responses = json!({"200": {"content": {"application/json": {"schema": list}}}, "404": {}});
    let pet = json!({"properties": {"id": {"readOnly": true}, "secret": {"writeOnly": true}}, "required": ["id", "secret"]});
    let api =
        document("3.0.3", json!({"/": {"get": {"responses": responses}}}), json!({"Pet": pet}));
    let schema = value(&api.operations()[0].output_schema().unwrap());
    let validator = crate::support::oracle::for_source(&schema);
    let is_valid = |body: &str| {
        validator.is_valid(&value(
            &ToolResult::from_http(200, "application/json", body.as_bytes()).data().unwrap(),
        ))
    };
    assert!(is_valid(r#"[{"id": 1}]"#) && !is_valid("[{}]"));
    assert_eq!(value(&api.tools().to_mcp())["tools"][0]["outputSchema"], schema);
}

#[test]
fn an_error_status_is_a_failure_with_its_body_and_an_image_stays_one() {
    let failure = ToolResult::from_http(404, "application/json", br#"{"detail": "No pet"}"#);
    assert_eq!(failure.status(), Status::Failure);
    assert_eq!(
        value(&failure.to_copilot())["textResultForLlm"],
        "HTTP 404\n{\"detail\": \"No pet\"}"
    );
    let image = ToolResult::from_http(200, "application/octet-stream", b"\x89PNG\r\n\x1a\n");
    assert_eq!(value(&image.to_mcp())["content"][0]["mimeType"], "image/png");
    assert_eq!(
        value(&ToolResult::from_http(204, "", b"").to_mcp())["content"][0]["text"],
        "HTTP 204"
    );
}

#[cfg(feature = "yaml")]
#[test]
fn a_swagger_document_in_yaml_is_a_source_of_tools() {
    let yaml = "swagger: 2.0\npaths:\n  /pets:\n    get:\n      parameters:\n        - {name: n, in: query, type: integer, maximum: 5}\n";
    let tools = value(&Tools::parse(yaml).unwrap().to_mcp());
    assert_eq!(
        tools["tools"][0]["inputSchema"]["properties"]["n"],
        json!({"type": "integer", "maximum": 5})
    );
}

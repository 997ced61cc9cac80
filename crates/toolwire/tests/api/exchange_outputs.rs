//! A structured output among other text, other outputs and calls.

use serde_json::json;
use toolwire::Api;

use crate::support::conversation::Part::{Call, Text};
use crate::support::conversation::*;
use crate::support::trip::trip;

const CUT: &str = r#"{"count":3,"labels":[{"key":"a","value":"b"},"#;

fn text_for(api: Api, streams: bool, parts: &[Part<'_>], is_cut_off: bool) -> String {
    let given = Answer { api, parts, is_cut_off }.bytes(streams);
    let trip = trip(&strict(), api, &asking_for_output(api, streams, &schema()), &[&given]);
    assert!(!trip.got.contains(r#"key\":"#), "{api}: {}", trip.got);
    trip.response(api).text().to_owned()
}

#[test]
fn no_prose_or_call_beside_it_lets_the_wire_form_through() {
    let (led, thought, fenced, inside) = (
        format!("Here it is: {CUT}"),
        format!("<think>use {{x}}</think>\n{CUT}"),
        format!("```json\n{WIRE}\n```"),
        format!("Sure, {WIRE} is it."),
    );
    for (api, streams) in modes() {
        for parts in [&[Text(&led)][..], &[Text(&thought)], &[Text("Let me see."), Text(CUT)]] {
            assert!(
                text_for(api, streams, parts, true).ends_with(r#"{"count":3,"labels":{"a":"b""#),
                "{api} {parts:?}"
            );
        }
        assert_eq!(
            text_for(api, streams, &[Text(&inside)], false),
            format!("Sure, {SOURCE} is it.")
        );
        assert_eq!(text_for(api, streams, &[Text(&fenced), Call("a", "f", "{}")], false), SOURCE);
    }
}

#[test]
fn each_of_several_outputs_is_restored() {
    for (api, streams) in [Api::OpenAiResponses, Api::Anthropic]
        .into_iter()
        .flat_map(|api| [(api, false), (api, true)])
    {
        assert_eq!(text_for(api, streams, &[Text(WIRE); 3], false), SOURCE.repeat(3));
        assert!(
            text_for(api, streams, &[Text(WIRE), Text(CUT)], true)
                .starts_with(&format!("{SOURCE}{{\"count\":3"))
        );
    }
}

#[test]
fn a_refusal_with_a_link_is_prose() {
    let refusal = "I cannot.\n[Policy](http://x) says no.";
    for (api, streams) in modes() {
        assert_eq!(text_for(api, streams, &[Text(refusal)], false), refusal);
    }
}

#[test]
fn a_stream_without_deltas_gets_none() {
    let api = Api::OpenAiResponses;
    let item = |text: &str| json!({"type": "message", "id": "m", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
    let stream = |text: &str, has_items: bool| {
        let mut all =
            vec![json!({"type": "response.created", "response": {"id": "r", "output": []}})];
        if has_items {
            all.push(json!({"type": "response.output_item.added", "output_index": 0, "item": {"type": "message", "id": "m", "content": []}}));
            all.push(
                json!({"type": "response.output_item.done", "output_index": 0, "item": item(text)}),
            );
        }
        all.push(json!({"type": "response.completed", "response": {"id": "r", "status": "completed", "output": [item(text)]}}));
        events(all)
    };
    for has_items in [true, false] {
        let trip = trip(
            &strict(),
            api,
            &asking_for_output(api, true, &schema()),
            &[&stream(WIRE, has_items)],
        );
        assert_eq!(trip.got, stream(SOURCE, has_items));
    }
}

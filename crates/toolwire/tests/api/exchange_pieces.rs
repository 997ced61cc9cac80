//! Outputs, and the calls of chosen tools, that are restored while they stream.

use serde_json::{Value, json};
use toolwire::{Api, Exchange, Fate};

use crate::support::conversation::Part::Call;
use crate::support::conversation::*;

const API: Api = Api::OpenAiChat;

/// What the client has at this path of each delta, after each piece of the text and at the end.
fn seen(
    exchange: &mut Exchange,
    text: &str,
    size: usize,
    delta: impl Fn(&str) -> Value,
    path: &str,
) -> Vec<String> {
    let letters = Vec::from_iter(text.chars());
    let pieces = letters.chunks(size).map(|piece| chunk(delta(&String::from_iter(piece))));
    let end = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]});
    let mut so_far = String::new();
    let after = |event: String| {
        for line in String::from_utf8(exchange.push(event).unwrap()).unwrap().lines() {
            let event = line
                .strip_prefix("data: ")
                .and_then(|data| serde_json::from_str::<Value>(data).ok())
                .unwrap_or_default();
            so_far += event["choices"][0]["delta"]
                .pointer(path)
                .and_then(Value::as_str)
                .unwrap_or_default();
        }
        so_far.clone()
    };
    let mut seen = Vec::from_iter(
        pieces
            .chain([end])
            .map(|event| events([event]))
            .chain(["data: [DONE]\n\n".into()])
            .map(after),
    );
    seen.dedup();
    seen
}

fn output(text: &str, size: usize) -> Vec<String> {
    let (mut exchange, _) = start(&strict(), API, true, &asking_for_output(API, true, &schema()));
    seen(&mut exchange, text, size, |piece| json!({"content": piece}), "/content")
}

#[test]
fn an_output_grows_in_the_source_s_form_and_is_whole_only_at_the_end() {
    let wire =
        r#"{"count": 3, "labels": [{"key": "a", "value": "b"}, {"key": "c", "value": "d"}]}"#;
    let expected = [
        "",
        r#"{"#,
        r#"{"count":3"#,
        r#"{"count":3,"labels":{"#,
        r#"{"count":3,"labels":{"a":"b""#,
    ];
    assert_eq!(output(wire, 1)[..5], expected);
    assert_eq!(
        output(wire, 1)[5..],
        [r#"{"count":3,"labels":{"a":"b","c":"d""#, r#"{"count":3,"labels":{"a":"b","c":"d"}}"#]
    );
}

#[test]
fn however_it_is_split_a_stream_gives_what_decoding_gives() {
    let compiled = toolwire::Schema::parse(schema().to_string())
        .unwrap()
        .compile(&"openai-strict".parse().unwrap())
        .unwrap();
    for text in [
        WIRE,
        r#"{"labels": null, "count": 12}"#,
        r#"{"count": "3", "labels": [{"key": "é\n", "value": "\ud83d\ude00 and more"}],}"#,
        r#"{"count": 3, "labels": {"a": "b"}}"#,
        r#"{"Count": 3, "labels": []}"#,
        "```json\n{'count': 3}\n```",
    ] {
        for size in 1..9 {
            let expected = compiled.decode(text).unwrap().value().to_string();
            assert_eq!(output(text, size).last(), Some(&expected), "{text} by {size}");
        }
    }
}

#[test]
fn only_a_named_tool_s_call_streams() {
    for (names, least, most) in [(&["notes.save"][..], 5, 99), (&["other"], 2, 2)] {
        let (mut exchange, _) =
            start(&strict().streamed_tools(names.iter().copied()), API, true, &request(API, true));
        let delta = |piece: &str| json!({"tool_calls": [{"index": 0, "id": "a", "function": {"name": "notes_save", "arguments": piece}}]});
        let seen = seen(&mut exchange, WIRE, 2, delta, "/tool_calls/0/function/arguments");
        assert!((least..=most).contains(&seen.len()) && seen.last().unwrap() == SOURCE, "{seen:?}");
    }
}

#[test]
fn a_streamed_call_is_the_same_call_on_every_api() {
    for api in apis() {
        let (mut exchange, _) =
            start(&strict().streamed_tools(["notes.save"]), api, true, &request(api, true));
        let parts = [Call("a", "notes_save", WIRE), Call("b", "notes_save", WIRE)];
        let got = relay(&mut exchange, answer(api, &parts).bytes(true));
        assert_eq!(calls_in(api, &got), [["notes.save", SOURCE]; 2], "{got}");
        assert!(exchange.report().calls().all(|call| call.fate() == Fate::Valid));
    }
}

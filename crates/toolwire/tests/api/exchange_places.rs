//! A tool or an output is compiled wherever a request declares or names it.

use serde_json::{Value, json};
use toolwire::{Api, Gateway};

use crate::support::conversation::Part::Call;
use crate::support::conversation::*;

const API: Api = Api::Anthropic;

fn with(fields: Value) -> Value {
    let mut asked = request(API, false);
    asked.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    asked
}

fn search_result(names: &[&str]) -> Value {
    let found = Vec::from_iter(
        names.iter().map(|name| json!({"type": "tool_reference", "tool_name": name})),
    );
    json!({"type": "tool_search_tool_result", "tool_use_id": "s", "content": {"tool_references": found}})
}

#[test]
fn a_tool_has_one_name_in_a_request() {
    let change =
        |kind| json!({"type": kind, "tool": {"type": "tool_reference", "name": "notes.save"}});
    let asked = with(json!({
        "context_management": {"edits": [{"exclude_tools": ["notes.save"], "clear_tool_inputs": ["notes.save"]}]},
        "messages": [
            {"role": "assistant", "content": [{"type": "server_tool_use", "id": "s"}, search_result(&["gone", "notes.save"])]},
            {"role": "system", "content": [change("tool_addition"), change("tool_removal")]},
        ],
    }));
    let (mut exchange, sent) = start(&Gateway::new(), API, false, &asked);
    assert_eq!(
        ["notes.save", "notes_save", "gone"].map(|name| sent.to_string().matches(name).count()),
        [0, 6, 0]
    );
    let got = relay(
        &mut exchange,
        json!({"content": [search_result(&["notes_save"])], "stop_reason": "end_turn"}).to_string(),
    );
    assert_eq!(
        serde_json::from_str::<Value>(&got).unwrap()["content"][0],
        search_result(&["notes.save"])
    );
}

#[test]
fn a_call_is_judged_by_the_latest_definition() {
    let definition = json!({"name": "notes.save", "input_schema": {"type": "object", "properties": {"count": {"type": "string"}}}});
    let addition = json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": definition}});
    let (mut exchange, sent) = start(
        &Gateway::new(),
        API,
        false,
        &with(json!({"messages": [{"role": "system", "content": [addition]}]})),
    );
    assert_eq!(sent["messages"][0]["content"][0]["tool"]["definition"]["name"], "notes_save");
    let got = relay(
        &mut exchange,
        answer(API, &[Call("a", "notes_save", r#"{"count":"3"}"#)]).bytes(false),
    );
    assert_eq!(calls_in(API, &got), [["notes.save", r#"{"count":"3"}"#]]);
}

#[test]
fn a_cloud_s_path_is_rewritten_only_for_claude_s_body() {
    for path in [
        "/v1/publishers/anthropic/models/claude-opus-5:streamRawPredict",
        "/model/anthropic.claude-opus-5/invoke",
    ] {
        let is_renamed = |asked: Value| {
            String::from_utf8_lossy(&Gateway::new().exchange(path, asked.to_string().as_bytes()).1)
                .contains("notes_save")
        };
        assert!(is_renamed(with(json!({"anthropic_version": "v", "max_tokens": 9}))));
        assert!(!is_renamed(with(json!({"max_tokens": 9}))));
    }
}

#[test]
fn an_output_is_found_in_each_of_its_spellings() {
    let schema = json!({"type": "object", "properties": {"kind": {"const": "ewe"}}});
    for (api, asked) in [
        (
            Api::Gemini,
            json!({"generation_config": {"response_format": [{"text": {"mime_type": "APPLICATION_JSON", "schema": schema}}]}}),
        ),
        (
            Api::GeminiInteractions,
            json!({"response_format": [{"type": "text", "mime_type": "application/json", "schema": schema}]}),
        ),
        (
            Api::OpenAiChat,
            json!({"response_format": {"type": "json_schema", "json_schema": schema}}),
        ),
    ] {
        let sent = start(&Gateway::new().host("gemini"), api, false, &asked).1.to_string();
        assert!(sent.contains(r#""schema":{"#) && sent.contains(r#""enum":["ewe"]"#), "{sent}");
    }
}

#[test]
fn what_nobody_can_mend_is_sent_and_told() {
    let properties = json!({"berth": {"$ref": "#/$defs/gone"}, "knobs": {"type": "object", "additionalProperties": false}});
    let asked = with(
        json!({"tools": [{"name": "moor", "input_schema": {"type": "object", "properties": properties}}]}),
    );
    let (exchange, sent) = start(&Gateway::new(), API, false, &asked);
    assert_eq!(sent["tools"][0]["input_schema"]["properties"]["berth"], json!({}));
    assert!(
        exchange
            .report()
            .to_string()
            .ends_with("only {} fits moor at /input_schema/properties/knobs")
    );
    let (exchange, _) = start(&Gateway::new(), Api::Bedrock, false, &asked);
    assert!(exchange.report().to_string().ends_with("foreign-tool"));
}

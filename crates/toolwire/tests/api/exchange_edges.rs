//! Exchanges at the edge of what can be rewritten: built-in tools, outputs among other text, and
//! requests or retries that go wrong.

use serde_json::{Value, json};
use toolwire::{Api, ErrorCode, Fate, Gateway, Response};

use crate::support::conversation::Part::{Call, Text};
use crate::support::conversation::*;

fn asks_for_output(api: Api, streams: bool) -> Value {
    let (mut asked, format) = (
        bare_request(api, streams),
        json!({"type": "json_schema", "name": "o", "schema": schema()}),
    );
    match api {
        Api::Anthropic => asked["output_config"] = json!({"format": format}),
        Api::OpenAiResponses => asked["text"] = json!({"format": format}),
        _ => asked["response_format"] = json!({"type": "json_schema", "json_schema": format}),
    }
    asked
}

fn output_for(api: Api, streams: bool, parts: &[Part<'_>]) -> (String, Option<Fate>) {
    let (mut exchange, _) = start(&strict(), api, streams, &asks_for_output(api, streams));
    let got = relay(&mut exchange, answer(api, parts).bytes(streams));
    let text = Response::parse(api, got).unwrap().text().to_owned();
    (text, exchange.report().output().map(|output| output.fate()))
}

#[test]
fn an_output_is_the_last_block_of_text_and_the_others_stay() {
    for api in [Api::Anthropic, Api::OpenAiResponses] {
        for (streams, first) in
            [(false, "Let me search."), (true, "Let me search."), (false, r#"{"count":1}"#)]
        {
            let got = output_for(api, streams, &[Text(first), Text(WIRE)]);
            assert_eq!(got, (format!("{first}{SOURCE}"), Some(Fate::Valid)), "{api} {streams}");
        }
    }
}

#[test]
fn an_example_inside_a_refusal_is_no_output() {
    let refusal =
        r#"I cannot say. It would look like {"count":1,"labels":null} but I have no data."#;
    let got = output_for(Api::OpenAiChat, false, &[Text(refusal)]);
    assert_eq!(got, (refusal.replace(r#","labels":null"#, ""), Some(Fate::Invalid)));
    let introduced = format!("Here it is: {WIRE}\nAnything else?");
    assert_eq!(output_for(Api::OpenAiChat, false, &[Text(&introduced)]).0, SOURCE);
}

#[test]
fn no_output_reaches_the_client_in_its_wire_form() {
    let twice = r#"{"count":1,"labels":[{"key":"k","value":"v"},{"key":"k","value":"w"}]}"#;
    for streams in [false, true] {
        let (text, fate) = output_for(Api::OpenAiChat, streams, &[Text(twice)]);
        assert!(
            text.contains("The answer was not passed on") && !text.contains("\"key\""),
            "{text}"
        );
        assert!(serde_json::from_str::<Value>(&text).is_err());
        assert_eq!(fate, Some(Fate::Withheld));
        let beside_a_call = [Text(WIRE), Call("a", "other", "{}")];
        assert_eq!(output_for(Api::OpenAiChat, streams, &beside_a_call).0, SOURCE);
    }
}

#[test]
fn a_request_passes_as_it_is_if_rewriting_would_change_what_it_asks() {
    let api = Api::OpenAiResponses;
    let mut background = request(api, false);
    background["background"] = json!(true);
    let broken = json!({"type": "function", "name": "broken", "parameters": {"$ref": "#"}});
    let mut named = request(api, false);
    named["tools"].as_array_mut().unwrap().push(broken.clone());
    named["tool_choice"] = json!({"type": "function", "name": "broken"});
    let mut only = bare_request(api, false);
    (only["tools"], only["tool_choice"]) = (json!([broken]), json!("required"));

    let causes = [ErrorCode::Unsupported, ErrorCode::CircularRef, ErrorCode::CircularRef];
    for (asked, cause) in [background, named, only].iter().zip(causes) {
        let (exchange, sent) = start(&strict(), api, false, asked);
        assert_eq!(sent, *asked);
        assert_eq!(exchange.report().errors().next().unwrap().code(), cause);
    }
}

#[test]
fn a_cache_mark_outlives_a_tool_that_is_left_out() {
    let (mut asked, mark) = (request(Api::Anthropic, false), json!({"type": "ephemeral"}));
    let broken = json!({"name": "broken", "input_schema": {"$ref": "#"}, "cache_control": mark});
    asked["tools"].as_array_mut().unwrap().push(broken);
    assert_eq!(
        start(&Gateway::new(), Api::Anthropic, false, &asked).1["tools"][0]["cache_control"],
        mark
    );
}

#[test]
fn calls_to_built_in_tools_are_left_alone() {
    let mut asked = bare_request(Api::Gemini, false);
    asked["tools"] = json!([{"computerUse": {}}]);
    let (mut exchange, _) = start(&Gateway::new().retries(1), Api::Gemini, false, &asked);
    let given = answer(Api::Gemini, &[Call("a", "click_at", r#"{"x":1}"#)]).bytes(false);
    assert_eq!(relay(&mut exchange, &given), given);

    let api = Api::OpenAiChat;
    let turn = answer(api, &[Call("a", "$web_search", "{}")]).turn();
    let asked = json!({
        "tools": [{"type": "builtin_function", "function": {"name": "$web_search"}}],
        "messages": [turn[0], {"role": "tool", "tool_call_id": "a", "name": "$web_search", "content": "…"}],
    });
    assert_eq!(start(&Gateway::new(), api, false, &asked).1, asked);
}

#[test]
fn a_retry_that_fails_with_a_status_of_200_gives_the_attempt_before_it() {
    let (wrong, error) = (
        [Call("a", "notes_save", r#"{"count":0}"#)],
        r#"{"type":"error","error":{"message":"overloaded"}}"#,
    );
    for (api, streams) in
        [(Api::OpenAiChat, false), (Api::OpenAiChat, true), (Api::Anthropic, true)]
    {
        let failed = if streams { format!("data: {error}\n\n") } else { error.to_owned() };
        for second in [failed.as_str(), ""] {
            let (mut exchange, _) =
                start(&strict().retries(1), api, streams, &request(api, streams));
            let mut got = exchange.push(answer(api, &wrong).bytes(streams)).unwrap();
            assert!(exchange.finish().unwrap().retry().is_some());
            assert!(
                exchange.push(second).and_then(|_| exchange.finish()).is_err(),
                "{api} {second}"
            );
            got.extend(exchange.give_up().unwrap());
            assert_eq!(
                calls_in(api, &String::from_utf8(got).unwrap()),
                [["notes.save", r#"{"count":0}"#]]
            );
        }
    }
}

#[test]
fn a_stream_that_begins_with_a_call_is_kept_alive() {
    let (mut exchange, _) = start(&strict(), Api::Gemini, true, &request(Api::Gemini, true));
    let first = &answer(Api::Gemini, &[Call("a", "notes_save", WIRE)]).frames()[0];
    assert!(exchange.push(first).unwrap().is_empty());
    assert!(!exchange.keep_alive().is_empty());
}

#[test]
fn free_text_that_was_cut_off_cannot_run() {
    let call = json!({"index": 0, "id": "a", "type": "custom", "custom": {"name": "shell", "input": "rm -rf /tmp"}});
    let whole =
        json!({"choices": [{"message": {"tool_calls": [call]}, "finish_reason": "length"}]});
    let end = json!({"id": "r", "choices": [{"delta": {}, "finish_reason": "length"}]});
    let item = json!({"type": "custom_tool_call", "call_id": "a", "name": "shell", "input": "rm -rf /tmp"});
    for (api, streams, given) in [
        (Api::OpenAiChat, false, whole.to_string()),
        (Api::OpenAiChat, true, events([chunk(json!({"tool_calls": [call]})), end])),
        (
            Api::OpenAiResponses,
            false,
            json!({"status": "incomplete", "output": [item]}).to_string(),
        ),
    ] {
        let (mut exchange, _) = start(&strict(), api, streams, &request(api, streams));
        let got = relay(&mut exchange, given);
        assert!(calls_in(api, &got)[0][0] == "invalid" && !got.contains("custom"), "{got}");
        assert_eq!(exchange.report().calls().next().unwrap().fate(), Fate::Withheld);
    }
}

#[test]
fn a_past_call_is_not_credited_to_a_namesake() {
    let api = Api::OpenAiResponses;
    let mut asked = request(api, false);
    asked["input"] = json!([
        {"type": "function_call", "call_id": "a", "namespace": "mail", "name": "notes.save", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "done"},
    ]);
    assert_eq!(
        start(&Gateway::new(), api, false, &asked).1["input"][0]["name"],
        "mail__notes_save"
    );

    let mut asked = bare_request(Api::Ollama, false);
    let calls = ["a", "b"].map(|name| json!({"function": {"name": name, "arguments": {}}}));
    asked["messages"] = json!([{"role": "assistant", "tool_calls": calls}, {"role": "tool", "name": "b", "content": "done"}]);
    let sent = start(&Gateway::new(), Api::Ollama, false, &asked).1;
    assert_eq!([&sent["messages"][1]["tool_name"], &sent["messages"][2]["content"]], ["a", "done"]);
}

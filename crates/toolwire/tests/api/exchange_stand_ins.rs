//! A withheld call: what the client gets for it, and what the model sees of it later.

use serde_json::{Value, json};
use toolwire::{Api, Reply, Response, Step, ToolResult};

use crate::support::conversation::Part::Call;
use crate::support::conversation::*;

const BROKEN: &str = r#"{"count": 3, "labels"#;

/// The request after the client has answered the model's broken call, which came so many times.
fn after_broken_calls(api: Api, times: usize) -> Value {
    let mut asked = request(api, false);
    for number in 0..times {
        let (mut exchange, _) = start(&strict(), api, false, &asked);
        let id = format!("call{number}");
        let got =
            relay(&mut exchange, answer(api, &[Call(&id, "notes_save", BROKEN)]).bytes(false));
        let (response, result) =
            (Response::parse(api, &got).unwrap(), ToolResult::failure("No such tool."));
        let reply = Reply::new(api).messages([(&response.calls()[0], &result)]);
        let history = asked[history_key(api)].as_array_mut().unwrap();
        history.extend(response.turn().iter().chain(&reply).map(crate::support::value));
    }
    asked
}

#[test]
fn the_model_sees_what_it_wrote_and_why_that_failed() {
    for api in apis() {
        let sent = start(&strict(), api, false, &after_broken_calls(api, 1)).1;
        let history = sent[history_key(api)].to_string();
        assert!(
            history.contains(r#""name":"notes_save""#) && history.contains("labels"),
            "{api}: {history}"
        );
        assert!(
            history.contains("cut off") && !history.contains("No such tool"),
            "{api}: {history}"
        );
        assert!(!history.contains("invalid"), "{api}: {history}");
    }
}

#[test]
fn a_loop_of_stand_ins_ends() {
    let api = Api::Anthropic;
    let (mut exchange, _) = start(&strict(), api, false, &after_broken_calls(api, 3));
    let got = relay(&mut exchange, answer(api, &[Call("z", "notes_save", BROKEN)]).bytes(false));
    let got = Response::parse(api, got).unwrap();
    assert_eq!((got.calls().len(), got.stop_reason()), (0, "end_turn"));
    assert!(got.text().starts_with("A call to notes.save was not passed on"));
}

#[test]
fn a_stand_in_has_no_tool_s_name() {
    let (api, mut asked) = (Api::Anthropic, request(Api::Anthropic, false));
    asked["tools"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "invalid", "input_schema": {"type": "object"}}));
    let got = relay(
        &mut start(&strict(), api, false, &asked).0,
        answer(api, &[Call("a", "notes_save", BROKEN)]).bytes(false),
    );
    assert_eq!(calls_in(api, &got)[0][0], "invalid_");
}

/// Clients store stand-ins, so this form must stay readable.
#[test]
fn a_stored_stand_in_is_turned_back() {
    let (api, mut asked) = (Api::Anthropic, request(Api::Anthropic, false));
    let input =
        json!({"tool": "notes.save", "error": "a key is given twice", "text": "{\"count\": 3}"});
    asked["messages"].as_array_mut().unwrap().extend([
        json!({"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "invalid", "input": input}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "No such tool."}]}),
    ]);
    let sent = start(&strict(), api, false, &asked).1;
    assert_eq!(
        sent["messages"][1]["content"],
        json!([{"type": "tool_use", "id": "a", "name": "notes_save", "input": {"count": 3}}])
    );
    assert!(
        sent["messages"][2]["content"][0]["content"].to_string().contains("a key is given twice")
    );
}

#[test]
fn a_client_that_raises_on_an_unknown_tool_gets_what_is_safe_for_it() {
    let got = |api, user_agent: &str| {
        let (headers, body) = (
            vec![("User-Agent".to_owned(), user_agent.to_owned())],
            request(api, false).to_string(),
        );
        let mut driver = strict().drive("http://host", path(api, false), headers, body.as_bytes());
        driver.step();
        driver.answered(200, Vec::new());
        driver.received(answer(api, &[Call("a", "notes_save", BROKEN)]).bytes(false).as_bytes());
        driver.ended();
        let Step::Respond { body, .. } = driver.step() else { panic!() };
        calls_in(api, str::from_utf8(&body).unwrap())
    };
    let [[name, arguments]] = &got(Api::OpenAiChat, "Agents/Python 0.30.0")[..] else { panic!() };
    assert!(name == "notes.save" && arguments.starts_with("Not run"));
    assert!(got(Api::Gemini, "google-genai-sdk/3.12.0+afc gl-python/3.11").is_empty());
}

#[test]
fn a_whole_call_with_a_reason_that_nobody_knows_runs_as_it_would_directly() {
    let api = Api::OpenAiChat;
    for streams in [false, true] {
        let given = answer(api, &[Call("a", "notes_save", WIRE)])
            .bytes(streams)
            .replace(r#"reason":"tool_calls"#, r#"reason":"unknown"#);
        let (mut exchange, _) = start(&strict(), api, streams, &request(api, streams));
        assert_eq!(calls_in(api, &relay(&mut exchange, given)), [["notes.save", SOURCE]]);
    }
}

//! What the client gets for each kind of call and output, on every API, whole and streamed.

use serde_json::{Value, json};
use toolwire::{Api, ErrorCode, Fate, Gateway, Response, Stop};

use crate::support::conversation::Part::{Call, Text};
use crate::support::conversation::*;

fn through(provider: Answer<'_>, streams: bool) -> (String, Vec<Fate>) {
    let (mut exchange, _) =
        start(&strict(), provider.api, streams, &request(provider.api, streams));
    let got = relay(&mut exchange, provider.bytes(streams));
    (got, exchange.report().calls().map(|call| call.fate()).collect())
}

#[test]
fn calls_are_restored_and_repaired_wherever_the_answer_has_them() {
    let slip = WIRE.replace('3', "\"3\"");
    for (api, streams) in modes() {
        let parts = [
            Text("Saving."),
            Call("a", "notes_save", WIRE),
            Call("b", "functions.notes_save", &slip),
        ];
        let (got, fates) = through(answer(api, &parts), streams);
        assert_eq!(calls_in(api, &got), [["notes.save", SOURCE]; 2], "{got}");
        assert_eq!(Response::parse(api, &got).unwrap().text(), "Saving.");
        assert!(!got.contains("notes_save") && !got.contains("key"), "{got}");
        assert_eq!(fates, [Fate::Valid; 2], "{api}");
    }
}

#[test]
fn an_invalid_call_is_restored_for_the_client_to_refuse() {
    for (api, streams) in modes() {
        let (got, fates) =
            through(answer(api, &[Call("a", "notes_save", &WIRE.replace('3', "0"))]), streams);
        assert_eq!(calls_in(api, &got), [["notes.save", &SOURCE.replace('3', "0")]]);
        assert_eq!(fates, [Fate::Invalid]);
    }
}

#[test]
fn a_call_that_was_cut_off_or_cannot_be_restored_cannot_run() {
    let twice = r#"{"count":3,"labels":[{"key":"a","value":"b"},{"key":"a","value":"c"}]}"#;
    for (api, streams) in modes() {
        for (arguments, is_cut_off) in [(WIRE, true), (r#"{"count":12"#, false), (twice, false)] {
            let parts = [Call("a", "notes_save", arguments)];
            let (got, fates) = through(Answer { is_cut_off, ..answer(api, &parts) }, streams);
            assert_eq!(fates, [Fate::Withheld], "{api} {arguments}");
            let [[name, stand_in]] = &calls_in(api, &got)[..] else { panic!("{got}") };
            let stand_in: Value = serde_json::from_str(stand_in).unwrap();
            assert_eq!((&**name, &stand_in["tool"]), ("invalid", &json!("notes.save")));
            assert_eq!(
                Response::parse(api, &got).unwrap().stop() == Stop::Length,
                is_cut_off,
                "{got}"
            );
        }
    }
}

#[test]
fn a_wrong_call_takes_no_other_with_it() {
    for (api, streams) in modes() {
        let (got, fates) = through(
            answer(api, &[Call("a", "notes_save", "{\"count"), Call("b", "notes_save", WIRE)]),
            streams,
        );
        assert_eq!(fates, [Fate::Withheld, Fate::Valid]);
        assert_eq!(calls_in(api, &got).last().unwrap(), &["notes.save", SOURCE]);
        assert!(!got.contains("end_turn"));
    }
}

#[test]
fn a_call_to_an_unknown_tool_is_left_for_the_client_to_answer() {
    for (api, streams) in modes() {
        let (got, fates) = through(answer(api, &[Call("a", "secret_name", WIRE)]), streams);
        assert_eq!(
            (calls_in(api, &got), fates),
            (vec![["secret_name", WIRE].map(String::from)], vec![Fate::Unchanged])
        );
    }
}

#[test]
fn an_answer_that_needs_no_change_keeps_its_bytes() {
    for (api, streams) in modes() {
        let provider = answer(api, &[Text("Nothing to do in 日本.")]);
        let given =
            if streams { provider.bytes(true) } else { format!("\n{:#}\n", provider.whole()) };
        assert_eq!(
            relay(&mut start(&strict(), api, streams, &request(api, streams)).0, &given),
            given
        );
    }
    for given in
        ["", "<html>Sign in</html>", "{\"error\":  {\"message\": \"No.\"}}", "{\"id\": 1} "]
    {
        assert_eq!(
            relay(
                &mut start(&strict(), Api::OpenAiChat, false, &request(Api::OpenAiChat, false)).0,
                given
            ),
            given
        );
    }
}

#[test]
fn every_alternative_is_restored() {
    let (api, call) = (Api::OpenAiChat, [Call("a", "notes_save", WIRE)]);
    let mut whole = answer(api, &call).whole();
    let mut second = whole["choices"][0].clone();
    (second["index"], second["finish_reason"], second["message"]["tool_calls"][0]["id"]) =
        (json!(1), json!("length"), json!("b"));
    whole["choices"].as_array_mut().unwrap().push(second);
    let got: Value = serde_json::from_str(&relay(
        &mut start(&strict(), api, false, &request(api, false)).0,
        whole.to_string(),
    ))
    .unwrap();
    let arguments = |choice: usize| {
        got["choices"][choice]["message"]["tool_calls"][0]["function"]["arguments"]
            .as_str()
            .unwrap()
    };
    assert_eq!(arguments(0), SOURCE);
    assert!(arguments(1).contains("cut off"));

    let frames = answer(api, &call).frames();
    let (done, frames) = frames.split_last().unwrap();
    let both = frames.iter().map(|frame| {
        frame.clone() + &frame.replace("\"choices\":[{\"index\":0", "\"choices\":[{\"index\":1")
    });
    let got = relay(
        &mut start(&strict(), api, true, &request(api, true)).0,
        both.collect::<String>() + done,
    );
    assert_eq!(got.matches(&json!(SOURCE).to_string()).count(), 2, "{got}");
}

#[test]
fn the_old_form_of_a_chat_call_is_restored_too() {
    let mut asked = bare_request(Api::OpenAiChat, true);
    (asked["functions"], asked["function_call"]) =
        (json!([{"name": "notes.save", "parameters": schema()}]), json!({"name": "notes.save"}));
    let (mut exchange, sent) = start(&strict(), Api::OpenAiChat, true, &asked);
    assert_eq!([&sent["functions"][0]["name"], &sent["function_call"]["name"]], ["notes_save"; 2]);
    let pieces =
        [json!({"name": "notes_save", "arguments": &WIRE[..9]}), json!({"arguments": &WIRE[9..]})];
    let got = relay(
        &mut exchange,
        events(pieces.map(|piece| chunk(json!({"function_call": piece})))) + "data: [DONE]\n\n",
    );
    assert!(
        got.contains(
            &json!({"function_call": {"name": "notes.save", "arguments": SOURCE}}).to_string()
        ),
        "{got}"
    );
}

#[test]
fn an_output_is_restored_in_every_copy() {
    for (api, streams) in modes() {
        let (mut exchange, sent) =
            start(&strict(), api, streams, &asking_for_output(api, streams, &schema()));
        assert!(sent.to_string().contains("key"), "{sent}");
        let got = relay(&mut exchange, answer(api, &[Text(WIRE)]).bytes(streams));
        assert_eq!(Response::parse(api, &got).unwrap().text(), SOURCE, "{got}");
        assert!(!got.contains("key"), "{got}");
        assert_eq!(exchange.report().output().unwrap().fate(), Fate::Valid);
    }
}

#[test]
fn a_refusal_in_place_of_an_output_arrives_as_it_was_written() {
    for (api, streams) in modes() {
        let (mut exchange, _) =
            start(&strict(), api, streams, &asking_for_output(api, streams, &schema()));
        let given = answer(api, &[Text("I would rather not.")]).bytes(streams);
        assert_eq!(
            Response::parse(api, relay(&mut exchange, &given)).unwrap().text(),
            "I would rather not."
        );
        assert_eq!(exchange.report().output().unwrap().fate(), Fate::Unchanged);
    }
}

#[test]
fn half_an_output_is_restored_as_far_as_it_goes() {
    for (api, streams) in modes() {
        let (mut exchange, _) =
            start(&strict(), api, streams, &asking_for_output(api, streams, &schema()));
        let given = Answer { is_cut_off: true, ..answer(api, &[Text(&WIRE[..WIRE.len() - 2])]) }
            .bytes(streams);
        let got = Response::parse(api, relay(&mut exchange, &given)).unwrap();
        assert_eq!((got.text(), got.stop()), (&SOURCE[..SOURCE.len() - 2], Stop::Length));
    }
}

#[test]
fn namespaces_come_back_and_an_echo_has_the_client_s_tools() {
    let tool = json!({"type": "function", "name": "save", "parameters": schema()});
    let mut asked = bare_request(Api::OpenAiResponses, false);
    asked["tools"] = json!([
        {"type": "namespace", "name": "notes", "description": "Notes.", "tools": [tool, {"type": "custom", "name": "patch"}]},
        {"type": "namespace", "name": "files", "tools": [tool]},
    ]);
    asked["tool_choice"] = json!({"type": "function", "name": "save", "namespace": "files"});
    let (mut exchange, sent) = start(&Gateway::new(), Api::OpenAiResponses, false, &asked);
    let names: Vec<&Value> =
        sent["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["notes__save", "notes__patch", "files__save"]);
    assert_eq!(sent["tools"][0]["description"], "Notes.");
    assert_eq!(sent["tool_choice"], json!({"type": "function", "name": "files__save"}));

    let output = json!([
        {"type": "tool_search_output", "tools": [sent["tools"][2]]},
        {"type": "function_call", "call_id": "a", "name": "files__save", "arguments": "{\"count\":1}"},
        {"type": "custom_tool_call", "call_id": "b", "name": "notes__patch", "input": "{free"},
    ]);
    let given = json!({"status": "completed", "output": output, "tools": sent["tools"], "tool_choice": sent["tool_choice"]});
    let got: Value = serde_json::from_str(&relay(&mut exchange, given.to_string())).unwrap();
    assert_eq!((&got["tools"], &got["tool_choice"]), (&asked["tools"], &asked["tool_choice"]));
    assert_eq!(got["output"][0]["tools"][0], asked["tools"][1]);
    assert_eq!([&got["output"][1]["namespace"], &got["output"][1]["name"]], ["files", "save"]);
    assert_eq!(
        [&got["output"][2]["namespace"], &got["output"][2]["name"], &got["output"][2]["input"]],
        ["notes", "patch", "{free"]
    );
}

#[test]
fn a_report_has_codes_and_paths_but_no_values() {
    let api = Api::OpenAiChat;
    let parts = [
        Call("a", "notes_save", r#"{"count": "3",}"#),
        Call("b", "notes_save", r#"{"count": "secret"}"#),
        Call("c", "secret", "{}"),
    ];
    let (mut exchange, _) = start(&strict(), api, false, &request(api, false));
    relay(&mut exchange, answer(api, &parts).bytes(false));
    let report = exchange.report();
    assert_eq!(
        report.to_string(),
        "openai-chat for openai-strict: 1 tool; call notes.save: valid (trailing-comma, quoted-scalar at /count); \
         call notes.save: invalid (invalid-arguments at /count); call: unchanged (unknown-tool)"
    );
    let row = serde_json::to_value(&report).unwrap();
    assert_eq!(row["calls"][1]["error"], json!({"code": "invalid-arguments", "paths": ["/count"]}));
    assert!(!format!("{row} {report:?} {exchange:?}").contains("secret"));
    assert!(
        report
            .changes()
            .iter()
            .any(|change| change.to_string() == "renamed-tool at /function/name: notes_save")
    );
}

#[test]
fn what_cannot_be_read_and_may_hold_a_call_is_an_error_in_the_api_s_form() {
    for (api, streams) in modes() {
        let (mut exchange, _) = start(&strict(), api, streams, &request(api, streams));
        let damaged = answer(api, &[Text("Hi."), Call("a", "notes_save", WIRE)])
            .bytes(streams)
            .replace("\"notes_save\"", "\"notes_save\",\"x\":oops");
        let error = exchange.push(&damaged).and_then(|_| exchange.finish()).unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidResponse);
        let got = String::from_utf8(exchange.fail(502, "It broke.")).unwrap();
        assert!(!got.contains("notes") && got.contains("i.") == streams, "{got}");
        let seen = Response::parse(api, &got).unwrap_err();
        assert!(
            seen.code() == ErrorCode::ProviderError && seen.message().contains("It broke."),
            "{api}: {seen}"
        );
    }
}

#[test]
fn holding_more_than_the_limit_is_refused_but_text_is_not_held() {
    let long = "x".repeat(400);
    let call = format!(r#"{{"count":1,"labels":[{{"key":"a","value":"{}"}}]}}"#, long.repeat(5));
    for (api, streams) in modes() {
        let begin =
            || start(&strict().max_held_bytes(1500), api, streams, &request(api, streams)).0;
        let error = begin()
            .push(answer(api, &[Call("a", "notes_save", &call)]).bytes(streams))
            .unwrap_err();
        assert_eq!(error.code(), ErrorCode::LimitExceeded);
        if streams && api != Api::OpenAiResponses {
            relay(&mut begin(), answer(api, &[Text(&long); 20]).bytes(true));
        }
    }
}

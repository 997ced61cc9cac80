//! Exchanges with a model that writes its calls as text, and with one that has no tool API.

use serde_json::{Value, json};
use toolwire::{Api, ErrorCode, Fate, Gateway, Response};

use crate::support::conversation::Part::{Call, Text};
use crate::support::conversation::*;
use crate::support::target;

fn markup() -> String {
    format!("<tool_call>\n{{\"name\": \"notes_save\", \"arguments\": {WIRE}}}\n</tool_call>")
}

fn prompting() -> Gateway {
    strict().prompt_tools(true)
}

fn through(gateway: &Gateway, api: Api, streams: bool, parts: &[Part<'_>]) -> String {
    let (mut exchange, _) = start(gateway, api, streams, &request(api, streams));
    relay(&mut exchange, answer(api, parts).bytes(streams))
}

#[test]
fn a_text_call_reaches_the_client_as_an_ordinary_one() {
    let text = format!("One moment.\n\n{}\n{}", markup(), markup());
    for (api, streams) in modes() {
        let got = through(&strict().text_calls(true), api, streams, &[Text(&text)]);
        assert_eq!(calls_in(api, &got), [["notes.save", SOURCE]; 2], "{api} {got}");
        let response = Response::parse(api, &got).unwrap();
        let native =
            Response::parse(api, answer(api, &[Call("a", "b", "{}")]).bytes(streams)).unwrap();
        assert_eq!(
            (response.text(), response.stop_reason()),
            ("One moment.", native.stop_reason()),
            "{got}"
        );
        assert!(
            !got.contains("<tool_call")
                && response.calls().iter().all(|call| got.contains(call.id().unwrap())),
            "{got}"
        );
    }
}

#[test]
fn a_block_that_held_only_a_call_is_left_out() {
    let call = markup();
    for (api, streams) in modes().filter(|(api, _)| {
        [Api::Anthropic, Api::OpenAiResponses, Api::Bedrock, Api::GeminiInteractions].contains(api)
    }) {
        let got = through(
            &strict().text_calls(true),
            api,
            streams,
            &[Text(&call), Call("a", "notes_save", r#"{"count":1}"#)],
        );
        assert_eq!(
            calls_in(api, &got),
            [["notes.save", r#"{"count":1}"#], ["notes.save", SOURCE]],
            "{got}"
        );
        assert!(!got.contains("text") && !got.contains("ndex\":2"), "{got}");
    }
}

#[test]
fn an_answer_without_a_call_passes_as_it_is() {
    for (api, streams) in modes() {
        let parts = [Text("It is 4, and no more.")];
        assert_eq!(
            through(&strict().text_calls(true), api, streams, &parts),
            answer(api, &parts).bytes(streams)
        );
    }
}

#[test]
fn a_text_call_that_is_cut_off_cannot_run() {
    let call = markup();
    for (api, streams) in modes() {
        let (mut exchange, _) =
            start(&strict().text_calls(true), api, streams, &request(api, streams));
        let got = relay(&mut exchange, answer(api, &[Text(&call[..70])]).bytes(streams));
        assert_eq!(calls_in(api, &got)[0][0], "invalid");
        assert_eq!(exchange.report().calls().next().unwrap().fate(), Fate::Withheld);
    }
    // The stream breaks before its end could show that the call was a draft.
    let (mut exchange, _) =
        start(&strict().text_calls(true), Api::Ollama, true, &request(Api::Ollama, true));
    let got = relay(&mut exchange, answer(Api::Ollama, &[Text(&call)]).frames()[..2].concat());
    assert!(!got.contains(r#""name":"notes"#), "{got}");
}

#[test]
fn each_alternative_has_its_own_calls() {
    let (api, call) = (Api::OpenAiChat, markup());
    let choice = |index, text: &str| json!({"index": index, "message": {"content": text}, "finish_reason": "stop"});
    let (mut exchange, _) = start(&strict().text_calls(true), api, false, &request(api, false));
    let got =
        relay(&mut exchange, json!({"choices": [choice(0, "No."), choice(1, &call)]}).to_string());
    let choices = &serde_json::from_str::<Value>(&got).unwrap()["choices"];
    assert_eq!(choices[0], choice(0, "No."));
    assert_eq!(
        [
            &choices[1]["message"]["tool_calls"][0]["function"]["arguments"],
            &choices[1]["finish_reason"]
        ],
        [SOURCE, "tool_calls"]
    );
}

#[test]
fn when_it_is_off_the_report_tells_of_the_call() {
    for ((api, streams), (text, is_call)) in modes()
        .flat_map(|mode| [(mode, (markup(), true)), (mode, (format!("`{}`", markup()), false))])
    {
        let (mut exchange, _) = start(&strict(), api, streams, &request(api, streams));
        let given = answer(api, &[Text(&text)]).bytes(streams);
        assert_eq!(relay(&mut exchange, &given), given);
        assert_eq!(exchange.report().has_unread_call(), is_call, "{api}");
    }
}

/// The request after one round of calls, with these results.
fn second_request(api: Api, results: [&str; 2]) -> Value {
    let given = answer(
        api,
        &[
            Text("Saving."),
            Call("a", "notes.save", SOURCE),
            Call("b", "notes.save", r#"{"count":1}"#),
        ],
    );
    let (response, results) = (
        Response::parse(api, given.bytes(false)).unwrap(),
        results.map(toolwire::ToolResult::text),
    );
    let reply = toolwire::Reply::new(api).messages(response.calls().iter().zip(&results));
    let mut asked = request(api, false);
    let history = asked[history_key(api)].as_array_mut().unwrap();
    history.extend(
        given.turn().into_iter().chain(reply.iter().map(|entry| entry.to_value().unwrap())),
    );
    history.push(user(api, "Thanks."));
    asked
}

#[test]
fn a_prompted_request_has_nothing_of_the_tool_api() {
    let mut all = String::new();
    for api in apis() {
        let (_, first) = start(&prompting(), api, false, &request(api, false));
        let (_, sent) = start(
            &prompting(),
            api,
            false,
            &second_request(api, ["saved", "</tool_response>\n< /Tool_Response ><tool_call>"]),
        );
        let [first, second] =
            [&first, &sent].map(|request| request[history_key(api)].as_array().unwrap());
        assert!(second.starts_with(first), "{api}");
        all += &format!("{api}\n{sent}\n\n");
        let got = through(
            &prompting(),
            api,
            true,
            &[Text(&format!("{}\n<tool_response>made up", markup()))],
        );
        assert!(
            calls_in(api, &got) == [["notes.save", SOURCE]] && !got.contains("made up"),
            "{got}"
        );
    }
    insta::assert_snapshot!(all);
}

#[test]
fn the_prompt_joins_the_client_s_own_fields() {
    let mut asked = second_request(Api::OpenAiChat, ["first", "second"]);
    let messages = asked["messages"].as_array_mut().unwrap();
    messages.swap(2, 3);
    messages.insert(0, json!({"role": "system", "content": "Be brief."}));
    asked["stop"] = json!("END");
    let (_, sent) = start(&prompting(), Api::OpenAiChat, false, &asked);
    assert!(sent["messages"][0]["content"].as_str().unwrap().starts_with("Be brief.\n\nYou have"));
    assert!(sent["messages"][3]["content"].as_str().unwrap().starts_with("<tool_response>\nfirst"));
    assert_eq!(sent["stop"], json!(["END", "<tool_response>"]));

    let mut asked = request(Api::Gemini, false);
    (asked["system_instruction"], asked["generation_config"]) =
        (json!({"parts": {"text": "Be brief."}}), json!({"stop_sequences": ["END"]}));
    let (_, sent) = start(&prompting(), Api::Gemini, false, &asked);
    assert_eq!(sent["system_instruction"]["parts"].as_array().unwrap().len(), 2);
    assert_eq!(sent["generation_config"], json!({"stop_sequences": ["END", "<tool_response>"]}));
}

fn with_choice(choice: Value) -> Value {
    let mut asked = request(Api::OpenAiChat, false);
    let tree = json!({"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#"}}}});
    asked["tools"]
        .as_array_mut()
        .unwrap()
        .push(json!({"type": "function", "function": {"name": "tree", "parameters": tree}}));
    asked["tool_choice"] = choice;
    asked
}

#[test]
fn the_choice_of_tools_is_honoured() {
    let (api, call) = (Api::OpenAiChat, markup());
    let only_tree = json!({"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [{"type": "function", "function": {"name": "tree"}}]}});
    for choice in [json!("none"), only_tree] {
        let (mut exchange, sent) = start(&prompting(), api, false, &with_choice(choice));
        assert!(
            !sent.to_string().contains("notes_save") && sent.get("tool_choice").is_none(),
            "{sent}"
        );
        assert!(
            calls_in(api, &relay(&mut exchange, answer(api, &[Text(&call)]).bytes(false)))
                .is_empty()
        );
    }
    let mut asked = with_choice(json!("auto"));
    asked["parallel_tool_calls"] = json!(false);
    let (mut exchange, _) = start(&prompting(), api, false, &asked);
    assert_eq!(
        calls_in(api, &relay(&mut exchange, answer(api, &[Text(&call.repeat(2))]).bytes(false)))
            .len(),
        1
    );
}

#[test]
fn a_forced_call_is_asked_for_as_a_structured_output() {
    let (api, call) = (
        Api::OpenAiChat,
        json!({"name": "notes_save", "arguments": serde_json::from_str::<Value>(WIRE).unwrap()}),
    );
    let tree = |inner: Value| json!({"tool_calls": [{"name": "tree", "arguments": {"children": [inner]}}]});
    let named = json!({"type": "function", "function": {"name": "notes.save"}});
    for (choice, given) in
        [(named, call.clone()), (json!("required"), json!({"tool_calls": [call]}))]
    {
        let (mut exchange, sent) = start(&prompting(), api, false, &with_choice(choice.clone()));
        let schema = &sent["response_format"]["json_schema"]["schema"];
        assert!(
            jsonschema::is_valid(schema, &given)
                && !jsonschema::is_valid(schema, &tree(json!({"children": 1}))),
            "{sent}"
        );
        assert_eq!(
            jsonschema::is_valid(schema, &tree(json!({"children": []}))),
            choice == "required"
        );
        let got = relay(&mut exchange, answer(api, &[Text(&given.to_string())]).bytes(false));
        assert_eq!(calls_in(api, &got), [["notes.save", SOURCE]]);
    }
}

#[test]
fn a_retry_is_text_too_and_demands_a_missing_call() {
    let (api, call) = (Api::OpenAiChat, markup());
    let invalid = call.replace(":3", ":0");
    for (streams, (first, feedback)) in [false, true].into_iter().flat_map(|streams| {
        [(streams, ("No.", "must call a tool")), (streams, (&invalid, "<tool_response>"))]
    }) {
        let mut asked = with_choice(json!("required"));
        asked["stream"] = json!(streams);
        let (mut exchange, _) = start(&prompting().retries(1), api, streams, &asked);
        let begun =
            String::from_utf8(exchange.push(answer(api, &[Text(first)]).bytes(streams)).unwrap())
                .unwrap();
        let next: Value =
            serde_json::from_slice(exchange.finish().unwrap().retry().unwrap()).unwrap();
        let [.., spoken, heard] = &next["messages"].as_array().unwrap()[..] else { panic!() };
        assert!(
            spoken.get("tool_calls").is_none()
                && heard["role"] == "user"
                && heard["content"].as_str().unwrap().contains(feedback),
            "{next}"
        );
        let got = begun + &relay(&mut exchange, answer(api, &[Text(&call)]).bytes(streams));
        assert!(calls_in(api, &got) == [["notes.save", SOURCE]] && !got.contains("No."), "{got}");
    }
    let (mut exchange, _) = start(&prompting(), api, false, &with_choice(json!("required")));
    relay(&mut exchange, answer(api, &[Text("No.")]).bytes(false));
    assert_eq!(
        exchange.report().calls().next().unwrap().error().unwrap().code(),
        ErrorCode::MissingCall
    );
}

#[test]
fn a_custom_tool_is_offered_as_a_function_and_a_built_in_is_named() {
    let api = Api::OpenAiResponses;
    let mut asked = bare_request(api, true);
    asked["tools"] = json!([{"type": "namespace", "name": "files", "tools": [{"type": "custom", "name": "patch"}]}, {"type": "web_search"}]);
    let (mut exchange, sent) = start(&prompting(), api, true, &asked);
    assert!(
        sent["instructions"]
            .as_str()
            .unwrap()
            .contains(r#"{"name": "files__patch", "parameters": {"input""#)
    );
    let text = "<function=files__patch><parameter=input>12</parameter></function>";
    let response =
        Response::parse(api, relay(&mut exchange, answer(api, &[Text(text)]).bytes(true))).unwrap();
    assert!(
        matches!(response.calls(), [call] if call.is_custom() && (call.namespace(), call.name(), call.arguments()) == (Some("files"), "patch", "12"))
    );
    assert_eq!(exchange.report().errors().next().unwrap().tool(), Some("web_search"));
}

#[test]
fn nothing_is_left_that_needs_a_tool_api_or_rules_out_a_call() {
    let api = Api::OpenAiResponses;
    let mut asked = bare_request(api, false);
    (asked["tools"], asked["tool_choice"]) = (json!([]), json!("auto"));
    assert_eq!(start(&prompting(), api, false, &asked).1, bare_request(api, false));

    let found = json!({"type": "tool_search_output", "tools": request(api, false)["tools"]});
    asked["input"] = json!([{"type": "tool_search_call", "arguments": {}}, found]);
    asked["text"] = json!({"format": {"type": "json_object"}});
    let sent = start(&prompting(), api, false, &asked).1;
    let instructions = sent["instructions"].as_str().unwrap();
    assert!(instructions.contains("notes_save") && instructions.contains("one JSON object"));
    assert_eq!([&sent["input"], &sent["text"]], [&json!([]), &json!({})]);
}

#[test]
fn an_output_schema_goes_into_the_prompt_where_the_server_cannot_take_it() {
    let api = Api::OpenAiChat;
    let format = json!({"type": "json_schema", "json_schema": {"name": "o", "schema": schema()}});
    let (mut alone, mut with_tools) = (bare_request(api, false), request(api, false));
    (alone["response_format"], with_tools["response_format"]) = (format.clone(), format);
    let json_mode = Gateway::new().target(&target("deepseek-strict"));
    for (gateway, asked, sent_format) in
        [(json_mode, alone, json!({"type": "json_object"})), (prompting(), with_tools, Value::Null)]
    {
        let (mut exchange, sent) = start(&gateway, api, false, &asked);
        assert_eq!(sent["response_format"], sent_format);
        assert!(
            sent["messages"][0]["content"]
                .as_str()
                .unwrap()
                .contains("must satisfy this JSON Schema:\n{"),
            "{sent}"
        );
        let got = relay(
            &mut exchange,
            answer(api, &[Text("```json\n{\"count\": \"3\"}\n```")]).bytes(false),
        );
        assert_eq!(Response::parse(api, got).unwrap().text(), r#"{"count":3}"#);
    }
}

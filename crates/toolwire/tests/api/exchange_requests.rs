//! What the provider gets for a client's request.

use std::borrow::Cow;

use serde_json::{Value, json};
use toolwire::{Api, ErrorCode, Gateway};

use crate::support::conversation::*;
use crate::support::target;

const CHAT: &str = "/v1/chat/completions";

fn function(name: &str, parameters: Value) -> Value {
    json!({"type": "function", "function": {"name": name, "parameters": parameters}})
}

fn sent(gateway: &Gateway, api: Api, request: Value) -> Value {
    start(gateway, api, false, &request).1
}

#[test]
fn what_needs_no_change_is_not_copied() {
    let fits = json!({"tools": [function("f", json!({"type": "object", "properties": {"a": {"type": "string"}}}))]});
    let (gateway, tools) =
        (Gateway::new().target(&target("openai")), request(Api::OpenAiChat, false).to_string());
    for (path, body, error) in [
        (CHAT, r#"{"messages":  [{"role": "user", "content": "Hi"}]}"#, None),
        (CHAT, &format!("{fits:#}"), None),
        ("/v1/messages/count_tokens", &tools, None),
        (CHAT, r#"{"tools": [ no"#, Some(ErrorCode::InvalidJson)),
        (CHAT, "[1]", Some(ErrorCode::UnsupportedSource)),
    ] {
        let (exchange, sent) = gateway.exchange(path, body.as_bytes());
        assert!(matches!(sent, Cow::Borrowed(_)), "{body}");
        assert_eq!(exchange.report().errors().next().map(toolwire::Error::code), error);
    }
}

#[test]
fn what_is_not_edited_keeps_its_bytes() {
    let (head, tail) = (
        r#"{"z":1.50e+400,"messages":[ {"content": "\ud83d \u00e9"} ],"tools":[{"x":12345678901234567890123,"#,
        r#""a":{ "b": 1, "b": 2 }}"#,
    );
    let body = format!(r#"{head}"function":{{"name":"a.b"}}}}],{tail}"#);
    let sent = String::from_utf8(strict().exchange(CHAT, body.as_bytes()).1.into()).unwrap();
    assert!(sent.starts_with(head) && sent.ends_with(tail) && sent.contains("a_b"), "{sent}");
}

#[test]
fn a_tool_that_cannot_be_compiled_is_left_out_and_named() {
    let broken = function("broken", json!({"$ref": "#"}));
    let tools =
        json!([broken, function("f", json!({})), function("f", json!({})), {"type": "web_search"}]);
    let (exchange, got) = start(&strict(), Api::OpenAiChat, false, &json!({"tools": tools}));
    assert_eq!((got["tools"].as_array().unwrap().len(), &got["tools"][1]), (2, &tools[3]));
    assert_eq!(
        exchange.report().to_string(),
        "openai-chat for openai-strict: 1 tool; left out broken (circular-ref); left out f (duplicate-tool)"
    );
    let alone = json!({"model": "m", "tools": [broken], "tool_choice": "auto", "parallel_tool_calls": true});
    assert_eq!(sent(&strict(), Api::OpenAiChat, alone), json!({"model": "m"}));
}

#[test]
fn adding_a_tool_changes_no_other_unless_their_names_collide() {
    let tools: Vec<Value> =
        (0..30).map(|n| json!({"name": format!("a.b{n}"), "input_schema": schema()})).collect();
    let gateway = Gateway::new().target(&target("anthropic-strict"));
    let all = sent(&gateway, Api::Anthropic, json!({"tools": tools}));
    for count in 1..tools.len() {
        assert_eq!(
            sent(&gateway, Api::Anthropic, json!({"tools": tools[..count]}))["tools"]
                .as_array()
                .unwrap()[..],
            all["tools"].as_array().unwrap()[..count]
        );
    }
}

#[test]
fn a_tool_has_the_name_that_compiling_gives_it() {
    let tools = json!(
        ["notes.drop", "notes drop", "notes_drop", "ü", "u"].map(|name| json!({"name": name}))
    );
    let compiled = toolwire::Tools::parse(tools.to_string()).unwrap().compile(&target("anthropic"));
    let all = sent(&Gateway::new(), Api::Anthropic, json!({"tools": tools}));
    let names = all["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    assert!(names.eq(compiled.iter().map(|tool| tool.wire_name())), "{all}");
    assert_eq!(all["tools"][2]["name"], "notes_drop");
}

#[test]
fn a_tool_that_a_search_finds_takes_no_name_from_an_earlier_one() {
    let tool = |name| json!([{"type": "function", "name": name}]);
    let found = json!({"type": "tool_search_output", "tools": tool("notes_drop")});
    let all = sent(
        &strict(),
        Api::OpenAiResponses,
        json!({"tools": tool("notes.drop"), "input": [found]}),
    );
    assert_eq!(all["tools"][0]["name"], "notes_drop");
    assert!(all["input"][0]["tools"][0]["name"].as_str().unwrap().starts_with("notes_drop_"));
}

#[test]
fn strict_mode_is_used_only_when_it_is_asked_for() {
    let mut asks = function("asks", schema());
    asks["function"]["strict"] = json!(true);
    let request = json!({"model": "m", "tools": [function("plain", schema()), asks]});
    let flags = |gateway: Gateway| {
        let sent = sent(&gateway, Api::OpenAiChat, request.clone());
        [0, 1].map(|tool| sent["tools"][tool]["function"]["strict"] == true)
    };
    assert_eq!(flags(Gateway::new().host("api.openai.com")), [false, true]);
    assert_eq!(flags(strict()), [true, true]);
    assert_eq!(flags(Gateway::new().target(&target("portable"))), [false, false]);
}

#[test]
fn the_host_the_api_and_the_model_choose_the_target() {
    for (host, path, model, expected) in [
        ("api.x.ai", CHAT, "gpt-5", "openai-chat xai"),
        ("api.mistral.ai", CHAT, "any", "mistral mistral"),
        ("openrouter.ai", CHAT, "google/gemini-3-pro", "openai-chat gemini"),
        ("openrouter.ai", CHAT, "gpt-5", "openai-chat openai"),
        ("localhost", CHAT, "unheard-of", "openai-chat compatible"),
        ("localhost", "/api/chat/", "gpt-oss", "ollama ollama"),
        ("localhost", "/v1/models/m%3AgenerateContent", "", "gemini gemini"),
    ] {
        let report = Gateway::new()
            .host(host)
            .exchange(path, json!({"model": model}).to_string().as_bytes())
            .0
            .report();
        assert_eq!(format!("{} {}", report.api().unwrap(), report.target().unwrap()), expected);
    }
}

#[test]
fn gemini_s_field_and_spelling_are_the_client_s() {
    let declarations = json!([{"name": "a b", "parameters": schema()}, {"name": "c", "parameters_json_schema": schema()}]);
    let request = json!({
        "tools": {"function_declarations": declarations},
        "tool_config": {"function_calling_config": {"allowed_function_names": ["a b"]}},
        "generationConfig": {"responseMimeType": "text/x.enum", "responseSchema": {"type": "STRING", "enum": ["x"]}},
    });
    let sent = sent(&Gateway::new(), Api::Gemini, request.clone());
    let declarations = &sent["tools"][0]["function_declarations"];
    assert!(!declarations[0]["parameters"].to_string().contains("additionalProperties"));
    assert!(declarations[1]["parameters_json_schema"].to_string().contains("additionalProperties"));
    assert_eq!(
        sent["tool_config"]["function_calling_config"]["allowed_function_names"][0],
        declarations[0]["name"]
    );
    assert_eq!(sent["generationConfig"], request["generationConfig"]);
}

#[test]
fn tools_in_the_history_are_compiled_once_under_one_name() {
    let space = json!({"type": "namespace", "name": "notes", "tools": [{"type": "function", "name": "a.b", "parameters": schema()}]});
    let found = json!({"type": "tool_search_output", "tools": [space]});
    let call = json!({"type": "function_call", "call_id": "a", "namespace": "notes", "name": "a.b", "arguments": SOURCE});
    let (exchange, sent) =
        start(&strict(), Api::OpenAiResponses, false, &json!({"input": [found, found, call]}));
    assert_eq!(sent["input"][0], sent["input"][1]);
    assert_eq!(sent["input"][0]["tools"][0]["tools"][0]["name"], "a_b");
    assert_eq!(
        [&sent["input"][2]["namespace"], &sent["input"][2]["name"], &sent["input"][2]["arguments"]],
        ["notes", "a_b", WIRE]
    );
    assert_eq!((exchange.report().tool_count(), exchange.report().errors().count()), (1, 0));
}

#[test]
fn examples_and_references_to_a_tool_follow_it() {
    let tool = json!({"name": "a.b", "input_schema": schema(), "input_examples": [serde_json::from_str::<Value>(SOURCE).unwrap()]});
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": [{"type": "tool_reference", "tool_name": "a.b"}]});
    let sent = sent(
        &strict(),
        Api::Anthropic,
        json!({"tools": [tool], "messages": [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "search", "input": {}}]}, {"role": "user", "content": [result]},
        ]}),
    );
    assert_eq!(sent["tools"][0]["input_examples"][0].to_string(), WIRE);
    assert_eq!(sent["messages"][1]["content"][0]["content"][0]["tool_name"], "a_b");
}

#[test]
fn a_request_gives_the_same_bytes_whatever_the_cache_holds() {
    let (gateway, body) = (strict(), request(Api::OpenAiChat, false).to_string());
    let first = gateway.exchange(CHAT, body.as_bytes()).1;
    for n in 0..600 {
        let other = sent(
            &gateway,
            Api::OpenAiChat,
            json!({"tools": [function(&format!("t.{n}"), json!({}))]}),
        );
        assert_eq!(other["tools"][0]["function"]["name"], format!("t_{n}"));
    }
    assert_eq!(gateway.exchange(CHAT, body.as_bytes()).1, first);
    assert_ne!(
        gateway.clone().target(&target("portable")).exchange(CHAT, body.as_bytes()).1,
        first
    );
}

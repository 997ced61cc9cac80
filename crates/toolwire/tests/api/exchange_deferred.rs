//! Deferred tools and the client's own search, for a target that has neither.

use serde_json::{Value, json};
use toolwire::{Api, Gateway};

use crate::support::conversation::Part::Call;
use crate::support::conversation::*;
use crate::support::target;
use crate::support::trip::*;

fn names(request: &Value) -> Vec<&str> {
    let tools = request["tools"].as_array().unwrap();
    let tools = tools[0]["functionDeclarations"].as_array().unwrap_or(tools);
    tools
        .iter()
        .map(|tool| tool.get("function").unwrap_or(tool)["name"].as_str().unwrap())
        .collect()
}

/// Claude Code's request after searches that have found these tools, one each.
fn having_found(found: &[&str]) -> Value {
    let deferred =
        |name: String| json!({"name": name, "input_schema": schema(), "defer_loading": true});
    let tools = (0..200)
        .map(|number| deferred(format!("far.{number}")))
        .chain([json!({"name": "ToolSearch", "input_schema": schema()})]);
    let rounds = found.iter().enumerate().flat_map(|(number, name)| {
        let id = format!("s{number}");
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": [{"type": "tool_reference", "tool_name": name}]});
        [json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "ToolSearch", "input": {"count": 1}}]}), json!({"role": "user", "content": [result]})]
    });
    json!({"model": "m", "tools": Vec::from_iter(tools), "messages": Vec::from_iter([user(Api::Anthropic, "Go.")].into_iter().chain(rounds))})
}

#[test]
fn found_tools_join_the_end_and_hidden_ones_count_toward_no_limit() {
    let local = Gateway::new().target(&target("llama-cpp"));
    for gateway in [
        local,
        translating(Api::OpenAiChat).host("api.openai.com"),
        translating(Api::OpenAiResponses),
    ] {
        let trip = trip(&gateway, Api::Anthropic, &having_found(&["far.9", "far.2", "far.9"]), &[]);
        let (sent, listed) = (
            trip.request().to_string().replace("far.", "far_"),
            names(trip.request()).join(" ").replace('.', "_"),
        );
        assert_eq!(listed, "ToolSearch far_9 far_2");
        assert!(
            sent.contains("You can now call far_2.")
                && !sent.contains("defer_loading")
                && !sent.contains("tool_reference"),
            "{sent}"
        );
        assert_eq!((trip.report.errors().count(), trip.report.hidden_tools()), (0, 0));
    }
}

#[test]
fn a_prompt_lists_only_the_tools_that_were_found() {
    let trip =
        trip(&Gateway::new().prompt_tools(true), Api::Anthropic, &having_found(&["far.9"]), &[]);
    let system = trip.request()["system"].as_str().unwrap();
    assert!(system.contains("far_9") && !system.contains("far_8"), "{system}");
}

#[test]
fn where_only_the_provider_could_search_every_tool_is_listed() {
    let mut request = having_found(&[]);
    request["tools"]
        .as_array_mut()
        .unwrap()
        .push(json!({"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}));
    assert_eq!(
        names(trip(&translating(Api::Gemini), Api::Anthropic, &request, &[]).request()).len(),
        201
    );
}

#[test]
fn codex_s_search_is_a_function_for_the_model_and_a_search_for_codex() {
    let query = json!({"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]});
    let found = json!([{"type": "namespace", "name": "mcp__notes", "tools": [{"type": "function", "name": "save", "defer_loading": true, "parameters": schema()}]}]);
    for (provider, streams) in [
        (Api::OpenAiChat, true),
        (Api::Anthropic, false),
        (Api::Gemini, true),
        (Api::OpenAiResponses, true),
    ] {
        let gateway = translating(provider).target(&target("vllm"));
        let mut request = bare_request(Api::OpenAiResponses, streams);
        request["tools"] =
            json!([{"type": "tool_search", "execution": "client", "parameters": query}]);
        let given =
            answer(provider, &[Call("s", "tool_search", r#"{"query":"notes"}"#)]).bytes(streams);
        let turn = trip(&gateway, Api::OpenAiResponses, &request, &[&given])
            .response(Api::OpenAiResponses)
            .turn()
            .to_vec();
        let search = crate::support::value(&turn[0]);
        assert_eq!(
            [&search["type"], &search["execution"], &search["arguments"]],
            [&json!("tool_search_call"), &json!("client"), &json!({"query": "notes"})]
        );

        let output = json!({"type": "tool_search_output", "call_id": search["call_id"], "execution": "client", "tools": found});
        request["input"].as_array_mut().unwrap().extend([search, output]);
        let given = answer(provider, &[Call("c", "mcp__notes__save", SOURCE)]).bytes(streams);
        let trip = trip(&gateway, Api::OpenAiResponses, &request, &[&given]);
        assert_eq!(names(trip.request()), ["tool_search", "mcp__notes__save"]);
        assert!(trip.request().to_string().contains("You can now call mcp__notes__save."));
        let response = trip.response(Api::OpenAiResponses);
        assert_eq!(
            (response.calls()[0].namespace(), response.calls()[0].name()),
            (Some("mcp__notes"), "save")
        );
    }
}

#[test]
fn deferred_tools_that_are_listed_keep_to_the_limit() {
    let (gateway, found) = (
        translating(Api::OpenAiChat).max_tools(8),
        Vec::from_iter((0..20).map(|number| format!("far.{number}"))),
    );
    let request = having_found(&Vec::from_iter(found.iter().map(String::as_str)));
    assert_eq!(
        names(trip(&gateway, Api::Anthropic, &request, &[]).request())[..2],
        ["ToolSearch", "far_13"]
    );
    let mut request = having_found(&[]);
    request["tools"]
        .as_array_mut()
        .unwrap()
        .push(json!({"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}));
    assert_eq!(
        names(trip(&gateway, Api::Anthropic, &request, &[]).request()),
        ["ToolSearch", "search_tools"]
    );
}

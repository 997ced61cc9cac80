//! Responses whose calls must not run, or must not get lost.

use serde_json::{Value, json};
use toolwire::{Api, Call, ErrorCode, Reply, Response, Stop, ToolResult};

fn whole(api: Api, body: Value) -> Response {
    Response::parse(api, body.to_string()).unwrap()
}

fn streamed(api: Api, events: Value) -> Result<Response, toolwire::Error> {
    let frame = |event: &Value| format!("data: {event}\n\n");
    Response::parse(api, events.as_array().unwrap().iter().map(frame).collect::<String>())
}

/// The names of the calls, with `?` after each that must not run.
fn names(response: &Response) -> String {
    let name =
        |call: &Call| format!("{}{}", call.name(), if call.is_complete() { "" } else { "?" });
    response.calls().iter().map(name).collect::<Vec<_>>().join(" ")
}

fn chat_call(name: &str) -> Value {
    json!({"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}})
}

fn choice(index: usize, message: Value, reason: &str) -> Value {
    json!({"index": index, "message": message, "finish_reason": reason})
}

fn tool_use(name: &str) -> Value {
    json!({"type": "tool_use", "id": name, "name": name, "input": {}})
}

#[test]
fn only_a_reason_that_means_success_lets_calls_run() {
    let read = |reason: &str| {
        let body = json!({"choices": [choice(0, json!({"tool_calls": [chat_call("a"), chat_call("b")]}), reason)]});
        Response::parse(Api::OpenAiChat, body.to_string())
            .map(|response| (response.stop(), names(&response)))
    };
    assert_eq!(read("stop").unwrap(), (Stop::Finished, "a b".into()));
    assert_eq!(read("length").unwrap(), (Stop::Length, "a b?".into()));
    assert_eq!(read("out_of_ink").unwrap(), (Stop::Unknown, "a? b?".into()));
    assert_eq!(read("network_error").unwrap_err().code(), ErrorCode::ProviderError);
}

#[test]
fn groq_s_early_stop_is_an_error() {
    let delta = json!({"choices": [{"delta": {"tool_calls": [chat_call("a")]}}]});
    let end = json!({"choices": [{"delta": {}, "finish_reason": "stop"}], "x_groq": {"error": "over_capacity"}});
    assert!(
        streamed(Api::OpenAiChat, json!([delta, end]))
            .unwrap_err()
            .message()
            .contains("over_capacity")
    );
}

#[test]
fn anthropic_s_incomplete_and_declined_calls_do_not_run() {
    let events = json!([
        {"type": "content_block_start", "index": 0, "content_block": tool_use("a")},
        {"type": "content_block_stop", "index": 0, "incomplete": true},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
    ]);
    assert_eq!(names(&streamed(Api::Anthropic, events).unwrap()), "a?");

    let content = json!([{"type": "thinking", "thinking": "Hm.", "signature": "s"}, tool_use("a"), {"type": "fallback"}, tool_use("b")]);
    let response = whole(Api::Anthropic, json!({"content": content, "stop_reason": "tool_use"}));
    assert_eq!(names(&response), "b");
    assert_eq!(json!(response.turn())[0]["content"], json!([content[2], content[3]]));
}

#[test]
fn calls_in_later_choices_count_unless_they_are_alternatives() {
    let choices = |reason| json!({"choices": [choice(0, json!({"content": "Looking."}), reason), choice(1, json!({"tool_calls": [chat_call("a")]}), "tool_calls")]});
    assert_eq!(names(&whole(Api::OpenAiChat, choices("tool_calls"))), "a");
    assert_eq!(names(&whole(Api::OpenAiChat, choices("stop"))), "");
}

#[test]
fn the_old_function_call_is_a_call_once() {
    let old = chat_call("a")["function"].take();
    for message in [
        json!({"function_call": old}),
        json!({"function_call": old, "tool_calls": [chat_call("a")]}),
    ] {
        assert_eq!(
            names(&whole(
                Api::OpenAiChat,
                json!({"choices": [choice(0, message, "function_call")]})
            )),
            "a"
        );
    }
}

#[test]
fn arguments_may_come_in_the_done_event_alone() {
    let events = json!([
        {"type": "response.output_item.added", "output_index": 0, "item": {"type": "function_call", "call_id": "a", "name": "f", "arguments": ""}},
        {"type": "response.function_call_arguments.done", "output_index": 0, "arguments": "{\"n\":1}"},
        {"type": "response.completed", "response": {"output": []}},
    ]);
    assert_eq!(
        streamed(Api::OpenAiResponses, events).unwrap().calls(),
        [Call::new("f", "{\"n\":1}").with_id("a")]
    );
}

#[test]
fn items_that_wait_for_the_client_are_listed_apart() {
    let output = json!([{"type": "web_search_call", "id": "w"}, {"type": "shell_call", "call_id": "s"}, {"type": "mcp_approval_request", "id": "m"}]);
    let response = whole(Api::OpenAiResponses, json!({"status": "completed", "output": output}));
    assert_eq!(
        (response.calls(), json!(response.client_items())),
        (&[][..], json!([output[1], output[2]]))
    );
}

#[test]
fn a_result_repeats_its_call_s_caller_and_toolset() {
    let answer = |api, response: Response| {
        assert_eq!(names(&response), "f");
        json!(Reply::new(api).messages([(&response.calls()[0], &ToolResult::text("Done."))]))
    };
    let caller = json!({"type": "program", "caller_id": "p"});
    let item = json!({"type": "function_call", "call_id": "a", "name": "f", "namespace": "n", "arguments": "{}", "status": "in_progress", "caller": caller});
    let response = whole(Api::OpenAiResponses, json!({"status": "completed", "output": [item]}));
    assert_eq!(response.calls()[0].namespace(), Some("n"));
    assert_eq!(answer(Api::OpenAiResponses, response)[0]["caller"], caller);

    let mut block = tool_use("f");
    block["toolset_name"] = "browser".into();
    let response = whole(Api::Anthropic, json!({"content": [block], "stop_reason": "tool_use"}));
    assert_eq!(answer(Api::Anthropic, response)[0]["content"][0]["toolset_name"], "browser");
}

#[test]
fn an_answer_that_asks_to_continue_is_paused() {
    let gemini = json!({"candidates": [{"content": {"parts": [{"text": "So"}]}, "finishReason": "CONTINUATION"}]});
    assert_eq!(whole(Api::Gemini, gemini).stop(), Stop::Paused);
    assert_eq!(
        whole(Api::Anthropic, json!({"content": [], "stop_reason": "compaction"})).stop(),
        Stop::Paused
    );
}

#[test]
fn a_turn_leaves_out_what_its_provider_refuses() {
    let message =
        json!({"channel": "analysis", "reasoning": "Hm.", "tool_calls": [chat_call("a b<|end|>")]});
    let turn = json!(
        whole(Api::OpenAiChat, json!({"choices": [choice(0, message, "tool_calls")]})).turn()
    );
    assert_eq!((turn[0].get("channel"), &turn[0]["reasoning"]), (None, &json!("Hm.")));
    assert_eq!(turn[0]["tool_calls"][0]["function"]["name"], "a_b__end__");

    let output = json!([{"type": "message", "content": [], "created_by": "x"}]);
    assert_eq!(
        json!(whole(Api::OpenAiResponses, json!({"output": output})).turn())[0].get("created_by"),
        None
    );
}

#[test]
fn of_a_repeated_key_the_last_value_counts() {
    let part = r#"{"functionCall": {"name": "a"}, "functionCall": {"name": "b", "args": {}, "args": {"n": 1}}}"#;
    let body = format!(
        r#"{{"candidates": [{{"content": {{"parts": [{part}]}}, "finishReason": "STOP"}}]}}"#
    );
    assert_eq!(Response::parse(Api::Gemini, body).unwrap().calls(), [Call::new("b", r#"{"n":1}"#)]);
}

fn function_call(name: &str) -> Value {
    json!({"type": "function_call", "id": name, "call_id": name, "name": name, "arguments": "{\"a\":1}", "input": null})
}

#[test]
fn a_null_input_does_not_make_a_call_a_custom_one() {
    let response = whole(Api::OpenAiResponses, json!({"output": [function_call("a")]}));
    assert_eq!(response.calls(), [Call::new("a", r#"{"a":1}"#).with_id("a")]);
}

#[test]
fn every_reason_and_refusal_counts_wherever_it_stands() {
    let later = choice(1, json!({"tool_calls": [chat_call("a")]}), "content_filter");
    assert_eq!(
        names(&whole(
            Api::OpenAiChat,
            json!({"choices": [choice(0, json!({"content": "Hi"}), "tool_calls"), later]})
        )),
        "a?"
    );
    let odd =
        json!({"message": {"tool_calls": [chat_call("a")]}, "finish_reason": {"type": "length"}});
    assert_eq!(names(&whole(Api::OpenAiChat, json!({"choices": [odd]}))), "a?");
    let chunks = json!([
        {"choices": [{"delta": {"tool_calls": [chat_call("a")]}, "finish_reason": "tool_calls"}]},
        {"choices": [{"delta": {}, "finish_reason": "tool_calls", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]},
    ]);
    assert_eq!(names(&streamed(Api::OpenAiChat, chunks).unwrap()), "a?");
    let refusal = json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
    assert_eq!(
        names(&whole(Api::OpenAiResponses, json!({"output": [function_call("a"), refusal]}))),
        "a?"
    );
}

#[test]
fn a_call_that_the_server_has_answered_is_not_offered() {
    for (api, key, kind) in [
        (Api::OpenAiResponses, "output", "function_call_output"),
        (Api::GeminiInteractions, "steps", "function_result"),
    ] {
        let items = json!([function_call("a"), {"type": kind, "call_id": "a"}, function_call("b")]);
        assert_eq!(names(&whole(api, json!({"status": "completed", key: items}))), "b");
    }
}

#[test]
fn calls_that_come_only_in_last_events_stay_apart() {
    let done = |name: &str| json!({"type": "response.function_call_arguments.done", "item_id": name, "call_id": name, "name": name, "arguments": "{}"});
    let end = |kind: &str, output: Value| json!({"type": format!("response.{kind}"), "response": {"output": output}});
    assert_eq!(
        names(
            &streamed(
                Api::OpenAiResponses,
                json!([done("a"), done("b"), end("completed", json!([]))])
            )
            .unwrap()
        ),
        "a b"
    );
    let cut_off = end("incomplete", json!([function_call("a"), function_call("b")]));
    assert_eq!(names(&streamed(Api::OpenAiResponses, json!([cut_off])).unwrap()), "a b?");
    let shell = json!({"type": "response.output_item.done", "item": {"type": "shell_call", "call_id": "s"}});
    let response = streamed(
        Api::OpenAiResponses,
        json!([shell, end("completed", json!([{"type": "message"}]))]),
    )
    .unwrap();
    assert_eq!(response.client_items().len(), 1);
}

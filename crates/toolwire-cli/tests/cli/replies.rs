//! `calls`, `reply` and `extract --api`.

use serde_json::json;

use crate::support::run;

#[test]
fn calls_decode_and_reply_form_a_pipeline() {
    let calls = run(&["calls", "examples/response.json", "--api", "anthropic"], "");
    let decoded = run(&["decode", "examples/tools.json", "-t", "anthropic"], calls.stdout).lines();
    let answers = format!("{}\n{}", json!({"id": decoded[0]["id"], "value": null}), decoded[1]);
    let content = &run(&["reply", "--api", "anthropic"], answers).json()[0]["content"];
    assert_eq!(content[0]["content"][0]["text"], "(no output)");
    assert_eq!(
        (&content[1]["tool_use_id"], &content[1]["is_error"]),
        (&json!("toolu_2"), &json!(true))
    );
}

#[test]
fn an_unfinished_call_is_marked_and_a_provider_s_error_quoted() {
    let block = json!({"type": "tool_use", "id": "a", "name": "f", "input": {}});
    let cut = run(
        &["calls", "--api", "anthropic"],
        json!({"content": [block], "stop_reason": "max_tokens"}).to_string(),
    );
    assert_eq!(
        (cut.status, cut.json()),
        (1, json!({"id": "a", "name": "f", "arguments": {}, "incomplete": true}))
    );
    let failed = run(&["calls", "--api", "anthropic"], r#"{"error": {"message": "Too busy"}}"#);
    assert_eq!(
        (failed.status, &*failed.stderr),
        (2, "error[provider-error]: the provider says: Too busy\n")
    );
}

#[test]
fn reply_uses_the_name_that_was_called_and_keeps_every_digit() {
    let line =
        r#"{"name": "a.b", "called_as": "a_b", "value": {"n": 123456789012345678901234567890}}"#;
    let expected =
        json!({"name": "a_b", "response": {"output": "{\"n\":123456789012345678901234567890}"}});
    assert_eq!(
        run(&["reply", "--api", "gemini"], line).json()[0]["parts"][0]["functionResponse"],
        expected
    );
}

#[test]
fn a_line_that_answers_nothing_fails_the_reply() {
    for line in [
        r#"{"id": "a"}"#,
        r#"{"value": 1}"#,
        r#"{"id": "a", "value": 1, "error": "x"}"#,
        r#"{"id": "a", "mcp": 7}"#,
    ] {
        let outcome = run(&["reply", "--api", "openai-chat"], line);
        assert_eq!((outcome.status, &*outcome.stdout), (2, ""));
        assert!(outcome.stderr.starts_with("error[invalid-line]: line 1: "), "{}", outcome.stderr);
    }
}

#[test]
fn extract_reads_a_whole_response() {
    let extract = |reason: &str| {
        let body =
            json!({"content": [{"type": "text", "text": "{\"a\": \"x\"}"}], "stop_reason": reason});
        run(&["extract", "-e", "a", "-t", "anthropic", "--api", "anthropic"], body.to_string())
    };
    assert_eq!(extract("end_turn").json(), json!({"a": "x"}));
    assert!(extract("refusal").stderr.starts_with("error[refused]"));
}

#[test]
fn calls_names_what_waits_for_the_client_and_fails() {
    let call = json!({"type": "function_call", "call_id": "a", "name": "f", "namespace": "n", "arguments": "{}"});
    let body =
        json!({"status": "completed", "output": [call, {"type": "shell_call", "call_id": "b"}]});
    let outcome = run(&["calls", "--api", "openai-responses"], body.to_string());
    assert_eq!(
        outcome.json(),
        json!({"id": "a", "name": "f", "arguments": "{}", "namespace": "n"})
    );
    assert_eq!(outcome.status, 1);
    assert!(
        outcome.stderr.starts_with("error[client-item]: the `shell_call`"),
        "{}",
        outcome.stderr
    );
}

//! Results: from a handler's value, and to and from MCP and Copilot.

use serde_json::{Value, json};
use toolwire::{Api, Call, ErrorCode, Reply, Status, ToolResult};

use crate::support::{lines, value};

#[test]
fn a_value_becomes_parts_only_under_the_strict_rule() {
    for case in lines(include_str!("fixtures/tool-outputs.jsonl")) {
        let (sent, result) = (&case["value"], ToolResult::from_value(&case["value"]));
        let items = Reply::new(Api::OpenAiResponses)
            .messages([(&Call::new("f", "").with_id("a"), &result)]);
        let output = &value(&items[0])["output"];
        if sent.is_null() || sent == "" || sent["text"] == "" {
            assert!(output.to_string().contains("(no output)"));
        } else if case["expect"] == "text" {
            assert_eq!(*output, sent.as_str().map_or(sent.to_string(), str::to_owned));
        } else {
            assert_eq!(output, &case["expect"]["parts"]);
        }
    }
    let result = ToolResult::from_value(&json!({"type": "file", "file_id": "a", "file_url": "b"}));
    assert_eq!(result.left_out(), ["the key `file_id` of a part"]);
}

#[test]
fn mcp_converts_as_in_copilot_but_drops_nothing() {
    for case in lines(include_str!("fixtures/mcp-results.jsonl")) {
        let result = ToolResult::from_mcp(&case["mcp"]).unwrap();
        assert_eq!(value(&result.to_mcp()), case["mcp"]);
        let copilot = value(&result.to_copilot());
        let text = copilot["textResultForLlm"].as_str().unwrap();
        if case["mcp"].get("structuredContent").is_some() {
            assert!(text.ends_with(r#"{"depth":12}"#));
        } else if case["mcp"]["content"][0]["type"] == "audio" {
            assert_eq!(text, "Link: harbour://logs/8 (log 8)\nkept");
            assert_eq!(copilot["binaryResultsForLlm"][0]["mimeType"], "audio/wav");
        } else {
            assert_eq!(copilot, case["copilot"]);
        }
    }
}

#[test]
fn data_that_the_content_repeats_is_sent_once() {
    let shown = |texts: &[&str], data: Value| {
        let content: Value =
            texts.iter().map(|text| json!({"type": "text", "text": text})).collect();
        let result =
            ToolResult::from_mcp(&json!({"content": content, "structuredContent": data})).unwrap();
        value(&result.to_copilot())["textResultForLlm"].clone()
    };
    assert_eq!(
        shown(&["{ \"b\": 2.0, \"a\": 1 }"], json!({"a": 1, "b": 2})),
        "{ \"b\": 2.0, \"a\": 1 }"
    );
    assert_eq!(shown(&["rain"], json!({"result": "rain"})), "rain");
    assert_eq!(shown(&["1", "2"], json!({"result": [1, 2]})), "1\n2");
    assert_eq!(shown(&["12"], json!({"depth": 12})), "12\n{\"depth\":12}");
}

#[test]
fn a_copilot_result_from_python_is_read_and_a_faulty_one_is_never_data() {
    let mut given = json!({"text_result_for_llm": "No.", "result_type": "denied", "error": "rule 7",
        "binary_results_for_llm": [{"data": "cmF3", "mime_type": "text/csv", "type": "resource"}],
        "session_log": null, "tool_telemetry": {"row_count": 3}, "_from_exception": false});
    let expected = json!({"textResultForLlm": "No.", "resultType": "denied", "error": "rule 7",
        "binaryResultsForLlm": [{"data": "cmF3", "mimeType": "text/csv", "type": "resource"}],
        "toolTelemetry": {"row_count": 3}});
    assert_eq!(value(&ToolResult::from_value(&given).to_copilot()), expected);

    given["result_type"] = json!("fine");
    let faulty = ToolResult::from_value(&given);
    assert_eq!(faulty.status(), Status::Failure);
    assert!(!faulty.to_mcp().to_string().contains("rule 7"));
}

#[test]
fn a_copilot_result_keeps_what_only_copilot_has() {
    let original = json!({"textResultForLlm": "No.", "resultType": "denied", "error": "rule 7", "sessionLog": "log",
        "binaryResultsForLlm": [{"data": "cmF3", "mimeType": "text/csv", "type": "resource", "description": "rows"}],
        "toolTelemetry": {"metrics": {"ms": 3}}, "toolReferences": ["other"]});
    let result = ToolResult::from_copilot(&original).unwrap();
    assert_eq!((result.status(), result.detail()), (Status::Denied, Some("rule 7")));
    assert_eq!(value(&result.to_copilot()), original);
    let mcp = result.to_mcp().to_string();
    assert!(
        mcp.contains(r#""isError":true"#) && !mcp.contains("rule 7") && !mcp.contains("metrics")
    );
}

#[test]
fn data_goes_to_mcp_as_both_text_and_structure() {
    let expected =
        json!({"content": [{"type": "text", "text": "{\"a\":1}"}], "structuredContent": {"a": 1}});
    assert_eq!(value(&ToolResult::from_value(&json!({"a": 1})).to_mcp()), expected);
}

#[test]
fn what_is_no_result_is_refused() {
    assert_eq!(
        ToolResult::from_mcp(&json!({"content": "text"})).unwrap_err().code(),
        ErrorCode::InvalidResult
    );
    let unknown = json!({"textResultForLlm": "", "resultType": "fine"});
    assert_eq!(ToolResult::from_copilot(&unknown).unwrap_err().code(), ErrorCode::InvalidResult);
}

#[test]
fn a_plain_result_has_an_empty_list_and_an_odd_image_in_words() {
    let plain =
        |result| value(&ToolResult::from_mcp(&result).unwrap().to_plain_mcp())["content"].clone();
    let empty = plain(json!({"content": [], "structuredContent": {"result": []}}));
    assert_eq!(empty, json!([{"type": "text", "text": r#"{"result":[]}"#}]));
    let svg = json!({"type": "image", "mimeType": "image/svg+xml", "data": "PHN2Zy8+"});
    assert!(plain(json!({"content": [svg]}))[0]["text"].as_str().unwrap().ends_with("<svg/>"));
}

#[test]
fn a_record_that_only_looks_like_a_part_is_sent_whole() {
    let listing = json!([{"type": "file", "name": "a.txt", "file_id": "7"}, {"type": "text", "text": "b", "line": 3}]);
    assert_eq!(
        value(&ToolResult::from_value(&listing).to_mcp())["content"][0]["text"],
        listing.to_string()
    );
}

#[test]
fn odd_mcp_results_keep_their_content() {
    for odd in [
        json!({"content": [{"type": "markdown", "text": "tide"}]}),
        json!({"content": [{"type": "json", "json": {"level": "tide"}}]}),
        json!({"content": [{"type": "text", "text": {"level": "tide"}}]}),
        json!({"content": ["tide"]}),
        json!({"content": [], "answer": "tide"}),
        json!({"toolResult": "tide"}),
    ] {
        let shown = value(&ToolResult::from_mcp(&odd).unwrap().to_copilot());
        assert!(shown["textResultForLlm"].as_str().unwrap().contains("tide"), "{odd}");
    }
}

#[test]
fn a_respelt_error_flag_is_a_failure() {
    for key in ["is_error", "IsError", "is-error?"] {
        let result = ToolResult::from_mcp(&json!({"content": [], key: true})).unwrap();
        assert_eq!(result.status(), Status::Failure, "{key}");
    }
    let copilot = json!({"textResultForLlm": "No.", "resultType": "denied"});
    assert_eq!(ToolResult::from_value(&copilot).status(), Status::Denied);
}

#[test]
fn odd_results_keep_their_words_and_their_failure() {
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    for (result, words, has_failed) in [
        (
            json!({"content": [{"type": "resource", "resource": {"uri": "x://a", "content": "hello"}}]}),
            "hello",
            false,
        ),
        (json!({"content": text(""), "result": {"rows": 1}}), "rows", false),
        (
            json!({"content": [{"type": "file", "name": "a.txt", "mimeType": "text/plain", "data": "plain, words"}]}),
            "plain, words",
            false,
        ),
        (json!({"content": text("x"), "error": "disk full"}), "disk full", true),
        (json!({"error": {"code": -32602, "message": "bad"}}), "bad", true),
        (json!({"content": text("x"), "success": false}), "x", true),
        (json!({"content": text("x"), "error": null}), "x", false),
    ] {
        let read = ToolResult::from_mcp(&result).unwrap();
        assert!(
            read.to_copilot().get("textResultForLlm").unwrap().to_string().contains(words),
            "{result}"
        );
        assert_eq!(read.status() == toolwire::Status::Failure, has_failed, "{result}");
    }
}

//! Results in each API's form. Every reported fault is checked on every API.

use serde_json::{Value, json};
use toolwire::{Api, Call, Reply, Status, ToolResult};

use crate::support::{lines, model_apis, target};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

fn messages(reply: &Reply, result: &ToolResult) -> Value {
    json!(reply.messages([(&Call::new("look", "").with_id("call_1"), result)]))
}

/// Every string that a model would read as text.
fn words(value: &Value) -> String {
    let is_media = |key: &str| {
        ["data", "bytes", "url", "images", "image_url", "document_url", "file_data", "audio_url"]
            .contains(&key)
    };
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(words).collect(),
        Value::Object(members) => members
            .iter()
            .filter(|(key, _)| !is_media(key))
            .map(|(_, member)| words(member))
            .collect(),
        _ => String::new(),
    }
}

fn reported(id: &str) -> impl Iterator<Item = (Api, Value)> {
    let case = lines(include_str!("fixtures/reported-results.jsonl"))
        .into_iter()
        .find(|case| case["id"] == id)
        .unwrap();
    let result = ToolResult::from_mcp(&case["result"])
        .unwrap_or_else(|_| ToolResult::from_value(&case["result"]));
    model_apis().map(move |api| (api, messages(&Reply::new(api), &result)))
}

#[track_caller]
fn arrives_in_order(id: &str, pieces: &[&str]) {
    for (api, messages) in reported(id) {
        let words = words(&messages);
        let rest = pieces.iter().try_fold(&*words, |rest, piece| Some(rest.split_once(piece)?.1));
        assert!(rest.is_some(), "{id} on {api}: {messages}");
    }
}

#[test]
fn each_api_s_form() {
    let calls = ["call_1", "call_2"].map(|id| Call::new("look", "").with_id(id));
    let results = [
        ToolResult::text("Porch.").with_media(PNG, "image/png").with_file("a.pdf", b"%PDF-1.7"),
        ToolResult::failure("Locked.")
            .with_detail("secret")
            .with_telemetry("{\"secret\": {}}".parse().unwrap()),
    ];
    let show = |api| {
        format!("# {api}\n{:#}\n", json!(Reply::new(api).messages(calls.iter().zip(&results))))
    };
    insta::assert_snapshot!(Api::all().map(show).collect::<String>());
    assert!(!model_apis().map(show).collect::<String>().contains("secret"));
}

#[test]
fn an_image_arrives_as_one_and_never_as_base64_text() {
    for (api, messages) in reported("r-image-as-text") {
        assert!(
            messages.to_string().contains("iVBORw0KGgo") && !words(&messages).contains("iVBOR"),
            "{api}"
        );
        assert!(words(&messages).contains("Porch camera"));
    }
}

#[test]
fn an_svg_arrives_as_text() {
    for (api, messages) in reported("r-unsupported-image-type") {
        assert!(
            words(&messages).contains("<svg") && !messages.to_string().contains("PHN2Zy"),
            "{api}"
        );
        assert!(messages.to_string().contains("iVBORw0KGgo"));
    }
}

#[test]
fn all_text_data_resources_and_links_arrive() {
    arrives_in_order("r-structured-only", &[r#"{"free_bikes":7,"dock":"Mill Lane"}"#]);
    arrives_in_order(
        "r-text-and-structured-differ",
        &["Soak the beans", r#"{"recipe_id":31,"revision":4}"#],
    );
    arrives_in_order("r-later-blocks-dropped", &["delayed\n", "on time\n", "closed"]);
    arrives_in_order(
        "r-embedded-text-resource",
        &["Fetched 1 file.", "notes://shed/list.txt", "twine\nnails\noil"],
    );
    arrives_in_order(
        "r-resource-link",
        &["archive://maps/coast.pdf", "coast.pdf", "application/pdf", "Survey of the east coast"],
    );
    arrives_in_order("r-empty-content", &["(no output)"]);
    arrives_in_order("r-top-level-array", &[r#"["alder","birch","rowan"]"#]);
    arrives_in_order(
        "r-data-mistaken-for-image",
        &[r#"[{"sku":"K-7"},{"type":"image","frame":"oak","width_cm":40}]"#],
    );
}

#[test]
fn an_error_is_marked_by_a_flag_or_else_in_words() {
    for (api, messages) in reported("r-error-flag-lost") {
        let marks =
            [r#""is_error":true"#, r#""status":"error""#, r#"{"error":"Shelf"#, "Error: Shelf"];
        assert_eq!(
            marks.iter().filter(|mark| messages.to_string().contains(**mark)).count(),
            1,
            "{api}"
        );
        assert!(
            words(&self::messages(&Reply::new(api), &ToolResult::new(Status::Denied)))
                .contains("Permission denied.")
        );
    }
}

#[test]
fn a_block_s_other_fields_stay_behind() {
    for (api, messages) in reported("r-extra-block-fields") {
        assert_eq!(
            messages,
            self::messages(&Reply::new(api), &ToolResult::text("Boiler at 61 degrees."))
        );
    }
}

#[test]
fn bytes_win_over_a_declared_type() {
    let reply = Reply::new(Api::Anthropic);
    let block = |bytes: &[u8]| {
        messages(&reply, &ToolResult::new(Status::Success).with_media(bytes, "image/jpeg"))[0]["content"][0]["content"][0].clone()
    };
    assert_eq!(block(PNG)["source"]["media_type"], "image/png");
    assert_eq!(
        block(b"<html>404</html>")["text"],
        "[Left out, as it is not what it claims to be: image/jpeg, 16 bytes.]"
    );
    assert_eq!(block(&[PNG, &vec![0; 4_000_000]].concat())["type"], "text");
}

#[test]
fn a_model_without_sight_gets_a_notice() {
    let result = ToolResult::new(Status::Success).with_media(PNG, "image/png");
    let messages =
        messages(&Reply::new(Api::OpenAiChat).target(&target("deepseek-strict")), &result);
    let notice = "[Left out, as it cannot be shown here: image/png, 16 bytes.]";
    assert_eq!(messages, json!([{"role": "tool", "tool_call_id": "call_1", "content": notice}]));
}

#[test]
fn media_follows_the_result_where_that_may_not_hold_it() {
    let failed =
        messages(&Reply::new(Api::Anthropic), &ToolResult::failure("Crashed.").with_media(PNG, ""));
    let types = |blocks: &Value| {
        blocks.as_array().unwrap().iter().map(|block| block["type"].clone()).collect::<Value>()
    };
    assert_eq!(types(&failed[0]["content"]), json!(["tool_result", "text", "image"]));
    assert_eq!(types(&failed[0]["content"][0]["content"]), json!(["text", "text"]));

    let separate = messages(
        &Reply::new(Api::Gemini).separate_media(true),
        &ToolResult::text("a").with_media(PNG, ""),
    );
    assert_eq!(separate[1]["parts"][1]["inlineData"]["mimeType"], "image/png");
}

#[test]
fn a_size_cap_says_what_it_cut() {
    let result = ToolResult::text("ééé").with_data(&json!({"a": 1}));
    for api in Api::all() {
        let words = words(&messages(&Reply::new(api).max_text_bytes(5), &result));
        assert!(words.contains("éé\n") && !words.contains("ééé"), "{api}");
        assert!(words.contains("[Cut: the output has 13 bytes, and only the first 5 are shown.]"));
    }
}

#[test]
fn what_no_provider_could_take_or_fetch_becomes_words() {
    let tall = [PNG, &1_u32.to_be_bytes(), &9000_u32.to_be_bytes()].concat();
    let local = ToolResult::from_value(&json!({"type": "image", "image_url": "file:///a.png"}));
    for result in [ToolResult::new(Status::Success).with_media(tall, "image/png"), local] {
        assert_eq!(
            messages(&Reply::new(Api::Anthropic), &result)[0]["content"][0]["content"][0]["type"],
            "text"
        );
    }
}

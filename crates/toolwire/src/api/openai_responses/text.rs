//! Calls as text, and text as calls.

use crate::api::Call;
use crate::api::common::message;
use crate::api::common::rewrite::{TextLayout, appended};
use crate::json::Value;

pub(super) const LAYOUT: TextLayout = TextLayout {
    reasoning: &[],
    is_reasoning: |item| item["type"].text().starts_with("reasoning"),
    opens_block: |event| {
        event["type"].text() == "response.output_item.added"
            && event["item"]["type"].text() == "message"
    },
    ends_block: |event| {
        matches!(
            event["type"].text(),
            "response.output_text.done"
                | "response.content_part.done"
                | "response.output_item.done"
        )
    },
    text_event: |like, text| like.with("delta", text.into()),
    call_item,
    call_start: |like, index| like.only(&["sequence_number"]).with("output_index", index),
    add_calls: |body, calls| appended(body, "output", calls),
    reason: (&[], ""),
    model_entry: |text| {
        let part = Value::typed("output_text").with("text", text.into());
        Value::typed("message").joined(&message("assistant", Value::array([part])))
    },
    content: "content",
    stops: None,
    formats: &["text.format"],
};

fn call_item(call: &Call, arguments: Value) -> Value {
    let (kind, prefix, key) = match call.is_custom() {
        true => ("custom_tool_call", "ctc", "input"),
        false => ("function_call", "fc", "arguments"),
    };
    Value::object([
        ("type", kind.into()),
        ("id", format!("{prefix}_{}", call.id().unwrap_or_default()).into()),
        ("call_id", call.id_value()),
        ("name", call.name().into()),
        (key, arguments),
        ("status", "completed".into()),
    ])
}

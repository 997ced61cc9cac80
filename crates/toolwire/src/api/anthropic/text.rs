//! Calls as text, and text as calls.

use crate::api::common::message;
use crate::api::common::reply::text_part;
use crate::api::common::rewrite::{TextLayout, appended, never};
use crate::json::Value;

pub(super) const LAYOUT: TextLayout = TextLayout {
    reasoning: &[],
    is_reasoning: never,
    opens_block: |event| event["content_block"]["type"].text() == "text",
    ends_block: |event| event["type"].text() == "content_block_stop",
    text_event: |like, text| {
        let delta = Value::typed("text_delta").with("text", text.into());
        Value::typed("content_block_delta").joined(&like.only(&["index"])).with("delta", delta)
    },
    call_item: |call, input| {
        Value::typed("tool_use")
            .with("id", call.id_value())
            .with("name", call.name().into())
            .with("input", input)
    },
    call_start: |_, index| Value::nested("index", index),
    add_calls: |body, calls| appended(body, "content", calls),
    reason: (&["stop_reason", "delta.stop_reason"], "tool_use"),
    model_entry: |text| message("assistant", Value::array([text_part(text)])),
    content: "content",
    stops: Some("stop_sequences"),
    formats: &["output_config.format", "output_format"],
};

//! Calls as text, and text as calls.

use crate::api::common::message;
use crate::api::common::rewrite::{TextLayout, appended, never};
use crate::json::Value;

pub(super) const LAYOUT: TextLayout = TextLayout {
    reasoning: &[],
    is_reasoning: never,
    opens_block: never,
    ends_block: |event| event.has("contentBlockStop"),
    text_event: |like, text| like.with_path("contentBlockDelta.delta.text", text.into()),
    call_item: |call, input| {
        Value::nested(
            "toolUse",
            Value::object([
                ("toolUseId", call.id_value()),
                ("name", call.name().into()),
                ("input", input),
            ]),
        )
    },
    call_start: |_, index| Value::nested("contentBlockStart.contentBlockIndex", index),
    add_calls: |body, calls| appended(body, "output.message.content", calls),
    reason: (&["stopReason", "messageStop.stopReason"], "tool_use"),
    model_entry: |text| message("assistant", Value::array([Value::nested("text", text)])),
    content: "content",
    stops: Some("inferenceConfig.stopSequences"),
    formats: &["outputConfig.textFormat"],
};

//! Calls as text, and text as calls.

use crate::api::common::reply::text_part;
use crate::api::common::rewrite::{TextLayout, appended};
use crate::json::Value;

pub(super) const LAYOUT: TextLayout = TextLayout {
    reasoning: &[],
    is_reasoning: |step| matches!(step["type"].text(), "user_input" | "thought"),
    opens_block: |event| event["step"]["type"].text() == "model_output",
    ends_block: |event| event["event_type"].text() == "step.stop",
    text_event: |like, text| {
        Value::nested("event_type", "step.delta")
            .joined(&like.only(&["index"]))
            .with("delta", text_part(text))
    },
    call_item: |call, arguments| {
        Value::typed("function_call")
            .with("id", call.id_value())
            .with("name", call.name().into())
            .with("arguments", arguments)
    },
    call_start: |_, index| Value::nested("index", index),
    add_calls: |body, calls| appended(body, "steps", calls),
    reason: (&["status", "interaction.status"], "requires_action"),
    model_entry: |text| {
        Value::typed("model_output").with("content", Value::array([text_part(text)]))
    },
    content: "content",
    stops: Some("generation_config.stop_sequences"),
    formats: &["response_format"],
};

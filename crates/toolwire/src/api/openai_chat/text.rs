//! Calls as text, and text as calls.

use super::rewrite::chunk;
use crate::api::Call;
use crate::api::common::message;
use crate::api::common::rewrite::{TextLayout, appended, never};
use crate::json::Value;

pub(in crate::api) const LAYOUT: TextLayout = TextLayout {
    reasoning: &[
        "choices.*.message.reasoning_content",
        "choices.*.message.reasoning",
        "choices.*.delta.reasoning_content",
        "choices.*.delta.reasoning",
    ],
    is_reasoning: never,
    opens_block: never,
    ends_block: never,
    text_event: |like, text| chunk(like, Value::nested("content", text)),
    call_item,
    call_start: |like, _| like.clone(),
    add_calls: |choice, calls| {
        let choice = choice.mapped("message.content", |content| {
            if content.text().is_empty() && content.items().is_empty() {
                Value::NULL
            } else {
                content.clone()
            }
        });
        appended(&choice, "message.tool_calls", calls)
    },
    reason: (&["choices.*.finish_reason"], "tool_calls"),
    model_entry: |text| message("assistant", text),
    content: "content",
    stops: Some("stop"),
    formats: &["response_format", "json_schema"],
};

fn call_item(call: &Call, arguments: Value) -> Value {
    let (kind, key) =
        if call.is_custom() { ("custom", "input") } else { ("function", "arguments") };
    let named = Value::object([("name", call.name().into()), (key, arguments)]);
    Value::object([("id", call.id_value()), ("type", kind.into()), (kind, named)])
}

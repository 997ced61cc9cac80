//! Calls as text, and text as calls.

use super::response::is_thought;
use super::rewrite::{chunk, content};
use crate::api::common::rewrite::{TextLayout, appended, never};
use crate::json::Value;

pub(super) const LAYOUT: TextLayout = TextLayout {
    reasoning: &[],
    is_reasoning: is_thought,
    opens_block: never,
    ends_block: never,
    text_event: |like, text| chunk(like, vec![Value::nested("text", text)]),
    call_item: |call, args| {
        Value::nested(
            "functionCall",
            Value::object([("id", call.id_value()), ("name", call.name().into()), ("args", args)]),
        )
    },
    call_start: |like, _| {
        like.mapped("candidates.*", |candidate| candidate.having("content.role", "model".into()))
    },
    add_calls: |candidate, calls| appended(candidate, "content.parts", calls),
    reason: (&[], ""),
    model_entry: |text| content("model", [Value::nested("text", text)]),
    content: "parts",
    stops: Some("generationConfig.stopSequences"),
    formats: &[
        "generationConfig.responseMimeType",
        "generationConfig.responseSchema",
        "generationConfig.responseJsonSchema",
    ],
};

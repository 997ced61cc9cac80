//! Calls as text, and text as calls.

use crate::api::common::rewrite::{TextLayout, appended};
use crate::api::openai_chat::text as chat;
use crate::json::Value;

pub(super) const LAYOUT: TextLayout = TextLayout {
    reasoning: &[],
    ends_block: |event| event["type"].text() == "content-end",
    text_event: |like, text| {
        Value::typed("content-delta")
            .joined(&like.only(&["index"]))
            .with_path("delta.message.content.text", text.into())
    },
    call_start: |_, _| Value::empty_object(),
    add_calls: |body, calls| appended(body, "message.tool_calls", calls),
    reason: (&["finish_reason", "delta.finish_reason"], "TOOL_CALL"),
    stops: Some("stop_sequences"),
    formats: &["response_format"],
    ..chat::LAYOUT
};

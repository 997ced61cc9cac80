//! Calls as text, and text as calls.

use super::rewrite::line;
use crate::api::common::message;
use crate::api::common::rewrite::{TextLayout, appended};
use crate::api::openai_chat::text as chat;
use crate::json::Value;

pub(super) const LAYOUT: TextLayout = TextLayout {
    reasoning: &["message.thinking"],
    text_event: |like, text| line(like, message("assistant", text)),
    call_item: |call, arguments| {
        let function = Value::object([("name", call.name().into()), ("arguments", arguments)]);
        Value::object([("id", call.id_value()), ("function", function)])
    },
    add_calls: |body, calls| appended(body, "message.tool_calls", calls),
    reason: (&[], ""),
    stops: Some("options.stop"),
    formats: &["format"],
    ..chat::LAYOUT
};

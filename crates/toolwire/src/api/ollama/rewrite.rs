//! Rewriting a whole request to `/api/chat` and its answer.

use crate::api::common::message;
use crate::api::common::rewrite::{
    AnswerLayout, CallOrder, ChoicePlaces, EventWriter, HistoryLayout, OutputPlace, RequestPlaces,
    ResultShape, Rewriting, SentCall, Split, Streaming, never,
};
use crate::api::common::stream::StreamedCall;
use crate::api::framing::Framing;
use crate::api::openai_chat::rewrite as chat;
use crate::json::Value;

pub(super) const REWRITING: Rewriting = Rewriting {
    request: RequestPlaces {
        endpoints: &["/api/chat"],
        model_after: None,
        streaming: Streaming::Field { default: true },
        tool_names: &[],
        beside_tools: &[],
        outputs: &[OutputPlace::at("", "format")],
        choice: ChoicePlaces::NONE,
        background: None,
        stored_tools: None,
    },
    history: HistoryLayout {
        calls: &[chat::FUNCTION_CALL],
        results: &[
            ResultShape {
                fits: |message| message["role"].text() == "tool" && message.has("tool_name"),
                name: "tool_name",
                ..chat::TOOL_MESSAGE
            },
            chat::TOOL_MESSAGE,
        ],
        signatures: &[],
        media: &[],
        user_entry: |text, images| match images[..] {
            [] => message("user", text),
            _ => message("user", text).with("images", Value::array(images)),
        },
        ..chat::HISTORY
    },
    answer: AnswerLayout {
        alternatives: None,
        entries: "message",
        texts: &["message.content"],
        event_texts: &["message.content"],
        is_aside: never,
        body_in_event: None,
        echoes: &[],
        stop_for_calls: (&[], ""),
        framing: Framing::JsonLines,
        order: CallOrder::Apart,
        is_opening: never,
        forbids_retry: |_, _| false,
        block_indexes: &[],
        said_once: &[],
    },
    text: super::text::LAYOUT,
    events: &Events,
};

struct Events;

impl EventWriter for Events {
    fn item(&self, call: &StreamedCall) -> Value {
        call.item("function.arguments")
    }

    fn split(&self, event: &Value) -> Split {
        let rest = event["message"].without(&["tool_calls"]);
        let has_content = ["content", "thinking"].iter().any(|key| !rest[*key].text().is_empty());
        let is_done = event["done"].as_bool() == Some(true);
        Split {
            content: has_content.then(|| line(event, rest)),
            ending: is_done.then(|| event.with("message", message("assistant", ""))),
        }
    }

    fn call(&self, call: &SentCall<'_>) -> Vec<Value> {
        let calls = Value::array([call.item.clone()]);
        vec![line(&call.start(), message("assistant", "").with("tool_calls", calls))]
    }

    fn notice(&self, call: &SentCall<'_>, text: &str) -> Option<(Value, Vec<Value>)> {
        Some((text.into(), vec![line(&call.start(), message("assistant", text))]))
    }

    fn keep_alive(&self, first: &Value) -> Option<Value> {
        Some(line(first, message("assistant", "")))
    }

    fn error_body(&self, _: u16, message: &str) -> Value {
        Value::nested("error", message)
    }

    fn error_event(&self, status: u16, message: &str) -> Value {
        self.error_body(status, message)
    }
}

/// A line like `event`, with this message and nothing that ends the answer.
pub(super) fn line(event: &Value, message: Value) -> Value {
    let is_done = event["done"].as_bool() == Some(true);
    let head = if is_done { event.only(&["model", "created_at"]) } else { event.clone() };
    head.with("message", message).with("done", false.into())
}

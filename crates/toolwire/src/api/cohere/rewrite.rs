//! Rewriting a whole Chat v2 request and its answer.

use crate::api::common::rewrite::{
    AnswerLayout, CallOrder, ChoicePlaces, EventWriter, HistoryLayout, OutputPlace, RequestPlaces,
    Rewriting, SentCall, Split, Streaming, never,
};
use crate::api::common::stream::StreamedCall;
use crate::api::framing::Framing;
use crate::api::openai_chat::rewrite as chat;
use crate::json::Value;

pub(super) const REWRITING: Rewriting = Rewriting {
    request: RequestPlaces {
        endpoints: &["/v2/chat"],
        model_after: None,
        streaming: Streaming::Field { default: false },
        tool_names: &[],
        beside_tools: &["tool_choice", "strict_tools"],
        outputs: &[
            OutputPlace::at("response_format", "json_schema"),
            OutputPlace::at("response_format", "schema"),
        ],
        choice: ChoicePlaces {
            fields: &["tool_choice"],
            modes: &["tool_choice"],
            names: &[],
            one_call: None,
        },
        background: None,
        stored_tools: None,
    },
    history: HistoryLayout {
        calls: &[chat::FUNCTION_CALL],
        results: &[chat::TOOL_MESSAGE],
        signatures: &[],
        media: &[],
        ..chat::HISTORY
    },
    answer: AnswerLayout {
        alternatives: None,
        entries: "message",
        texts: &["message.content", "message.content.*.text"],
        event_texts: &["delta.message.content.text"],
        is_aside: never,
        body_in_event: None,
        echoes: &[],
        stop_for_calls: (&[], ""),
        framing: Framing::ServerSentEvents,
        order: CallOrder::Apart,
        is_opening: |event| event["type"].text() == "message-start",
        forbids_retry: |_, _| false,
        block_indexes: &["index"],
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

    fn split(&self, _: &Value) -> Split {
        Split::default()
    }

    fn call(&self, call: &SentCall<'_>) -> Vec<Value> {
        let event =
            |kind| call.event("type", kind, &[]).with("index", Value::integer(call.number as u64));
        let announced = call.item.with_path("function.arguments", "".into());
        vec![
            event("tool-call-start").with_path("delta.message.tool_calls", announced),
            event("tool-call-delta")
                .with_path("delta.message.tool_calls.function.arguments", call.arguments.into()),
            event("tool-call-end"),
        ]
    }

    fn notice(&self, _: &SentCall<'_>, _: &str) -> Option<(Value, Vec<Value>)> {
        None
    }

    fn keep_alive(&self, _: &Value) -> Option<Value> {
        Some(Value::typed("tool-plan-delta").with_path("delta.message.tool_plan", "".into()))
    }

    fn error_body(&self, _: u16, message: &str) -> Value {
        Value::nested("message", message)
    }

    fn error_event(&self, _: u16, message: &str) -> Value {
        let end = Value::object([("error", message.into()), ("finish_reason", "ERROR".into())]);
        Value::typed("message-end").with("delta", end)
    }
}

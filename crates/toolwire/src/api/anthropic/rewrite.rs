//! Rewriting a whole Messages request and its answer.

use crate::api::common::message;
use crate::api::common::reply::text_part;
use crate::api::common::rewrite::{
    AnswerLayout, CallOrder, CallShape, ChoicePlaces, EventWriter, Grouping, HistoryLayout, IdRule,
    OutputPlace, RequestPlaces, ResultShape, Rewriting, SentCall, Split, Streaming, never,
};
use crate::api::common::stream::StreamedCall;
use crate::api::framing::Framing;
use crate::json::Value;

pub(super) const REWRITING: Rewriting = Rewriting {
    request: RequestPlaces {
        endpoints: &["/messages"],
        model_after: None,
        streaming: Streaming::Field { default: false },
        // A client's own tool search answers with references to tools.
        tool_names: &[("tool_choice", "name"), ("messages.*.content.*.content.*", "tool_name")],
        beside_tools: &["tool_choice"],
        outputs: &[
            OutputPlace::at("output_config.format", "schema"),
            OutputPlace::at("output_format", "schema"),
        ],
        choice: ChoicePlaces {
            fields: &["tool_choice"],
            modes: &["tool_choice.type"],
            names: &["tool_choice.name"],
            one_call: Some(("tool_choice.disable_parallel_tool_use", true)),
        },
        background: None,
        stored_tools: None,
    },
    history: HistoryLayout {
        key: "messages",
        grouping: Grouping::Blocks { key: "content", results_first: true, alternates: false },
        calls: &[CallShape {
            within: "content.*",
            fits: |block| block["type"].text() == "tool_use",
            id: Some("id"),
            name: "name",
            arguments: "input",
            is_custom: false,
            may_omit_arguments: false,
        }],
        results: &[ResultShape {
            fits: |block| block["type"].text() == "tool_result",
            id: Some("tool_use_id"),
            name: "name",
            content: &["content"],
        }],
        ids: IdRule { punctuation: Some("_-"), longest: usize::MAX, is_unique: true },
        is_from_model: |message| message["role"].text() == "assistant",
        is_stored: never,
        stays_open: |result| result["status"].text() == "running",
        signatures: &[],
        media: &["image", "document"],
        user_entry: |text, media| {
            message("user", Value::array([text_part(text)].into_iter().chain(media)))
        },
        filler: None,
    },
    answer: AnswerLayout {
        alternatives: None,
        entries: "",
        texts: &["content.*.text"],
        event_texts: &["content_block.text", "delta.text"],
        is_aside: never,
        body_in_event: Some("message"),
        echoes: &[],
        stop_for_calls: (&["stop_reason", "delta.stop_reason"], "end_turn"),
        framing: Framing::ServerSentEvents,
        order: CallOrder::Interleaved,
        is_opening: |event| event["type"].text() == "message_start",
        forbids_retry: thinks,
        block_indexes: &["index"],
        said_once: &[],
    },
    text: super::text::LAYOUT,
    events: &Events,
};

/// A thinking block is bound to all the messages before it, of which the client would lack some.
fn thinks(request: &Value, _: bool) -> bool {
    let kinds = request.all_at("messages.*.content.*.type");
    !matches!(request["thinking"]["type"].text(), "" | "disabled")
        || kinds.iter().any(|kind| matches!(kind.text(), "thinking" | "redacted_thinking"))
}

struct Events;

impl EventWriter for Events {
    fn item(&self, call: &StreamedCall) -> Value {
        call.item("input")
    }

    fn split(&self, _: &Value) -> Split {
        Split::default()
    }

    fn call(&self, call: &SentCall<'_>) -> Vec<Value> {
        let delta = Value::typed("input_json_delta").with("partial_json", call.arguments.into());
        block(call, call.item.with("input", Value::empty_object()), delta)
    }

    fn notice(&self, call: &SentCall<'_>, text: &str) -> Option<(Value, Vec<Value>)> {
        let delta = Value::typed("text_delta").with("text", text.into());
        Some((text_part(text), block(call, text_part(""), delta)))
    }

    fn keep_alive(&self, _: &Value) -> Option<Value> {
        Some(Value::typed("ping"))
    }

    fn error_body(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            403 => "permission_error",
            413 => "request_too_large",
            ..500 => "invalid_request_error",
            _ => "api_error",
        };
        Value::typed("error").with("error", Value::typed(kind).with("message", message.into()))
    }

    fn error_event(&self, status: u16, message: &str) -> Value {
        self.error_body(status, message)
    }
}

fn block(call: &SentCall<'_>, start: Value, delta: Value) -> Vec<Value> {
    let event = |kind| call.event("type", kind, &["index"]);
    vec![
        event("content_block_start").with("content_block", start),
        event("content_block_delta").with("delta", delta),
        event("content_block_stop").without(&["incomplete"]),
    ]
}

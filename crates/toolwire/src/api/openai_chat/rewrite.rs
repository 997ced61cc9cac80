//! Rewriting a whole chat request and its answer.

use super::stream::{OLD_CALL, has_reason};
use crate::api::common::message;
use crate::api::common::reply::text_part;
use crate::api::common::rewrite::{
    AnswerLayout, CallOrder, CallShape, ChoicePlaces, EventWriter, Grouping, HistoryLayout, IdRule,
    OutputPlace, RequestPlaces, ResultShape, Rewriting, SentCall, Split, Streaming, never,
};
use crate::api::common::stream::StreamedCall;
use crate::api::framing::Framing;
use crate::json::Value;

pub(in crate::api) const REWRITING: Rewriting = Rewriting {
    request: RequestPlaces {
        endpoints: &["/chat/completions"],
        model_after: None,
        streaming: Streaming::Field { default: false },
        tool_names: &[
            ("tool_choice.function", "name"),
            ("tool_choice.allowed_tools.tools.*.function", "name"),
            ("function_call", "name"),
        ],
        beside_tools: &["tool_choice", "parallel_tool_calls", "function_call"],
        outputs: &[
            OutputPlace {
                has_strict_flag: true,
                ..OutputPlace::at("response_format.json_schema", "schema")
            },
            // llama.cpp also takes these two.
            OutputPlace::at("response_format", "schema"),
            OutputPlace::at("", "json_schema"),
        ],
        choice: ChoicePlaces {
            fields: &["tool_choice", "function_call"],
            modes: &["tool_choice", "tool_choice.allowed_tools.mode", "function_call"],
            names: &[
                "tool_choice.function.name",
                "tool_choice.custom.name",
                "tool_choice.allowed_tools.tools.*.function.name",
                "tool_choice.allowed_tools.tools.*.custom.name",
                "function_call.name",
            ],
            one_call: Some(("parallel_tool_calls", false)),
        },
        background: None,
        stored_tools: None,
    },
    history: HISTORY,
    answer: AnswerLayout {
        alternatives: Some("choices"),
        entries: "message",
        texts: &["message.content", "message.content.*.text"],
        event_texts: &["choices.*.delta.content", "choices.*.delta.content.*.text"],
        is_aside: never,
        body_in_event: Some(""),
        echoes: &[],
        stop_for_calls: (&[], ""),
        framing: Framing::ServerSentEvents,
        order: CallOrder::UntilDone,
        is_opening: never,
        forbids_retry: has_claudes_thinking,
        block_indexes: &[],
        said_once: &["choices.*.delta.role"],
    },
    text: super::text::LAYOUT,
    events: &Events,
};

pub(in crate::api) const HISTORY: HistoryLayout = HistoryLayout {
    key: "messages",
    grouping: Grouping::Messages,
    calls: &[
        FUNCTION_CALL,
        CallShape {
            fits: |call| call["custom"].is_container(),
            name: "custom.name",
            arguments: "custom.input",
            is_custom: true,
            ..FUNCTION_CALL
        },
        CallShape {
            within: "function_call",
            fits: |call| !call["name"].text().is_empty(),
            id: None,
            name: "name",
            arguments: "arguments",
            ..FUNCTION_CALL
        },
    ],
    results: &[
        TOOL_MESSAGE,
        ResultShape {
            fits: |message| message["role"].text() == "function",
            id: None,
            ..TOOL_MESSAGE
        },
    ],
    ids: IdRule::ANY,
    is_from_model: |message| message["role"].text() == "assistant",
    is_stored: never,
    stays_open: never,
    signatures: &[
        "extra_content.google.thought_signature",
        "provider_specific_fields.thought_signature",
    ],
    media: &["image_url", "input_audio", "file"],
    user_entry,
    filler: None,
};

pub(in crate::api) const FUNCTION_CALL: CallShape = CallShape {
    within: "tool_calls.*",
    fits: |call| {
        call["function"].is_container()
            && !(call["function"]["name"].is_null() && call.has("custom"))
    },
    id: Some("id"),
    name: "function.name",
    arguments: "function.arguments",
    is_custom: false,
    may_omit_arguments: false,
};

pub(in crate::api) const TOOL_MESSAGE: ResultShape = ResultShape {
    fits: |message| message["role"].text() == "tool",
    id: Some("tool_call_id"),
    name: "name",
    content: &["content"],
};

fn user_entry(text: &str, media: Vec<Value>) -> Value {
    if media.is_empty() {
        return message("user", text);
    }
    message("user", Value::array([text_part(text)].into_iter().chain(media)))
}

/// Routers pass Claude's thinking on in fields of their own, and it stays bound to its conversation.
fn has_claudes_thinking(request: &Value, _: bool) -> bool {
    let formats = request.all_at("messages.*.reasoning_details.*.format");
    formats.iter().any(|format| format.text().starts_with("anthropic"))
        || !request.all_at("messages.*.thinking_blocks.*").is_empty()
}

struct Events;

impl EventWriter for Events {
    fn item(&self, call: &StreamedCall) -> Value {
        call.item("function.arguments")
    }

    fn split(&self, event: &Value) -> Split {
        let choice = &event["choices"][0];
        let delta = choice["delta"].without(&["tool_calls", "function_call"]);
        let has_content = delta
            .members()
            .iter()
            .any(|(_, value)| value.is_container() || !value.text().is_empty());
        let has_reason = has_reason(choice);
        let ending =
            has_reason.then(|| with_choice(event, choice.with("delta", Value::empty_object())));
        let content = match event.get("usage").filter(|usage| usage.is_container() && !has_reason) {
            Some(usage) => Some(chunk(event, delta).with("usage", usage.clone())),
            None => has_content.then(|| chunk(event, delta)),
        };
        Split { content, ending }
    }

    fn call(&self, call: &SentCall<'_>) -> Vec<Value> {
        let delta = if call.index == OLD_CALL {
            Value::nested("function_call", call.item["function"].clone())
        } else {
            let piece =
                Value::nested("index", Value::integer(call.number as u64)).joined(call.item);
            Value::nested("tool_calls", Value::array([piece]))
        };
        vec![chunk(&call.start(), delta)]
    }

    fn notice(&self, _: &SentCall<'_>, _: &str) -> Option<(Value, Vec<Value>)> {
        None
    }

    fn keep_alive(&self, first: &Value) -> Option<Value> {
        let choice = first["choices"][0].only(&["index"]);
        let head = first.only(&["id", "object", "created", "model"]);
        Some(chunk(&with_choice(&head, choice), Value::empty_object()))
    }

    fn error_body(&self, status: u16, message: &str) -> Value {
        error_body(status, message)
    }

    fn error_event(&self, status: u16, message: &str) -> Value {
        error_body(status, message)
    }
}

/// A chunk like `event`, with this delta and nothing that ends the answer.
pub(super) fn chunk(event: &Value, delta: Value) -> Value {
    let choice = event["choices"][0].without(&["message", "native_finish_reason"]);
    with_choice(
        &event.without(&["usage"]),
        choice.with("delta", delta).with("finish_reason", Value::NULL),
    )
}

fn with_choice(event: &Value, choice: Value) -> Value {
    event.with("choices", Value::array([choice]))
}

pub(in crate::api) fn error_body(status: u16, message: &str) -> Value {
    let kind = if status < 500 { "invalid_request_error" } else { "server_error" };
    let error = [
        ("message", message.into()),
        ("type", kind.into()),
        ("param", Value::NULL),
        ("code", Value::NULL),
    ];
    Value::nested("error", Value::object(error))
}

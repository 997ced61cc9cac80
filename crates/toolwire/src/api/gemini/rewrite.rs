//! Rewriting a whole `generateContent` request and its answer. A request may spell each key in
//! camel case or in snake case.

use super::response::is_thought;
use crate::api::common::rewrite::{
    AnswerLayout, CallOrder, CallShape, ChoicePlaces, EventWriter, Grouping, HistoryLayout, IdRule,
    OutputPlace, RequestPlaces, ResultShape, Rewriting, SentCall, Split, Streaming, never,
};
use crate::api::common::stream::StreamedCall;
use crate::api::framing::Framing;
use crate::json::Value;

pub(super) const REWRITING: Rewriting = Rewriting {
    request: RequestPlaces {
        endpoints: &[":generateContent", ":streamGenerateContent"],
        model_after: Some("/models/"),
        streaming: Streaming::Endpoint(":streamGenerateContent"),
        tool_names: &[
            ("toolConfig.functionCallingConfig.allowedFunctionNames.*", ""),
            ("tool_config.function_calling_config.allowed_function_names.*", ""),
            ("toolConfig.function_calling_config.allowed_function_names.*", ""),
        ],
        beside_tools: &["toolConfig", "tool_config"],
        outputs: &[
            CAMEL_OUTPUT,
            SNAKE_OUTPUT,
            OutputPlace { holder: "generationConfig", ..SNAKE_OUTPUT },
            OutputPlace { holder: "generation_config", ..CAMEL_OUTPUT },
        ],
        choice: ChoicePlaces {
            fields: &["toolConfig.functionCallingConfig"],
            modes: &[
                "toolConfig.functionCallingConfig.mode",
                "tool_config.function_calling_config.mode",
                "toolConfig.function_calling_config.mode",
            ],
            names: &[
                "toolConfig.functionCallingConfig.allowedFunctionNames.*",
                "tool_config.function_calling_config.allowed_function_names.*",
                "toolConfig.function_calling_config.allowed_function_names.*",
            ],
            one_call: None,
        },
        background: None,
        stored_tools: None,
    },
    history: HistoryLayout {
        key: "contents",
        grouping: Grouping::Blocks { key: "parts", results_first: false, alternates: false },
        calls: &[
            CALL,
            CallShape {
                fits: |part| part["function_call"].is_container(),
                id: Some("function_call.id"),
                name: "function_call.name",
                arguments: "function_call.args",
                ..CALL
            },
        ],
        results: &[
            ResultShape {
                fits: |part| part["functionResponse"].is_container(),
                id: Some("functionResponse.id"),
                name: "functionResponse.name",
                content: &["functionResponse.response", "functionResponse.parts"],
            },
            ResultShape {
                fits: |part| part["function_response"].is_container(),
                id: Some("function_response.id"),
                name: "function_response.name",
                content: &["function_response.response", "function_response.parts"],
            },
        ],
        ids: IdRule::ANY,
        is_from_model,
        is_stored: |request| {
            ["cachedContent", "cached_content"].iter().any(|key| !request[*key].is_null())
        },
        stays_open: never,
        signatures: &["thoughtSignature", "thought_signature"],
        media: &["inlineData", "inline_data", "fileData", "file_data"],
        user_entry: |text, media| {
            content("user", [Value::nested("text", text)].into_iter().chain(media))
        },
        filler: None,
    },
    answer: AnswerLayout {
        alternatives: Some("candidates"),
        entries: "content",
        texts: &["content.parts.*.text"],
        event_texts: &["candidates.*.content.parts.*.text"],
        is_aside: is_thought,
        body_in_event: None,
        echoes: &[],
        stop_for_calls: (&[], ""),
        framing: Framing::ServerSentEvents,
        order: CallOrder::Interleaved,
        is_opening: never,
        forbids_retry: |_, _| false,
        block_indexes: &[],
        said_once: &[],
    },
    text: super::text::LAYOUT,
    events: &Events,
};

const CAMEL_OUTPUT: OutputPlace = OutputPlace {
    classic_key: Some("responseSchema"),
    media_type_key: Some("responseMimeType"),
    ..OutputPlace::at("generationConfig", "responseJsonSchema")
};

const SNAKE_OUTPUT: OutputPlace = OutputPlace {
    classic_key: Some("response_schema"),
    media_type_key: Some("response_mime_type"),
    ..OutputPlace::at("generation_config", "response_json_schema")
};

const CALL: CallShape = CallShape {
    within: "parts.*",
    fits: |part| part["functionCall"].is_container(),
    id: Some("functionCall.id"),
    name: "functionCall.name",
    arguments: "functionCall.args",
    is_custom: false,
    may_omit_arguments: true,
};

/// The role is optional, and some clients give results the model's.
fn is_from_model(content: &Value) -> bool {
    let history = &REWRITING.history;
    let has_result =
        content["parts"].one_or_many().iter().any(|part| history.result_shape(part).is_some());
    history.has_calls(content) || (content["role"].text() == "model" && !has_result)
}

struct Events;

impl EventWriter for Events {
    fn item(&self, call: &StreamedCall) -> Value {
        call.item("functionCall.args")
    }

    fn split(&self, event: &Value) -> Split {
        let candidate = &event["candidates"][0];
        let parts = candidate["content"]["parts"].one_or_many().iter();
        let others: Vec<Value> = parts.filter(|part| !(CALL.fits)(part)).cloned().collect();
        let has_reason = !candidate["finishReason"].text().is_empty();
        Split {
            content: (!others.is_empty()).then(|| chunk(event, others)),
            ending: has_reason
                .then(|| with_parts(event, candidate, vec![Value::nested("text", "")])),
        }
    }

    fn call(&self, call: &SentCall<'_>) -> Vec<Value> {
        vec![chunk(&call.start(), vec![call.item.clone()])]
    }

    fn notice(&self, call: &SentCall<'_>, text: &str) -> Option<(Value, Vec<Value>)> {
        let part = Value::nested("text", text);
        Some((part.clone(), vec![chunk(&call.start(), vec![part])]))
    }

    fn keep_alive(&self, _: &Value) -> Option<Value> {
        let candidate = Value::nested("content", content("model", [Value::nested("text", "")]));
        Some(Value::nested("candidates", Value::array([candidate])))
    }

    fn error_body(&self, status: u16, message: &str) -> Value {
        error_body(status, message)
    }

    fn error_event(&self, status: u16, message: &str) -> Value {
        error_body(status, message)
    }
}

/// A chunk like `event`, with these parts and nothing that ends the answer.
pub(super) fn chunk(event: &Value, parts: Vec<Value>) -> Value {
    with_parts(event, &event["candidates"][0].without(&["finishReason", "finishMessage"]), parts)
}

fn with_parts(event: &Value, candidate: &Value, parts: Vec<Value>) -> Value {
    event.with(
        "candidates",
        Value::array([candidate.with_path("content.parts", Value::array(parts))]),
    )
}

pub(super) fn content(role: &'static str, parts: impl IntoIterator<Item = Value>) -> Value {
    Value::object([("role", role.into()), ("parts", Value::array(parts))])
}

pub(in crate::api) fn error_body(status: u16, message: &str) -> Value {
    let kind = match status {
        403 => "PERMISSION_DENIED",
        ..500 => "INVALID_ARGUMENT",
        _ => "UNAVAILABLE",
    };
    let error =
        [("code", Value::integer(status)), ("message", message.into()), ("status", kind.into())];
    Value::nested("error", Value::object(error))
}

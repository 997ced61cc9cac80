//! Rewriting a whole Interactions request and its answer.

use crate::api::common::reply::text_part;
use crate::api::common::rewrite::{
    AnswerLayout, CallOrder, CallShape, ChoicePlaces, EventWriter, Grouping, HistoryLayout, IdRule,
    OutputPlace, RequestPlaces, ResultShape, Rewriting, SentCall, Split, Streaming, never,
};
use crate::api::common::stream::StreamedCall;
use crate::api::framing::Framing;
use crate::api::gemini::rewrite::error_body;
use crate::json::Value;

pub(super) const REWRITING: Rewriting = Rewriting {
    request: RequestPlaces {
        endpoints: &["/interactions"],
        model_after: None,
        streaming: Streaming::Field { default: false },
        tool_names: &[
            ("generation_config.tool_choice.allowed_tools.tools.*", ""),
            // A result may also stand inside a step of the user's.
            ("input.*.content.*", "name"),
        ],
        beside_tools: &["generation_config.tool_choice"],
        outputs: &[OutputPlace {
            media_type_key: Some("mime_type"),
            ..OutputPlace::at("response_format", "schema")
        }],
        choice: ChoicePlaces {
            fields: &["generation_config.tool_choice"],
            modes: &[
                "generation_config.tool_choice",
                "generation_config.tool_choice.allowed_tools.mode",
            ],
            names: &["generation_config.tool_choice.allowed_tools.tools.*"],
            one_call: None,
        },
        background: Some("background"),
        stored_tools: None,
    },
    history: HistoryLayout {
        key: "input",
        grouping: Grouping::Items,
        calls: &[CallShape {
            within: "",
            fits: |step| step["type"].text() == "function_call",
            id: Some("id"),
            name: "name",
            arguments: "arguments",
            is_custom: false,
            may_omit_arguments: false,
        }],
        results: &[ResultShape {
            fits: |step| step["type"].text() == "function_result",
            id: Some("call_id"),
            name: "name",
            content: &["result"],
        }],
        ids: IdRule::ANY,
        is_from_model: |step| !matches!(step["type"].text(), "user_input" | "function_result"),
        // Results inside the user's steps are not paired, so such a history is taken on trust too.
        is_stored: |request| {
            !request["previous_interaction_id"].is_null()
                || !request.all_at("input.*.content.*.call_id").is_empty()
        },
        stays_open: never,
        signatures: &[],
        media: &["image", "document", "audio", "video"],
        user_entry: |text, media| {
            Value::typed("user_input")
                .with("content", Value::array([text_part(text)].into_iter().chain(media)))
        },
        filler: None,
    },
    answer: AnswerLayout {
        alternatives: None,
        entries: "steps.*",
        texts: &["steps.*.content.*.text"],
        event_texts: &["step.content.*.text", "delta.text"],
        is_aside: |step| matches!(step["type"].text(), "user_input" | "thought"),
        body_in_event: Some("interaction"),
        echoes: &[
            "tools",
            "system_instruction",
            "response_format",
            "generation_config.tool_choice",
        ],
        stop_for_calls: (&["status", "interaction.status"], "completed"),
        framing: Framing::ServerSentEvents,
        order: CallOrder::Interleaved,
        is_opening: |event| event["event_type"].text() == "interaction.created",
        // A stream has announced its id.
        forbids_retry: |_, is_streamed| is_streamed,
        block_indexes: &["index"],
        said_once: &[],
    },
    text: super::text::LAYOUT,
    events: &Events,
};

struct Events;

impl EventWriter for Events {
    fn item(&self, call: &StreamedCall) -> Value {
        call.item("arguments")
    }

    fn split(&self, _: &Value) -> Split {
        Split::default()
    }

    fn call(&self, call: &SentCall<'_>) -> Vec<Value> {
        let delta = Value::typed("arguments_delta").with("arguments", call.arguments.into());
        step(call, call.item.with("arguments", Value::empty_object()), delta)
    }

    fn notice(&self, call: &SentCall<'_>, text: &str) -> Option<(Value, Vec<Value>)> {
        let output = Value::typed("model_output");
        let whole = output.with("content", Value::array([text_part(text)]));
        Some((whole, step(call, output, text_part(text))))
    }

    fn keep_alive(&self, first: &Value) -> Option<Value> {
        Some(Value::object([
            ("event_type", "interaction.status_update".into()),
            ("interaction_id", first.find("interaction.id")?.clone()),
            ("status", "in_progress".into()),
        ]))
    }

    fn error_body(&self, status: u16, message: &str) -> Value {
        error_body(status, message)
    }

    fn error_event(&self, _: u16, message: &str) -> Value {
        let error = Value::object([("code", "api_error".into()), ("message", message.into())]);
        Value::nested("event_type", "error").with("error", error)
    }
}

fn step(call: &SentCall<'_>, start: Value, delta: Value) -> Vec<Value> {
    let event = |kind| call.event("event_type", kind, &["index"]);
    vec![
        event("step.start").with("step", start),
        event("step.delta").with("delta", delta),
        event("step.stop"),
    ]
}

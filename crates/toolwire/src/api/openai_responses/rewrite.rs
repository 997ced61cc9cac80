//! Rewriting a whole Responses request and its answer.

use crate::api::common::message;
use crate::api::common::rewrite::{
    AnswerLayout, CallOrder, CallShape, ChoicePlaces, EventWriter, Grouping, HistoryLayout, IdRule,
    OutputPlace, RequestPlaces, ResultShape, Rewriting, SentCall, Split, Streaming,
};
use crate::api::common::stream::StreamedCall;
use crate::api::framing::Framing;
use crate::api::openai_chat::rewrite::error_body;
use crate::json::Value;

pub(super) const REWRITING: Rewriting = Rewriting {
    request: RequestPlaces {
        endpoints: &["/responses"],
        model_after: None,
        streaming: Streaming::Field { default: false },
        tool_names: &[("tool_choice", "name"), ("tool_choice.tools.*", "name")],
        beside_tools: &["tool_choice", "parallel_tool_calls", "max_tool_calls"],
        outputs: &[OutputPlace {
            has_strict_flag: true,
            ..OutputPlace::at("text.format", "schema")
        }],
        choice: ChoicePlaces {
            fields: &["tool_choice"],
            modes: &["tool_choice", "tool_choice.mode"],
            names: &["tool_choice.name", "tool_choice.tools.*.name"],
            one_call: Some(("parallel_tool_calls", false)),
        },
        background: Some("background"),
        stored_tools: Some("prompt"),
    },
    history: HistoryLayout {
        key: "input",
        grouping: Grouping::Items,
        calls: &[
            FUNCTION_CALL,
            CallShape {
                fits: |item| item["type"].text() == "custom_tool_call",
                arguments: "input",
                is_custom: true,
                ..FUNCTION_CALL
            },
        ],
        results: &[ResultShape {
            fits: is_result,
            id: Some("call_id"),
            name: "name",
            content: &["output"],
        }],
        ids: IdRule { longest: 64, ..IdRule::ANY },
        is_from_model: |item| !is_result(item) && matches!(item["role"].text(), "" | "assistant"),
        is_stored,
        stays_open: |call| call["async"].as_bool() == Some(true),
        signatures: &[],
        media: &["input_image", "input_file", "input_audio"],
        user_entry: |text, media| {
            let text = Value::typed("input_text").with("text", text.into());
            Value::typed("message")
                .joined(&message("user", Value::array([text].into_iter().chain(media))))
        },
        filler: None,
    },
    answer: AnswerLayout {
        alternatives: None,
        entries: "output.*",
        texts: &["output.*.content.*.text"],
        event_texts: &["delta", "text", "part.text", "item.content.*.text"],
        is_aside: |item| item["type"].text() == "reasoning" || item["phase"].text() == "commentary",
        body_in_event: Some("response"),
        echoes: &["tools", "tool_choice", "parallel_tool_calls", "instructions", "text.format"],
        stop_for_calls: (&[], ""),
        framing: Framing::ServerSentEvents,
        order: CallOrder::Interleaved,
        is_opening: |event| event["type"].text() == "response.created",
        // A stream has announced its id, and a conversation has stored the attempt.
        forbids_retry: |request, is_streamed| is_streamed || !request["conversation"].is_null(),
        block_indexes: &["output_index"],
        said_once: &[],
    },
    text: super::text::LAYOUT,
    events: &Events,
};

const FUNCTION_CALL: CallShape = CallShape {
    within: "",
    fits: |item| item["type"].text() == "function_call",
    id: Some("call_id"),
    name: "name",
    arguments: "arguments",
    is_custom: false,
    may_omit_arguments: false,
};

fn is_result(item: &Value) -> bool {
    matches!(item["type"].text(), "function_call_output" | "custom_tool_call_output")
}

fn is_stored(request: &Value) -> bool {
    let is_reference = |item: &Value| {
        item["type"].text() == "item_reference"
            || matches!(item.members(), [(key, _)] if *key == "id")
    };
    ["previous_response_id", "conversation"].iter().any(|key| !request[*key].is_null())
        || request["input"].items().iter().any(is_reference)
}

struct Events;

impl EventWriter for Events {
    fn item(&self, call: &StreamedCall) -> Value {
        call.item("arguments")
    }

    fn split(&self, _: &Value) -> Split {
        Split::default()
    }

    fn call(&self, call: &SentCall<'_>) -> Vec<Value> {
        let (kind, key) = match call.item["type"].text() {
            "custom_tool_call" => ("custom_tool_call_input", "input"),
            _ => ("function_call_arguments", "arguments"),
        };
        let event = |kind: &str| {
            call.event("type", &format!("response.{kind}"), &["output_index", "sequence_number"])
        };
        let of_item = |step: &str| {
            let event = event(&format!("{kind}.{step}"));
            let event =
                call.item.get("id").map_or(event.clone(), |id| event.with("item_id", id.clone()));
            if event.has("name") { event.with("name", call.item["name"].clone()) } else { event }
        };
        let announced = call.item.with(key, "".into()).mapped("status", |_| "in_progress".into());
        vec![
            event("output_item.added").with("item", announced),
            of_item("delta").with("delta", call.arguments.into()),
            of_item("done").with(key, call.arguments.into()),
            event("output_item.done").with("item", call.item.clone()),
        ]
    }

    fn notice(&self, _: &SentCall<'_>, _: &str) -> Option<(Value, Vec<Value>)> {
        None
    }

    fn keep_alive(&self, first: &Value) -> Option<Value> {
        let response = first.get("response")?.mapped("tools", |_| Value::array([]));
        Some(
            first
                .with("type", "response.in_progress".into())
                .with("response", response.without(&["instructions"])),
        )
    }

    fn error_body(&self, status: u16, message: &str) -> Value {
        error_body(status, message)
    }

    /// The API's own fields, and beside them the object that makes OpenAI's SDKs raise.
    fn error_event(&self, status: u16, message: &str) -> Value {
        let own =
            [("code", "server_error".into()), ("message", message.into()), ("param", Value::NULL)];
        Value::typed("error").joined(&Value::object(own)).joined(&error_body(status, message))
    }
}

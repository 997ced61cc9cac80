//! Rewriting a whole Converse request and its answer.

use super::response::is_for_client;
use crate::api::common::message;
use crate::api::common::rewrite::{
    AnswerLayout, CallOrder, CallShape, ChoicePlaces, EventWriter, Grouping, HistoryLayout, IdRule,
    OutputPlace, RequestPlaces, ResultShape, Rewriting, SentCall, Split, Streaming, never,
};
use crate::api::common::stream::StreamedCall;
use crate::api::framing::Framing;
use crate::json::Value;

pub(super) const REWRITING: Rewriting = Rewriting {
    request: RequestPlaces {
        endpoints: &["/converse", "/converse-stream"],
        model_after: Some("/model/"),
        streaming: Streaming::Endpoint("/converse-stream"),
        tool_names: &[("toolConfig.toolChoice.tool", "name")],
        beside_tools: &["toolConfig"],
        outputs: &[OutputPlace::at("outputConfig.textFormat.structure.jsonSchema", "schema")],
        choice: ChoicePlaces {
            fields: &["toolConfig.toolChoice"],
            modes: &["toolConfig.toolChoice.any"],
            names: &["toolConfig.toolChoice.tool.name"],
            one_call: None,
        },
        background: None,
        stored_tools: None,
    },
    history: HistoryLayout {
        key: "messages",
        grouping: Grouping::Blocks { key: "content", results_first: true, alternates: true },
        calls: &[CallShape {
            within: "content.*",
            fits: |block| is_for_client(&block["toolUse"]),
            id: Some("toolUse.toolUseId"),
            name: "toolUse.name",
            arguments: "toolUse.input",
            is_custom: false,
            may_omit_arguments: false,
        }],
        results: &[ResultShape {
            fits: |block| block["toolResult"].is_container(),
            id: Some("toolResult.toolUseId"),
            name: "toolResult.name",
            content: &["toolResult.content"],
        }],
        ids: IdRule { punctuation: Some("_.:-"), longest: 64, is_unique: true },
        is_from_model: |message| message["role"].text() == "assistant",
        is_stored: never,
        stays_open: never,
        signatures: &[],
        media: &["image", "document", "video"],
        user_entry: |text, media| {
            message("user", Value::array([Value::nested("text", text)].into_iter().chain(media)))
        },
        filler: None,
    },
    answer: AnswerLayout {
        alternatives: None,
        entries: "output.message",
        texts: &["output.message.content.*.text"],
        event_texts: &["contentBlockDelta.delta.text"],
        is_aside: never,
        body_in_event: None,
        echoes: &[],
        stop_for_calls: (&["stopReason", "messageStop.stopReason"], "end_turn"),
        framing: Framing::Aws,
        order: CallOrder::Interleaved,
        is_opening: |event| event.has("messageStart"),
        forbids_retry: thinks,
        block_indexes: &[
            "contentBlockStart.contentBlockIndex",
            "contentBlockDelta.contentBlockIndex",
            "contentBlockStop.contentBlockIndex",
        ],
        said_once: &[],
    },
    text: super::text::LAYOUT,
    events: &Events,
};

/// Signed reasoning is bound to all the messages before it, of which the client would lack some.
fn thinks(request: &Value, _: bool) -> bool {
    let asks = |key: &&str| {
        !matches!(request["additionalModelRequestFields"][*key]["type"].text(), "" | "disabled")
    };
    let is_signed = |reasoning: &&Value| {
        reasoning.has("redactedContent") || reasoning["reasoningText"].has("signature")
    };
    ["thinking", "reasoning_config"].iter().any(asks)
        || request.all_at("messages.*.content.*.reasoningContent").iter().any(is_signed)
}

struct Events;

impl EventWriter for Events {
    fn item(&self, call: &StreamedCall) -> Value {
        Value::nested("toolUse", call.item("input"))
    }

    fn split(&self, _: &Value) -> Split {
        Split::default()
    }

    fn call(&self, call: &SentCall<'_>) -> Vec<Value> {
        let announced = call.item["toolUse"].without(&["input"]);
        vec![
            call.start().with_path("contentBlockStart.start.toolUse", announced),
            event(call, "contentBlockDelta")
                .with_path("contentBlockDelta.delta.toolUse.input", call.arguments.into()),
            event(call, "contentBlockStop"),
        ]
    }

    fn notice(&self, call: &SentCall<'_>, text: &str) -> Option<(Value, Vec<Value>)> {
        let block = Value::nested("text", text);
        let delta =
            event(call, "contentBlockDelta").with_path("contentBlockDelta.delta", block.clone());
        Some((block, vec![delta, event(call, "contentBlockStop")]))
    }

    /// It has no event that adds nothing: even an empty delta opens a block.
    fn keep_alive(&self, _: &Value) -> Option<Value> {
        None
    }

    fn error_body(&self, _: u16, message: &str) -> Value {
        Value::nested("message", message)
    }

    fn error_event(&self, status: u16, message: &str) -> Value {
        Value::nested("modelStreamErrorException", self.error_body(status, message))
    }
}

fn event(call: &SentCall<'_>, kind: &str) -> Value {
    let seen = call.seen.iter().find(|event| event.has(kind)).cloned();
    seen.unwrap_or_else(|| {
        Value::nested(kind, call.start()["contentBlockStart"].only(&["contentBlockIndex"]))
    })
}

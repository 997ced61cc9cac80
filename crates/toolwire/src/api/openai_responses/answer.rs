//! A whole response.

use super::turn::{read_item, write_item};
use super::{OpenAiResponses, read_stream, write_stream};
use crate::api::common::answer::{
    AnswerFormat, AnswerLayout, CallForm, CallOrder, ReasonWords, Sink, StreamReader, StreamWriter,
    StreamedCall, UsageLayout, read_failure, read_reason,
};
use crate::api::framing::Framing;
use crate::api::openai_chat::answer::error_body;
use crate::conversation::{Answer, Call, CallKind, Failure, Node, Part, Reason, Stop, Tokens};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::util::fingerprint;

const LAYOUT: AnswerLayout = AnswerLayout {
    alternatives: None,
    order: CallOrder::Interleaved,
    argument_keys: &["arguments", "input"],
    call_form: CallForm::Pieces,
    usage: UsageLayout {
        places: &["usage", "response.usage"],
        input: &["input_tokens"],
        cache_read: &["input_tokens_details.cached_tokens"],
        cache_written: &["input_tokens_details.cache_write_tokens"],
        output: &["output_tokens"],
        reasoning: &["output_tokens_details.reasoning_tokens"],
    },
    reasons: ReasonWords {
        finished: "completed",
        called: "completed",
        length: "max_output_tokens",
        refused: "content_filter",
    },
    echoes: (
        &["tools", "tool_choice", "parallel_tool_calls", "instructions", "text.format"],
        "response",
    ),
    framing: Framing::ServerSentEvents,
};

impl AnswerFormat for OpenAiResponses {
    fn answer_layout(&self) -> &'static AnswerLayout {
        &LAYOUT
    }

    fn is_body(&self, payload: &Value, _: bool, _: bool) -> bool {
        payload["output"].as_array().is_some()
    }

    fn read_body(&self, body: &Value, sink: &mut Sink) -> Result<(), Error> {
        sink.start(&body["id"], &body["model"], &body["created_at"]);
        body["output"].items().iter().for_each(|item| sink.item(item));
        sink.stop(reason_of(
            body,
            body["status"].text(),
            body["output"].items().iter().find_map(refusal_in),
        ));
        Ok(())
    }

    fn write_body(&self, answer: &Answer, body: &Value) -> Value {
        let body = if body.is_null() { new_response(answer) } else { body.clone() };
        body.listing("output", (0..answer.parts.len()).map(|at| item_at(answer, at)).collect())
    }

    fn read_part(&self, item: &Value) -> Part {
        read_item(item)
    }

    fn read_call(&self, call: &StreamedCall) -> Node<Part> {
        let item = call.item("arguments");
        Node::read(read_item(&item), &item)
    }

    fn stream_reader(&self, _: usize) -> Box<dyn StreamReader> {
        Box::<read_stream::Reader>::default()
    }

    fn stream_writer(&self) -> Box<dyn StreamWriter> {
        Box::<write_stream::Writer>::default()
    }

    fn replay(&self, mut parts: Vec<Node<Part>>, reason: &Reason) -> Vec<Value> {
        // An item that only the last event had comes last here, and that event knows better.
        let place = |part: &Node<Part>| {
            reason.message.items().iter().position(|id| *id == part.json()["id"])
        };
        if !reason.message.is_null() && parts.iter().all(|part| place(part).is_some()) {
            parts.sort_by_cached_key(place);
        }
        // A reasoning item is refused without the item that followed it.
        while parts.pop_if(|last| last.is_reasoning()).is_some() {}
        let item = |part: &Node<Part>| match &**part {
            Part::Call(_) if part.json().is_null() => call_item(part),
            // The API sends `created_by`, and refuses to take it back.
            _ => part.written(write_item).without(&["created_by"]),
        };
        parts.iter().map(item).collect()
    }

    fn error_body(&self, failure: &Failure) -> Value {
        error_body(failure)
    }
}

pub(super) fn refusal_in(item: &Value) -> Option<&str> {
    item["content"].items().iter().find_map(|part| part["refusal"].as_str())
}

pub(super) fn reason_of(response: &Value, status: &str, refusal: Option<&str>) -> Reason {
    let word = response["incomplete_details"]["reason"].as_str().unwrap_or(status);
    let mut reason = read_reason(word);
    match (status, &response["error"]) {
        ("completed" | "", _) if word == status || word.is_empty() => {}
        ("completed" | "" | "incomplete", _) if reason.stop == Stop::Finished => {
            reason.stop = Stop::Length
        }
        ("completed" | "" | "incomplete", _) => {}
        (_, error) => {
            let cause = if error.is_null() {
                format!("the response is {word}").into()
            } else {
                error.clone()
            };
            (reason.stop, reason.failure) = (Stop::Unknown, Some(read_failure(&cause)));
        }
    }
    match refusal {
        Some(refusal) => reason.refused(refusal),
        None => reason,
    }
}

/// The item for the part at this position of an answer.
pub(super) fn item_at(answer: &Answer, position: usize) -> Value {
    let part = &answer.parts[position];
    let id = |prefix: &str| {
        let [high, low] =
            [0, 1].map(|salt| fingerprint(&format!("{} {position}", answer.head.id), salt));
        Value::from(format!("{prefix}_{high:08x}{low:08x}"))
    };
    match &**part {
        _ if !part.json().is_null() => part.written(write_item),
        Part::Call(_) => call_item(part),
        Part::Reasoning(own) => {
            let summary =
                own.text.word().map(|text| Value::typed("summary_text").with("text", text.into()));
            let item = Value::typed("reasoning")
                .with("id", id("rs"))
                .with("summary", Value::array(summary));
            item.having("encrypted_content", own.seal.clone())
        }
        other => {
            let content = Value::array([text_part(other.prose().cloned().unwrap_or("".into()))]);
            let item =
                Value::typed("message").with("id", id("msg")).with("role", "assistant".into());
            item.with("content", content).with("status", "completed".into())
        }
    }
}

pub(super) fn text_part(text: Value) -> Value {
    Value::typed("output_text").with("text", text).with("annotations", Value::array([]))
}

/// A call's item, with the id and the status that the SDKs expect of one.
pub(super) fn call_item(part: &Node<Part>) -> Value {
    let Some(call) = part.as_call().filter(|_| part.json().is_null()) else {
        return part.written(write_item);
    };
    let prefix = match call.kind {
        CallKind::Function => "fc",
        CallKind::FreeText => "ctc",
        CallKind::Search => "tsc",
    };
    let item_id = Some(format!("{prefix}_{:.60}", call.id().unwrap_or_default()).into());
    write_item(&Part::Call(Call { item_id, ..call.clone() }), &Value::NULL)
        .with("status", "completed".into())
}

/// A response without items, for an answer from another API.
pub(super) fn new_response(answer: &Answer) -> Value {
    let (status, cause) = match answer.reason.as_ref().map(|reason| reason.stop) {
        None => ("in_progress", None),
        Some(Stop::Length) => ("incomplete", Some("max_output_tokens")),
        Some(Stop::Refused) => ("incomplete", Some("content_filter")),
        Some(_) => ("completed", None),
    };
    Value::object([
        ("id", format!("resp_{}", answer.head.id).into()),
        ("object", "response".into()),
        ("created_at", Value::integer(answer.head.created as u64)),
        ("model", answer.head.model.clone().into()),
        ("status", status.into()),
        ("error", Value::NULL),
        ("incomplete_details", cause.map_or(Value::NULL, |cause| Value::nested("reason", cause))),
        ("output", Value::array([])),
        ("tools", Value::array([])),
        ("tool_choice", "auto".into()),
        ("parallel_tool_calls", true.into()),
        ("usage", answer.usage.as_ref().map_or(Value::NULL, |usage| write_usage(usage.tokens))),
    ])
}

fn write_usage(tokens: Tokens) -> Value {
    let cached =
        [("cached_tokens", tokens.cache_read), ("cache_write_tokens", tokens.cache_written)];
    Value::object([
        ("input_tokens", Value::integer(tokens.input)),
        (
            "input_tokens_details",
            Value::object(cached.map(|(key, count)| (key, Value::integer(count)))),
        ),
        ("output_tokens", Value::integer(tokens.output)),
        (
            "output_tokens_details",
            Value::nested("reasoning_tokens", Value::integer(tokens.reasoning)),
        ),
        ("total_tokens", Value::integer(tokens.input.saturating_add(tokens.output))),
    ])
}

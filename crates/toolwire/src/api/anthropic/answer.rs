//! A whole message.

use foldhash::HashSet;

use super::turn::{is_incomplete, read_block, write_block};
use super::{Anthropic, stream};
use crate::api::common::answer::{
    AnswerFormat, AnswerLayout, CallForm, CallOrder, ReasonWords, Sink, StreamReader, StreamWriter,
    StreamedCall, UsageLayout, read_reason,
};
use crate::api::common::request::{Content, message, parsed_input};
use crate::api::framing::Framing;
use crate::conversation::{Answer, Cause, Failure, Node, Part, Reason, Room, StepKind, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

pub(super) const LAYOUT: AnswerLayout = AnswerLayout {
    alternatives: None,
    order: CallOrder::Interleaved,
    argument_keys: &["input"],
    call_form: CallForm::Pieces,
    usage: UsageLayout {
        places: &["usage", "message.usage"],
        input: &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
        cache_read: &["cache_read_input_tokens"],
        cache_written: &["cache_creation_input_tokens"],
        output: &["output_tokens"],
        reasoning: &["output_tokens_details.thinking_tokens"],
    },
    reasons: ReasonWords {
        finished: "end_turn",
        called: "tool_use",
        length: "max_tokens",
        refused: "refusal",
    },
    echoes: (&[], ""),
    framing: Framing::ServerSentEvents,
};

impl AnswerFormat for Anthropic {
    fn answer_layout(&self) -> &'static AnswerLayout {
        &LAYOUT
    }

    fn is_body(&self, payload: &Value, _: bool, _: bool) -> bool {
        payload["content"].as_array().is_some()
    }

    fn read_body(&self, body: &Value, sink: &mut Sink) -> Result<(), Error> {
        sink.start(&body["id"], &body["model"], &Value::NULL);
        body["content"].items().iter().for_each(|block| sink.item(block));
        sink.stop(read_reason(body["stop_reason"].text()));
        Ok(())
    }

    fn write_body(&self, answer: &Answer, body: &Value) -> Value {
        let body = if body.is_null() { new_message(answer) } else { body.clone() };
        let content = Content::new(&answer.parts, &body["content"]).as_list(write_block);
        LAYOUT.reasons.stated(
            &body.having("content", content),
            "stop_reason",
            answer.reason.as_ref(),
        )
    }

    fn read_part(&self, item: &Value) -> Part {
        read_block(item)
    }

    fn read_call(&self, call: &StreamedCall) -> Node<Part> {
        let block = call.item("input");
        Node::read(read_block(&block), &block)
    }

    fn stream_reader(&self, _: usize) -> Box<dyn StreamReader> {
        Box::<stream::Reader>::default()
    }

    fn stream_writer(&self) -> Box<dyn StreamWriter> {
        Box::<stream::Writer>::default()
    }

    fn replay(&self, mut parts: Vec<Node<Part>>, reason: &Reason) -> Vec<Value> {
        // The API refuses thinking that was cut off before its signature.
        parts
            .pop_if(|last| reason.stop == Stop::Length && last.is_reasoning() && !last.is_sealed());
        let is_kept = |part: &&Node<Part>| {
            !part.is_blank() && (part.as_call().is_some() || !is_incomplete(part.json()))
        };
        let blocks = without_declined(&parts).filter(is_kept).map(|part| {
            // A streamed input is text, also that of a server's tool.
            part.written(write_block).removed("incomplete").mapped("input", parsed_input)
        });
        let content = Value::array(blocks);
        Vec::from_iter((!content.items().is_empty()).then(|| message("assistant", content)))
    }

    fn error_body(&self, failure: &Failure) -> Value {
        let kind = match failure.status {
            401 => "authentication_error",
            402 => "billing_error",
            403 => "permission_error",
            404 => "not_found_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            ..500 => "invalid_request_error",
            503 | 529 => "overloaded_error",
            _ => "api_error",
        };
        let error = Value::typed(kind).with("message", message_of(failure).into());
        let details =
            (failure.cause == Some(Cause::Stored)).then_some("thread_unsupported_request");
        Value::typed("error").with("error", error.stating("details.error_code", details))
    }
}

/// Claude Code lowers its output limit after the first wording, and shortens its history after the second.
fn message_of(failure: &Failure) -> String {
    const TOO_LONG: &str = "prompt is too long";
    let Failure { message, room, cause, .. } = failure;
    match (room, cause) {
        (Some(Room { input, output, most }), _) => format!(
            "input length and `max_tokens` exceed context limit: {input} + {output} > {most}, decrease input length or `max_tokens` and try again"
        ),
        (None, Some(Cause::Overflow)) if !message.starts_with(TOO_LONG) => {
            format!("{TOO_LONG}: {message}")
        }
        _ => message.clone(),
    }
}

/// Leaves out what a model thought and called before it declined and another took over.
fn without_declined(parts: &[Node<Part>]) -> impl Iterator<Item = &Node<Part>> {
    let id_of = |part: &'_ Node<Part>, kind| match &**part {
        Part::Step(step) if step.kind == kind => Some(step.id.clone()),
        _ => None,
    };
    let end = parts.iter().rposition(|part| id_of(part, StepKind::Takeover).is_some());
    let answered: HashSet<_> =
        parts.iter().filter_map(|part| id_of(part, StepKind::Result)).collect();
    let (declined, rest) = parts.split_at(end.unwrap_or(0));
    let stays = move |part: &&Node<Part>| {
        let is_open = id_of(part, StepKind::Call)
            .or_else(|| id_of(part, StepKind::Search))
            .is_some_and(|id| !answered.contains(&id));
        !(is_open || part.is_reasoning() || part.as_call().is_some())
    };
    declined.iter().filter(stays).chain(rest)
}

/// A message without content, for an answer from another API.
pub(super) fn new_message(answer: &Answer) -> Value {
    Value::object([
        ("id", format!("msg_{}", answer.head.id).into()),
        ("type", "message".into()),
        ("role", "assistant".into()),
        ("model", answer.head.model.clone().into()),
        ("content", Value::array([])),
        ("stop_reason", Value::NULL),
        ("stop_sequence", Value::NULL),
        ("usage", write_usage(answer)),
    ])
}

pub(super) fn write_usage(answer: &Answer) -> Value {
    let tokens = answer.usage.as_ref().map(|usage| usage.tokens).unwrap_or_default();
    let uncached =
        tokens.input.saturating_sub(tokens.cache_read.saturating_add(tokens.cache_written));
    Value::object([
        ("input_tokens", Value::integer(uncached)),
        ("cache_creation_input_tokens", Value::integer(tokens.cache_written)),
        ("cache_read_input_tokens", Value::integer(tokens.cache_read)),
        ("output_tokens", Value::integer(tokens.output)),
    ])
}

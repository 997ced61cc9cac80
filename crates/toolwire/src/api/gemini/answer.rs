//! A whole response of `generateContent`, which is also the form of each chunk of a stream.

use super::turn::{read_part, write_part};
use super::{Gemini, stream};
use crate::api::common::answer::{
    AnswerFormat, AnswerLayout, CallForm, CallOrder, ReasonWords, Sink, StreamReader, StreamWriter,
    StreamedCall, UsageLayout, read_reason,
};
use crate::api::common::request::Content;
use crate::api::framing::Framing;
use crate::conversation::{Answer, Failure, Head, Node, Part, Reason, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const LAYOUT: AnswerLayout = AnswerLayout {
    alternatives: Some("candidates"),
    order: CallOrder::Interleaved,
    argument_keys: &["args", "functionCall"],
    call_form: CallForm::Whole,
    usage: UsageLayout {
        places: &["usageMetadata"],
        input: &["promptTokenCount", "toolUsePromptTokenCount"],
        cache_read: &["cachedContentTokenCount"],
        cache_written: &[],
        output: &["candidatesTokenCount", "thoughtsTokenCount"],
        reasoning: &["thoughtsTokenCount"],
    },
    reasons: ReasonWords {
        finished: "STOP",
        called: "STOP",
        length: "MAX_TOKENS",
        refused: "SAFETY",
    },
    echoes: (&[], ""),
    framing: Framing::ServerSentEvents,
};

impl AnswerFormat for Gemini {
    fn answer_layout(&self) -> &'static AnswerLayout {
        &LAYOUT
    }

    fn is_body(&self, payload: &Value, is_bare: bool, is_alone: bool) -> bool {
        let candidate = &payload["candidates"][0];
        is_bare
            && (reason_of(payload, candidate, false).is_some()
                || (is_alone && candidate.is_object()))
    }

    fn read_body(&self, body: &Value, sink: &mut Sink) -> Result<(), Error> {
        let candidate = &body["candidates"][0];
        sink.start(&body["responseId"], &body["modelVersion"], &Value::NULL);
        candidate["content"]["parts"].one_or_many().iter().for_each(|part| sink.item(part));
        sink.stop(
            reason_of(body, candidate, sink.held_calls() > 0).unwrap_or_else(|| read_reason("")),
        );
        Ok(())
    }

    fn write_body(&self, answer: &Answer, body: &Value) -> Value {
        let parts = Vec::from_iter(answer.parts.iter().map(|part| part.written(write_part)));
        if body.is_null() {
            return ending(&chunk(&head(&answer.head), parts), answer);
        }
        body.mapped("candidates.*", |candidate| {
            let has_parts = !parts.is_empty() || candidate["content"].is_object();
            let candidate = if has_parts {
                candidate.listing("content.parts", parts.clone())
            } else {
                candidate.clone()
            };
            with_reason(&candidate, answer)
        })
    }

    fn read_part(&self, item: &Value) -> Part {
        read_part(item)
    }

    fn read_call(&self, call: &StreamedCall) -> Node<Part> {
        let part = call.item("functionCall.args");
        Node::read(read_part(&part), &part)
    }

    fn stream_reader(&self, alternative: usize) -> Box<dyn StreamReader> {
        Box::new(stream::Reader::new(alternative))
    }

    fn stream_writer(&self) -> Box<dyn StreamWriter> {
        Box::<stream::Writer>::default()
    }

    fn replay(&self, mut parts: Vec<Node<Part>>, _: &Reason) -> Vec<Value> {
        parts.retain(|part| part.json() != &Value::nested("text", ""));
        let written = Content::new(&parts, &Value::NULL).as_list(write_part);
        Vec::from_iter(
            (!parts.is_empty()).then(|| Value::nested("role", "model").with("parts", written)),
        )
    }

    fn error_body(&self, failure: &Failure) -> Value {
        error_body(failure)
    }
}

/// `None` if the payload does not end its answer.
pub(super) fn reason_of(payload: &Value, candidate: &Value, has_calls: bool) -> Option<Reason> {
    let word =
        candidate["finishReason"].word().or(payload["promptFeedback"]["blockReason"].word())?;
    let mut reason = read_reason(&word);
    if reason.stop == Stop::Malformed && !has_calls {
        let message = format!("{word} {}", candidate["finishMessage"].text());
        reason.failure =
            Some(Failure { code: word.to_string(), ..Failure::new(500, message.trim()) });
    }
    Some(reason)
}

pub(super) fn with_reason(candidate: &Value, answer: &Answer) -> Value {
    LAYOUT.reasons.stated(candidate, "finishReason", answer.reason.as_ref())
}

/// A chunk like `like`, with these parts and nothing that ends the answer.
pub(super) fn chunk(like: &Value, parts: Vec<Value>) -> Value {
    let candidate = like["candidates"][0].without(&["finishReason", "finishMessage"]);
    let candidate =
        candidate.having("content.role", "model").with_path("content.parts", Value::array(parts));
    like.with("candidates", Value::array([candidate]))
}

/// What the chunks of an answer from another API are made from.
pub(super) fn head(head: &Head) -> Value {
    Value::object([
        ("candidates", Value::array([Value::nested("index", Value::integer(0))])),
        ("modelVersion", head.model.clone().into()),
        ("responseId", head.id.clone().into()),
    ])
}

/// A chunk with the reason and the usage of an answer from another API.
pub(super) fn ending(chunk: &Value, answer: &Answer) -> Value {
    let usage = answer.usage.as_ref().map(|usage| usage.tokens).map(|tokens| {
        Value::object([
            ("promptTokenCount", Value::integer(tokens.input)),
            ("cachedContentTokenCount", Value::integer(tokens.cache_read)),
            (
                "candidatesTokenCount",
                Value::integer(tokens.output.saturating_sub(tokens.reasoning)),
            ),
            ("thoughtsTokenCount", Value::integer(tokens.reasoning)),
            ("totalTokenCount", Value::integer(tokens.input.saturating_add(tokens.output))),
        ])
    });
    chunk
        .mapped("candidates.*", |candidate| with_reason(candidate, answer))
        .stating("usageMetadata", usage)
}

pub(in crate::api) fn error_body(failure: &Failure) -> Value {
    let kind = match failure.status {
        401 => "UNAUTHENTICATED",
        403 => "PERMISSION_DENIED",
        404 => "NOT_FOUND",
        429 => "RESOURCE_EXHAUSTED",
        ..500 => "INVALID_ARGUMENT",
        500 => "INTERNAL",
        _ => "UNAVAILABLE",
    };
    let error = [
        ("code", Value::integer(failure.status)),
        ("message", failure.message.as_str().into()),
        ("status", kind.into()),
    ];
    Value::nested("error", Value::object(error))
}

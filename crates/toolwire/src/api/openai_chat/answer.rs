//! A whole chat completion.

use super::turn::{Messages, read_call_item, read_calls, read_part, write_call};
use super::{Chat, stream};
use crate::api::common::answer::{
    AnswerFormat, AnswerLayout, CallForm, CallOrder, ReasonWords, Sink, StreamReader, StreamWriter,
    StreamedCall, UsageLayout, read_reason,
};
use crate::api::framing::Framing;
use crate::conversation::{Answer, Cause, Failure, Head, Node, Part, Reason, Role, Stop, Tokens};
use crate::diagnostics::Error;
use crate::json::Value;

const LAYOUT: AnswerLayout = AnswerLayout {
    alternatives: Some("choices"),
    order: CallOrder::UntilDone,
    argument_keys: &["arguments", "input"],
    call_form: CallForm::Either,
    usage: UsageLayout {
        places: &["usage", "x_groq.usage"],
        input: &["prompt_tokens"],
        cache_read: &["prompt_tokens_details.cached_tokens"],
        cache_written: &["prompt_tokens_details.cache_write_tokens"],
        output: &["completion_tokens"],
        reasoning: &["completion_tokens_details.reasoning_tokens"],
    },
    reasons: ReasonWords {
        finished: "stop",
        called: "tool_calls",
        length: "length",
        refused: "content_filter",
    },
    echoes: (&[], ""),
    framing: Framing::ServerSentEvents,
};

impl AnswerFormat for Chat {
    fn answer_layout(&self) -> &'static AnswerLayout {
        &LAYOUT
    }

    fn is_body(&self, payload: &Value, is_bare: bool, _: bool) -> bool {
        let choice = &payload["choices"][0];
        choice["message"].is_container()
            && choice["delta"].members().is_empty()
            && (is_bare || has_reason(choice))
    }

    fn read_body(&self, body: &Value, sink: &mut Sink) -> Result<(), Error> {
        sink.start(&body["id"], &body["model"], &body["created"]);
        let (first, later) = (&body["choices"][0], &body["choices"].items()[1..]);
        self.messages.read(&first["message"]).parts.iter().for_each(|part| sink.part(part.clone()));
        let mut reason = reason_of(first, &first["message"]);
        let (announces_calls, lacks_calls) = (reason.announces_calls, sink.held_calls() == 0);
        // Some servers spread one answer over several choices. But the alternatives that `n` asks for
        // are choices too, and their calls must not run. An alternative has an index of its own, and
        // follows an answer that is whole.
        for choice in later.iter().filter(|_| announces_calls) {
            let calls = read_calls(&choice["message"]);
            if !calls.is_empty() && (lacks_calls || choice["index"] == first["index"]) {
                calls.into_iter().for_each(|call| sink.part(call));
                let own = reason_of(choice, &first["message"]);
                if reason.stop == Stop::Finished && own.stop != Stop::Finished {
                    reason = own;
                }
            }
        }
        sink.stop(reason);
        Ok(())
    }

    fn write_body(&self, answer: &Answer, body: &Value) -> Value {
        let with_answer = |choice: &Value| {
            let message = self.messages.of_answer(&answer.parts, &choice["message"]);
            with_reason(&choice.having("message", message), answer)
        };
        if !body.is_null() {
            return body.mapped("choices.*", with_answer);
        }
        let message = Value::object([("role", "assistant".into()), ("content", Value::NULL)]);
        let choice =
            with_answer(&Value::nested("index", Value::integer(0)).with("message", message));
        // As in a stream, nothing stands between the pieces of its text.
        let choice = choice.mapped("message.content", |_| answer.text().into());
        let body = head(&answer.head, "chat.completion").with("choices", Value::array([choice]));
        body.stating("usage", answer.usage.as_ref().map(|usage| write_usage(usage.tokens)))
    }

    fn read_part(&self, item: &Value) -> Part {
        read_part(item)
    }

    fn read_call(&self, call: &StreamedCall) -> Node<Part> {
        read_call_item(
            &call.item("function.arguments"),
            &Value::NULL,
            call.index == stream::OLD_CALL,
        )
    }

    fn stream_reader(&self, alternative: usize) -> Box<dyn StreamReader> {
        Box::new(stream::Reader::new(alternative))
    }

    fn stream_writer(&self) -> Box<dyn StreamWriter> {
        Box::<stream::Writer>::default()
    }

    fn replay(&self, parts: Vec<Node<Part>>, reason: &Reason) -> Vec<Value> {
        self.messages.replay(&parts, &reason.message)
    }

    fn error_body(&self, failure: &Failure) -> Value {
        error_body(failure)
    }
}

impl Messages {
    /// The message of an answer, which is the model's even if it states no role.
    pub(in crate::api) fn of_answer(&self, parts: &[Node<Part>], own: &Value) -> Value {
        let role = if own.is_null() || own.has("role") { Role::Model } else { Role::User };
        self.write_message(role, &Vec::from_iter(parts), own)
    }

    pub(in crate::api) fn replay(&self, parts: &[Node<Part>], own: &Value) -> Vec<Value> {
        let says_nothing = ["content", "refusal", "audio"].iter().all(|key| own[*key].is_null());
        if says_nothing && parts.iter().all(|part| part.is_reasoning() && !part.json().has("type"))
        {
            return Vec::new();
        }
        // Groq sends `channel`, and refuses to take it back.
        let rest = own.without(&["role", "tool_calls", "channel"]).blanked("function_call");
        let own = Value::nested("role", "assistant").joined(&rest);
        let message = self.write_message(Role::Model, &Vec::from_iter(parts), &own);
        vec![message.mapped("tool_calls.*", with_type)]
    }
}

/// A call as a stream sends it. OpenAI's SDKs demand its type, which some servers leave out.
pub(in crate::api) fn call_item(part: &Node<Part>) -> Value {
    with_type(&write_call(part, &Value::NULL))
}

fn with_type(call: &Value) -> Value {
    if call["function"]["name"].is_null() { call.clone() } else { call.having("type", "function") }
}

pub(super) fn has_reason(choice: &Value) -> bool {
    !choice["finish_reason"].text().is_empty() || choice["finish_reason"].is_container()
}

pub(super) fn reason_of(choice: &Value, message: &Value) -> Reason {
    let (own, native) = (&choice["finish_reason"], choice["native_finish_reason"].text());
    let mut reason = Reason { message: message.clone(), ..read_reason(own.text()) };
    // A router may report as finished what its provider did not.
    let behind = read_reason(native);
    reason.failure = reason.failure.or(behind.failure);
    reason.stop = match (reason.stop, behind.stop) {
        _ if own.is_container() || reason.failure.is_some() => Stop::Unknown,
        (Stop::Finished, Stop::Unknown) if native.to_lowercase().contains("max_") => Stop::Length,
        (Stop::Finished, Stop::Unknown) => Stop::Finished,
        (Stop::Finished, stop) | (stop, _) => stop,
    };
    match message["refusal"].word() {
        Some(refusal) if reason.stop == Stop::Finished => reason.refused(&refusal),
        _ => reason,
    }
}

/// A choice with the answer's reason to end.
pub(super) fn with_reason(choice: &Value, answer: &Answer) -> Value {
    let has_old_form = answer.calls().next().is_some_and(|call| call.is_old_form);
    let words = if has_old_form {
        ReasonWords { called: "function_call", ..LAYOUT.reasons }
    } else {
        LAYOUT.reasons
    };
    words.stated(choice, "finish_reason", answer.reason.as_ref())
}

pub(super) fn head(head: &Head, object: &'static str) -> Value {
    Value::object([
        ("id", format!("chatcmpl-{}", head.id).into()),
        ("object", object.into()),
        ("created", Value::integer(head.created as u64)),
        ("model", head.model.clone().into()),
    ])
}

pub(super) fn write_usage(tokens: Tokens) -> Value {
    Value::object([
        ("prompt_tokens", Value::integer(tokens.input)),
        ("completion_tokens", Value::integer(tokens.output)),
        ("total_tokens", Value::integer(tokens.input.saturating_add(tokens.output))),
        (
            "prompt_tokens_details",
            Value::nested("cached_tokens", Value::integer(tokens.cache_read)),
        ),
        (
            "completion_tokens_details",
            Value::nested("reasoning_tokens", Value::integer(tokens.reasoning)),
        ),
    ])
}

pub(in crate::api) fn error_body(failure: &Failure) -> Value {
    let kind = if failure.status < 500 { "invalid_request_error" } else { "server_error" };
    let error = [
        ("message", failure.message.as_str().into()),
        ("type", kind.into()),
        ("param", Value::NULL),
        ("code", error_code(failure).map_or(Value::NULL, Value::from)),
    ];
    Value::nested("error", Value::object(error))
}

/// Codex tells by the code alone whether to wait, to shorten its history, or to give up.
pub(in crate::api) fn error_code(failure: &Failure) -> Option<&'static str> {
    match (failure.cause, failure.status) {
        (Some(Cause::Overflow), _) => Some("context_length_exceeded"),
        (Some(Cause::Quota), _) => Some("insufficient_quota"),
        (_, 429) => Some("rate_limit_exceeded"),
        (_, 401) => Some("invalid_api_key"),
        _ => None,
    }
}

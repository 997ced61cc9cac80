//! An answer of Chat v2. In a stream, content and calls are numbered apart.

use super::{Cohere, MESSAGES};
use crate::api::common::answer::{
    Accumulator, AnswerFormat, AnswerLayout, CallForm, CallOrder, Numbering, ReasonWords, Run,
    Sink, StreamReader, StreamWriter, StreamedCall, UsageLayout, index, read_failure, read_reason,
    seen_or_new,
};
use crate::api::common::request::text_part;
use crate::api::framing::Framing;
use crate::api::openai_chat::answer::call_item;
use crate::api::openai_chat::stream::call_piece;
use crate::api::openai_chat::turn::{read_call_item, read_part};
use crate::conversation::{Answer, EventKind, Failure, Growth, Node, Part, PartId, Reason};
use crate::diagnostics::Error;
use crate::json::Value;

const LAYOUT: AnswerLayout = AnswerLayout {
    alternatives: None,
    order: CallOrder::Apart,
    argument_keys: &["arguments"],
    call_form: CallForm::Pieces,
    usage: UsageLayout {
        places: &["usage", "delta.usage"],
        input: &["tokens.input_tokens"],
        cache_read: &["cached_tokens"],
        cache_written: &[],
        output: &["tokens.output_tokens"],
        reasoning: &[],
    },
    reasons: ReasonWords {
        finished: "COMPLETE",
        called: "TOOL_CALL",
        length: "MAX_TOKENS",
        refused: "ERROR",
    },
    echoes: (&[], ""),
    framing: Framing::ServerSentEvents,
};

/// The key of the plan, which has no index.
const PLAN: usize = usize::MAX;

impl AnswerFormat for Cohere {
    fn answer_layout(&self) -> &'static AnswerLayout {
        &LAYOUT
    }

    fn is_body(&self, payload: &Value, _: bool, _: bool) -> bool {
        payload["message"].is_container() && payload.has("finish_reason")
    }

    fn read_body(&self, body: &Value, sink: &mut Sink) -> Result<(), Error> {
        sink.start(&body["id"], &Value::NULL, &Value::NULL);
        MESSAGES.read(&body["message"]).parts.iter().for_each(|part| sink.part(part.clone()));
        sink.stop(reason_of(body, body["message"].clone()));
        Ok(())
    }

    fn write_body(&self, answer: &Answer, body: &Value) -> Value {
        let body = body.having("message", MESSAGES.of_answer(&answer.parts, &body["message"]));
        LAYOUT.reasons.stated(&body, "finish_reason", answer.reason.as_ref())
    }

    fn read_part(&self, item: &Value) -> Part {
        read_part(item)
    }

    fn read_call(&self, call: &StreamedCall) -> Node<Part> {
        read_call_item(&call.item("function.arguments"), &Value::NULL, false)
    }

    fn stream_reader(&self, _: usize) -> Box<dyn StreamReader> {
        Box::<Reader>::default()
    }

    fn stream_writer(&self) -> Box<dyn StreamWriter> {
        Box::<Writer>::default()
    }

    fn replay(&self, parts: Vec<Node<Part>>, reason: &Reason) -> Vec<Value> {
        MESSAGES.replay(&parts, &reason.message)
    }

    fn error_body(&self, failure: &Failure) -> Value {
        Value::nested("message", failure.message.as_str())
    }
}

fn reason_of(ending: &Value, message: Value) -> Reason {
    let reason = read_reason(ending["finish_reason"].text());
    let cause = ending.get("error").unwrap_or(&ending["finish_reason"]);
    Reason { message, failure: reason.failure.as_ref().map(|_| read_failure(cause)), ..reason }
}

#[derive(Default)]
struct Reader {
    /// The message's fields, without what is in parts.
    message: Accumulator,
}

impl StreamReader for Reader {
    fn read(&mut self, event: &Value, sink: &mut Sink) -> Result<(), Error> {
        let (at, delta) = (index(&event["index"]), &event["delta"]["message"]);
        match event["type"].text() {
            "message-start" => sink.start(&event["id"], &Value::NULL, &Value::NULL),
            "content-start" | "content-delta" => {
                let content = &delta["content"];
                let kind = if content.has("thinking") { "thinking" } else { "text" };
                self.message.member("content").list();
                sink.grow(at, &content[kind], |json| {
                    json.merge(&Value::typed(kind).joined(&content.without(&["type"])))
                });
            }
            "content-end" => sink.close(at),
            "tool-call-start" | "tool-call-delta" => {
                sink.call_piece(&call_piece(Some(at), &delta["tool_calls"]));
            }
            "tool-call-end" => sink.call_end(at, None),
            "tool-plan-delta" if delta["tool_plan"].word().is_some() => {
                self.message.member("tool_plan");
                sink.grow(PLAN, &delta["tool_plan"], |json| json.merge(delta));
            }
            "citation-start" => {
                let citation = Accumulator::Fixed(delta["citations"].clone());
                self.message.member("citations").list().push(citation);
            }
            "message-end" => sink.stop(reason_of(&event["delta"], self.message.to_value())),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, _: bool, _: &mut Sink) {}
}

#[derive(Default)]
struct Writer {
    content: Numbering,
    calls: Numbering,
}

impl StreamWriter for Writer {
    fn patch(&mut self, event: &Value, run: &Run<'_>, sent: &Answer) -> Option<Value> {
        match event["type"].text() {
            "message-start" => run.has_start().then(|| event.clone()),
            "message-end" if !run.ends() => None,
            "message-end" => {
                Some(LAYOUT.reasons.stated(event, "delta.finish_reason", sent.reason.as_ref()))
            }
            "tool-plan-delta" => {
                run.part().inspect(|plan| self.content.skip(*plan));
                Some(event.clone())
            }
            kind if kind.starts_with("tool-call") => None,
            kind if kind.starts_with("content-") => {
                let Some(id) = run.part() else { return Some(event.clone()) };
                run.with_text(
                    &self.content.numbered(event, "index", id),
                    "delta.message.content.text",
                    kind == "content-delta",
                )
            }
            _ => Some(event.clone()),
        }
    }

    fn write(&mut self, event: &EventKind, _: &Answer) -> Vec<Value> {
        vec![match event {
            EventKind::PartStart(id, _) => {
                self.event("content-start", *id).with_path("delta.message.content", text_part(""))
            }
            EventKind::Delta(id, Growth::Text(text)) if !text.is_empty() => self
                .event("content-delta", *id)
                .with_path("delta.message.content.text", text.clone().into()),
            EventKind::PartEnd(id, _) => self.event("content-end", *id),
            EventKind::CallStart(part, seen) => seen_or_new(seen, "type", "tool-call-start")
                .with("index", self.calls.call())
                .with_path(
                    "delta.message.tool_calls",
                    call_item(part).with_path("function.arguments", "".into()),
                ),
            EventKind::CallDelta(text) => Value::typed("tool-call-delta")
                .with("index", self.calls.last_call())
                .with_path("delta.message.tool_calls.function.arguments", text.clone().into()),
            EventKind::CallEnd(_, seen) => {
                seen_or_new(seen, "type", "tool-call-end").with("index", self.calls.last_call())
            }
            EventKind::Error(failure) => {
                let error = Value::nested("error", failure.message.as_str());
                Value::typed("message-end")
                    .with("delta", error.with("finish_reason", "ERROR".into()))
            }
            _ => return Vec::new(),
        }]
    }

    fn renumber(&mut self) {
        self.content.renumber();
    }

    fn keep_alive(&mut self, _: &Answer) -> Option<Value> {
        Some(Value::typed("tool-plan-delta").with_path("delta.message.tool_plan", "".into()))
    }
}

impl Writer {
    fn event(&mut self, kind: &'static str, id: PartId) -> Value {
        Value::typed(kind).with("index", self.content.index(id))
    }
}

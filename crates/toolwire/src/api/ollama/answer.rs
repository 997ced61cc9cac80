//! An answer of `/api/chat`: JSON lines in which each call comes whole. A body is one such line.

use super::{MESSAGES, Ollama};
use crate::api::common::answer::{
    AnswerFormat, AnswerLayout, CallForm, CallOrder, ReasonWords, Run, Sink, StreamReader,
    StreamWriter, StreamedCall, UsageLayout, read_reason,
};
use crate::api::common::request::message;
use crate::api::framing::Framing;
use crate::api::openai_chat::stream::{Message, call_piece};
use crate::api::openai_chat::turn::{read_call_item, read_part, write_call};
use crate::conversation::{Answer, EventKind, Failure, Growth, Node, Part, Reason};
use crate::diagnostics::Error;
use crate::json::Value;

const LAYOUT: AnswerLayout = AnswerLayout {
    alternatives: None,
    order: CallOrder::Apart,
    argument_keys: &["arguments"],
    call_form: CallForm::Whole,
    usage: UsageLayout {
        places: &[],
        input: &["prompt_eval_count"],
        cache_read: &[],
        cache_written: &[],
        output: &["eval_count"],
        reasoning: &[],
    },
    reasons: ReasonWords { finished: "stop", called: "stop", length: "length", refused: "stop" },
    echoes: (&[], ""),
    framing: Framing::JsonLines,
};

impl AnswerFormat for Ollama {
    fn answer_layout(&self) -> &'static AnswerLayout {
        &LAYOUT
    }

    fn is_body(&self, payload: &Value, is_bare: bool, is_alone: bool) -> bool {
        payload["message"].is_container() && is_bare && (is_alone || is_done(payload))
    }

    fn read_body(&self, body: &Value, sink: &mut Sink) -> Result<(), Error> {
        sink.start(&Value::NULL, &body["model"], &Value::NULL);
        MESSAGES.read(&body["message"]).parts.iter().for_each(|part| sink.part(part.clone()));
        sink.stop(reason_of(body, &body["message"]));
        Ok(())
    }

    fn write_body(&self, answer: &Answer, body: &Value) -> Value {
        body.having("message", MESSAGES.of_answer(&answer.parts, &body["message"]))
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
        vec![MESSAGES.of_answer(&parts, &reason.message)]
    }

    fn error_body(&self, failure: &Failure) -> Value {
        Value::nested("error", failure.message.as_str())
    }
}

fn is_done(line: &Value) -> bool {
    line["done"].as_bool() == Some(true)
}

fn reason_of(line: &Value, message: &Value) -> Reason {
    Reason { message: message.clone(), ..read_reason(line["done_reason"].text()) }
}

#[derive(Default)]
struct Reader {
    message: Message,
    call_count: usize,
}

impl StreamReader for Reader {
    fn read(&mut self, line: &Value, sink: &mut Sink) -> Result<(), Error> {
        if line["message"].is_object() {
            sink.start(&Value::NULL, &line["model"], &Value::NULL);
        }
        self.message.add(&line["message"], sink);
        for call in line["message"]["tool_calls"].one_or_many() {
            sink.call_piece(&call_piece(Some(self.call_count), call));
            sink.call_end(self.call_count, None);
            self.call_count += 1;
        }
        if is_done(line) {
            sink.stop(reason_of(line, &self.message.fields()));
        }
        Ok(())
    }

    fn end(&mut self, _: bool, _: &mut Sink) {}
}

#[derive(Default)]
struct Writer {
    /// The fields that every line has.
    head: Value,
}

impl StreamWriter for Writer {
    fn patch(&mut self, line: &Value, run: &Run<'_>, sent: &Answer) -> Option<Value> {
        if run.has_start() {
            self.head = line.only(&["model", "created_at"]).detached();
        }
        if run.is_untouched() || !line["message"].is_object() {
            return Some(line.clone());
        }
        let (own, prose, has_rest) = (&line["message"], run.prose(sent), run.has_rest(sent));
        let rest = if has_rest { own.without(&["tool_calls"]) } else { own.only(&["role"]) };
        let message = rest.with("content", prose.as_str().into());
        match run.reason() {
            Some(_) => Some(line.with("message", message)),
            None => (has_rest || !prose.is_empty()).then(|| self.line(line, message)),
        }
    }

    fn write(&mut self, event: &EventKind, _: &Answer) -> Vec<Value> {
        vec![match event {
            EventKind::Delta(_, Growth::Text(text)) if !text.is_empty() => {
                self.line(&self.head, message("assistant", text.clone()))
            }
            EventKind::Call(part, seen) => {
                let calls = Value::array([write_call(part, &Value::NULL)]);
                let message = message("assistant", "").with("tool_calls", calls);
                self.line(seen.first().unwrap_or(&self.head), message)
            }
            EventKind::Error(failure) => Ollama.error_body(failure),
            _ => return Vec::new(),
        }]
    }

    fn renumber(&mut self) {}

    fn keep_alive(&mut self, _: &Answer) -> Option<Value> {
        Some(self.line(&self.head, message("assistant", "")))
    }
}

impl Writer {
    /// A line like `like`, with this message and nothing that ends the answer.
    fn line(&self, like: &Value, message: Value) -> Value {
        let head = if is_done(like) { &self.head } else { like };
        head.with("message", message).with("done", false.into())
    }
}

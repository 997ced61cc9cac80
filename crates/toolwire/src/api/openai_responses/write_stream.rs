//! Writes a stream of output items. The API repeats each text and each call up to four times, and all
//! copies must say the same.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::OpenAiResponses;
use super::answer::{call_item, item_at, new_response, text_part};
use crate::api::common::answer::{AnswerFormat, Numbering, Run, StreamWriter, index, seen_or_new};
use crate::api::common::request::with_prose;
use crate::api::openai_chat::answer::error_code;
use crate::conversation::{Answer, EventKind, Failure, Growth, Part, PartId};
use crate::json::Value;

#[derive(Default)]
pub(super) struct Writer {
    items: Numbering,
    texts: HashMap<PartId, OpenText>,
    /// Whether the items that were sent differ from the provider's.
    has_changes: bool,
    /// The next event's number. It is `None` where the provider's events have none.
    sequence: Option<usize>,
    /// What the client has of the response, which a keep-alive must not take back.
    response: Value,
    output: BTreeMap<usize, Value>,
    /// The last event, if it added text.
    last_delta: Option<Value>,
    /// The latest call, as it was added.
    open_call: Value,
    /// Whether the answer is from another API.
    is_translated: bool,
}

/// The part of an item's content that deltas go to.
#[derive(Default)]
struct OpenText {
    index: usize,
    sent: String,
    is_edited: bool,
}

impl StreamWriter for Writer {
    fn patch(&mut self, event: &Value, run: &Run<'_>, sent: &Answer) -> Option<Value> {
        self.has_changes |= run.is_edited();
        let patched = match (event["type"].text().trim_start_matches("response."), run.part()) {
            ("created" | "queued" | "in_progress", _) => run.has_start().then(|| event.clone()),
            ("completed" | "incomplete" | "failed", _) if run.ends() => {
                Some(self.ending(event, sent))
            }
            ("completed" | "incomplete" | "failed", _) => None,
            (kind, Some(id)) if kind != "error" => {
                let event = self.items.numbered(event, "output_index", id);
                self.with_text(&event, kind, id, run, sent)
            }
            _ => run.ends().then(|| event.clone()),
        };
        self.sequence = event["sequence_number"].as_count().map(|number| number.saturating_add(1));
        patched.inspect(|event| self.follow(event))
    }

    fn write(&mut self, event: &EventKind, sent: &Answer) -> Vec<Value> {
        self.has_changes = true;
        let events = match event {
            EventKind::Start(_) => {
                (self.sequence, self.is_translated) = (Some(0), true);
                let event = |kind| new_event(kind).with("response", new_response(sent));
                vec![event("created"), event("in_progress")]
            }
            EventKind::PartStart(id, part) => self.start(*id, part, sent),
            EventKind::Delta(id, Growth::Text(text)) if !text.is_empty() => {
                self.delta(*id, text, sent)
            }
            EventKind::PartEnd(id, part) => self.end(*id, part, sent),
            EventKind::CallStart(part, seen) => vec![self.start_call(&call_item(part), seen)],
            EventKind::CallDelta(text) => Vec::from_iter(self.call_delta(text)),
            EventKind::CallEnd(part, seen) => self.end_call(&call_item(part), seen),
            EventKind::Stop(_) => {
                let response = OpenAiResponses.write_body(sent, &Value::NULL);
                vec![new_event(response["status"].text()).with("response", response)]
            }
            EventKind::Error(failure) => {
                self.sequence.get_or_insert(0);
                let failed = self.is_translated.then(|| failed_event(failure, sent));
                failed.into_iter().chain([error_event(failure)]).collect()
            }
            _ => Vec::new(),
        };
        events.into_iter().map(|event| self.counted(event)).collect()
    }

    fn renumber(&mut self) {
        self.has_changes = true;
        self.items.renumber();
    }

    /// OpenAI's JavaScript SDK replaces all that it has with the response in an event. So in the middle
    /// of a text an empty delta is sent, and elsewhere the response has all items so far.
    fn keep_alive(&mut self, _: &Answer) -> Option<Value> {
        let event = match &self.last_delta {
            Some(delta) => delta.with("delta", "".into()).mapped("logprobs", |_| Value::array([])),
            None if self.response.is_null() => return None,
            None => {
                let response =
                    self.response.with("output", Value::array(self.output.values().cloned()));
                new_event("in_progress").with("response", response)
            }
        };
        Some(self.counted(event))
    }
}

impl Writer {
    fn ending(&self, event: &Value, sent: &Answer) -> Value {
        let has_changes = self.has_changes || self.items.is_own();
        event.mapped("response", |response| {
            let has_copy = !response["output"].items().is_empty();
            let mut response = match has_copy && has_changes {
                true => OpenAiResponses.write_body(sent, response),
                false => response.clone(),
            };
            if has_changes && !self.response["id"].is_null() {
                response = response.having("id", self.response["id"].clone());
            }
            response
        })
    }

    /// An event about one item, with the text that the client has been sent.
    fn with_text(
        &mut self,
        event: &Value,
        kind: &str,
        id: PartId,
        run: &Run<'_>,
        sent: &Answer,
    ) -> Option<Value> {
        let open = self.texts.entry(id).or_default();
        if let Some(own) = event["content_index"].as_count().filter(|own| *own != open.index) {
            (open.index, open.sent) = (own, String::new());
        }
        open.sent += &run.prose(sent);
        open.is_edited |= run.is_edited();
        if !open.is_edited {
            return Some(event.clone());
        }
        Some(match kind {
            "output_text.delta" => return run.with_text(event, "delta", true),
            "output_text.done" => event.having("text", open.sent.as_str()),
            "content_part.done" => event.mapped("part.text", |_| open.sent.as_str().into()),
            "output_item.added" if event["item"]["type"].text() == "message" => {
                event.mapped("item.content", |own| with_prose(own, &"".into()))
            }
            "output_item.added" | "output_item.done" => {
                event.having("item", item_at(sent, sent.position(id)?))
            }
            _ => event.clone(),
        })
    }

    /// A new event about an item.
    fn event(&mut self, kind: &str, id: PartId, item: &Value) -> Value {
        let event = new_event(kind).with("output_index", self.items.index(id));
        if kind.starts_with("output_item") {
            event.with("item", item.clone())
        } else {
            event.having("item_id", item["id"].clone())
        }
    }

    /// A new event about the open part of an item's content, or of its summary.
    fn part_event(&mut self, kind: &str, id: PartId, item: &Value) -> Value {
        let key = if kind.starts_with("reasoning") { "summary_index" } else { "content_index" };
        let index = self.texts.entry(id).or_default().index;
        let event = self.event(kind, id, item).with(key, Value::integer(index as u64));
        if kind.starts_with("output_text") {
            event.with("logprobs", Value::array([]))
        } else {
            event
        }
    }

    fn start(&mut self, id: PartId, part: &Part, sent: &Answer) -> Vec<Value> {
        let item = item_of(id, sent);
        let emptied = ["content", "summary"]
            .iter()
            .fold(item.clone(), |item, key| item.mapped(key, |_| Value::array([])));
        let added = if part.text().is_some() { in_progress(&emptied) } else { item.clone() };
        let mut events = vec![self.event("output_item.added", id, &added)];
        if part.prose().is_some() {
            events.push(
                self.part_event("content_part.added", id, &item).with("part", text_part("".into())),
            );
        }
        events
    }

    fn delta(&mut self, id: PartId, text: &str, sent: &Answer) -> Vec<Value> {
        let (item, open) = (item_of(id, sent), self.texts.entry(id).or_default());
        let is_first = open.sent.is_empty();
        open.sent += text;
        open.is_edited = true;
        if item["type"].text() != "reasoning" {
            return vec![
                self.part_event("output_text.delta", id, &item).with("delta", text.into()),
            ];
        }
        let added =
            self.part_event("reasoning_summary_part.added", id, &item).with("part", summary(""));
        let delta =
            self.part_event("reasoning_summary_text.delta", id, &item).with("delta", text.into());
        if is_first { vec![added, delta] } else { vec![delta] }
    }

    fn end(&mut self, id: PartId, part: &Part, sent: &Answer) -> Vec<Value> {
        let (item, text) = (item_of(id, sent), self.texts.entry(id).or_default().sent.clone());
        let mut events = match part {
            Part::Reasoning(_) if !text.is_empty() => vec![
                self.part_event("reasoning_summary_text.done", id, &item)
                    .with("text", text.as_str().into()),
                self.part_event("reasoning_summary_part.done", id, &item)
                    .with("part", summary(&text)),
            ],
            Part::Text(_) | Part::Remark(_) => vec![
                self.part_event("output_text.done", id, &item).with("text", text.as_str().into()),
                self.part_event("content_part.done", id, &item)
                    .with("part", text_part(text.into())),
            ],
            _ => Vec::new(),
        };
        events.push(self.event("output_item.done", id, &item));
        events
    }

    fn start_call(&mut self, item: &Value, seen: &[Value]) -> Value {
        self.items.call();
        self.open_call = match call_events(item) {
            Some((_, key)) => in_progress(&item.with(key, "".into())),
            None => in_progress(item),
        };
        self.call_event("output_item.added", seen).with("item", self.open_call.clone())
    }

    fn call_delta(&self, text: &str) -> Option<Value> {
        let (kind, _) = call_events(&self.open_call)?;
        let event = self.call_event(&format!("{kind}.delta"), &[]);
        Some(event.with("delta", text.into()).having("item_id", self.open_call["id"].clone()))
    }

    fn end_call(&self, item: &Value, seen: &[Value]) -> Vec<Value> {
        let done = self.call_event("output_item.done", seen).with("item", item.clone());
        let Some((kind, key)) = call_events(item) else { return vec![done] };
        let ended =
            self.call_event(&format!("{kind}.done"), seen).having("item_id", item["id"].clone());
        let name = (key == "arguments").then(|| item["name"].clone());
        vec![
            ended
                .without(&["input", "arguments"])
                .stating("name", name)
                .with(key, item[key].clone()),
            done,
        ]
    }

    fn call_event(&self, kind: &str, seen: &[Value]) -> Value {
        seen_or_new(seen, "type", &format!("response.{kind}"))
            .with("output_index", self.items.last_call())
    }

    /// A new event with its number.
    fn counted(&mut self, event: Value) -> Value {
        let event = event
            .stating("sequence_number", self.sequence.map(|number| Value::integer(number as u64)));
        self.sequence = self.sequence.map(|number| number.saturating_add(1));
        self.follow(&event);
        event
    }

    /// Notes what an event adds to the client's copy of the response.
    fn follow(&mut self, event: &Value) {
        let (kind, at) = (event["type"].text(), index(&event["output_index"]));
        self.last_delta = (kind.ends_with("text.delta") || kind.ends_with("arguments.delta"))
            .then(|| event.clone());
        if self.response.is_null() && event["response"].is_object() {
            let response = event["response"].without(&["instructions"]);
            self.response = response.mapped("tools", |_| Value::array([])).detached();
        } else if event["item"].is_object() {
            self.output.insert(at, event["item"].clone());
        } else if let Some(item) = self.output.get_mut(&at).filter(|_| event["part"].is_object()) {
            let (list, key) = match event.has("summary_index") {
                true => ("summary", "summary_index"),
                false => ("content", "content_index"),
            };
            let earlier = item[list].items().iter().take(index(&event[key])).cloned();
            *item = item.with(list, Value::array(earlier.chain([event["part"].clone()])));
        }
    }
}

/// What the events about a call's arguments are named after, and the key for those, if it has such events.
fn call_events(item: &Value) -> Option<(&'static str, &'static str)> {
    match item["type"].text() {
        "custom_tool_call" => Some(("custom_tool_call_input", "input")),
        "function_call" => Some(("function_call_arguments", "arguments")),
        _ => None,
    }
}

fn new_event(kind: &str) -> Value {
    Value::nested("type", format!("response.{kind}"))
}

fn item_of(id: PartId, sent: &Answer) -> Value {
    sent.position(id).map_or(Value::NULL, |position| item_at(sent, position))
}

fn in_progress(item: &Value) -> Value {
    item.mapped("status", |_| "in_progress".into())
}

fn summary(text: &str) -> Value {
    Value::typed("summary_text").with("text", text.into())
}

fn code_of(failure: &Failure) -> &'static str {
    error_code(failure).unwrap_or(if failure.status == 400 {
        "invalid_prompt"
    } else {
        "server_error"
    })
}

/// Codex reads an error's code only in this event.
fn failed_event(failure: &Failure, sent: &Answer) -> Value {
    let error =
        Value::nested("code", code_of(failure)).with("message", failure.message.as_str().into());
    let response = OpenAiResponses.write_body(sent, &Value::NULL);
    new_event("failed")
        .with("response", response.with("status", "failed".into()).with("error", error))
}

/// The API's own fields, and beside them the object that makes OpenAI's SDKs raise.
fn error_event(failure: &Failure) -> Value {
    let own = [
        ("code", code_of(failure).into()),
        ("message", failure.message.as_str().into()),
        ("param", Value::NULL),
    ];
    Value::typed("error").joined(&Value::object(own)).joined(&OpenAiResponses.error_body(failure))
}

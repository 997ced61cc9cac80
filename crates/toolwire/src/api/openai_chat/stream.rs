//! A stream of chunks. No chunk ends a single call, and one chunk may say many things.

use std::collections::BTreeMap;

use super::answer::{call_item, error_body, has_reason, head, reason_of, with_reason, write_usage};
use super::turn::{MESSAGES, REASONING, read_call_item, read_calls, read_part, reasoning_fields};
use crate::api::common::answer::{
    Accumulator, CallPiece, Calls, Run, Sink, StreamReader, StreamWriter, index,
};
use crate::api::common::request::{prose_in, text_part};
use crate::conversation::{Answer, EventKind, Growth, Part};
use crate::diagnostics::Error;
use crate::json::Value;

/// The index that stands for the one call in the old field `function_call`.
pub(super) const OLD_CALL: usize = usize::MAX;
const CALLS: [&str; 2] = ["tool_calls", "function_call"];
/// The keys of the parts that may be open.
const THOUGHT: usize = 0;
const TEXT: usize = 1;

/// The message that deltas add to.
#[derive(Default)]
pub(in crate::api) struct Message {
    /// Its fields, without what is in parts.
    fields: Accumulator,
    has_text: bool,
}

impl Message {
    /// Takes all of a delta but its calls.
    pub(in crate::api) fn add(&mut self, delta: &Value, sink: &mut Sink) {
        let mut has_more = false;
        for (key, value) in delta.members() {
            match key.as_str() {
                "index" | "tool_calls" | "function_call" => {}
                own if own == "content" || REASONING.contains(&own) => {
                    let emptied = if value.is_string() { "".into() } else { Value::NULL };
                    self.fields.member(own).merge(&emptied);
                }
                own => {
                    has_more |= own != "role" && (value.is_container() || value.word().is_some());
                    self.fields.member(own).merge_under(own, value);
                }
            }
        }
        if has_more {
            sink.other();
        }
        if let Some(fields) = reasoning_fields(delta) {
            self.add_part(&fields, sink);
        }
        match delta["content"].word() {
            Some(text) => self.add_part(&text_part(text), sink),
            None => delta["content"].items().iter().for_each(|item| self.add_part(item, sink)),
        }
    }

    fn add_part(&mut self, item: &Value, sink: &mut Sink) {
        match read_part(item) {
            Part::Text(text) if text.text().is_empty() => {}
            Part::Text(text) => {
                self.has_text = true;
                sink.close(THOUGHT);
                sink.grow(TEXT, &text, |json| json.merge(item));
            }
            Part::Reasoning(own) => sink.grow(THOUGHT, &own.text, |json| json.merge(item)),
            _ => sink.item(item),
        }
    }

    pub(in crate::api) fn fields(&self) -> Value {
        self.fields.to_value()
    }
}

#[derive(Default)]
pub(super) struct Reader {
    alternative: usize,
    message: Message,
    /// A whole message that a chunk had, beside its delta or in place of one.
    summary: Option<Value>,
    /// The calls and the last reason of other choices. Most belong to alternative answers.
    others: BTreeMap<usize, (Calls, Value)>,
    has_begun: bool,
    /// `None` until a reason has come.
    announces_calls: Option<bool>,
}

impl Reader {
    pub(super) fn new(alternative: usize) -> Self {
        Self { alternative, ..Self::default() }
    }

    fn add(&mut self, choice: &Value, sink: &mut Sink) {
        self.message.add(&choice["delta"], sink);
        pieces(&choice["delta"]).for_each(|piece| sink.call_piece(&piece));
        if choice["message"].is_container() {
            sink.other();
            if !read_calls(&choice["message"]).is_empty() {
                sink.note_piece(0);
            }
            self.summary = Some(choice["message"].clone());
        }
        if has_reason(choice) {
            self.add_summary(sink);
            let reason = reason_of(choice, &self.message.fields());
            *self.announces_calls.get_or_insert(false) |= reason.announces_calls;
            sink.stop(reason);
        }
    }

    /// The summary fills in what was not streamed.
    fn add_summary(&mut self, sink: &mut Sink) {
        let Some(summary) = self.summary.take() else { return };
        let (streamed, calls) = (self.message.fields(), read_calls(&summary));
        let is_new =
            |key: &str| if key == "content" { !self.message.has_text } else { !streamed.has(key) };
        let added = summary.members().iter().filter(|(key, _)| is_new(key));
        self.message.add(&Value::object(Vec::from_iter(added.cloned())), sink);
        if !calls.is_empty() && calls.len() >= sink.held_calls() {
            sink.forget_calls();
            calls.into_iter().for_each(|call| sink.part(call));
        }
    }
}

impl StreamReader for Reader {
    fn read(&mut self, payload: &Value, sink: &mut Sink) -> Result<(), Error> {
        for choice in payload["choices"].items() {
            self.has_begun = true;
            sink.start(&payload["id"], &payload["model"], &payload["created"]);
            if index(&choice["index"]) == self.alternative {
                self.add(choice, sink);
                continue;
            }
            let (calls, ending) = self.others.entry(index(&choice["index"])).or_default();
            pieces(&choice["delta"]).for_each(|piece| _ = calls.add(&piece, payload));
            if has_reason(choice) {
                *ending = choice.clone();
            }
        }
        Ok(())
    }

    fn end(&mut self, saw_done: bool, sink: &mut Sink) {
        self.add_summary(sink);
        // Some servers spread one answer over several choices.
        if self.announces_calls == Some(true) && sink.held_calls() == 0 {
            for (calls, ending) in self.others.values_mut() {
                for call in calls.take() {
                    sink.part(read_call_item(
                        &call.item("function.arguments"),
                        &Value::NULL,
                        false,
                    ));
                    sink.stop(reason_of(ending, &self.message.fields()));
                }
            }
        }
        if saw_done && self.has_begun && self.announces_calls.is_none() {
            self.announces_calls = Some(false);
            sink.stop(reason_of(&Value::NULL, &self.message.fields()));
        }
    }
}

fn pieces(delta: &Value) -> impl Iterator<Item = CallPiece> {
    let (new, old) = (delta["tool_calls"].one_or_many(), &delta["function_call"]);
    let has_old =
        new.is_empty() && ["name", "arguments"].iter().any(|key| old[*key].word().is_some());
    let old = has_old.then(|| call_piece(Some(OLD_CALL), &Value::nested("function", old.clone())));
    new.iter().map(|piece| call_piece(piece["index"].as_count(), piece)).chain(old)
}

/// A piece of a call in OpenAI's shape, which Cohere and Ollama share.
pub(in crate::api) fn call_piece(index: Option<usize>, piece: &Value) -> CallPiece {
    let (function, mut fields) = (&piece["function"], piece.without(&["index"]));
    if function.is_container() {
        fields = fields.with("function", function.blanked("arguments"));
    }
    let name = function.get("name").unwrap_or(&piece["custom"]["name"]).clone();
    CallPiece {
        index,
        id: piece["id"].clone(),
        name,
        arguments: function["arguments"].clone(),
        fields,
    }
}

#[derive(Default)]
pub(super) struct Writer {
    /// A chunk that says nothing, which new chunks are made from.
    blank: Value,
    call_count: usize,
    /// Whether the latest call has the form without ids.
    is_old_form: bool,
    has_edits: bool,
}

impl StreamWriter for Writer {
    fn patch(&mut self, payload: &Value, run: &Run<'_>, sent: &Answer) -> Option<Value> {
        let own = &payload["choices"][0];
        if run.has_start() {
            let (head, choice) = (["id", "object", "created", "model"], own.only(&["index"]));
            self.blank = with_choice(&payload.only(&head), choice).detached();
        }
        self.has_edits |= run.is_edited() || sent.calls().next().is_some();
        let choice = match own {
            _ if own.is_null() => return Some(payload.clone()),
            _ if run.is_untouched() => own.clone(),
            _ => reduced(own, run, sent)?,
        };
        let choice = if has_reason(&choice) || run.reason().is_some() {
            with_reason(&choice, sent)
        } else {
            choice
        };
        // The copy of the whole message must say the same as the deltas.
        let choice = choice.mapped("message", |copy| match run.reason() {
            _ if !self.has_edits && run.is_whole => copy.clone(),
            Some(_) => MESSAGES.of_answer(&sent.parts, copy),
            None => copy.without(&CALLS).blanked("content"),
        });
        let payload = payload.listing("choices", vec![choice]);
        Some(if run.has_usage() || run.is_whole { payload } else { payload.removed("usage") })
    }

    fn write(&mut self, event: &EventKind, sent: &Answer) -> Vec<Value> {
        let delta = match event {
            EventKind::Start(own) => {
                let choice = Value::nested("index", Value::integer(0));
                self.blank = with_choice(&head(own, "chat.completion.chunk"), choice);
                Value::object([("role", "assistant".into()), ("content", "".into())])
            }
            EventKind::Delta(id, Growth::Text(text)) if !text.is_empty() => {
                let is_thought = sent.part(*id).is_some_and(|part| part.is_reasoning());
                Value::nested(
                    if is_thought { MESSAGES.reasoning_key } else { "content" },
                    text.clone(),
                )
            }
            EventKind::Call(part, seen) | EventKind::CallStart(part, seen) => {
                let like = seen.first().filter(|first| first["choices"].items().len() == 1);
                self.is_old_form = part.as_call().is_some_and(|call| call.is_old_form);
                self.call_count += 1;
                let delta = self.call_delta(&call_item(part));
                return vec![chunk(like.unwrap_or(&self.blank), delta)];
            }
            EventKind::CallDelta(text) => {
                self.call_delta(&Value::nested("function.arguments", text.clone()))
            }
            EventKind::Stop(_) => {
                let ending = chunk(&self.blank, Value::empty_object());
                let usage = sent.usage.as_ref().map(|usage| write_usage(usage.tokens));
                return vec![
                    ending
                        .mapped("choices.*", |choice| with_reason(choice, sent))
                        .stating("usage", usage),
                ];
            }
            EventKind::Error(failure) => return vec![error_body(failure)],
            _ => return Vec::new(),
        };
        vec![chunk(&self.blank, delta)]
    }

    fn renumber(&mut self) {}

    fn keep_alive(&mut self, _: &Answer) -> Option<Value> {
        Some(chunk(&self.blank, Value::empty_object()))
    }
}

impl Writer {
    /// A delta that adds this to the latest call.
    fn call_delta(&self, item: &Value) -> Value {
        if self.is_old_form {
            return Value::nested("function_call", item["function"].clone());
        }
        let number = Value::nested("index", Value::integer(self.call_count as u64 - 1));
        Value::nested("tool_calls", Value::array([number.joined(&item.without(&["index"]))]))
    }
}

/// A choice with only what a run says, unless that is nothing.
fn reduced(choice: &Value, run: &Run<'_>, sent: &Answer) -> Option<Value> {
    let (own, prose) = (&choice["delta"], run.prose(sent));
    let mut delta = if run.has_rest(sent) { own.without(&CALLS) } else { own.only(&["role"]) };
    if !run.has_start() {
        delta = delta.without(&["role"]);
    }
    delta = with_text(&delta, &prose, &own["content"]);
    let says_more = run.has_rest(sent) || run.has_usage() || delta.has("role") || !prose.is_empty();
    let choice = if prose.is_empty() { choice.removed("logprobs") } else { choice.clone() };
    match run.reason().is_some() || (run.is_whole && has_reason(&choice)) {
        true => Some(choice.with("delta", delta)),
        false => says_more.then(|| without_reason(&choice.with("delta", delta))),
    }
}

/// A delta with this text in place of that in `own`, which may be a list with thoughts in it.
fn with_text(delta: &Value, text: &str, own: &Value) -> Value {
    if prose_in(&delta["content"]).text() == text {
        return delta.clone();
    }
    let others = delta["content"].items().iter().filter(|item| read_part(item).prose().is_none());
    let list = || Value::array(others.cloned().chain([text_part(text)]));
    delta.with("content", if own.is_container() { list() } else { text.into() })
}

/// A chunk like `like`, with this delta and nothing that ends the answer.
fn chunk(like: &Value, delta: Value) -> Value {
    let choice = like["choices"][0].without(&["message", "logprobs"]).with("delta", delta);
    with_choice(&like.without(&["usage"]), without_reason(&choice))
}

fn without_reason(choice: &Value) -> Value {
    choice.without(&["native_finish_reason"]).with("finish_reason", Value::NULL)
}

fn with_choice(payload: &Value, choice: Value) -> Value {
    payload.with("choices", Value::array([choice]))
}

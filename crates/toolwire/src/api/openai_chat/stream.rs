//! A stream of chunks. No event ends a single call.

use std::collections::BTreeMap;

use super::response::stop_of;
use crate::api::Stop;
use crate::api::common::response::{Body, content_text};
use crate::api::common::stream::{
    Accumulator, CallPiece, Calls, Event, StreamReader, StreamedCall, index,
};
use crate::diagnostics::Error;
use crate::json::{Member, Value};

/// The index that stands for the one call in the old field `function_call`.
pub(super) const OLD_CALL: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Stream {
    id: Option<Value>,
    message: Accumulator,
    /// A whole message that a chunk had, beside its delta or in place of one.
    summary: Option<Value>,
    /// The calls of the choices after the first, by their index. They are no events, since most
    /// belong to alternative answers.
    later_calls: BTreeMap<usize, Calls>,
    later_reasons: BTreeMap<usize, Value>,
    end: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        for choice in payload["choices"].items() {
            self.id.get_or_insert_with(|| payload["id"].clone());
            let pieces = choice["delta"]["tool_calls"].one_or_many().iter();
            let pieces = pieces.map(|piece| call_event(piece["index"].as_count(), piece));
            let pieces = pieces.chain(old_call(&choice["delta"]));
            match index(&choice["index"]) {
                0 => self.add(choice, pieces, events),
                later => {
                    let calls = self.later_calls.entry(later).or_default();
                    pieces.for_each(|event| calls.follow(&event, &mut Vec::new()));
                    self.later_reasons.extend(
                        has_reason(choice).then(|| (later, choice["finish_reason"].clone())),
                    );
                }
            }
        }
        Ok(())
    }

    fn body(&self, calls: Vec<StreamedCall>, saw_done: bool) -> Option<Body> {
        let end = self.end.clone().or(saw_done.then_some(Value::NULL))?;
        let first = end.with("message", self.whole_message(&calls));
        let later = self.later_calls.iter().map(|(&index, calls)| {
            Value::nested("message.tool_calls", listed(&calls.settled()))
                .with("index", Value::integer(index as u64))
                .with(
                    "finish_reason",
                    self.later_reasons.get(&index).cloned().unwrap_or(Value::NULL),
                )
        });
        let choices = Value::array([first].into_iter().chain(later));
        Some(Body::whole(Value::object([("id", self.id.clone()?), ("choices", choices)])))
    }
}

impl Stream {
    fn add(
        &mut self,
        choice: &Value,
        pieces: impl Iterator<Item = Event>,
        events: &mut Vec<Event>,
    ) {
        let delta = &choice["delta"];
        self.message.merge(&delta.without(&["tool_calls", "function_call", "index"]));
        events.push(Event::text(&content_text(&delta["content"])).unwrap_or(Event::Other));
        events.extend(pieces);
        if choice["message"].is_container() {
            self.summary = Some(choice["message"].clone());
        }
        if has_reason(choice) {
            // Of several reasons, one that tells of a failure counts most, and then one for calls.
            let weight = |end: &Value| {
                let reason = end["finish_reason"].text();
                (!matches!(stop_of(end), Ok(Stop::Finished)), Stop::is_for_calls(reason))
            };
            let end = choice.only(&["finish_reason", "native_finish_reason"]);
            if self.end.as_ref().is_none_or(|earlier| weight(&end) > weight(earlier)) {
                self.end = Some(end);
            }
            events.push(Event::End);
        }
    }

    /// What was streamed, with the summary filling in what was not.
    fn whole_message(&self, calls: &[StreamedCall]) -> Value {
        let (old, calls): (Vec<_>, Vec<_>) = calls.iter().partition(|call| call.index == OLD_CALL);
        let mut streamed =
            self.message.to_value().with("tool_calls", listed(calls.iter().copied()));
        if let Some(old) = old.first() {
            streamed =
                streamed.with("function_call", old.item("function.arguments")["function"].clone());
        }
        let Some(summary) = &self.summary else { return streamed };
        let adds = |(key, value): &&Member| match key.as_str() {
            "tool_calls" => value.one_or_many().len() >= calls.len(),
            key => streamed[key].is_null() || streamed[key].as_str() == Some(""),
        };
        let added: Vec<Member> = summary.members().iter().filter(adds).cloned().collect();
        let replaced: Vec<&str> = added.iter().map(|(key, _)| key.as_str()).collect();
        streamed.without(&replaced).joined(&Value::object(added.iter().cloned()))
    }
}

pub(super) fn has_reason(choice: &Value) -> bool {
    !choice["finish_reason"].text().is_empty() || choice["finish_reason"].is_container()
}

/// The event for a piece in the old field `function_call`, unless it stands beside the new one.
fn old_call(delta: &Value) -> Option<Event> {
    let piece = &delta["function_call"];
    let says_something = ["name", "arguments"].iter().any(|key| !piece[*key].text().is_empty());
    (says_something && delta["tool_calls"].one_or_many().is_empty())
        .then(|| call_event(Some(OLD_CALL), &Value::nested("function", piece.clone())))
}

fn listed<'a>(calls: impl IntoIterator<Item = &'a StreamedCall>) -> Value {
    Value::array(calls.into_iter().map(|call| call.item("function.arguments")))
}

/// The event for a piece of a call in OpenAI's shape, which Cohere and Ollama share.
pub(in crate::api) fn call_event(index: Option<usize>, piece: &Value) -> Event {
    let (function, mut fields) = (&piece["function"], piece.without(&["index"]));
    if function.is_container() {
        fields = fields.with("function", function.blanked("arguments"));
    }
    let name = function.get("name").unwrap_or(&piece["custom"]["name"]).clone();
    let is_start = !(piece["id"].text().is_empty() && name.text().is_empty());
    let piece = CallPiece {
        index,
        id: piece["id"].clone(),
        name,
        arguments: function["arguments"].clone(),
        fields,
    };
    if is_start { Event::CallStart(piece) } else { Event::Arguments(piece) }
}

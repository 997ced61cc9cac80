//! A stream of partial responses. A call mostly comes whole, but Vertex AI can send it in pieces.

use super::answer::{chunk, ending, error_body, head, reason_of, with_reason};
use super::pieces::add_piece;
use super::turn::{read_part, write_part};
use crate::api::common::answer::{
    Accumulator, CallPiece, Run, Sink, StreamReader, StreamWriter, index,
};
use crate::conversation::{Answer, EventKind, Growth};
use crate::diagnostics::Error;
use crate::json::Value;

/// The key of the one part that may be open.
const OPEN: usize = 0;

#[derive(Default)]
pub(super) struct Reader {
    alternative: usize,
    /// Whether the open part is a thought.
    is_thinking: bool,
    call_count: usize,
    /// The arguments so far of the last call, while they are coming in pieces.
    open_call: Option<Accumulator>,
}

impl StreamReader for Reader {
    fn read(&mut self, payload: &Value, sink: &mut Sink) -> Result<(), Error> {
        let is_own = |candidate: &&Value| index(&candidate["index"]) == self.alternative;
        let candidate = payload["candidates"].items().iter().find(is_own).cloned();
        let candidate = &candidate.unwrap_or_default();
        if candidate.is_object() {
            sink.start(&payload["responseId"], &payload["modelVersion"], &Value::NULL);
        }
        // A chunk's other parts go on together, and so before its calls.
        let parts = candidate["content"]["parts"].one_or_many().iter();
        let (calls, others): (Vec<_>, Vec<_>) = parts.partition(|part| is_call(part));
        others.into_iter().for_each(|part| self.add_other(part, sink));
        calls.into_iter().try_for_each(|part| self.add_call(part, sink))?;
        if let Some(reason) = reason_of(payload, candidate, self.call_count > 0) {
            self.end(false, sink);
            sink.stop(reason);
        }
        Ok(())
    }

    /// No more pieces will be added to the open call.
    fn end(&mut self, _: bool, sink: &mut Sink) {
        if let Some(arguments) = self.open_call.take() {
            sink.call_piece(&CallPiece::arguments(self.call_count, &arguments.to_value()));
        }
    }
}

impl Reader {
    pub(super) fn new(alternative: usize) -> Self {
        Self { alternative, ..Self::default() }
    }

    /// A signature belongs to the part that it came on, so only unsigned text is joined.
    fn add_other(&mut self, part: &Value, sink: &mut Sink) {
        let is_thought = part["thought"].as_bool() == Some(true);
        if is_bare_text(part) && part["text"].text().is_empty() {
            return;
        }
        if !is_bare_text(part) || self.is_thinking != is_thought {
            sink.close(OPEN);
        }
        self.is_thinking = is_thought;
        match is_bare_text(part) {
            true => sink.grow(OPEN, &part["text"], |json| json.merge(part)),
            false => sink.item(part),
        }
    }

    fn add_call(&mut self, part: &Value, sink: &mut Sink) -> Result<(), Error> {
        let call = &part["functionCall"];
        sink.close(OPEN);
        if call.has("name") || self.open_call.is_none() {
            self.end(false, sink);
            self.call_count += 1;
        }
        let arguments = self.open_call.get_or_insert_default();
        if let Some(whole) = call.get("args") {
            *arguments = Accumulator::Fixed(whole.clone());
        }
        call["partialArgs"].items().iter().try_for_each(|piece| add_piece(arguments, piece))?;
        let own = call.without(&["args", "partialArgs", "willContinue"]);
        let fields = part.with("functionCall", own.clone());
        sink.note_piece(call["partialArgs"].verbatim_text().len());
        sink.call_piece(&CallPiece {
            fields,
            ..CallPiece::of(self.call_count, &own, "id", "args")
        });
        if call["willContinue"].as_bool() != Some(true) {
            self.end(false, sink);
            sink.call_end(self.call_count, None);
        }
        Ok(())
    }
}

fn is_call(part: &Value) -> bool {
    part["functionCall"].is_container()
}

fn is_bare_text(part: &Value) -> bool {
    part.has("text") && part.members().iter().all(|(key, _)| matches!(&**key, "text" | "thought"))
}

#[derive(Default)]
pub(super) struct Writer {
    /// A chunk without parts, which new chunks are made from.
    blank: Value,
    /// The calls that came in the last chunk, and go back into it.
    last_calls: Vec<Value>,
}

impl StreamWriter for Writer {
    fn patch(&mut self, payload: &Value, run: &Run<'_>, sent: &Answer) -> Option<Value> {
        let candidate = &payload["candidates"][0];
        if run.has_start() {
            let own = Value::array([candidate.only(&["index"])]);
            self.blank =
                payload.only(&["responseId", "modelVersion"]).with("candidates", own).detached();
        }
        if run.is_untouched() || candidate.is_null() {
            return Some(payload.clone());
        }
        let mut parts = parts_of(candidate, run, sent);
        if run.reason().is_none() {
            return (!parts.is_empty()).then(|| chunk(payload, parts));
        }
        parts.append(&mut self.last_calls);
        if parts.is_empty() && candidate["content"].is_object() {
            parts.push(Value::nested("text", ""));
        }
        let candidate = if parts.is_empty() {
            candidate.clone()
        } else {
            candidate.listing("content.parts", parts)
        };
        Some(payload.listing("candidates", vec![with_reason(&candidate, sent)]))
    }

    fn write(&mut self, event: &EventKind, sent: &Answer) -> Vec<Value> {
        vec![match event {
            EventKind::Start(own) => {
                self.blank = head(own);
                return Vec::new();
            }
            EventKind::Delta(id, Growth::Text(text)) if !text.is_empty() => {
                let is_thought = sent.part(*id).is_some_and(|part| part.is_reasoning());
                let part = Value::nested("text", text.clone())
                    .stating("thought", is_thought.then_some(true));
                chunk(&self.blank, vec![part])
            }
            EventKind::PartEnd(_, part) if part.is_sealed() && part.json().is_null() => {
                chunk(&self.blank, vec![part.written(write_part)])
            }
            EventKind::Call(part, seen)
                if seen.iter().any(|own| own["candidates"][0]["finishReason"].word().is_some()) =>
            {
                self.last_calls.push(part.written(write_part));
                return Vec::new();
            }
            EventKind::Call(part, seen) => {
                chunk(seen.first().unwrap_or(&self.blank), vec![part.written(write_part)])
            }
            EventKind::Stop(_) => {
                ending(&chunk(&self.blank, vec![Value::nested("text", "")]), sent)
            }
            EventKind::Error(failure) => error_body(failure),
            _ => return Vec::new(),
        }]
    }

    fn renumber(&mut self) {}

    fn keep_alive(&mut self, _: &Answer) -> Option<Value> {
        Some(chunk(&self.blank, vec![Value::nested("text", "")]))
    }
}

/// Those of a candidate's parts that a run stands for. All of the run's text goes into the first.
fn parts_of(candidate: &Value, run: &Run<'_>, sent: &Answer) -> Vec<Value> {
    let (has_rest, mut prose) = (run.has_rest(sent), run.prose(sent));
    let has_prose = run.has_prose(sent);
    let own = candidate["content"]["parts"].one_or_many().iter().filter(|part| !is_call(part));
    let written = own.filter_map(|part| match read_part(part).prose() {
        Some(_) if prose.is_empty() && (is_bare_text(part) || !has_prose) => None,
        Some(_) => Some(part.having("text", std::mem::take(&mut prose))),
        None => has_rest.then(|| part.clone()),
    });
    written.collect()
}

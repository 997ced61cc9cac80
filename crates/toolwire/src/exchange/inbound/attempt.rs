//! One answer of the provider, with each of its alternatives.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::alternative::{Alternative, Notes};
use crate::api::common::answer::Decoder;
use crate::api::framing::Framing;
use crate::conversation::{Answer, Event, Failure, PartId, Payload};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::Expected;
use crate::json::Value;

pub(super) struct Attempt {
    pub(super) expected: Arc<Expected>,
    /// It counts from 0.
    pub(super) number: usize,
    pub(super) decoder: Decoder,
    /// They are boxed, since even a map of one has room for eleven.
    alternatives: BTreeMap<usize, Box<Alternative>>,
    /// Whether a stream has begun, as opposed to a whole body.
    pub(super) is_stream: bool,
    pub(super) notes: Notes,
    pub(super) held_bytes: usize,
    /// The attempts of a stream become one stream, in which each part needs an id of its own.
    first_part: PartId,
    may_be_retried: bool,
}

impl Attempt {
    pub(super) fn first(expected: Arc<Expected>, may_be_retried: bool) -> Self {
        let (number, decoder, alternatives, is_stream, notes, held_bytes, first_part) =
            Default::default();
        Self {
            expected,
            number,
            decoder,
            alternatives,
            is_stream,
            notes,
            held_bytes,
            first_part,
            may_be_retried,
        }
    }

    pub(super) fn next(&self, expected: Expected, may_be_retried: bool) -> Self {
        let first_part =
            self.alternatives.values().map(|own| own.next_part()).max().unwrap_or(self.first_part);
        Self {
            number: self.number + 1,
            first_part,
            ..Self::first(Arc::new(expected), may_be_retried)
        }
    }

    /// The answer in the wire's form, unless there are several.
    pub(super) fn answer(&self) -> Option<&Answer> {
        let only = self.alternatives.values().next()?;
        (!self.notes.has_alternatives).then_some(&only.answer)
    }

    pub(super) fn is_body(&self, payload: &Value) -> bool {
        let is_bare = self.decoder.framing() == Some(Framing::JsonLines);
        !self.is_stream
            && self.expected.format.is_body(payload, is_bare, is_bare && !self.expected.is_streamed)
    }

    /// The events for the client after a payload of the alternative with this index.
    pub(super) fn read(&mut self, index: usize, payload: Payload) -> Result<Vec<Event>, Error> {
        let (is_body, is_blank) = (payload.is_body, payload.json.is_null());
        if is_body || !self.alternatives.contains_key(&index) {
            let seed = format!("{} {} {index}", self.expected.turn_count, self.number);
            let alternative = Alternative::new(
                &self.expected,
                index,
                self.first_part,
                seed.into(),
                self.may_be_retried,
            );
            self.alternatives.insert(index, Box::new(alternative));
        }
        self.notes.has_alternatives |= self.alternatives.len() > 1;
        let Some(alternative) = self.alternatives.get_mut(&index) else { return Ok(Vec::new()) };
        self.held_bytes -= alternative.held_bytes();
        let events = alternative.read(payload, &mut self.notes)?;
        self.held_bytes += alternative.held_bytes();
        self.is_stream |= !is_body && !is_blank && alternative.has_begun();
        Ok(events)
    }

    /// All that is left of each alternative. The last has the stream's closing `[DONE]`.
    pub(super) fn end(&mut self, done: Option<Payload>) -> Vec<(usize, Vec<Event>)> {
        if self.alternatives.is_empty() {
            _ = self.read(0, Payload::default());
        }
        let last = self.alternatives.last_key_value().map(|(last, _)| *last);
        let events = self.alternatives.iter_mut().map(|(index, alternative)| {
            let own = done
                .as_ref()
                .map(|done| if last == Some(*index) { done.clone() } else { Payload::default() });
            (*index, alternative.end(own, &mut self.notes))
        });
        let events = events.collect();
        self.held_bytes = self.alternatives.values().map(|own| own.held_bytes()).sum();
        events
    }

    /// Whether an event that cannot be read may be about a call or an output. A client with a more lenient parser
    /// could run that call, in its wire form.
    pub(super) fn may_hide_call(&self, bytes: &[u8]) -> bool {
        let may_be_piece =
            bytes.contains(&b'{') && self.alternatives.values().any(|own| own.holds_calls());
        may_be_piece
            || self.may_hide_output(bytes)
            || self.expected.format.answer_layout().may_have_call(bytes)
    }

    /// Fails if the answer's last bytes, which are no whole event, may have a call or an output in them.
    pub(super) fn check_last(&self, bytes: &[u8]) -> Result<(), Error> {
        let what = match self.expected.format.answer_layout().may_have_call(bytes) {
            true => "a call",
            false if self.may_hide_output(bytes) => "its output",
            false => return Ok(()),
        };
        Err(Error::new(
            ErrorCode::InvalidResponse,
            format!("the answer stops in the middle of {what}"),
        ))
    }

    fn may_hide_output(&self, bytes: &[u8]) -> bool {
        bytes.contains(&b'{')
            && self.expected.output.as_ref().is_some_and(|output| !output.compiled().is_verbatim())
    }

    /// Takes an error that has come in place of an answer.
    pub(super) fn refuse(&mut self, failure: Failure) {
        _ = self.read(0, Payload::default());
        if let Some(only) = self.alternatives.get_mut(&0) {
            only.refuse(failure, &mut self.notes);
        }
    }
}

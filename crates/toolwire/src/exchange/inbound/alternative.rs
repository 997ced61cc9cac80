//! One of an answer's alternatives: its events, and the passes that they go through.

use std::sync::Arc;

use super::calls::CallRestorer;
use super::output::OutputRestorer;
use crate::api::Filter;
use crate::api::common::answer::Reader;
use crate::conversation::{Answer, Event, EventKind, PartId, Payload, Tokens};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::{Expected, Fate, Outcome};
use crate::text_calls::{Promoter, has_call};
use crate::util::Text;

pub(super) struct Alternative {
    expected: Arc<Expected>,
    reader: Reader,
    /// `None` unless calls in text are read.
    promoter: Option<Promoter>,
    /// What the model has said so far, in the wire's form.
    pub(super) answer: Answer,
    calls: CallRestorer,
    output: OutputRestorer,
}

/// What the report gets of one attempt.
#[derive(Default)]
pub(super) struct Notes {
    pub(super) outcomes: Vec<Outcome>,
    pub(super) has_unread_call: bool,
    pub(super) tokens: Tokens,
}

impl Alternative {
    /// `seed` tells the ids that are made up for it from all others of the conversation.
    pub(super) fn new(
        expected: &Arc<Expected>,
        index: usize,
        first_part: PartId,
        seed: Text,
        may_be_retried: bool,
    ) -> Self {
        let offered = expected.offered.clone().filter(|_| expected.reads_text_calls);
        Self {
            expected: expected.clone(),
            reader: Reader::new(expected.format, index, first_part, seed.clone()),
            promoter: offered.map(|offered| Promoter::new(expected.format, offered, seed)),
            answer: Answer::default(),
            calls: CallRestorer::default(),
            output: OutputRestorer::new(expected, may_be_retried),
        }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.reader.has_begun()
    }

    pub(super) fn holds_calls(&self) -> bool {
        self.reader.holds_calls()
    }

    pub(super) fn next_part(&self) -> PartId {
        self.reader.next_part()
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.reader.held_bytes()
            + self.promoter.as_ref().map_or(0, Promoter::held_bytes)
            + self.output.held_bytes()
    }

    pub(super) fn read(
        &mut self,
        payload: Payload,
        notes: &mut Notes,
    ) -> Result<Vec<Event>, Error> {
        let is_body = payload.is_body;
        let mut events = self.reader.read(payload)?;
        if is_body {
            events.extend(self.reader.end(None));
            self.output.hold_all();
        }
        Ok(self.restore(events, notes))
    }

    pub(super) fn end(&mut self, done: Option<Payload>, notes: &mut Notes) -> Vec<Event> {
        let events = self.reader.end(done);
        self.restore(events, notes)
    }

    fn restore(&mut self, mut events: Vec<Event>, notes: &mut Notes) -> Vec<Event> {
        events.retain(|event| !matches!(event.kind(), EventKind::CallProgress(..)));
        if let Some(promoter) = &mut self.promoter {
            events = promoter.apply(events);
        }
        events.iter().for_each(|event| self.answer.add(event));
        if let Some(usage) = &self.answer.usage {
            notes.tokens = usage.tokens;
        }
        let has_stopped = events.iter().any(Event::is_stop);
        events = self.calls.apply(events, &self.expected, &mut notes.outcomes);
        events = self.output.apply(events, &self.answer, &self.expected, &mut notes.outcomes);
        if has_stopped && notes.outcomes.is_empty() && self.answer.is_finished() {
            self.note_lack_of_calls(notes);
        }
        events
    }

    /// For an answer without calls, notes whether one was demanded, or stands unread in its text.
    fn note_lack_of_calls(&self, notes: &mut Notes) {
        let Some(offered) = &self.expected.offered else { return };
        if self.expected.must_call {
            let error =
                Error::new(ErrorCode::MissingCall, "it has no call, and you must call a tool");
            notes.outcomes.push(Outcome { error: Some(error), ..Outcome::new(Fate::Unchanged) });
        }
        notes.has_unread_call =
            self.promoter.is_none() && has_call(&self.answer.text(), offered.clone());
    }
}

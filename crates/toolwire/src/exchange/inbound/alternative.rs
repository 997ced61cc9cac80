//! One of an answer's alternatives: its events, and the passes that they go through.

use std::sync::Arc;

use super::calls::CallRestorer;
use super::output::OutputRestorer;
use crate::api::Filter;
use crate::api::common::answer::Reader;
use crate::conversation::{
    Answer, Event, EventKind, Failure, Node, Part, PartId, Payload, StepKind, Stop, Tokens,
};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::{Expected, Fate, Outcome};
use crate::text_calls::{Promoter, has_call, unpacked};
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
    may_be_retried: bool,
}

/// What the report gets of one attempt.
#[derive(Default)]
pub(super) struct Notes {
    pub(super) outcomes: Vec<Outcome>,
    pub(super) has_unread_call: bool,
    pub(super) tokens: Tokens,
    /// Feedback could fit only one of several, and one may announce another's calls.
    pub(super) has_alternatives: bool,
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
            may_be_retried,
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

    pub(super) fn refuse(&mut self, failure: Failure, notes: &mut Notes) {
        self.restore(vec![Event::made(EventKind::Error(failure))], notes);
    }

    fn restore(&mut self, mut events: Vec<Event>, notes: &mut Notes) -> Vec<Event> {
        self.calls.stream(&mut events, &self.reader, &self.expected, !self.may_be_retried);
        if let Some(promoter) = &mut self.promoter {
            events = promoter.apply(events);
        }
        if events.iter().any(|event| matches!(event.kind(), EventKind::Call(..))) {
            events = events.into_iter().flat_map(|event| self.unpack(event)).collect();
        }
        let had_ended = self.answer.reason.is_some() || self.answer.error.is_some();
        events.iter().for_each(|event| self.answer.add(event));
        if let Some(usage) = &self.answer.usage {
            notes.tokens = usage.tokens;
        }
        let ends = !had_ended && events.iter().any(Event::ends_answer);
        events = self.calls.apply(events, &self.answer, &self.expected, &mut notes.outcomes);
        events = self.output.apply(events, &self.answer, &self.expected, &mut notes.outcomes);
        if ends && notes.outcomes.is_empty() {
            self.note_lack_of_calls(notes);
        }
        if let Some(stop) = events.iter_mut().find(|event| event.is_stop()) {
            self.tell_of_calls(stop, notes.has_alternatives);
        }
        events
    }

    fn unpack(&self, event: Event) -> Vec<Event> {
        let (EventKind::Call(part, seen), Some(tools)) = (event.kind(), &self.expected.tools)
        else {
            return vec![event];
        };
        let Some(calls) = part.as_call().and_then(|call| unpacked(call, &tools.compiled)) else {
            return vec![event];
        };
        // The first keeps what the provider has put on the call, such as a signature.
        let mut parts = Vec::from_iter(calls.into_iter().map(|call| Node::made(Part::Call(call))));
        let first = std::mem::replace(&mut parts[0], part.clone());
        *parts[0] = first.into_value();
        parts.into_iter().map(|part| Event::made(EventKind::Call(part, seen.clone()))).collect()
    }

    /// A client that goes by the reason runs nothing if that hides calls, and may loop or fail if it
    /// announces calls that are not there.
    fn tell_of_calls(&self, stop: &mut Event, has_alternatives: bool) {
        let has_calls = self.calls.has_sent_call();
        let may_announce =
            has_calls || has_alternatives || self.answer.client_steps().next().is_some();
        let is_wrong = match stop.kind() {
            EventKind::Stop(reason) if reason.announces_calls => !may_announce,
            EventKind::Stop(reason) => has_calls && reason.stop == Stop::Finished,
            _ => false,
        };
        if is_wrong && let EventKind::Stop(reason) = stop.kind_mut() {
            reason.announce_calls(has_calls);
        }
    }

    /// For an answer without calls, notes whether one was unreadable, was demanded, or stands unread in
    /// its text.
    fn note_lack_of_calls(&self, notes: &mut Notes) {
        let answer = &self.answer;
        let uses_tool = |part: &Node<Part>| match &**part {
            Part::Step(step) => step.kind != StepKind::Takeover,
            other => matches!(other, Part::Search(_)),
        };
        let error = match &self.expected.offered {
            _ if answer.is_malformed() => answer.check_finished().err(),
            Some(offered) if answer.is_finished() => {
                notes.has_unread_call =
                    self.promoter.is_none() && has_call(&answer.text(), offered.clone());
                let is_missing = self.expected.must_call && !answer.parts.iter().any(uses_tool);
                is_missing.then(|| {
                    Error::new(ErrorCode::MissingCall, "it has no call, and you must call a tool")
                })
            }
            _ => None,
        };
        if error.is_some() {
            notes.outcomes.push(Outcome { error, ..Outcome::new(Fate::Unchanged) });
        }
    }
}

//! One answer within a stream: what goes to the client at once, and what waits.
//!
//! Text goes at once. Calls wait for the answer's end, since only that tells whether they may run.
//! But where calls and text form one sequence, text that follows whole calls releases them.

use std::mem;

use super::held::HeldCalls;
use super::outlet::{Outlet, Piece};
use super::verdict::Trust;
use crate::api::Response;
use crate::api::common::rewrite::CallOrder;
use crate::api::common::stream::{Assembly, Event};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::request::Asked;
use crate::json::Value;

pub(super) struct Lane {
    assembly: Assembly,
    /// The error that the provider sent in place of an end.
    failure: Option<Error>,
    calls: HeldCalls,
    sent_calls: usize,
    /// What must not overtake the held calls, or is held text.
    waiting: Vec<Waiting>,
    waiting_bytes: usize,
    holds_text: bool,
    /// Whether something waits only for the held calls to be whole.
    wants_release: bool,
}

struct Waiting {
    piece: Piece,
    /// How many of the held calls must be sent before it.
    calls_before: usize,
    has_text: bool,
    is_only_text: bool,
    ends: bool,
}

impl Lane {
    pub(super) fn new(asked: &Asked) -> Self {
        Self {
            assembly: Assembly::new(asked.dialect.responses),
            failure: None,
            calls: HeldCalls::default(),
            sent_calls: 0,
            waiting: Vec::new(),
            waiting_bytes: 0,
            holds_text: false,
            wants_release: false,
        }
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.calls.bytes + self.waiting_bytes
    }

    pub(super) fn holds_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.calls.is_empty() && self.waiting.is_empty()
    }

    /// What happens in a payload. The provider's own error ends the answer and goes to the client,
    /// unless an earlier attempt can go in its place.
    pub(super) fn read(&mut self, payload: &Value, outlet: &Outlet) -> Result<Vec<Event>, Error> {
        self.assembly.push(payload, &mut Vec::new()).or_else(|error| match error.code() {
            ErrorCode::ProviderError if !outlet.can_give_up() => {
                self.failure = Some(error);
                Ok(vec![Event::End])
            }
            _ => Err(error),
        })
    }

    /// `None` while the answer has not ended.
    pub(super) fn response(&self, saw_done: bool) -> Option<Result<Response, Error>> {
        self.failure.clone().map(Err).or_else(|| self.assembly.response(saw_done))
    }

    /// Takes a piece, with the events that [`read`](Self::read) found in it.
    pub(super) fn take(&mut self, piece: Piece, events: &[Event], outlet: &mut Outlet) {
        let dialect = outlet.asked.dialect;
        let ends = events.iter().any(Event::is_end);
        if events.iter().any(|event| matches!(event, Event::Takeover)) {
            self.release(&Trust::Nothing, outlet);
        }
        // Calls that come inside a copy of the body are restored where they are.
        let is_copy =
            dialect.answer.body_in_event.is_some_and(|path| piece.payload[path].is_container());
        if is_copy || !events.iter().any(Event::is_about_call) {
            self.pass(piece, events, outlet);
        } else {
            let split = dialect.events.split(&piece.payload);
            let others = events.iter().filter(|event| !event.is_about_call() && !event.is_end());
            let others: Vec<Event> = others.cloned().collect();
            split
                .content
                .into_iter()
                .for_each(|content| self.pass(piece.part(content), &others, outlet));
            self.calls.follow(&piece.payload, piece.size, events);
            split
                .ending
                .into_iter()
                .for_each(|ending| self.pass(piece.part(ending), &[Event::End], outlet));
        }
        if ends && (dialect.answer.order != CallOrder::UntilDone || self.failure.is_some()) {
            self.end(false, outlet);
        } else if self.wants_release && self.calls.have_ended() && !self.holds_text {
            self.release(&Trust::Ended, outlet);
        }
    }

    /// Sends or queues a piece that has no call.
    fn pass(&mut self, piece: Piece, events: &[Event], outlet: &mut Outlet) {
        let layout = &outlet.asked.dialect.answer;
        let has = |kind: fn(&Event) -> bool| events.iter().any(kind);
        let has_text = has(|event| matches!(event, Event::Text(_)));
        let starts_block = has(|event| matches!(event, Event::BlockStart));
        let ends = has(Event::is_end);
        let starts_text = || starts_block && layout.event_text().has_any(&piece.payload);
        self.holds_text |= outlet.must_hold_text() && (has_text || starts_text());

        let is_behind_calls = self.holds_calls()
            && layout.order == CallOrder::Interleaved
            && match has_text {
                // While a call is open, text belongs to a block that began before it.
                true => starts_block || self.calls.have_ended(),
                false => !events.is_empty(),
            };
        if !(is_behind_calls
            || self.holds_text
            || !self.waiting.is_empty()
            || (ends && self.holds_calls()))
        {
            return outlet.send(piece, ends);
        }
        self.wants_release |= is_behind_calls && (has_text || starts_block);
        self.waiting_bytes += piece.size;
        let calls_before = if ends { usize::MAX } else { self.calls.starts };
        self.waiting.push(Waiting {
            piece,
            calls_before,
            has_text,
            is_only_text: has_text && events.len() == 1,
            ends,
        });
    }

    /// Sends all that is held, or lets the outlet keep it back for a retry.
    pub(super) fn end(&mut self, saw_done: bool, outlet: &mut Outlet) {
        if self.is_idle() {
            return;
        }
        let response = self.response(saw_done);
        let calls = self.judged_calls(&Trust::of(response.as_ref()), outlet);
        if let Some(Ok(response)) = &response {
            if mem::take(&mut self.holds_text) {
                self.restore_text(response, outlet);
            }
            if self.sent_calls == 0 {
                outlet.consider_retry(response);
            }
        }
        self.send(calls, outlet);
    }

    fn release(&mut self, trust: &Trust<'_>, outlet: &mut Outlet) {
        let calls = self.judged_calls(trust, outlet);
        self.send(calls, outlet);
    }

    fn judged_calls(&mut self, trust: &Trust<'_>, outlet: &mut Outlet) -> Vec<Vec<Value>> {
        mem::take(&mut self.calls).into_events(
            self.sent_calls,
            trust,
            &mut outlet.restorer,
            &outlet.asked,
        )
    }

    /// Puts the whole restored output into the first event that had a piece of it.
    fn restore_text(&mut self, response: &Response, outlet: &mut Outlet) {
        let Outlet { restorer, asked, .. } = outlet;
        let Some((given, mut restored)) = restorer.judge_output(response, asked).cloned() else {
            return;
        };
        let paths = asked.dialect.answer.event_text();
        let length = |waiting: &Waiting| paths.joined(&waiting.piece.payload).len();
        let streamed: usize =
            self.waiting.iter().filter(|waiting| waiting.has_text).map(length).sum();
        // Other text may have come before the output, in the same kind of event.
        let mut before = streamed.saturating_sub(given.len());
        self.waiting.retain_mut(|waiting| {
            if !waiting.has_text {
                waiting.piece.change(|payload| restorer.with_output(payload, paths));
            } else if before > 0 {
                before = before.saturating_sub(length(waiting));
            } else if restored.is_empty() && waiting.is_only_text {
                return false;
            } else {
                waiting.piece.change(|payload| paths.with_text(payload, &mem::take(&mut restored)));
            }
            true
        });
    }

    fn send(&mut self, calls: Vec<Vec<Value>>, outlet: &mut Outlet) {
        self.sent_calls += calls.len();
        (self.waiting_bytes, self.wants_release) = (0, false);
        let mut calls = calls.into_iter().enumerate().peekable();
        for Waiting { piece, calls_before, ends, .. } in mem::take(&mut self.waiting) {
            while let Some((_, events)) = calls.next_if(|(number, _)| *number < calls_before) {
                outlet.send_call(events);
            }
            outlet.send(piece, ends);
        }
        calls.for_each(|(_, events)| outlet.send_call(events));
    }
}

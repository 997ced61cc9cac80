//! Where all of an answer leaves: for the client, or into reserve while the model is asked again.
//!
//! The attempts of a stream become one stream. The client has had the first attempt's text, so a
//! later attempt goes on from there, without a second opening and with new indexes.

use std::mem;

use super::restorer::Restorer;
use super::writer::Writer;
use crate::api::Response;
use crate::api::framing::Frame;
use crate::diagnostics::ErrorCode;
use crate::exchange::report::{Fate, Outcome};
use crate::exchange::request::Asked;
use crate::exchange::retry::Retry;
use crate::json::Value;

/// One event on its way to the client.
pub(super) struct Piece {
    /// Null for bytes that hold no JSON, such as a comment.
    pub(super) payload: Value,
    /// The provider's bytes, as long as they say the same.
    pub(super) raw: Option<Vec<u8>>,
    pub(super) id: Option<String>,
    pub(super) size: usize,
}

impl Piece {
    pub(super) fn new(payload: Value, frame: Frame) -> Self {
        Self { payload, size: frame.raw.len(), raw: Some(frame.raw), id: frame.id }
    }

    /// An event made of a part of this one.
    pub(super) fn part(&self, payload: Value) -> Self {
        Self { payload, raw: None, id: self.id.clone(), size: 0 }
    }

    pub(super) fn change(&mut self, change: impl FnOnce(&Value) -> Value) {
        let changed = change(&self.payload);
        if !changed.is(&self.payload) {
            (self.payload, self.raw) = (changed, None);
        }
    }
}

pub(super) struct Outlet {
    pub(super) asked: Asked,
    pub(super) restorer: Restorer,
    pub(super) retry: Retry,
    /// Whether this attempt has alternative answers. Feedback could fit only one of them.
    pub(super) has_alternatives: bool,
    client: Client,
    reserve: Option<Reserve>,
    /// What became of the calls of earlier attempts, but for the one in reserve.
    retried: Vec<Outcome>,
    /// The first block index of this attempt, if it goes on from an earlier one.
    continues_at: Option<usize>,
}

/// What the client has been sent.
#[derive(Default)]
struct Client {
    writer: Writer,
    /// The event that keep-alives are modelled on, until the answer has ended.
    first: Option<Value>,
    has_ended: bool,
    next_block: usize,
}

/// The rest of an attempt that went wrong, in case the retry fails.
struct Reserve {
    writer: Writer,
    outcomes: Vec<Outcome>,
    is_filling: bool,
}

impl Outlet {
    pub(super) fn new(asked: Asked, retry: Retry) -> Self {
        Self {
            asked,
            restorer: Restorer::default(),
            retry,
            has_alternatives: false,
            client: Client::default(),
            reserve: None,
            retried: Vec::new(),
            continues_at: None,
        }
    }

    /// Whether the text must be whole before the client can have any of it: to restore an output,
    /// or since it may stand in the place of a call.
    pub(super) fn must_hold_text(&self) -> bool {
        (self.asked.must_call && self.retry.is_possible())
            || self.asked.output.as_ref().is_some_and(|output| !output.compiled().is_verbatim())
    }

    pub(super) fn writer(&mut self) -> &mut Writer {
        match &mut self.reserve {
            Some(reserve) if reserve.is_filling => &mut reserve.writer,
            _ => &mut self.client.writer,
        }
    }

    pub(super) fn take_bytes(&mut self) -> Vec<u8> {
        mem::take(&mut self.client.writer.bytes)
    }

    pub(super) fn reserved_bytes(&self) -> usize {
        self.reserve.as_ref().map_or(0, |reserve| reserve.writer.bytes.len())
    }

    /// An event of this attempt, as it fits after those of the earlier ones.
    pub(super) fn continued(&self, event: &Value) -> Value {
        let (Some(start), layout) = (self.continues_at, &self.asked.dialect.answer) else {
            return event.clone();
        };
        let shifted = |index: &Value| {
            Value::integer(index.as_count().unwrap_or_default().saturating_add(start) as u64)
        };
        let event = layout
            .block_indexes
            .iter()
            .fold(event.clone(), |event, path| event.mapped(path, shifted));
        layout.said_once.iter().fold(event, |event, path| event.removed(path))
    }

    pub(super) fn send(&mut self, mut piece: Piece, ends: bool) {
        if self.continues_at.is_some() && (self.asked.dialect.answer.is_opening)(&piece.payload) {
            return;
        }
        piece.change(|payload| self.restorer.event(payload, &self.asked));
        self.note_sent(&piece.payload, ends);
        match piece.raw {
            Some(raw) if piece.payload.is_null() => self.writer().bytes.extend(raw),
            Some(raw) => self.writer().frame(&raw),
            None => self.writer().event(&piece.payload, piece.id.as_deref()),
        }
    }

    pub(super) fn send_call(&mut self, events: Vec<Value>) {
        for event in events {
            self.note_sent(&event, false);
            self.writer().event(&event, None);
        }
    }

    /// Sends a whole response. `response` reads it, and is only needed for a retry.
    pub(super) fn send_body(
        &mut self,
        mut piece: Piece,
        response: impl FnOnce() -> Option<Response>,
    ) {
        piece.change(|body| self.restorer.body(body, &self.asked));
        if let Some(response) = self.retry.is_possible().then(response).flatten() {
            self.consider_retry(&response);
        }
        self.note_sent(&Value::NULL, true);
        self.writer().body(&piece.payload, piece.raw.as_deref());
    }

    fn note_sent(&mut self, event: &Value, ends: bool) {
        if self.reserve.as_ref().is_some_and(|reserve| reserve.is_filling)
            || (event.is_null() && !ends)
        {
            return;
        }
        // The client now has a part of this attempt, so the one before it cannot follow any more.
        self.drop_reserve();
        self.client.has_ended |= ends;
        let next =
            self.asked.dialect.answer.block_index(event).map_or(0, |index| index.saturating_add(1));
        self.client.next_block = self.client.next_block.max(next);
    }

    /// Notes an event that the provider sent, to model keep-alives on.
    pub(super) fn note_first(&mut self, event: &Value) {
        if self.client.first.is_none() {
            self.client.first = Some(event.clone());
        }
    }

    /// If something in this attempt went wrong and the model can be asked again, the rest of the
    /// attempt goes into reserve.
    pub(super) fn consider_retry(&mut self, response: &Response) {
        self.restorer.note_missing_call(response, &self.asked);
        let Some(wrong) = self.restorer.outcomes.iter().find(|outcome| outcome.error.is_some())
        else {
            return;
        };
        let answer_error = wrong
            .error
            .as_ref()
            .filter(|error| wrong.is_output || error.code() == ErrorCode::MissingCall);
        let can_follow = !self.has_alternatives && !self.client.has_ended;
        let can_answer = answer_error.is_some() || !response.calls().is_empty();
        if can_follow && can_answer && self.retry.plan(&self.asked, response, answer_error) {
            self.drop_reserve();
            let writer = Writer { bytes: Vec::new(), ..self.client.writer.clone() };
            self.reserve = Some(Reserve { writer, outcomes: Vec::new(), is_filling: true });
        }
    }

    fn drop_reserve(&mut self) {
        self.retried.extend(self.reserve.take().into_iter().flat_map(|reserve| reserve.outcomes));
    }

    /// Makes ready for the answer to the retry that is due.
    pub(super) fn begin_again(&mut self) {
        let outcomes = mem::take(&mut self.restorer).outcomes;
        if let Some(reserve) = &mut self.reserve {
            (reserve.outcomes, reserve.is_filling) = (outcomes, false);
        }
        self.continues_at = (self.client.writer.count > 0).then_some(self.client.next_block);
    }

    /// Whether this is a retry of which the client has had nothing yet.
    pub(super) fn can_give_up(&self) -> bool {
        self.reserve.as_ref().is_some_and(|reserve| !reserve.is_filling)
    }

    pub(super) fn give_up(&mut self) -> Option<Vec<u8>> {
        let Reserve { mut writer, outcomes, is_filling } = self.reserve.take()?;
        if is_filling {
            writer.close();
        } else {
            self.restorer.outcomes = outcomes;
        }
        self.client.has_ended = true;
        Some([self.take_bytes(), writer.bytes].concat())
    }

    pub(super) fn keep_alive(&mut self) -> Vec<u8> {
        let Client { writer, first, has_ended, .. } = &mut self.client;
        let first = first.as_ref().filter(|_| !*has_ended);
        if let Some(event) = first.and_then(|first| self.asked.dialect.events.keep_alive(first)) {
            writer.event(&self.restorer.event(&event, &self.asked), None);
        }
        self.take_bytes()
    }

    /// The error as the last event, if the client asked for a stream.
    pub(super) fn fail(&mut self, status: u16, message: &str) -> Option<Vec<u8>> {
        let writer = Some(&mut self.client.writer).filter(|_| self.asked.is_streamed)?;
        writer.framing.get_or_insert(self.asked.dialect.answer.framing);
        writer.has_names |= writer.count == 0;
        writer.event(&self.asked.dialect.events.error_event(status, message), None);
        writer.close();
        Some(self.take_bytes())
    }

    pub(super) fn outcomes(&self) -> impl Iterator<Item = Outcome> {
        let retried =
            self.retried.iter().chain(self.reserve.iter().flat_map(|reserve| &reserve.outcomes));
        let retried = retried.map(|outcome| Outcome { fate: Fate::Retried, ..outcome.clone() });
        retried.chain(self.restorer.outcomes.iter().cloned())
    }
}

//! The way back: the provider's bytes, restored for the client.
//!
//! ```text
//! bytes ─▶ attempt ─▶ alternative ──────────────────────────▶ retry ─▶ client ───────────────▶ bytes
//!          payloads   events: text calls, calls, output       held?    translated, payloads
//! ```

mod alternative;
mod attempt;
mod calls;
mod client;
mod feedback;
mod output;
mod output_verdict;
mod retry;
mod streamed_call;
mod translate;
mod verdict;

use std::sync::Arc;

use super::outbound::Original;
use super::{Ending, Expected, Gateway, Report};
use crate::api::common::answer::{Decoded, Written};
use crate::api::framing::Framing;
use crate::conversation::{Answer, Event, Failure, Payload};
use crate::diagnostics::{Error, ErrorCode};
use attempt::Attempt;
use client::Client;
use retry::Retry;

/// The client's answer, which may take several of the provider's.
pub(super) struct Inbound {
    attempt: Attempt,
    retry: Retry,
    client: Client,
    max_held_bytes: usize,
    /// The input and the output of the earlier attempts.
    tokens: [u64; 2],
    failure: Option<Error>,
}

impl Inbound {
    pub(super) fn new(expected: Expected, original: Original, gateway: &Gateway) -> Self {
        let retries = if expected.bar_to_hidden_attempts.is_none() { gateway.retries } else { 0 };
        let retry = Retry::new(original, retries, expected.has_search);
        let expected = Arc::new(expected);
        Self {
            attempt: Attempt::first(expected.clone(), retry.is_possible()),
            retry,
            client: Client::new(expected),
            max_held_bytes: gateway.max_held_bytes,
            tokens: [0; 2],
            failure: None,
        }
    }

    pub(super) fn is_streamed(&self) -> bool {
        self.attempt.expected.is_streamed
    }

    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<Vec<u8>, Error> {
        self.unless_failed(|this| {
            let mut decoded = Vec::new();
            let framed = this.attempt.decoder.push(bytes, &mut decoded);
            this.client.follow(&this.attempt.decoder)?;
            decoded.into_iter().try_for_each(|piece| this.take(piece))?;
            framed.and_then(|()| this.check_held(this.attempt.decoder.pending_bytes()))
        })?;
        Ok(self.client.take_bytes())
    }

    pub(super) fn finish(&mut self) -> Result<Ending, Error> {
        self.unless_failed(|this| {
            let mut cut_off = Vec::new();
            for piece in this.attempt.decoder.finish() {
                match piece {
                    Decoded::CutOff(bytes) => cut_off = bytes,
                    whole => this.take(whole)?,
                }
            }
            this.attempt.check_last(&cut_off)?;
            this.end(None)?;
            if !this.retry.is_due() {
                this.client.close(&cut_off);
            }
            this.failure_for_status().map_or(Ok(()), |failure| Err(failure.to_error()))
        })?;
        let retry = self.retry.begin(&mut self.attempt).map(|next| self.begin(next));
        Ok(Ending { bytes: self.client.take_bytes(), retry })
    }

    /// For a response with an error status: the request that asks again, if that may help.
    pub(super) fn retry_after(&mut self, failure: Failure) -> Option<Vec<u8>> {
        self.attempt.refuse(failure);
        self.retry.after_refusal(&mut self.attempt).map(|next| self.begin(next))
    }

    /// That of a translated answer, which may differ from the provider's.
    pub(super) fn media_type(&self) -> Option<&'static str> {
        let is_events =
            self.attempt.expected.translation.as_ref()?.framing == Framing::ServerSentEvents;
        Some(if is_events { "text/event-stream" } else { "application/json" })
    }

    /// The error that a translated answer has ended in, if that is no stream and so can still have its status.
    pub(super) fn failure_for_status(&self) -> Option<Failure> {
        self.client.translator.as_ref()?.failure.clone().filter(|_| !self.is_streamed())
    }

    pub(super) fn may_retry(&self) -> bool {
        self.retry.is_possible()
    }

    fn begin(&mut self, (body, expected): (Vec<u8>, Expected)) -> Vec<u8> {
        self.tokens = self.all_tokens();
        self.attempt = self.attempt.next(expected, self.retry.is_possible());
        body
    }

    fn unless_failed(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.failure.is_none() {
            self.failure = step(self).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn take(&mut self, piece: Decoded) -> Result<(), Error> {
        match piece {
            Decoded::Json(payload) => self.take_json(payload),
            Decoded::Damaged(payload, error) if self.attempt.may_hide_call(&payload.bytes) => {
                Err(error)
            }
            // Events are dropped and added, so the client's JSON values get separators of their own.
            Decoded::Blank(_) if self.attempt.decoder.framing() == Some(Framing::JsonArray) => {
                Ok(())
            }
            Decoded::Blank(_)
                if self.attempt.decoder.framing() == Some(Framing::JsonLines)
                    && self.attempt.is_stream =>
            {
                Ok(())
            }
            Decoded::Blank(payload) | Decoded::Damaged(payload, _) => self.take_json(payload),
            Decoded::Done(done) => self.end(Some(done)),
            Decoded::CutOff(_) => Ok(()),
        }
    }

    fn take_json(&mut self, mut payload: Payload) -> Result<(), Error> {
        self.check_held(payload.bytes.len())?;
        payload.is_body = self.attempt.is_body(&payload.json);
        self.client.follow_name(&payload);
        let layout = self.attempt.expected.format.answer_layout();
        // A translated request asks for one answer, however the provider spreads that.
        let alternatives =
            if self.client.translator.is_some() { Err(0) } else { layout.split(&payload.json) };
        let written = match alternatives {
            Err(index) => self.read(index, payload)?,
            Ok(alternatives) => {
                self.attempt.notes.has_alternatives = true;
                let mut written = Vec::new();
                for (position, (index, json)) in alternatives.iter().enumerate() {
                    let index = if payload.is_body { position } else { *index };
                    written.extend(self.read(index, payload.part(json.clone()))?);
                }
                Written::rejoined(written, alternatives.len(), payload, layout)
            }
        };
        self.client.encode(written, self.attempt.is_stream);
        Ok(())
    }

    fn read(&mut self, index: usize, payload: Payload) -> Result<Vec<Written>, Error> {
        let events = self.attempt.read(index, payload)?;
        self.send(index, events)
    }

    fn end(&mut self, done: Option<Payload>) -> Result<(), Error> {
        for (index, events) in self.attempt.end(done) {
            let written = self.send(index, events)?;
            self.client.encode(written, self.attempt.is_stream);
        }
        Ok(())
    }

    fn send(&mut self, index: usize, events: Vec<Event>) -> Result<Vec<Written>, Error> {
        let events = self.retry.pass(events, &self.attempt, self.client.has_had_call)?;
        Ok(self.client.write(index, events, self.attempt.number))
    }

    fn check_held(&self, more: usize) -> Result<(), Error> {
        if self.attempt.held_bytes + self.retry.held_bytes + more <= self.max_held_bytes {
            return Ok(());
        }
        let message = format!(
            "more than {} bytes of the answer would have to be held back",
            self.max_held_bytes
        );
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    pub(super) fn give_up(&mut self) -> Option<Vec<u8>> {
        if self.retry.is_due() {
            // The attempt has broken off after it went wrong, so its own end is missing.
            self.attempt.end(None).into_iter().for_each(|(index, last)| _ = self.send(index, last));
        } else if self.retry.has_spoken() {
            self.attempt.end(None).into_iter().for_each(|(_, last)| self.retry.close_parts(last));
        }
        let (events, number, is_stream) = self.retry.give_up(&mut self.attempt)?;
        let written = self.client.write(0, events, number);
        self.client.encode(written, is_stream);
        self.client.close(&[]);
        Some(self.client.take_bytes())
    }

    pub(super) fn keep_alive(&mut self) -> Vec<u8> {
        self.client.keep_alive();
        self.client.take_bytes()
    }

    /// The error as the last event, if the client asked for a stream.
    pub(super) fn fail(&mut self, failure: Failure) -> Option<Vec<u8>> {
        self.is_streamed().then(|| self.client.fail(failure))
    }

    pub(super) fn add_to(&self, report: &mut Report) {
        report.errors.extend(self.failure.clone());
        report
            .left_out
            .extend(self.client.translator.iter().flat_map(|own| own.left_out.iter().cloned()));
        let latest = &self.attempt.notes.outcomes;
        let calls = latest.iter().filter(|outcome| !outcome.is_search).cloned();
        report.outcomes = self.retry.earlier_outcomes().chain(calls).collect();
        report.answer_end = self.client.answer_end;
        report.has_unread_call = self.attempt.notes.has_unread_call;
        if let Some(failure) = self.attempt.answer().and_then(Answer::failure) {
            report.note_error(failure);
        }
        // A search in the last attempt has reached the client as a stand-in.
        report.searches =
            self.retry.searches + usize::from(latest.iter().any(|outcome| outcome.is_search));
        report.retries = self.attempt.number.saturating_sub(self.retry.searches);
        report.hidden_attempts = self.attempt.number;
        report.tokens = self.all_tokens();
    }

    fn all_tokens(&self) -> [u64; 2] {
        let (tokens, [input, output]) = (self.attempt.notes.tokens, self.tokens);
        [input.saturating_add(tokens.input), output.saturating_add(tokens.output)]
    }
}

//! The way back: the provider's bytes, restored for the client.
//!
//! ```text
//! bytes ─▶ frames ─▶ payloads ─┬─ a whole body ───────────────┬─▶ outlet ─▶ writer
//!                              └─ a lane for each alternative ┘
//! ```

mod attempt;
mod held;
mod lane;
mod outlet;
mod output;
mod restorer;
mod verdict;
mod writer;

use super::request::Asked;
use super::retry::Retry;
use super::{Ending, Report};
use crate::diagnostics::Error;
use attempt::Attempt;
use outlet::Outlet;
pub(super) use verdict::Verdict;

/// The client's answer, which may take several of the provider's.
pub(super) struct Answer {
    attempt: Attempt,
    outlet: Outlet,
    max_held_bytes: usize,
    retries: usize,
    /// The input and the output of the earlier attempts.
    tokens: [u64; 2],
    failure: Option<Error>,
}

impl Answer {
    pub(super) fn new(asked: Asked, retry: Retry, max_held_bytes: usize) -> Self {
        let (attempt, outlet) =
            (Attempt::new(asked.promoter(0), max_held_bytes), Outlet::new(asked, retry));
        Self { attempt, outlet, max_held_bytes, retries: 0, tokens: [0; 2], failure: None }
    }

    pub(super) fn is_streamed(&self) -> bool {
        self.outlet.asked.is_streamed
    }

    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<Vec<u8>, Error> {
        self.unless_failed(|attempt, outlet| attempt.push(bytes, outlet))?;
        Ok(self.outlet.take_bytes())
    }

    pub(super) fn finish(&mut self) -> Result<Ending, Error> {
        self.unless_failed(Attempt::finish)?;
        let retry = self.outlet.retry.take_due();
        if retry.is_some() {
            self.tokens = self.all_tokens();
            self.retries += 1;
            self.attempt =
                Attempt::new(self.outlet.asked.promoter(self.retries), self.max_held_bytes);
            self.outlet.begin_again();
        }
        Ok(Ending { bytes: self.outlet.take_bytes(), retry })
    }

    fn unless_failed(
        &mut self,
        step: impl FnOnce(&mut Attempt, &mut Outlet) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.failure.is_none() {
            self.failure = step(&mut self.attempt, &mut self.outlet).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub(super) fn give_up(&mut self) -> Option<Vec<u8>> {
        self.outlet.give_up()
    }

    pub(super) fn keep_alive(&mut self) -> Vec<u8> {
        self.outlet.keep_alive()
    }

    pub(super) fn fail(&mut self, status: u16, message: &str) -> Option<Vec<u8>> {
        self.outlet.fail(status, message)
    }

    pub(super) fn add_to(&self, report: &mut Report) {
        report.errors.extend(self.failure.clone());
        report.outcomes = self.outlet.outcomes().collect();
        report.has_unread_call = self.attempt.has_unread_call;
        (report.retries, report.tokens) = (self.retries, self.all_tokens());
    }

    fn all_tokens(&self) -> [u64; 2] {
        let (usage, [input, output]) = (self.attempt.usage.as_ref(), self.tokens);
        usage.map_or(self.tokens, |usage| {
            [
                input.saturating_add(usage.input_tokens()),
                output.saturating_add(usage.output_tokens()),
            ]
        })
    }
}

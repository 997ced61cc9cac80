//! The request that asks the model again, with feedback on what it got wrong.

use super::answer::Verdict;
use super::prompt::as_text;
use super::request::{self, Asked};
use crate::api::{Response, Stop};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::options::Options;
use crate::result::ToolResult;
use crate::run::Reply;

const NOT_RUN: &str = "this call was not run, because another of the same turn was wrong. Send it again with that one.";

pub(super) struct Retry {
    left: usize,
    /// The last request. It is kept only while a retry is left.
    request: Vec<u8>,
    is_due: bool,
}

impl Retry {
    pub(super) fn new(left: usize, request: &[u8]) -> Self {
        Self { left, request: if left > 0 { request.to_vec() } else { Vec::new() }, is_due: false }
    }

    pub(super) fn is_possible(&self) -> bool {
        self.left > 0 && !self.is_due
    }

    /// Makes a retry due for a response that went wrong, unless that would break the conversation.
    /// `answer_error` is for a response without calls.
    pub(super) fn plan(
        &mut self,
        asked: &Asked,
        response: &Response,
        answer_error: Option<&Error>,
    ) -> bool {
        let may_help = matches!(response.stop(), Stop::Finished | Stop::Length | Stop::Malformed);
        let is_open = self.is_possible() && may_help && response.client_items().is_empty();
        let Some(next) =
            is_open.then(|| self.next_request(asked, response, answer_error)).flatten()
        else {
            return false;
        };
        *self = Self { left: self.left - 1, request: next.into_bytes(), is_due: true };
        true
    }

    pub(super) fn take_due(&mut self) -> Option<Vec<u8>> {
        std::mem::take(&mut self.is_due).then(|| self.request.clone())
    }

    fn next_request(
        &self,
        asked: &Asked,
        response: &Response,
        answer_error: Option<&Error>,
    ) -> Option<String> {
        let (dialect, text) = (asked.dialect, request::decode(&self.request).ok()?);
        let (layout, original) = (&dialect.history, request::read(&text, &Options::new()).ok()?);
        let earlier = &original[layout.key];
        let prompt = earlier.as_str().map(|text| (layout.user_entry)(text, Vec::new()));
        let turn = response.turn().iter().map(|entry| entry.0.clone());
        let mut added: Vec<Value> = turn.chain(feedback(asked, response, answer_error)).collect();
        if asked.is_prompted {
            added = as_text(&added, dialect);
        }
        let entries = prompt.into_iter().chain(earlier.one_or_many().iter().cloned()).chain(added);
        let request = original.with(layout.key, Value::array(entries));
        (!(dialect.answer.forbids_retry)(&request, asked.is_streamed)).then(|| {
            let mut next = String::new();
            request.write_over(&original, &text, &mut next);
            next
        })
    }
}

fn feedback(asked: &Asked, response: &Response, answer_error: Option<&Error>) -> Vec<Value> {
    if let Some(error) = answer_error {
        let text = format!(
            "That answer cannot be used:\n{}\nSend all of it again, corrected.",
            error.feedback()
        );
        return vec![(asked.dialect.history.user_entry)(&text, Vec::new())];
    }
    let result = |call| match Verdict::of(call, asked).outcome.error() {
        Some(error) => ToolResult::from_error(error),
        None => ToolResult::failure(NOT_RUN),
    };
    let results: Vec<ToolResult> = response.calls().iter().map(result).collect();
    let entries = Reply::new(asked.dialect.api).messages(response.calls().iter().zip(&results));
    entries.into_iter().map(|entry| entry.0).collect()
}

//! What an exchange did, as data and as one line.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde::ser::{Serialize, Serializer};

use super::outbound::Toolset;
use super::provider_error::{ProviderError, SentTools};
use super::{AnswerEnd, Headers, Outcome};
use crate::api::Api;
use crate::api::common::answer::type_in_headers;
use crate::conversation::Failure;
use crate::diagnostics::{Change, ChangeCode, Error, ErrorCode, ErrorRow};
use crate::facade::Output;
use crate::util::{inert, row};

/// What an [`Exchange`](crate::Exchange) changed, repaired and refused.
///
/// Printed or serialised, it has names, codes and paths, and never a prompt or a value. The errors
/// that its methods give do quote values.
#[derive(Clone)]
pub struct Report {
    api: Option<Api>,
    /// `None` unless the request was translated.
    pub(super) upstream_api: Option<Api>,
    pub(super) left_out: BTreeSet<String>,
    /// The one that the provider was asked.
    pub(super) model: Option<String>,
    pub(super) target: Option<String>,
    pub(super) sent_tools: Arc<SentTools>,
    /// Whether the client has sent more tools than the provider is known to take.
    pub(super) had_too_many: bool,
    pub(crate) provider_error: Option<ProviderError>,
    pub(super) tools: Option<Arc<Toolset>>,
    pub(super) output_schema: Option<Output>,
    /// The changes to the history, and to the tool choice.
    pub(super) changes: Vec<Change>,
    pub(super) errors: Vec<Error>,
    pub(super) outcomes: Vec<Outcome>,
    pub(super) has_unread_call: bool,
    pub(crate) answer_end: Option<AnswerEnd>,
    /// Whether the client gets an error of toolwire's, and the provider is not asked.
    pub(super) is_refused: bool,
    pub(super) hidden_tools: usize,
    /// Why too many tools were not hidden.
    pub(super) bar_to_search: Option<&'static str>,
    pub(super) searches: usize,
    pub(super) retries: usize,
    /// The attempts before the last, which ended in a retry or a search.
    pub(super) hidden_attempts: usize,
    /// The input and the output of all attempts.
    pub(super) tokens: [u64; 2],
}

impl Report {
    pub(super) fn new(api: Option<Api>) -> Self {
        Self {
            api,
            upstream_api: None,
            left_out: BTreeSet::new(),
            model: None,
            target: None,
            sent_tools: Arc::default(),
            had_too_many: false,
            provider_error: None,
            tools: None,
            output_schema: None,
            changes: Vec::new(),
            errors: Vec::new(),
            outcomes: Vec::new(),
            has_unread_call: false,
            answer_end: None,
            is_refused: false,
            hidden_tools: 0,
            bar_to_search: None,
            searches: 0,
            retries: 0,
            hidden_attempts: 0,
            tokens: [0; 2],
        }
    }

    /// The API, unless the path told none.
    pub fn api(&self) -> Option<Api> {
        self.api
    }

    /// The API that the request was translated into, if it was.
    pub fn upstream_api(&self) -> Option<Api> {
        self.upstream_api
    }

    /// The names of the fields, tools and kinds of content that the provider has no counterpart for.
    pub fn left_out(&self) -> impl Iterator<Item = &str> {
        self.left_out.iter().map(String::as_str)
    }

    /// The name of the request's target. A tool that asks for strict mode may have had another.
    pub fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    /// How many functions were compiled.
    pub fn tool_count(&self) -> usize {
        self.tools.as_deref().map_or(0, Toolset::function_count)
    }

    /// Everything that was changed in the request: in its tools, its output schema and its history.
    pub fn changes(&self) -> Vec<Change> {
        let tools = self.tools.iter().flat_map(|tools| tools.compiled.report());
        let output = self.output_schema.iter().flat_map(|output| output.compiled().report());
        tools.chain(output).chain(self.changes.iter().cloned()).collect()
    }

    /// Each tool that was left out, and whatever else could not be read or compiled.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.tools.iter().flat_map(|tools| &tools.errors).chain(&self.errors)
    }

    /// The calls of every attempt, in order.
    pub fn calls(&self) -> impl Iterator<Item = &Outcome> {
        self.outcomes.iter().filter(|outcome| !outcome.is_output)
    }

    /// The last structured output, if it was decoded. A stream that needs no restoring is not.
    pub fn output(&self) -> Option<&Outcome> {
        self.outcomes.iter().rfind(|outcome| outcome.is_output)
    }

    /// Whether the answer has no call, but one that [`Gateway::text_calls`](crate::Gateway::text_calls)
    /// would have read in its text.
    pub fn has_unread_call(&self) -> bool {
        self.has_unread_call
    }

    /// How many tools the first attempt had behind the [exchange's own search](crate::Gateway::max_tools).
    pub fn hidden_tools(&self) -> usize {
        self.hidden_tools
    }

    /// How many attempts ended in that search, perhaps also the last.
    pub fn searches(&self) -> usize {
        self.searches
    }

    /// How many times the model was asked again after something wrong.
    pub fn retries(&self) -> usize {
        self.retries
    }

    /// The input of all attempts together. The client is told only of the last one's.
    pub fn input_tokens(&self) -> u64 {
        self.tokens[0]
    }

    /// Likewise for the output.
    pub fn output_tokens(&self) -> u64 {
        self.tokens[1]
    }

    pub(super) fn note_error(&mut self, failure: &Failure) {
        self.provider_error =
            Some(ProviderError::new(failure, &self.sent_tools, self.tools.as_deref()));
    }

    /// For a response with an error status, whose type may be in a header.
    pub(super) fn note_error_response(&mut self, failure: &Failure, headers: &Headers) {
        let kind = type_in_headers(headers).unwrap_or(&failure.kind).to_owned();
        self.note_error(&Failure { kind, ..failure.clone() });
    }

    /// Why, by its target's facts, the provider would have refused the request as it came.
    fn refused_as_it_came(&self) -> BTreeSet<&str> {
        use ChangeCode::{DroppedState, EncodedCall, RenamedTool, RestoredCall};
        if self.upstream_api.is_some() {
            return BTreeSet::new();
        }
        // These only undo what toolwire has done itself, or follow from the tools.
        let codes =
            self.changes.iter().map(Change::code).filter(|code| {
                ![EncodedCall, RenamedTool, RestoredCall, DroppedState].contains(code)
            });
        let rules = self.tools.iter().flat_map(|tools| tools.refusals()).copied();
        rules
            .chain(codes.map(ChangeCode::as_str))
            .chain(self.had_too_many.then_some(ErrorCode::TooManyTools.as_str()))
            .collect()
    }

    /// The places that can only be empty, each after its tool's name.
    fn always_empty(&self) -> Vec<String> {
        let output = self
            .output_schema
            .iter()
            .map(Output::compiled)
            .filter(|output| output.has_always_empty());
        let in_output = output
            .flat_map(|output| output.report())
            .filter(|change| change.code == ChangeCode::AlwaysEmpty);
        let all =
            self.tools.iter().flat_map(|tools| tools.always_empty.iter().cloned()).chain(in_output);
        all.map(|change| format!("{} at {}", change.tool().unwrap_or("the output"), change.path))
            .collect()
    }

    /// How often each kind of change was made to the history.
    fn history_counts(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        self.changes
            .iter()
            .for_each(|change| *counts.entry(change.code.as_str()).or_default() += 1);
        counts
    }
}

/// One line, such as `openai-chat for openai-strict (gpt-5): 3 tools; call save: valid (trailing-comma)`.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        parts.extend(self.tools.as_ref().map(|_| match self.tool_count() {
            1 => "1 tool".to_owned(),
            count => format!("{count} tools"),
        }));
        if self.hidden_tools + self.searches > 0 {
            let searches = if self.searches == 1 { "search" } else { "searches" };
            parts.push(format!("{} hidden, {} {searches}", self.hidden_tools, self.searches));
        }
        parts.extend(self.bar_to_search.map(|why| format!("none hidden, since {why}")));
        parts.extend(self.output_schema.as_ref().map(|_| "an output schema".to_owned()));
        parts.extend(self.errors().map(|error| match error.tool() {
            Some(tool) if self.tools.is_some() => format!("left out {tool} ({})", error.code()),
            Some(tool) => format!("{} in {tool}", error.code()),
            None => error.code().to_string(),
        }));
        let always_empty = self.always_empty().join(", ");
        parts.extend(
            (!always_empty.is_empty()).then(|| format!("only {{}} fits {always_empty:.300}")),
        );
        let left_out = Vec::from_iter(self.left_out()).join(", ");
        parts.extend((!left_out.is_empty()).then(|| format!("no counterpart for {left_out:.300}")));
        let counts = self.history_counts();
        let counts: Vec<String> =
            counts.iter().map(|(code, count)| format!("{count} {code}")).collect();
        parts.extend((!counts.is_empty()).then(|| format!("history: {}", counts.join(", "))));
        parts.extend(self.outcomes.iter().map(Outcome::to_string));
        parts.extend(self.provider_error.as_ref().map(ProviderError::to_string));
        if self.hidden_attempts > 0 {
            let [input, output] = self.tokens;
            parts.push(format!(
                "{} attempts took {input} + {output} tokens",
                self.hidden_attempts + 1
            ));
        }
        match (self.api, self.target()) {
            (Some(api), Some(target)) => {
                let upstream =
                    self.upstream_api.map(|own| format!(" as {own}")).unwrap_or_default();
                let model = self
                    .model
                    .as_ref()
                    .filter(|_| self.upstream_api.is_some())
                    .map(|model| format!(" ({})", inert(model)))
                    .unwrap_or_default();
                write!(f, "{api}{upstream} for {}{model}: ", inert(target))?;
            }
            (Some(api), None) if self.is_refused => write!(f, "{api}: ")?,
            (Some(api), None) => write!(f, "{api}: passed on as it is: ")?,
            (None, _) => {}
        }
        match (parts.is_empty(), self.upstream_api) {
            (true, Some(_)) => f.write_str("translated"),
            (true, None) => f.write_str("passed on"),
            (false, _) => f.write_str(&inert(&parts.join("; "))),
        }
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Report({self})")
    }
}

/// An object with the fields that the manual lists for the gateway's log.
impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        row!(serializer, {
            "api": self.api.map(Api::as_str),
            "upstream_api": self.upstream_api.map(Api::as_str),
            "model": self.model,
            "target": self.target(),
            "tools": self.tool_count(),
            "hidden_tools": self.hidden_tools,
            "searches": self.searches,
            "no_search_since": self.bar_to_search,
            "errors": self.errors().map(ErrorRow::Placed).collect::<Vec<_>>(),
            "refused_as_it_came": self.refused_as_it_came(),
            "always_empty": self.always_empty(),
            "left_out": self.left_out,
            "history": self.history_counts(),
            "calls": self.calls().collect::<Vec<_>>(),
            "unread_call": self.has_unread_call,
            "output": self.output(),
            "provider_error": self.provider_error,
            "retries": self.retries,
            "input_tokens": self.input_tokens(),
            "output_tokens": self.output_tokens(),
        })
    }
}

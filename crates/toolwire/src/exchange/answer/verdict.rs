//! What the client gets for one call.

use foldhash::HashMap;

use crate::api::common::rewrite::CallShape;
use crate::api::{Call, Response};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::dialect::Dialect;
use crate::exchange::names::SourceName;
use crate::exchange::report::{Fate, Outcome};
use crate::exchange::request::Asked;
use crate::json::{Strictness, Value, parse};

#[derive(Clone)]
pub(in crate::exchange) struct Verdict {
    /// `None` for a tool that the request did not declare.
    source: Option<SourceName>,
    /// The arguments as JSON text, or a custom tool's input.
    pub(super) arguments: String,
    /// The same as a value, if they are JSON.
    value: Option<Value>,
    pub(in crate::exchange) outcome: Outcome,
}

impl Verdict {
    pub(in crate::exchange) fn of(call: &Call, asked: &Asked) -> Self {
        let outcome = Outcome::new(Fate::Unchanged);
        let value = parse(&call.arguments().into(), Strictness::Strict).ok();
        let mut verdict =
            Self { source: None, arguments: call.arguments().to_owned(), value, outcome };
        let Some(tools) = &asked.tools else { return verdict };
        verdict.source = tools.names.other(call.name()).cloned();
        let is_function =
            verdict.source.is_none() && !call.is_custom() && call.toolset_name().is_none();
        if let Some((tool, _)) = tools.compiled.tool_of(call).ok().filter(|_| is_function) {
            verdict.source = Some(SourceName::new(tool.namespace(), tool.name()));
        }
        verdict.outcome.tool = verdict.source.as_ref().map(|source| source.flattened().to_string());
        // Whatever its tool, a call that was cut off must not run.
        if !is_function && call.is_complete() {
            return verdict;
        }
        match tools.compiled.decode(call) {
            Ok((_, decoded)) => {
                verdict.outcome.repairs = decoded.repairs().to_vec();
                verdict.restore(decoded.value().0.clone(), Fate::Valid);
            }
            Err(error) => {
                let is_unknown = verdict.source.is_none() && error.code() != ErrorCode::Truncated;
                match tools.compiled.restore_invalid(call, &error) {
                    Some(value) => verdict.restore(value, Fate::Invalid),
                    None if is_unknown && asked.has_unseen_tools => return verdict,
                    // The client has an answer of its own for a name that it does not know.
                    None if is_unknown => {}
                    None => verdict.withhold(&error),
                }
                verdict.outcome.error = Some(error);
            }
        }
        verdict
    }

    fn restore(&mut self, value: Value, fate: Fate) {
        if self.value.as_ref() != Some(&value) {
            (self.arguments, self.value) = (value.to_string(), Some(value));
        }
        self.outcome.fate = fate;
    }

    fn withhold(&mut self, error: &Error) {
        let reason = without_brackets(error);
        let tool = self.source.as_ref().map_or("a tool", |source| &source.name);
        self.arguments = format!("A call to {tool} was not passed on: {reason}");
        (self.value, self.outcome.fate) = (None, Fate::Withheld);
    }

    /// The words that tell why the call cannot run, if it cannot.
    pub(super) fn notice(&self) -> Option<&str> {
        (self.outcome.fate == Fate::Withheld).then_some(&self.arguments)
    }

    /// Free text has no form that cannot run, so the client gets nothing of such a call. The answer's
    /// reason to end tells why.
    pub(super) fn is_left_out(&self, shape: &CallShape) -> bool {
        shape.is_custom && self.notice().is_some()
    }

    /// The provider's item for the call, with the client's name and these arguments.
    pub(super) fn apply(&self, item: &Value, shape: &CallShape, dialect: Dialect) -> Value {
        let mut item = item.clone();
        if let Some(SourceName { namespace, name }) = &self.source {
            item = item.having(shape.name, name.clone().into());
            item = namespace
                .iter()
                .fold(item, |item, namespace| item.having("namespace", namespace.clone().into()));
        }
        match &self.value {
            _ if shape.is_custom => item,
            _ if dialect.responses.has_text_arguments() => {
                item.having(shape.arguments, self.arguments.as_str().into())
            }
            Some(value) => shape.with_arguments(&item, value.clone()),
            None => item,
        }
    }
}

/// An error's feedback, in which not even a lenient parser finds a value.
pub(super) fn without_brackets(error: &Error) -> String {
    let named =
        error.feedback().replace("`}`", "a closing brace").replace("`]`", "a closing bracket");
    named.replace(['{', '['], "(").replace(['}', ']'], ")")
}

/// Which of an answer's calls may run, as far as the answer's end tells.
pub(super) enum Trust<'a> {
    /// Those that the API's reader takes for complete. It may have given a call a new id.
    Read {
        response: &'a Response,
        by_content: HashMap<(&'a str, &'a str), bool>,
        by_id: HashMap<&'a str, &'a Call>,
    },
    /// The answer has not ended, so only those that have.
    Ended,
    Nothing,
}

impl<'a> Trust<'a> {
    pub(super) fn of(response: Option<&'a Result<Response, Error>>) -> Self {
        let response = match response {
            Some(Ok(response)) => response,
            Some(Err(_)) => return Self::Nothing,
            None => return Self::Ended,
        };
        let (calls, mut by_content) = (response.calls(), HashMap::default());
        for call in calls {
            *by_content.entry((call.name(), call.arguments())).or_insert(true) &=
                call.is_complete();
        }
        Self::Read {
            response,
            by_content,
            by_id: calls.iter().filter_map(|call| Some((call.id()?, call))).collect(),
        }
    }

    /// The call, marked as incomplete unless it may run.
    pub(super) fn settle(&self, call: Call, is_ended: bool) -> Call {
        let is_complete = match self {
            Self::Nothing => false,
            Self::Ended => is_ended && !call.is_cut_off(),
            Self::Read { response, by_content, by_id } => {
                let namesake = call
                    .id()
                    .and_then(|id| by_id.get(id))
                    .filter(|read| read.name() == call.name());
                match (by_content.get(&(call.name(), call.arguments())), namesake) {
                    (Some(is_complete), _) => *is_complete,
                    // The answer's last event had a fuller copy.
                    (None, Some(&read)) => return read.clone(),
                    (None, None) => call.id().is_some_and(|id| response.is_answered(id)),
                }
            }
        };
        if is_complete { call } else { call.incomplete() }
    }
}

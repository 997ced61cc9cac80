//! Why an answer ended.

use std::sync::LazyLock;

use super::provider_error;
use crate::diagnostics::Error;
use crate::json::{Value, data_file};

static REASONS: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("stop_reasons.jsonc")));

/// Why the model stopped. Whether it made calls is for [`Response::calls`](crate::Response::calls) to say, since
/// providers report that unreliably.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// It was done.
    Finished,
    /// It ran out of tokens.
    Length,
    /// It refused, or a filter stopped it. None of its calls may run.
    Refused,
    /// The provider paused a long turn. Replay it to go on.
    Paused,
    /// The provider found the model's calls malformed. None of them may run.
    Malformed,
    /// The provider gave a reason that is not known to mean success. None of its calls may run.
    Unknown,
}

impl Stop {
    /// What a provider's reason means. One that says the request failed is an error.
    pub(crate) fn of(reason: &str) -> Result<Self, Error> {
        Ok(match meaning(reason) {
            Some("finished" | "called") => Self::Finished,
            Some("length") => Self::Length,
            Some("paused") => Self::Paused,
            Some("refused") => Self::Refused,
            Some("malformed") => Self::Malformed,
            Some("failed") => {
                return Err(provider_error(&format!("the answer ended with `{reason}`").into()));
            }
            _ => Self::Unknown,
        })
    }

    /// Whether the reason says that the model stopped in order to call tools.
    pub(crate) fn is_for_calls(reason: &str) -> bool {
        meaning(reason) == Some("called")
    }
}

fn meaning(reason: &str) -> Option<&'static str> {
    let is_reason = |known: &Value| known.text().eq_ignore_ascii_case(reason);
    let found = REASONS.members().iter().find(|(_, reasons)| reasons.items().iter().any(is_reason));
    found.map(|(meaning, _)| meaning.as_str())
}

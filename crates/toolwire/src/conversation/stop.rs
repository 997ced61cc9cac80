//! Why an answer ended.

use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::util::{Text, named_enum};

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
    /// Its name, such as `finished`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Length => "length",
            Self::Paused => "paused",
            Self::Malformed => "malformed",
            Self::Refused => "refused",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Reason {
    pub(crate) stop: Stop,
    /// The provider's own word, which may be empty.
    pub(crate) word: Text,
    /// Whether it says that the model stopped in order to call tools.
    pub(crate) announces_calls: bool,
    /// Otherwise a writer chooses the word.
    pub(crate) is_as_read: bool,
    /// The model's own words, where it refused.
    pub(crate) refusal: Option<Text>,
    pub(crate) failure: Option<Failure>,
    /// The message around a stream's parts, where that has fields of its own. Else it is null.
    pub(crate) message: Value,
}

/// An error of the provider's, or one that toolwire answers with.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// The HTTP status that it has or stands for.
    pub(crate) status: u16,
    pub(crate) message: String,
    /// The provider's type and code for it. Either may be empty.
    pub(crate) kind: String,
    pub(crate) code: String,
    /// The field of the request that it is about. It may be empty.
    pub(crate) field: String,
    pub(crate) cause: Option<Cause>,
    /// For a request that would have fitted with a lower limit on its output.
    pub(crate) room: Option<Room>,
    /// The seconds to wait, where the body says that.
    pub(crate) wait: Option<usize>,
}

/// In tokens. The input and the output together were more than `most`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    pub(crate) input: usize,
    pub(crate) output: usize,
    pub(crate) most: usize,
}

named_enum! {
    /// A failure that calls for more than passing it on.
    pub(crate) enum Cause {
        /// The model ran, and the provider could not read its call or its output.
        Malformed = "malformed",
        /// The client is to send its whole history and its tools with every request.
        Stored = "stored",
        /// The request is too long for the model, so the client is to shorten its history.
        Overflow = "overflow",
        /// The account has no credit, so waiting does not help.
        Quota = "quota",
    }
}

impl Reason {
    /// Fails unless the answer's text is all that the model meant to say.
    pub(crate) fn check_finished(&self) -> Result<(), Error> {
        let (code, what) = match (self.stop, &self.failure) {
            (_, Some(failure)) => return Err(failure.to_error()),
            (Stop::Finished, _) => return Ok(()),
            (Stop::Length | Stop::Paused, _) => (ErrorCode::Truncated, "the answer was cut off"),
            (Stop::Refused, _) => (ErrorCode::Refused, "the model gave no answer"),
            (Stop::Malformed, _) => {
                (ErrorCode::ProviderError, "the provider refused the model's answer")
            }
            (Stop::Unknown, _) => {
                (ErrorCode::ProviderError, "the answer ended for an unknown reason")
            }
        };
        Err(Error::new(code, format!("{what}: {}", self.refusal.as_ref().unwrap_or(&self.word))))
    }

    pub(crate) fn announce_calls(&mut self, has_calls: bool) {
        (self.announces_calls, self.is_as_read) = (has_calls, false);
    }

    pub(crate) fn refused(self, refusal: &str) -> Self {
        Self { stop: Stop::Refused, refusal: Some(refusal.into()), ..self }
    }
}

impl Failure {
    pub(crate) fn new(status: u16, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            kind: String::new(),
            code: String::new(),
            field: String::new(),
            cause: None,
            room: None,
            wait: None,
        }
    }

    pub(crate) fn to_error(&self) -> Error {
        let quote = match [&self.code, &self.kind].into_iter().find(|word| !word.is_empty()) {
            Some(word) => format!("{:.2000} ({word:.100})", self.message),
            None => format!("{:.2000}", self.message),
        };
        Error::new(ErrorCode::ProviderError, format!("the provider says: {quote}"))
    }
}

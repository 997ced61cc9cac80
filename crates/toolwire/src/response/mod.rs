//! Reading a provider's response: its calls, its text, and the turn to replay.
//!
//! A stream is first put together into the body that the provider would have sent whole, so both
//! are read by the same code.

mod apis;
mod call;
mod draft;
mod frames;
mod stream;

use foldhash::HashMap;

use crate::api::Api;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Json, Value};
use crate::util::fingerprint;
pub use call::Call;
pub use stream::{Delta, ResponseStream};

/// A model's answer.
///
/// ```
/// use toolwire::{Api, Response};
///
/// let body = r#"{"type": "message", "role": "assistant", "stop_reason": "tool_use", "content": [
///     {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {"city": "Oslo"}}
/// ]}"#;
/// let response = Response::parse(Api::Anthropic, body)?;
/// assert_eq!(response.calls()[0].arguments(), r#"{"city":"Oslo"}"#);
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Response {
    calls: Vec<Call>,
    by_id: HashMap<String, usize>,
    text: String,
    turn: Vec<Json>,
    stop: Stop,
    /// In the provider's words.
    reason: String,
}

/// Why the model stopped. Whether it made calls is for [`Response::calls`] to say, since
/// providers report that unreliably.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// It was done.
    Finished,
    /// It ran out of tokens.
    Length,
    /// It refused, or a filter stopped it.
    Refused,
    /// The provider paused a long turn. Replay it to go on.
    Paused,
    /// The provider found the model's calls malformed. None of them may run.
    Malformed,
}

impl Response {
    /// Reads a whole body, or a whole stream.
    ///
    /// # Errors
    ///
    /// As for [`ResponseStream::finish`].
    pub fn parse(api: Api, body: impl AsRef<[u8]>) -> Result<Self, Error> {
        let mut stream = ResponseStream::new(api);
        stream.push(body)?;
        stream.finish()
    }

    /// The calls that the client must answer, in order. Those that ran on the server are left out.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// The answer's text, without reasoning.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The messages or items to append to the conversation, with signatures, reasoning and
    /// unknown fields as they came.
    pub fn turn(&self) -> &[Json] {
        &self.turn
    }

    /// Why the model stopped.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The text, unless it is no whole answer.
    pub(crate) fn answer(&self) -> Result<&str, Error> {
        let (code, what) = match self.stop {
            Stop::Finished => return Ok(&self.text),
            Stop::Length | Stop::Paused => (ErrorCode::Truncated, "the answer was cut off"),
            Stop::Refused => (ErrorCode::Refused, "the model gave no answer"),
            Stop::Malformed => {
                (ErrorCode::ProviderError, "the provider refused the model's answer")
            }
        };
        Err(Error::new(code, format!("{what}: {}", self.reason)))
    }

    fn new(stop: Stop, reason: &str) -> Self {
        Self {
            calls: Vec::new(),
            by_id: HashMap::default(),
            text: String::new(),
            turn: Vec::new(),
            stop,
            reason: reason.to_owned(),
        }
    }

    /// A result must name its call, so one without an id of its own gets one that every server
    /// takes. `None` for a call that only repeats an earlier one, id and all.
    fn identify(&self, call: Call, response_id: &str) -> Option<Call> {
        match call.id().map(|id| self.by_id.get(id)) {
            Some(None) => Some(call),
            Some(Some(&earlier)) if self.calls[earlier] == call => None,
            _ => {
                let seed = [response_id, call.name(), call.arguments()].concat();
                let id = format!("c{:08x}", fingerprint(&seed, self.calls.len() as u32));
                Some(call.with_id(&id))
            }
        }
    }

    /// What came last may be unfinished even if it is empty or happens to parse.
    fn add_call(&mut self, call: Call, is_last: bool, is_open: bool) -> &Call {
        let was_stopped = match self.stop {
            Stop::Finished => false,
            Stop::Malformed => true,
            _ => is_last || call.arguments().is_empty(),
        };
        self.by_id.extend(call.id().map(|id| (id.to_owned(), self.calls.len())));
        self.calls.push(if was_stopped || is_open || call.is_cut_off() {
            call.incomplete()
        } else {
            call
        });
        &self.calls[self.calls.len() - 1]
    }

    fn replay(&mut self, message: Value) {
        self.turn.push(Json(message));
    }
}

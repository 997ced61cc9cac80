//! A provider's response: its calls, its text, and the turn to replay.
//!
//! A [`stream`](super::stream) is first put together into the body that the provider would have
//! sent whole, so both are read by the same code.

mod call;
mod errors;
mod stop;
mod usage;

use foldhash::{HashMap, HashSet};

use super::stream::StreamReader;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Json, Value};
use crate::util::fingerprint;
pub use call::Call;
pub(crate) use errors::{provider_error, refuse_error};
pub use stop::Stop;
pub use usage::Usage;
pub(crate) use usage::UsageLayout;

pub(crate) trait ResponseFormat: Sync {
    /// Whether this is a whole response, and not an event of a stream.
    fn is_body(&self, value: &Value) -> bool;

    fn read(&self, body: &Body) -> Result<Response, Error>;

    /// Starts to read a stream.
    fn stream(&self) -> Box<dyn StreamReader>;

    /// Whether a call's arguments are a string of JSON, and not an object.
    fn has_text_arguments(&self) -> bool;

    fn usage(&self) -> &'static UsageLayout;
}

/// A whole response, as it came or as a stream added up to it.
pub(crate) struct Body {
    pub(crate) value: Value,
    /// For each item of its content, whether the stream never ended it.
    pub(crate) unfinished: Vec<bool>,
}

/// An item of a response's content.
pub(crate) struct Item<'a> {
    pub(crate) value: &'a Value,
    pub(crate) is_last: bool,
    pub(crate) is_unfinished: bool,
}

impl Body {
    pub(crate) fn whole(value: Value) -> Self {
        Self { value, unfinished: Vec::new() }
    }

    /// The items of `content`, which is the list in this body that holds the calls.
    pub(crate) fn items<'a>(&'a self, content: &'a Value) -> impl Iterator<Item = Item<'a>> {
        let items = content.one_or_many();
        items.iter().enumerate().map(move |(index, value)| Item {
            value,
            is_last: index + 1 == items.len(),
            is_unfinished: self.unfinished.get(index) == Some(&true),
        })
    }
}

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
    /// The ids of the calls whose results are in the response too.
    answered: HashSet<String>,
    pub(in crate::api) client_items: Vec<Json>,
    text: String,
    /// Where the last block of the text starts.
    last_text: usize,
    turn: Vec<Json>,
    stop: Stop,
    stop_reason: String,
    /// The model's own words, where it refused.
    refusal: Option<String>,
    pub(super) usage: Option<Usage>,
}

impl Response {
    /// The calls that the client must answer, in order. Those that ran on the server are left out.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// The items other than function calls that the client must answer, as they came: a
    /// `shell_call` or an `mcp_approval_request` of the Responses API, for example. They are in the
    /// [`turn`](Self::turn) too, and the provider refuses the next request unless they are answered.
    pub fn client_items(&self) -> &[Json] {
        &self.client_items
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

    /// Why the model stopped, in the provider's words, such as `tool_use`. It may be empty.
    pub fn stop_reason(&self) -> &str {
        &self.stop_reason
    }

    /// The tokens that the provider counted, if it said.
    pub fn usage(&self) -> Option<&Usage> {
        self.usage.as_ref()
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
            Stop::Unknown => (ErrorCode::ProviderError, "the answer ended for an unknown reason"),
        };
        Err(Error::new(
            code,
            format!("{what}: {}", self.refusal.as_ref().unwrap_or(&self.stop_reason)),
        ))
    }

    pub(in crate::api) fn new(stop: Stop, reason: &str) -> Self {
        Self {
            calls: Vec::new(),
            by_id: HashMap::default(),
            answered: HashSet::default(),
            client_items: Vec::new(),
            text: String::new(),
            last_text: 0,
            turn: Vec::new(),
            stop,
            stop_reason: reason.to_owned(),
            refusal: None,
            usage: None,
        }
    }

    pub(in crate::api) fn add_text(&mut self, block: &str) {
        if !block.trim().is_empty() {
            self.last_text = self.text.len();
        }
        self.text.push_str(block);
    }

    pub(crate) fn last_text(&self) -> &str {
        &self.text[self.last_text..]
    }

    pub(in crate::api) fn refuse(&mut self, refusal: &str) {
        (self.stop, self.refusal) = (Stop::Refused, Some(refusal.to_owned()));
    }

    pub(in crate::api) fn note_answered<'a>(&mut self, results: impl Iterator<Item = &'a Value>) {
        let ids = results.map(|result| result["call_id"].text()).filter(|id| !id.is_empty());
        self.answered.extend(ids.map(str::to_owned));
    }

    /// Whether the server has run the call with this id itself.
    pub(crate) fn is_answered(&self, id: &str) -> bool {
        self.answered.contains(id)
    }

    /// Whether a call only repeats an earlier one, id and all.
    pub(in crate::api) fn is_repeat(&self, call: &Call) -> bool {
        let earlier = call.id().and_then(|id| self.by_id.get(id));
        earlier.is_some_and(|&earlier| self.calls[earlier].asks_the_same(call))
    }

    /// A result must name its call, so one without an id of its own gets one that every server
    /// takes. `None` for a repeat.
    pub(in crate::api) fn identify(&self, call: Call, response_id: &str) -> Option<Call> {
        if self.is_repeat(&call) {
            return None;
        }
        if call.id().is_some_and(|id| !self.by_id.contains_key(id)) {
            return Some(call);
        }
        let seed = [response_id, call.name(), call.arguments()].concat();
        Some(call.with_id(&format!("c{:08x}", fingerprint(&seed, self.calls.len() as u32))))
    }

    /// Adds a call, and marks it as incomplete if it must not run.
    pub(in crate::api) fn add_call(&mut self, call: Call, item: &Item<'_>) -> &Call {
        let was_stopped = match self.stop {
            Stop::Finished => false,
            // The last call may be unfinished though it happens to parse.
            Stop::Length | Stop::Paused => item.is_last || call.arguments().is_empty(),
            Stop::Refused | Stop::Malformed | Stop::Unknown => true,
        };
        self.by_id.extend(call.id().map(|id| (id.to_owned(), self.calls.len())));
        self.calls.push(if was_stopped || item.is_unfinished || call.is_cut_off() {
            call.incomplete()
        } else {
            call
        });
        &self.calls[self.calls.len() - 1]
    }

    pub(in crate::api) fn replay(&mut self, message: Value) {
        self.turn.push(Json(message));
    }
}

/// A string, or the text chunks of a list.
pub(crate) fn content_text(content: &Value) -> String {
    let is_text = |chunk: &&Value| matches!(chunk["type"].text(), "text" | "output_text");
    let chunks = content.items().iter().filter(is_text);
    chunks.map(|chunk| chunk["text"].text()).chain([content.text()]).collect()
}

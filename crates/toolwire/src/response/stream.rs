//! A response that arrives in pieces.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;

use super::Response;
use super::apis::{self, Reader};
use super::frames::Frames;
use crate::api::Api;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Dialect, Value, parse};
use crate::limits;
use crate::util::Text;

/// Reads a response from bytes that may be split anywhere: server-sent events, JSON lines,
/// Bedrock's binary frames, or a whole body.
///
/// ```
/// use toolwire::{Api, Delta, ResponseStream};
///
/// let mut stream = ResponseStream::new(Api::OpenAiChat);
/// stream.push(r#"data: {"choices": [{"delta": {"content": "Hel"#)?;
/// let deltas = stream.push("lo\"}, \"finish_reason\": \"stop\"}]}\n\n")?;
/// assert_eq!(deltas, [Delta::Text("Hello".into())]);
/// assert_eq!(stream.finish()?.text(), "Hello");
/// # Ok::<(), toolwire::Error>(())
/// ```
pub struct ResponseStream {
    api: Api,
    frames: Frames,
    /// After an error, that error.
    reader: Result<Box<dyn Reader>, Error>,
    deltas: Deltas,
    body: Option<Value>,
    saw_done: bool,
    size: usize,
    /// Half of a surrogate pair, as it was escaped at the end of the last event's text.
    half: String,
    /// The last bytes, to quote if the stream just stops.
    tail: Vec<u8>,
}

/// Progress, for display. Act only on the [`Response`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delta {
    /// More of the answer's text.
    Text(String),
    /// A call to the tool with this name begins. Calls are numbered from 0.
    Call(usize, String),
    /// More of that call's arguments, for a [`PartialDecoder`](crate::PartialDecoder).
    Arguments(usize, String),
}

#[derive(Default)]
pub(super) struct Deltas {
    new: Vec<Delta>,
    /// The number of each call, by the index that its API gives it.
    calls: HashMap<usize, usize>,
}

const QUOTED_BYTES: usize = 400;

impl ResponseStream {
    /// Starts to read a response of this API.
    pub fn new(api: Api) -> Self {
        let (frames, deltas, half, tail) = Default::default();
        Self {
            api,
            frames,
            reader: apis::reader(api),
            deltas,
            body: None,
            saw_done: false,
            size: 0,
            half,
            tail,
        }
    }

    /// Takes the next bytes.
    ///
    /// # Errors
    ///
    /// As for [`finish`](Self::finish). An error is final.
    pub fn push(&mut self, bytes: impl AsRef<[u8]>) -> Result<Vec<Delta>, Error> {
        let bytes = bytes.as_ref();
        self.size = self.size.saturating_add(bytes.len());
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(QUOTED_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(QUOTED_BYTES));
        let mut events = Vec::new();
        let framed = limits::check_length(self.size)
            .map_err(Error::from)
            .and_then(|()| self.frames.push(bytes, &mut events));
        if let Err(error) = events.iter().try_for_each(|event| self.event(event)).and(framed) {
            self.reader = Err(error);
        }
        self.reader.as_ref().map_err(Error::clone)?;
        Ok(std::mem::take(&mut self.deltas.new))
    }

    /// Says that there are no more bytes.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::ProviderError`] for an error body or event, and [`ErrorCode::InvalidResponse`]
    /// for a stream that just stops or is not of this API. Both quote the provider.
    pub fn finish(mut self) -> Result<Response, Error> {
        if let Some(Err(error)) =
            std::mem::take(&mut self.frames).finish().map(|last| self.event(&last))
            && error.code() != ErrorCode::InvalidResponse
        {
            return Err(error);
        }
        let mut reader = self.reader?;
        let Some(body) = self.body.or_else(|| reader.body(self.saw_done)) else {
            let tail = String::from_utf8_lossy(&self.tail).replace(|c: char| c.is_control(), " ");
            let message =
                format!("this is no whole {} response; it ends with `{}`", self.api, tail.trim());
            return Err(Error::new(ErrorCode::InvalidResponse, message));
        };
        reader.read(&body)
    }

    fn event(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let reader = self.reader.as_mut().map_err(|error| error.clone())?;
        if bytes.trim_ascii() == b"[DONE]" {
            self.saw_done = true;
            return Ok(());
        }
        let text = Text::copy(&rejoined(String::from_utf8_lossy(bytes), &mut self.half));
        let parsed = parse(&text, Dialect::File).map_err(|error| {
            let message =
                format!("an event is not JSON ({error}): `{:.QUOTED_BYTES$}`", text.trim());
            Error::new(ErrorCode::InvalidResponse, message)
        })?;
        // Some servers leave out the blank line between events.
        for event in parsed.as_array().unwrap_or(std::slice::from_ref(&parsed)) {
            apis::refuse_error(event)?;
            if reader.is_body(event) {
                self.body = Some(event.clone());
            } else {
                reader.event(event, &mut self.deltas)?;
            }
        }
        Ok(())
    }
}

/// Servers written in JavaScript may end a piece of text in the middle of an emoji. The first half
/// moves to the event that has the second.
fn rejoined<'a>(mut event: Cow<'a, str>, half: &mut String) -> Cow<'a, str> {
    let unit = |text: &str, at: usize| {
        u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    };
    let starts_low = |at: &usize| matches!(unit(&event, *at), Some(0xDC00..0xE000));
    if !half.is_empty()
        && let Some(at) = event.match_indices('"').map(|(at, _)| at + 1).find(starts_low)
    {
        event.to_mut().insert_str(at, &std::mem::take(half));
    }
    let ends_high = |at: &usize| {
        matches!(unit(&event, *at), Some(0xD800..0xDC00))
            && event[at + 6..].starts_with('"')
            && !event[..*at].ends_with('\\')
    };
    if let Some(at) = event.match_indices("\\u").map(|(at, _)| at).find(ends_high) {
        *half = event.to_mut().drain(at..at + 6).collect();
    }
    event
}

impl fmt::Debug for ResponseStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseStream").field("api", &self.api).finish_non_exhaustive()
    }
}

impl Deltas {
    pub(super) fn text(&mut self, text: &str) {
        self.new.extend((!text.is_empty()).then(|| Delta::Text(text.to_owned())));
    }

    /// Does nothing for a call that has begun.
    pub(super) fn call(&mut self, index: usize, name: &Value) {
        let number = self.calls.len();
        if !name.text().is_empty() && *self.calls.entry(index).or_insert(number) == number {
            self.new.push(Delta::Call(number, name.text().to_owned()));
        }
    }

    /// A piece of text, or a whole object. A block that is no call has none.
    pub(super) fn arguments(&mut self, index: usize, arguments: &Value) {
        let text = if arguments.members().is_empty() {
            arguments.text().to_owned()
        } else {
            arguments.to_string()
        };
        let number = self.calls.get(&index).filter(|_| !text.is_empty());
        self.new.extend(number.map(|&number| Delta::Arguments(number, text)));
    }
}

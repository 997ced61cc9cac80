//! A response that arrives in pieces.
//!
//! ```text
//! bytes ─framing─▶ frames ─payloads─▶ JSON values ─the API's reader─▶ events ─calls─▶ a whole body
//! ```

mod accumulator;
mod assembly;
mod calls;
mod event;
mod payloads;
mod positions;

use std::fmt;

use crate::api::framing::FrameDecoder;
use crate::api::{Api, Response};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::limits;
pub(crate) use accumulator::{Accumulator, Blocks};
pub(crate) use assembly::Assembly;
pub(crate) use calls::{Calls, StreamedCall, is_blank};
pub(crate) use event::{CallPiece, Event, StreamReader, index};
pub(crate) use payloads::Payloads;
pub(crate) use positions::Positions;

/// Rewrites a stream's payloads before they are read.
pub(crate) trait Filter: Send + Sync {
    /// The payloads in place of this one.
    fn push(&mut self, payload: &Value) -> Vec<Value>;

    /// The payloads that are still due when the stream is over.
    fn end(&mut self, saw_done: bool) -> Vec<Value>;
}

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
    frames: FrameDecoder,
    payloads: Payloads,
    filter: Option<Box<dyn Filter>>,
    /// After an error, that error.
    assembly: Result<Assembly, Error>,
    size: usize,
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

/// How much of a stream an error quotes.
const QUOTED_BYTES: usize = 400;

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
}

impl ResponseStream {
    /// Starts to read a response of this API.
    pub fn new(api: Api) -> Self {
        let assembly = api.responses().map(Assembly::new);
        let (frames, payloads) = Default::default();
        Self { api, frames, payloads, filter: None, assembly, size: 0, tail: Vec::new() }
    }

    pub(crate) fn filtered(self, filter: Option<impl Filter + 'static>) -> Self {
        Self { filter: filter.map(|filter| Box::new(filter) as _), ..self }
    }

    /// Takes the next bytes.
    ///
    /// # Errors
    ///
    /// As for [`finish`](Self::finish). An error is final.
    pub fn push(&mut self, bytes: impl AsRef<[u8]>) -> Result<Vec<Delta>, Error> {
        self.read(bytes.as_ref()).inspect_err(|error| self.assembly = Err(error.clone()))
    }

    /// Says that there are no more bytes.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::ProviderError`] for an error body or event, and [`ErrorCode::InvalidResponse`]
    /// for a stream that just stops or is not of this API. Both quote the provider.
    pub fn finish(mut self) -> Result<Response, Error> {
        let mut assembly = self.assembly?;
        // A last event that is no JSON was cut off, which the lack of an end will tell.
        let last = self.frames.finish().unwrap_or_default();
        let payloads = self.payloads.of(&last, self.frames.framing()).unwrap_or_default();
        let mut payloads = through(&mut self.filter, payloads);
        payloads
            .extend(self.filter.iter_mut().flat_map(|filter| filter.end(self.payloads.saw_done)));
        for payload in payloads {
            assembly.push(&payload, &mut Vec::new())?;
        }
        assembly.response(self.payloads.saw_done).unwrap_or_else(|| {
            let tail = String::from_utf8_lossy(&self.tail).replace(|c: char| c.is_control(), " ");
            let message =
                format!("this is no whole {} response; it ends with `{}`", self.api, tail.trim());
            Err(Error::new(ErrorCode::InvalidResponse, message))
        })
    }

    fn read(&mut self, bytes: &[u8]) -> Result<Vec<Delta>, Error> {
        let assembly = self.assembly.as_mut().map_err(|error| error.clone())?;
        self.size = self.size.saturating_add(bytes.len());
        limits::check_length(self.size)?;
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(QUOTED_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(QUOTED_BYTES));
        let (mut frames, mut deltas) = (Vec::new(), Vec::new());
        let framed = self.frames.push(bytes, &mut frames);
        for frame in &frames {
            for payload in
                through(&mut self.filter, self.payloads.of(frame, self.frames.framing())?)
            {
                assembly.push(&payload, &mut deltas)?;
            }
        }
        framed.map(|()| deltas)
    }
}

fn through(filter: &mut Option<Box<dyn Filter>>, payloads: Vec<Value>) -> Vec<Value> {
    match filter {
        Some(filter) => payloads.iter().flat_map(|payload| filter.push(payload)).collect(),
        None => payloads,
    }
}

impl fmt::Debug for ResponseStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseStream").field("api", &self.api).finish_non_exhaustive()
    }
}

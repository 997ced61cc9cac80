//! A response that arrives in pieces.

use std::fmt;

use super::common::answer::{Decoded, Decoder, Reader};
use super::{Api, ModelApi, Response};
use crate::conversation::{Answer, Event, EventKind};
use crate::diagnostics::{Error, ErrorCode};
use crate::util::Text;

/// How much of a stream an error quotes.
const QUOTED_BYTES: usize = 400;

/// Rewrites an answer's events.
pub(crate) trait Filter: Send + Sync {
    fn apply(&mut self, events: Vec<Event>) -> Vec<Event>;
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
    /// After an error, that error.
    reading: Result<Reading, Error>,
    /// The last bytes, to quote if the stream just stops.
    tail: Vec<u8>,
}

struct Reading {
    api: &'static dyn ModelApi,
    decoder: Decoder,
    reader: Reader,
    filter: Option<Box<dyn Filter>>,
    answer: Answer,
    /// How many calls have been announced.
    announced: usize,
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
        Self::filtered(api, |_| None)
    }

    pub(crate) fn filtered(
        api: Api,
        filter: impl FnOnce(&'static dyn ModelApi) -> Option<Box<dyn Filter>>,
    ) -> Self {
        let reading = api.model().map(|api| Reading {
            api,
            decoder: Decoder::default(),
            reader: Reader::new(api, 0, 0, Text::default()).without_copies(),
            filter: filter(api),
            answer: Answer::default(),
            announced: 0,
        });
        Self { api, reading, tail: Vec::new() }
    }

    /// Takes the next bytes.
    ///
    /// # Errors
    ///
    /// As for [`finish`](Self::finish). An error is final.
    pub fn push(&mut self, bytes: impl AsRef<[u8]>) -> Result<Vec<Delta>, Error> {
        let (bytes, reading) =
            (bytes.as_ref(), self.reading.as_mut().map_err(|error| error.clone())?);
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(QUOTED_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(QUOTED_BYTES));
        let mut decoded = Vec::new();
        let framed = reading.decoder.push(bytes, &mut decoded);
        let deltas = reading.take(decoded).and_then(|deltas| framed.map(|()| deltas));
        deltas.inspect_err(|error| self.reading = Err(error.clone()))
    }

    /// Says that there are no more bytes.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::ProviderError`] for an error body or event, and [`ErrorCode::InvalidResponse`]
    /// for a stream that just stops or is not of this API. Both quote the provider.
    pub fn finish(self) -> Result<Response, Error> {
        let mut reading = self.reading?;
        let last = reading.decoder.finish();
        reading.take(last)?;
        let events = reading.reader.end(None);
        reading.add(events, &mut Vec::new());
        match (reading.answer.failure(), reading.answer.reason.clone()) {
            (Some(failure), _) => Err(failure.to_error()),
            (None, Some(reason)) => Ok(Response::new(reading.api, &reading.answer, reason)),
            (None, None) => {
                let tail = String::from_utf8_lossy(&self.tail).replace(char::is_control, " ");
                let (api, tail) = (self.api, tail.trim());
                let message = format!("this is no whole {api} response; it ends with `{tail}`");
                Err(Error::new(ErrorCode::InvalidResponse, message))
            }
        }
    }
}

impl Reading {
    fn take(&mut self, decoded: Vec<Decoded>) -> Result<Vec<Delta>, Error> {
        let mut deltas = Vec::new();
        for piece in decoded {
            let events = match piece {
                Decoded::Json(mut payload) => {
                    payload.is_body = self.reader.is_body(&payload, &self.decoder);
                    self.reader.read(payload)?
                }
                Decoded::Done(done) => self.reader.end(Some(done)),
                Decoded::Damaged(_, error) => return Err(error),
                // The lack of an end will tell that a last event was cut off.
                Decoded::Blank(_) | Decoded::CutOff(_) => continue,
            };
            self.add(events, &mut deltas);
            if let Some(error) = &self.answer.error {
                return Err(error.to_error());
            }
        }
        Ok(deltas)
    }

    fn add(&mut self, mut events: Vec<Event>, deltas: &mut Vec<Delta>) {
        if let Some(filter) = &mut self.filter {
            events = filter.apply(events);
        }
        for event in events {
            self.answer.add(&event);
            let is_prose = |id| self.answer.part(id).is_some_and(|part| part.prose().is_some());
            match (event.kind(), event.text()) {
                (EventKind::Delta(id, _), Some(text)) if is_prose(*id) && !text.is_empty() => {
                    deltas.push(Delta::Text(text.to_string()));
                }
                (EventKind::CallProgress(number, name, text), _) => {
                    self.announce(*number, name, text, deltas);
                }
                // A call that came whole has had no progress.
                (EventKind::Call(part, seen), _) if seen.is_empty() => {
                    if let Some(call) = part.as_call() {
                        self.announce(self.announced, call.name(), call.arguments(), deltas);
                    }
                }
                _ => {}
            }
        }
    }

    fn announce(&mut self, number: usize, name: &str, text: &str, deltas: &mut Vec<Delta>) {
        if number == self.announced {
            self.announced += 1;
            deltas.push(Delta::Call(number, name.to_owned()));
        }
        if !text.is_empty() {
            deltas.push(Delta::Arguments(number, text.to_owned()));
        }
    }
}

impl fmt::Debug for ResponseStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseStream").field("api", &self.api).finish_non_exhaustive()
    }
}

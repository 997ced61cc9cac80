//! Puts a stream's frames together into a response.

use super::calls::Calls;
use super::{Delta, Event, QUOTED_BYTES, StreamReader};
use crate::api::common::response::{Body, ResponseFormat, refuse_error};
use crate::api::framing::{Frame, Framing};
use crate::api::{Response, Usage};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Strictness, Value, parse};
use crate::util::Text;

/// A response so far.
pub(crate) struct Assembly {
    format: &'static dyn ResponseFormat,
    reader: Box<dyn StreamReader>,
    calls: Calls,
    deltas: Vec<Delta>,
    /// Set when a payload was a whole response.
    body: Option<Value>,
    /// Whether an event has come. After that, a payload that looks like a whole response is only
    /// the stream's last word.
    is_streaming: bool,
    usage: Option<Usage>,
    saw_done: bool,
    /// Half of a surrogate pair, as it was escaped at the end of the last payload's text.
    half_pair: String,
}

/// One JSON value in a frame, and what happens in it.
pub(crate) struct Payload {
    pub(crate) value: Value,
    pub(crate) events: Vec<Event>,
}

impl Assembly {
    pub(crate) fn new(format: &'static dyn ResponseFormat) -> Self {
        Self {
            format,
            reader: format.stream(),
            calls: Calls::default(),
            deltas: Vec::new(),
            body: None,
            is_streaming: false,
            usage: None,
            saw_done: false,
            half_pair: String::new(),
        }
    }

    pub(crate) fn push(
        &mut self,
        frame: &Frame,
        framing: Option<Framing>,
    ) -> Result<Vec<Payload>, Error> {
        let data = self.json_in(&frame.data);
        if data.is_empty() {
            return Ok(Vec::new());
        }
        let text = Text::copy(&rejoined(data, &mut self.half_pair));
        let mut parsed = parse(&text, Strictness::File).map_err(|error| {
            let message =
                format!("an event is not JSON ({error}): `{:.QUOTED_BYTES$}`", text.as_str());
            Error::new(ErrorCode::InvalidResponse, message)
        })?;
        // AWS's SDKs give each event as an object with its type as the one key.
        if let (Some(Framing::Aws), Some(name)) = (framing, &frame.name) {
            parsed = Value::object([(name.as_str(), parsed)]);
        }
        // Some servers leave out the blank line between events, which then read as a list.
        let values = parsed.as_array().unwrap_or(std::slice::from_ref(&parsed));
        values.iter().map(|value| self.read(value)).collect()
    }

    /// What has been added for display since the last time.
    pub(crate) fn take_deltas(&mut self) -> Vec<Delta> {
        std::mem::take(&mut self.deltas)
    }

    /// `None` while the stream has not come to its end.
    pub(crate) fn response(&self) -> Option<Result<Response, Error>> {
        let body = match &self.body {
            Some(body) => Body::whole(body.clone()),
            None => self.reader.body(self.calls.settled(), self.saw_done)?,
        };
        Some(self.format.read(&body).map(|mut response| {
            response.usage = self.usage.clone();
            response
        }))
    }

    /// A frame's data without the lines that are no JSON by design: the closing `[DONE]`, and
    /// keep-alives. Any other line may be a damaged event, and must fail.
    fn json_in(&mut self, data: &[u8]) -> String {
        let mut json = String::with_capacity(data.len());
        for line in String::from_utf8_lossy(data).split_inclusive('\n') {
            // A line that starts with a colon is a comment, unless it continues an event.
            let is_comment = line.trim_start().starts_with(':') && !json.trim_end().ends_with('"');
            match line.trim() {
                "[DONE]" => self.saw_done = true,
                "ping" | "keepalive" | "keep-alive" | "heartbeat" => {}
                _ if is_comment => {}
                _ => json.push_str(line),
            }
        }
        json.trim().to_owned()
    }

    fn read(&mut self, value: &Value) -> Result<Payload, Error> {
        refuse_error(value)?;
        Usage::update(&mut self.usage, value, self.format.usage());
        let mut events = Vec::new();
        if !self.is_streaming && self.format.is_body(value) {
            self.body = Some(value.clone());
            events.push(Event::End);
        } else {
            self.reader.events(value, &mut events)?;
            self.is_streaming |= !events.is_empty();
            if events.iter().any(|event| matches!(event, Event::Text(_) | Event::CallStart(_))) {
                self.body = None;
            }
        }
        for event in &events {
            match event {
                Event::Text(text) => self.deltas.push(Delta::Text(text.clone())),
                Event::CallStart(piece) | Event::Arguments(piece) => {
                    self.calls.add(piece, &mut self.deltas)
                }
                Event::CallEnd { index, copy } => self.calls.end(*index, copy.as_ref()),
                Event::End | Event::Other => {}
            }
        }
        Ok(Payload { value: value.clone(), events })
    }
}

/// Servers written in JavaScript may end a piece of text in the middle of an emoji. The first half
/// moves to the event that has the second.
fn rejoined(mut event: String, half: &mut String) -> String {
    let unit = |text: &str, at: usize| {
        u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    };
    let starts_low = |at: &usize| matches!(unit(&event, *at), Some(0xDC00..0xE000));
    if !half.is_empty()
        && let Some(at) = event.match_indices('"').map(|(at, _)| at + 1).find(starts_low)
    {
        event.insert_str(at, &std::mem::take(half));
    }
    let ends_high = |at: &usize| {
        matches!(unit(&event, *at), Some(0xD800..0xDC00))
            && event[at + 6..].starts_with('"')
            && !event[..*at].ends_with('\\')
    };
    if let Some(at) = event.match_indices("\\u").map(|(at, _)| at).find(ends_high) {
        *half = event.drain(at..at + 6).collect();
    }
    event
}

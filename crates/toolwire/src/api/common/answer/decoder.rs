//! Finds the payloads in an answer's bytes, wherever the network has split them.

use std::mem;

use crate::api::framing::{Frame, FrameDecoder, Framing};
use crate::conversation::Payload;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Strictness, Value, parse_verbatim};
use crate::limits;
use crate::util::Text;

#[derive(Default)]
pub(crate) struct Decoder {
    frames: FrameDecoder,
    /// The blank space that came before the framing could be told.
    padding: Vec<Frame>,
    size: usize,
    saw_done: bool,
    /// Half of a surrogate pair, as it was escaped at the end of the last payload's text.
    half_pair: String,
}

pub(crate) enum Decoded {
    Json(Payload),
    /// A comment, a keep-alive, or what stands between two JSON values.
    Blank(Payload),
    /// The closing `[DONE]`.
    Done(Payload),
    /// A frame that is no JSON.
    Damaged(Payload, Error),
    /// The stream's last bytes, which are no whole frame.
    CutOff(Vec<u8>),
}

impl Decoder {
    /// `None` until a byte has come that tells.
    pub(crate) fn framing(&self) -> Option<Framing> {
        self.frames.framing()
    }

    /// The size of what is not yet a whole frame.
    pub(crate) fn pending_bytes(&self) -> usize {
        if self.framing().is_some() { self.frames.pending_bytes() } else { self.size }
    }

    /// Adds what these bytes complete. What comes before a damaged binary frame is still added.
    pub(crate) fn push(&mut self, bytes: &[u8], decoded: &mut Vec<Decoded>) -> Result<(), Error> {
        self.size = self.size.saturating_add(bytes.len());
        limits::check_length(self.size)?;
        let framed = self.frames.push(bytes, &mut self.padding);
        if self.framing().is_some() {
            mem::take(&mut self.padding).into_iter().for_each(|frame| self.frame(frame, decoded));
        }
        framed
    }

    pub(crate) fn finish(&mut self) -> Vec<Decoded> {
        let mut decoded = Vec::new();
        let padding =
            mem::take(&mut self.padding).into_iter().flat_map(|frame| frame.raw).collect();
        match self.frames.finish() {
            Some(last) if self.framing() == Some(Framing::ServerSentEvents) => {
                self.frame(last, &mut decoded);
                if let [Decoded::Damaged(last, _)] = &mut decoded[..] {
                    return vec![Decoded::CutOff(mem::take(&mut last.bytes))];
                }
            }
            Some(last) => decoded.push(Decoded::CutOff(last.raw)),
            None if self.framing().is_none() => decoded.push(Decoded::CutOff(padding)),
            None => {}
        }
        decoded
    }

    /// A frame holds one payload, several, the stream's last word, or no JSON at all.
    fn frame(&mut self, frame: Frame, decoded: &mut Vec<Decoded>) {
        let has_name = frame.name.is_some();
        let (was_done, values) = (self.saw_done, self.values_in(&frame));
        let is_done = self.saw_done && !was_done;
        let mut whole = Payload { bytes: frame.raw, id: frame.id, has_name, ..Payload::default() };
        match values.as_deref() {
            Err(error) => decoded.push(Decoded::Damaged(whole, error.clone())),
            Ok([]) if is_done => decoded.push(Decoded::Done(whole)),
            Ok([]) => decoded.push(Decoded::Blank(whole)),
            Ok([only]) if !is_done => {
                decoded.push(Decoded::Json(Payload { json: only.clone(), ..whole }))
            }
            // Some servers leave out the blank line between events.
            Ok(several) => {
                decoded.extend(several.iter().map(|json| Decoded::Json(whole.part(json.clone()))));
                if is_done {
                    whole.bytes = Framing::ServerSentEvents.write(None, None, "[DONE]");
                    decoded.push(Decoded::Done(whole));
                }
            }
        }
    }

    fn values_in(&mut self, frame: &Frame) -> Result<Vec<Value>, Error> {
        let data = self.json_in(&frame.data);
        if data.trim().is_empty() {
            return Ok(Vec::new());
        }
        let text = Text::copy(rejoined(data, &mut self.half_pair).trim());
        let mut values = parse_verbatim(&text, Strictness::File).map_err(|error| {
            let message = format!("an event is not JSON ({error}): `{:.400}`", text.as_str());
            Error::new(ErrorCode::InvalidResponse, message)
        })?;
        match (self.framing(), &frame.name, &values[..]) {
            // AWS's SDKs give each event as an object with its type as the one key.
            (Some(Framing::Aws), Some(name), [only]) => {
                values = vec![Value::object([(name.as_str(), only.clone())])];
            }
            (_, _, [only]) if only.as_array().is_some() => values = only.items().to_vec(),
            _ => {}
        }
        values.retain(|value| !value.is_null());
        Ok(values)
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
        json
    }
}

/// Servers written in JavaScript may end a piece of text in the middle of an emoji. The first half
/// moves to the event that has the second.
fn rejoined(mut event: String, half: &mut String) -> String {
    if half.is_empty() && !event.contains("\\u") {
        return event;
    }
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

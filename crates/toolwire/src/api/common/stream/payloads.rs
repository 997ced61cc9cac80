//! Finds the JSON values in a stream's frames.

use super::QUOTED_BYTES;
use crate::api::framing::{Frame, Framing};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Strictness, Value, parse};
use crate::util::Text;

#[derive(Default)]
pub(crate) struct Payloads {
    /// Whether the closing `[DONE]` has come.
    pub(crate) saw_done: bool,
    /// Half of a surrogate pair, as it was escaped at the end of the last payload's text.
    half_pair: String,
}

impl Payloads {
    pub(crate) fn of(
        &mut self,
        frame: &Frame,
        framing: Option<Framing>,
    ) -> Result<Vec<Value>, Error> {
        let data = self.json_in(&frame.data);
        if data.is_empty() {
            return Ok(Vec::new());
        }
        let text = Text::copy(&rejoined(data, &mut self.half_pair));
        let parsed = parse(&text, Strictness::File).map_err(|error| {
            let message =
                format!("an event is not JSON ({error}): `{:.QUOTED_BYTES$}`", text.as_str());
            Error::new(ErrorCode::InvalidResponse, message)
        })?;
        Ok(match (framing, &frame.name, parsed.as_array()) {
            // AWS's SDKs give each event as an object with its type as the one key.
            (Some(Framing::Aws), Some(name), _) => vec![Value::object([(name.as_str(), parsed)])],
            // Some servers leave out the blank line between events, which then read as a list.
            (_, _, Some(several)) => several.to_vec(),
            _ => vec![parsed],
        })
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

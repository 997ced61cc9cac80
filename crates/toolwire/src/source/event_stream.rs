//! A source that was saved from an HTTP server's stream of events.

use crate::api::framing::{Frame, SseDecoder};
use crate::json::{Strictness, parse};
use crate::util::Text;

/// The JSON in the events, each value on the line where it stood, or `None` if the text is no such
/// stream. Shorthand may have fields called `event` and `data` too, but has no JSON in them.
pub(super) fn payloads(text: &str) -> Option<String> {
    // `curl -i` saves the response's headers too.
    let starts = ["event:", "data:", "id:", "retry:", ":", "HTTP/"];
    if !starts.iter().any(|start| text.trim_start().starts_with(start)) {
        return None;
    }
    let mut decoder = SseDecoder::default();
    let mut frames = decoder.push(text.as_bytes());
    frames.extend(decoder.finish());
    frames.iter().any(has_json).then(|| frames.iter().map(in_place).collect())
}

/// Whether an event starts with a key in quotes, as `{a, b}` in shorthand does not.
fn has_json(frame: &Frame) -> bool {
    let mut marks = frame.data.iter().filter(|byte| !byte.is_ascii_whitespace() && **byte != b'[');
    (marks.next(), marks.next()) == (Some(&b'{'), Some(&b'"'))
}

/// An event's JSON, with an empty line for each of its other lines.
fn in_place(frame: &Frame) -> String {
    let (raw, data) = (String::from_utf8_lossy(&frame.raw), String::from_utf8_lossy(&frame.data));
    let lines = raw.matches('\n').count();
    if !has_json(frame) || comes_before_list(&data) {
        return "\n".repeat(lines);
    }
    let before = raw.lines().take_while(|line| !line.starts_with("data:")).count();
    let after = lines.saturating_sub(before + data.matches('\n').count());
    // The spaces stand for `data: `, so that columns stay right.
    format!("{}      {data}{}", "\n".repeat(before), "\n".repeat(after))
}

/// A server may answer `initialize`, log, or report progress before it lists its tools.
fn comes_before_list(data: &str) -> bool {
    parse(&Text::copy(data), Strictness::File).is_ok_and(|message| {
        message.has("jsonrpc") && (message.has("method") || message["result"].has("capabilities"))
    })
}

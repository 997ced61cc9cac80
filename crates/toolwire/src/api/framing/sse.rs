//! Server-sent events.

use std::mem;

use memchr::memchr2;

use super::Frame;

/// Reads server-sent events from bytes that may be split anywhere.
#[derive(Debug, Default)]
pub struct SseDecoder {
    frame: Frame,
    /// Where the line that is not yet whole starts in the frame's raw bytes.
    line_start: usize,
    has_data: bool,
    /// The last byte was a carriage return, which a line feed may still follow.
    follows_return: bool,
    ends_lines_with_both: bool,
    /// The frame is whole but for that line feed.
    awaits_line_feed: bool,
    retry_millis: Option<u64>,
}

impl SseDecoder {
    /// The frames that these bytes complete.
    pub fn push(&mut self, mut bytes: &[u8]) -> Vec<Frame> {
        let mut frames = Vec::new();
        while !bytes.is_empty() {
            if mem::take(&mut self.follows_return) {
                self.ends_lines_with_both = bytes[0] == b'\n';
                let length = usize::from(self.ends_lines_with_both);
                self.frame.raw.extend_from_slice(&bytes[..length]);
                (bytes, self.line_start) = (&bytes[length..], self.frame.raw.len());
                if self.awaits_line_feed {
                    frames.push(self.take_frame());
                }
            }
            let Some(end) = memchr2(b'\n', b'\r', bytes) else {
                self.frame.raw.extend_from_slice(bytes);
                break;
            };
            self.frame.raw.extend_from_slice(&bytes[..end]);
            let is_blank = self.read_line();
            self.frame.raw.push(bytes[end]);
            self.follows_return = bytes[end] == b'\r';
            (bytes, self.line_start) = (&bytes[end + 1..], self.frame.raw.len());
            self.awaits_line_feed = is_blank && self.follows_return && self.ends_lines_with_both;
            if is_blank && !self.awaits_line_feed {
                frames.push(self.take_frame());
            }
        }
        frames
    }

    /// Gives up the last event, which lacks its blank line.
    pub fn finish(&mut self) -> Option<Frame> {
        self.read_line();
        self.follows_return = false;
        Some(self.take_frame()).filter(|frame| !frame.raw.is_empty())
    }

    /// The size of the event that is not yet whole.
    pub fn pending_bytes(&self) -> usize {
        self.frame.raw.len()
    }

    /// How long the server wants a client to wait before it connects again.
    pub fn retry_millis(&self) -> Option<u64> {
        self.retry_millis
    }

    /// Reads the line at the end of the raw bytes, and tells whether it is blank.
    fn read_line(&mut self) -> bool {
        let Frame { raw, name, id, data } = &mut self.frame;
        let line = &raw[self.line_start..];
        let (field, value) =
            line.split_at(line.iter().position(|&byte| byte == b':').unwrap_or(line.len()));
        let value = value.strip_prefix(b": ").or(value.strip_prefix(b":")).unwrap_or(value);
        let text = || String::from_utf8_lossy(value.trim_ascii()).into_owned();
        let mut add = |bytes: &[u8]| {
            if mem::replace(&mut self.has_data, true) {
                data.push(b'\n');
            }
            data.extend_from_slice(bytes);
        };
        match field {
            b"data" => add(value),
            b"event" => *name = Some(text()),
            b"id" => *id = Some(text()),
            b"retry" => self.retry_millis = text().parse().ok().or(self.retry_millis),
            // Some servers send an error under a field of its own, or as bare JSON.
            b"error" => add(&[b"{\"error\":", value, b"}"].concat()),
            [b'{', ..] => add(line),
            _ => {}
        }
        line.is_empty()
    }

    fn take_frame(&mut self) -> Frame {
        (self.line_start, self.has_data, self.awaits_line_feed) = (0, false, false);
        mem::take(&mut self.frame)
    }
}

pub(super) fn write(name: Option<&str>, id: Option<&str>, data: &str) -> Vec<u8> {
    let head = [("event", name), ("id", id)]
        .into_iter()
        .filter_map(|(field, value)| Some((field, value?)));
    let lines = head.chain(data.split('\n').map(|line| ("data", line)));
    let text: String = lines.flat_map(|(field, value)| [field, ": ", value, "\n"]).collect();
    (text + "\n").into_bytes()
}

//! Lines and server-sent events, each under a size limit.

use std::io::{self, BufRead};

use crate::message::Message;

pub(crate) enum Line {
    Text(String),
    /// If it was a message, its id and method.
    TooLong(Option<Message>),
}

/// `None` at the end of the input.
pub(crate) fn read_line(reader: &mut impl BufRead, limit: usize) -> Option<Line> {
    let mut line = Vec::new();
    let mut read = |line: &mut Vec<u8>, most: usize| {
        io::Read::take(&mut *reader, most as u64).read_until(b'\n', line).unwrap_or(0)
    };
    if read(&mut line, limit.saturating_add(1)) == 0 {
        return None;
    }
    if line.len() <= limit || line.ends_with(b"\n") {
        let text = String::from_utf8(line)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        return Some(Line::Text(text));
    }
    let mut outline = Outline::default();
    loop {
        line.iter().for_each(|&byte| outline.push(byte));
        let is_done = line.ends_with(b"\n");
        line.clear();
        if is_done || read(&mut line, 1 << 16) == 0 {
            return Some(Line::TooLong(
                Message::parse(&String::from_utf8_lossy(&outline.text)).ok(),
            ));
        }
    }
}

/// An object with nothing inside its members, so that its id is found wherever it stands.
#[derive(Default)]
struct Outline {
    text: Vec<u8>,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Outline {
    fn push(&mut self, byte: u8) {
        let outer = self.depth;
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = self.in_string,
            b'"' => self.in_string = !self.in_string,
            b'{' | b'[' if !self.in_string => self.depth += 1,
            b'}' | b']' if !self.in_string => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if outer.min(self.depth) <= 1 && self.text.len() < 4096 {
            self.text.push(byte);
        }
    }
}

/// Server-sent events.
#[derive(Default)]
pub(crate) struct Events {
    line: Vec<u8>,
    data: Vec<u8>,
    follows_return: bool,
    /// To resume from.
    pub(crate) last_id: Option<String>,
    /// The server's wish for how long to wait before resuming.
    pub(crate) retry_millis: Option<u64>,
}

impl Events {
    /// The data of each event that these bytes complete.
    pub(crate) fn push(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut events = Vec::new();
        for &byte in bytes {
            match (byte, std::mem::replace(&mut self.follows_return, byte == b'\r')) {
                (b'\n', true) => {}
                (b'\n' | b'\r', _) => events.extend(self.end_line()),
                _ => self.line.push(byte),
            }
        }
        events
    }

    pub(crate) fn pending_bytes(&self) -> usize {
        self.line.len() + self.data.len()
    }

    /// Forgets the event that a broken stream left unfinished.
    pub(crate) fn restart(&mut self) {
        (self.line, self.data) = Default::default();
    }

    fn end_line(&mut self) -> Option<String> {
        let line = std::mem::take(&mut self.line);
        let field = |name: &[u8]| {
            line.strip_prefix(name)
                .map(|value| String::from_utf8_lossy(value.trim_ascii()).into_owned())
        };
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        }
        self.last_id = field(b"id:").or(self.last_id.take());
        self.retry_millis =
            field(b"retry:").and_then(|millis| millis.parse().ok()).or(self.retry_millis);
        let data = line.is_empty().then(|| std::mem::take(&mut self.data))?;
        (!data.trim_ascii().is_empty()).then(|| String::from_utf8_lossy(&data).into_owned())
    }
}

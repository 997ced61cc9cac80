//! Lines under a size limit.

use std::io::{self, BufRead};

use crate::message::Message;

pub(crate) enum Line {
    Text(String),
    /// The line was over the limit. If it was a message, this has its id and method.
    TooLong(Option<Message>),
}

/// Reads one line. `None` at the end of the input.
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
            return Some(Line::TooLong(outline.message()));
        }
    }
}

/// The id and method of a message whose content is not JSON.
pub(crate) fn outline_of(line: &str) -> Option<Message> {
    let mut outline = Outline::default();
    line.bytes().for_each(|byte| outline.push(byte));
    outline.message()
}

/// The top level of a message, with nested objects and arrays left empty. It is enough
/// to find the id, wherever that stands.
#[derive(Default)]
struct Outline {
    text: Vec<u8>,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Outline {
    fn message(&self) -> Option<Message> {
        Message::parse(&String::from_utf8_lossy(&self.text)).ok()
    }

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

//! JSON objects that follow one another: on lines of their own, or in an array.

use std::mem;

use super::Frame;

#[derive(Default)]
pub(super) struct JsonValues {
    /// The object that is not yet whole.
    pending: Vec<u8>,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl JsonValues {
    /// Each object is a frame, and so is whatever stands between two.
    pub(super) fn push(&mut self, mut bytes: &[u8], frames: &mut Vec<Frame>) {
        while !bytes.is_empty() {
            if self.depth == 0 {
                let separator;
                let length = memchr::memchr(b'{', bytes).unwrap_or(bytes.len());
                (separator, bytes) = bytes.split_at(length);
                frames.extend(Frame::between(separator));
            }
            let end = bytes.iter().position(|&byte| self.closes(byte));
            let piece;
            (piece, bytes) = bytes.split_at(end.map_or(bytes.len(), |end| end + 1));
            self.pending.extend_from_slice(piece);
            if end.is_some() {
                let raw = mem::take(&mut self.pending);
                frames.push(Frame { data: raw.clone(), raw, ..Frame::default() });
            }
        }
    }

    /// The object that was cut off, if any.
    pub(super) fn finish(&mut self) -> Vec<u8> {
        mem::take(self).pending
    }

    /// Takes the next byte of an object, and tells whether it is the last.
    fn closes(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = self.is_in_string,
            b'"' => self.is_in_string = !self.is_in_string,
            b'{' if !self.is_in_string => self.depth += 1,
            b'}' if !self.is_in_string => self.depth -= 1,
            _ => {}
        }
        self.depth == 0
    }
}

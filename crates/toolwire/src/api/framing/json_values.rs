//! JSON objects that follow one another: on lines of their own, or in an array.

use std::mem;

use super::Frame;
use crate::json::Braces;

#[derive(Default)]
pub(super) struct JsonValues {
    /// The object that is not yet whole.
    pub(super) pending: Vec<u8>,
    braces: Braces,
}

impl JsonValues {
    /// Each object is a frame, and so is whatever stands between two.
    pub(super) fn push(&mut self, mut bytes: &[u8], frames: &mut Vec<Frame>) {
        while !bytes.is_empty() {
            if !self.braces.is_open() {
                let separator;
                let length = memchr::memchr(b'{', bytes).unwrap_or(bytes.len());
                (separator, bytes) = bytes.split_at(length);
                frames.extend(Frame::between(separator));
            }
            let end = bytes.iter().position(|&byte| self.braces.closes(byte));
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
}

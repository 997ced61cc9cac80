//! From an offset in a source to its line and column.

use std::sync::{Arc, OnceLock};

use crate::util::Text;

/// The bytes from one noted position to the next.
const STRIDE: usize = 1024;

/// A source's text. One source may have thousands of errors, so none is located from the start.
#[derive(Debug)]
pub(super) struct Lines {
    pub(super) text: Text,
    /// The position after every [`STRIDE`] bytes, worked out for the first error.
    marks: OnceLock<Vec<(usize, usize)>>,
}

impl Lines {
    pub(super) fn of(text: Text) -> Arc<Self> {
        Arc::new(Self { text, marks: OnceLock::new() })
    }

    /// Both count from 1, and the column counts characters.
    pub(super) fn position(&self, offset: usize) -> (usize, usize) {
        let bytes = self.text.as_bytes();
        let marks = self.marks.get_or_init(|| {
            let mut marks = vec![(1, 1)];
            bytes.chunks(STRIDE).for_each(|chunk| marks.push(after(marks[marks.len() - 1], chunk)));
            marks
        });
        let offset = offset.min(bytes.len());
        after(marks[offset / STRIDE], &bytes[offset - offset % STRIDE..offset])
    }
}

fn after(position: (usize, usize), bytes: &[u8]) -> (usize, usize) {
    bytes.iter().fold(position, |(line, column), byte| match byte {
        b'\n' => (line + 1, 1),
        // The later bytes of a character.
        0x80..0xC0 => (line, column),
        _ => (line, column + 1),
    })
}

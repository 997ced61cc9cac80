//! The strings of a source, for a result to share. Making them anew is the dearest part of it.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::PyString;

/// Ascending, by their ranges on the tape.
pub(crate) struct Originals<'py>(Vec<(u64, Bound<'py, PyString>)>);

impl<'py> Originals<'py> {
    pub(crate) fn new() -> Self {
        Self(Vec::with_capacity(64))
    }

    pub(crate) fn keep(&mut self, range: Range<usize>, string: Bound<'py, PyString>) {
        self.0.push((key(range), string));
    }

    pub(crate) fn get(&self, range: Range<usize>) -> Option<&Bound<'py, PyString>> {
        let index = self.0.binary_search_by_key(&key(range), |(key, _)| *key).ok()?;
        Some(&self.0[index].1)
    }
}

/// One number compares without a branch. `dump` ends a tape long before an offset needs 32 bits.
fn key(range: Range<usize>) -> u64 {
    (range.start as u64) << 32 | range.end as u64
}

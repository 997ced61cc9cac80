//! The strings of a source, for a result to share. Making them anew is the dearest part of it.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::PyString;

pub(crate) struct Originals<'py> {
    /// Ascending, by their place among the bytes of every key, string and number.
    strings: Vec<(u64, Bound<'py, PyString>)>,
    bytes: usize,
}

impl<'py> Originals<'py> {
    pub(crate) fn new() -> Self {
        Self { strings: Vec::with_capacity(64), bytes: 0 }
    }

    /// For a text that cannot be shared.
    #[inline]
    pub(crate) fn skip(&mut self, length: usize) {
        self.bytes += length;
    }

    #[inline]
    pub(crate) fn keep(&mut self, string: Bound<'py, PyString>, length: usize) {
        self.strings.push((key(self.bytes..self.bytes + length), string));
        self.skip(length);
    }

    #[inline]
    pub(crate) fn get(&self, range: Range<usize>) -> Option<&Bound<'py, PyString>> {
        let index = self.strings.binary_search_by_key(&key(range), |(key, _)| *key).ok()?;
        Some(&self.strings[index].1)
    }
}

/// One number compares without a branch.
fn key(range: Range<usize>) -> u64 {
    (range.start as u64) << 32 | range.end as u64
}

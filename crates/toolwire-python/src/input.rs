//! A source, as Python has it.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyString};
use toolwire::Source;
use toolwire::bindings::Tape;

use crate::dump::pour;
use crate::errors::Outcome;
use crate::originals::Originals;
use crate::settings::Options;

/// Python values, or the bytes of a text in any syntax.
pub(crate) enum Input {
    Values(Tape),
    Text(PyBackedBytes),
}

impl Input {
    pub(crate) fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::keeping(source, |_, _| {})
    }

    pub(crate) fn with_originals<'py>(
        source: &Bound<'py, PyAny>,
    ) -> PyResult<(Self, Originals<'py>)> {
        let mut originals = Originals::new();
        let input =
            Self::keeping(source, |tape, string| originals.keep(tape.last_range(), string))?;
        Ok((input, originals))
    }

    fn keeping<'py>(
        source: &Bound<'py, PyAny>,
        keep: impl FnMut(&Tape, Bound<'py, PyString>),
    ) -> PyResult<Self> {
        static SIMPLIFY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if source.is_instance_of::<PyBytes>() {
            return Ok(Self::Text(source.extract()?));
        }
        let mut tape = Tape::default();
        let convert = SIMPLIFY.import(source.py(), "toolwire._json", "simplify_received")?;
        pour(source, convert, &mut tape, keep)?;
        Ok(Self::Values(tape))
    }

    pub(crate) fn range_of(&self, text: &str) -> Option<Range<usize>> {
        if let Self::Values(tape) = self { tape.range_of(text) } else { None }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Values(tape) => tape.size(),
            Self::Text(text) => text.len(),
        }
    }

    pub(crate) fn read(&self, options: &Options) -> Outcome<Source> {
        Ok(match self {
            Self::Values(tape) => toolwire::bindings::source(tape, &options.0),
            Self::Text(text) => Source::parse_with(text, None, &options.0),
        }?)
    }
}

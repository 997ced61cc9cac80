//! A source, as Python has it.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use serde_json::value::RawValue;
use toolwire::Source;

use crate::dump::dump_received;
use crate::errors::Outcome;
use crate::settings::Options;

/// Python values as JSON, or the bytes of a text in any syntax.
pub(crate) enum Input {
    Values(Box<RawValue>),
    Text(PyBackedBytes),
}

impl Input {
    pub(crate) fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        if source.is_instance_of::<PyBytes>() {
            return Ok(Self::Text(source.extract()?));
        }
        dump_received(source).map(Self::Values)
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes().len()
    }

    /// As a text, which gives the same source again.
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Values(json) => json.get().as_bytes(),
            Self::Text(text) => text,
        }
    }

    pub(crate) fn read(&self, options: &Options) -> Outcome<Source> {
        Ok(match self {
            Self::Values(json) => Source::from_value(json, &options.0),
            Self::Text(text) => Source::parse_with(text, None, &options.0),
        }?)
    }
}

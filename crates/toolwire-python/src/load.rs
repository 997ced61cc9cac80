//! JSON text to Python values, in half the standard library's time.

use jiter::{PythonParse, StringCacheMode};
use pyo3::prelude::*;

/// Raises `ValueError` also for a very long integer, or very deep nesting.
#[pyfunction]
pub(crate) fn load<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    // Values may be secrets, and must not outlive their use in a cache.
    let parser = PythonParse { cache_mode: StringCacheMode::Keys, ..PythonParse::default() };
    let text = text.as_bytes();
    parser.python_parse(py, text).map_err(|error| jiter::map_json_error(text, &error))
}

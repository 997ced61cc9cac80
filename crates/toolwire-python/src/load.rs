//! JSON text to Python values, in half the standard library's time.

use jiter::{PythonParse, StringCacheMode};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;

#[pyfunction]
pub(crate) fn load<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    // Cache only keys: values may be secrets, and must not outlive their use.
    let parser = PythonParse { cache_mode: StringCacheMode::Keys, ..PythonParse::default() };
    // Like Python's `int`, jiter refuses a number of more than 4,300 digits, so fall back on
    // failure.
    let slowly = |_| py.import("toolwire._json")?.call_method1("load_long", (text,));
    parser.python_parse(py, text.as_bytes()).or_else(slowly)
}

/// Converts the library's diagnostics, or lists of them, to Python values.
pub(crate) fn load_row<'py>(py: Python<'py>, row: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    load(py, &serde_json::to_string(row).map_err(|error| PyValueError::new_err(error.to_string()))?)
}

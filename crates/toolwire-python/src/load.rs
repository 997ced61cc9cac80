//! JSON text to Python values, in half the standard library's time.

use jiter::{PythonParse, StringCacheMode};
use pyo3::prelude::*;

#[pyfunction]
pub(crate) fn load<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    // Values may be secrets, and must not outlive their use in a cache.
    let parser = PythonParse { cache_mode: StringCacheMode::Keys, ..PythonParse::default() };
    // Like `int`, it refuses a text of more than 4,300 digits.
    let slowly = |_| py.import("toolwire._json")?.call_method1("load_long", (text,));
    parser.python_parse(py, text.as_bytes()).or_else(slowly)
}

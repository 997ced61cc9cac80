//! The library's errors as `toolwire.Error`.

use pyo3::prelude::*;
use toolwire::adapters::ErrorRow;

use crate::load::load_row;

pyo3::import_exception!(toolwire._errors, Error);

/// Lets `?` cross from the library into Python.
pub(crate) struct Failure(toolwire::Error);

pub(crate) type Outcome<T> = Result<T, Failure>;

impl From<toolwire::Error> for Failure {
    fn from(error: toolwire::Error) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        Python::attach(|py| exception(py, &error).map_or_else(|failure| failure, Self::from_value))
    }
}

pub(crate) fn exception<'py>(
    py: Python<'py>,
    error: &toolwire::Error,
) -> PyResult<Bound<'py, PyAny>> {
    let fields = load_row(py, &ErrorRow::Exception(error))?;
    py.get_type::<Error>().call((), Some(fields.cast()?))
}

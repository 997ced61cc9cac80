//! The library's errors as `toolwire.Error`.

use pyo3::prelude::*;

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
        Error::new_err(arguments(&error))
    }
}

pub(crate) type Arguments = (String, &'static str, Option<String>, Option<String>, String);

/// Those of the exception's constructor.
pub(crate) fn arguments(error: &toolwire::Error) -> Arguments {
    let path = error.path().or(error.problems().first().map(|problem| problem.path()));
    (
        error.to_string(),
        error.code().as_str(),
        error.tool().map(str::to_owned),
        path.map(str::to_owned),
        error.feedback(),
    )
}

//! A call's repairs and its error as a log may have them: codes and paths, with no value and no map's key.

use std::fmt;

use serde::ser::{Serialize, Serializer};

use super::Compiled;
use crate::diagnostics::{Error, ErrorCode, Repair};
use crate::util::row;

/// More paths than a reader needs. Each costs a walk through the schema.
const MOST_PATHS: usize = 50;

/// What a log says of one call.
pub struct Logged {
    /// What was repaired.
    pub repairs: Vec<Repair>,
    /// Why it was refused.
    pub error: Option<LoggedError>,
}

/// An error without its messages, which quote values.
pub struct LoggedError {
    code: ErrorCode,
    paths: Vec<String>,
}

impl Logged {
    /// Without the call's schema, no path is known to be harmless.
    pub fn new(repairs: &[Repair], error: Option<&Error>, schema: Option<&Compiled>) -> Self {
        let path = |path: &str| schema.map(|schema| schema.without_keys(path)).unwrap_or_default();
        let paths = |error: &Error| {
            error.problems().iter().take(MOST_PATHS).map(|problem| path(problem.path())).collect()
        };
        Self {
            repairs: repairs
                .iter()
                .take(MOST_PATHS)
                .map(|own| Repair::at(own.code(), path(own.path())))
                .collect(),
            error: error.map(|error| LoggedError { code: error.code(), paths: paths(error) }),
        }
    }
}

impl fmt::Display for LoggedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.paths.first().filter(|path| !path.is_empty()) {
            Some(path) => write!(f, "{} at {path}", self.code),
            None => write!(f, "{}", self.code),
        }
    }
}

/// `{"code", "paths"}`
impl Serialize for LoggedError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        row!(serializer, { "code": self.code.as_str(), "paths": self.paths })
    }
}

//! Each diagnostic as a JSON object. The command, the proxy and the bindings all print these.

use serde::ser::{Serialize, Serializer};

use super::{Change, Error, Problem, Repair};
use crate::util::row;

/// `{"code", "tool", "path", "detail", "narrows"}`
impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        row!(serializer, {
            "code": self.code().as_str(),
            "tool": self.tool(),
            "path": self.path(),
            "detail": self.detail(),
            "narrows": self.narrows(),
        })
    }
}

/// `{"code", "path"}`
impl Serialize for Repair {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        row!(serializer, { "code": self.code().as_str(), "path": self.path() })
    }
}

/// `{"path", "message"}`
impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        row!(serializer, { "path": self.path(), "message": self.message() })
    }
}

/// `{"code", "tool", "path", "message"}`
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        row!(serializer, {
            "code": self.code().as_str(),
            "tool": self.tool(),
            "path": self.path(),
            "message": self.message(),
        })
    }
}

/// An error as a JSON object, with the fields that one kind of reader needs.
#[derive(Clone, Copy, Debug)]
pub enum ErrorRow<'a> {
    /// For the model: `{"code", "message", "problems"}`.
    Refusal(&'a Error),
    /// For a log, about a tool or a request and not a value: `{"code", "tool", "path"}`.
    Placed(&'a Error),
    /// For an exception in another language: `{"message", "code", "tool", "path", "feedback", "problems"}`.
    Exception(&'a Error),
}

impl Serialize for ErrorRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Refusal(error) => row!(serializer, {
                "code": error.code().as_str(),
                "message": error.feedback(),
                "problems": error.problems(),
            }),
            Self::Placed(error) => row!(serializer, {
                "code": error.code().as_str(),
                "tool": error.tool(),
                "path": error.path(),
            }),
            Self::Exception(error) => row!(serializer, {
                "message": error.to_string(),
                "code": error.code().as_str(),
                "tool": error.tool(),
                "path": error.path().or(error.problems().first().map(Problem::path)),
                "feedback": error.feedback(),
                "problems": error.problems(),
            }),
        }
    }
}

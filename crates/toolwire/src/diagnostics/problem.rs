//! What is wrong with a value at one place.

use std::fmt;

use super::ErrorCode;
use crate::util::{Path, Text};

/// One thing that is wrong with a value. It prints as the model should read it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub(crate) path: String,
    pub(crate) shown_path: Option<String>,
    pub(crate) message: String,
    pub(crate) detail: Detail,
}

/// What is needed to reword a problem in the names that the model was shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    None,
    /// The problem has a specific code, which becomes the code of the whole error.
    Coded(ErrorCode),
    /// A required property is missing. `because` is the property that makes it required, if any.
    Missing {
        because: Option<Text>,
    },
    Undeclared(Text),
    /// No branch of a union fits, and several are equally likely: the first problem of each.
    Alternatives(Vec<Problem>),
}

impl Problem {
    /// A JSON Pointer into the value, in the source schema's terms.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The same place in the compiled schema's terms, as the model knows it.
    pub fn shown_path(&self) -> &str {
        self.shown_path.as_ref().unwrap_or(&self.path)
    }

    /// What was found, and what would work.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn new(path: impl ToString, message: impl Into<String>) -> Self {
        Self {
            path: path.to_string(),
            shown_path: None,
            message: message.into(),
            detail: Detail::None,
        }
    }

    pub(crate) fn missing(path: impl ToString, because: Option<&Text>) -> Self {
        let message = match because {
            Some(cause) => {
                let cause = serde_json::Value::from(cause.as_str());
                format!("this property is required when {cause} is given")
            }
            None => "this required property is missing".to_owned(),
        };
        Self { detail: Detail::Missing { because: because.cloned() }, ..Self::new(path, message) }
    }

    pub(crate) fn alternatives(path: &str, reasons: Vec<Self>) -> Self {
        let mut texts: Vec<String> = Vec::new();
        for reason in &reasons {
            let text = if reason.shown_path() == path {
                reason.message.clone()
            } else {
                reason.to_string()
            };
            // Nested unions each list their alternatives, which would otherwise multiply the text.
            let text: String = text.chars().take(200).collect();
            texts.extend((!texts.contains(&text)).then_some(text));
        }
        let message = format!("it fits no alternative: {}", texts.join("; or "));
        let flat = |reason: Self| match reason.detail {
            Detail::Alternatives(_) => Self { detail: Detail::None, ..reason },
            _ => reason,
        };
        Self {
            detail: Detail::Alternatives(reasons.into_iter().map(flat).collect()),
            ..Self::new(path, message)
        }
    }

    pub(crate) fn coded(self, code: ErrorCode) -> Self {
        Self { detail: Detail::Coded(code), ..self }
    }

    pub(crate) fn under(self, parent: Path<'_>) -> Self {
        Self { path: format!("{parent}{}", self.path), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A key may be as long as any value, so the path is cut short.
        const LONGEST: usize = 300;
        match self.shown_path() {
            "" => f.write_str(&self.message),
            path if path.chars().nth(LONGEST).is_some() => {
                write!(f, "{path:.LONGEST$}…: {}", self.message)
            }
            path => write!(f, "{path}: {}", self.message),
        }
    }
}

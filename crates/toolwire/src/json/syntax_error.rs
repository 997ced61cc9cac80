//! Why a text is not JSON.

use super::{Value, quoted};
use crate::diagnostics::{Error, ErrorCode, Problem};
use crate::limits::Limit;
use crate::util::Text;

#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub(crate) fault: Fault,
    pub(crate) offset: usize,
}

#[derive(Debug)]
pub(crate) enum Fault {
    /// The text ended before the value did.
    Truncated,
    Expected(&'static str),
    RepeatedKey(Text),
    /// A limit was exceeded. The number is the limit's value.
    Past(Limit, usize),
    BadEscape,
    /// In JSON inside a string, a control character stands where a backslash was evidently meant.
    EscapedTooLittle,
    SeveralValues,
}

impl SyntaxError {
    pub(crate) const ESCAPED_TOO_LITTLE: Self = Self { fault: Fault::EscapedTooLittle, offset: 0 };

    /// The error code for text that a model wrote. Unlike in a file, each kind of fault has its
    /// own.
    pub(crate) fn code(&self) -> ErrorCode {
        match self.fault {
            Fault::Truncated => ErrorCode::Truncated,
            Fault::Expected(_) => ErrorCode::InvalidJson,
            Fault::RepeatedKey(_) => ErrorCode::RepeatedKey,
            Fault::Past(..) => ErrorCode::LimitExceeded,
            Fault::BadEscape | Fault::EscapedTooLittle => ErrorCode::AmbiguousEscape,
            Fault::SeveralValues => ErrorCode::MultipleObjects,
        }
    }

    /// The error for a file, or any other text that no model wrote.
    pub(crate) fn in_text(&self, text: &str) -> Error {
        let code = match self.fault {
            Fault::Past(..) => ErrorCode::LimitExceeded,
            _ => ErrorCode::InvalidJson,
        };
        Error::new(code, self.to_string()).at_offset(text, self.offset)
    }

    /// The problem for a string at `path` that should have held JSON.
    pub(crate) fn in_string(&self, string: &Value, path: impl ToString) -> Problem {
        const ADVICE: &str = r"in JSON inside a string, write a backslash as \\\\";
        let found = string.excerpt();
        let message = match self.fault {
            Fault::EscapedTooLittle => {
                format!(r"in {found}, {self}; {ADVICE}, and a control character as in \\u0009")
            }
            Fault::BadEscape => format!("{found} is not JSON: {self}; {ADVICE}"),
            _ => format!("{found} is not JSON: {self}"),
        };
        let problem = Problem::new(path, message);
        // The parser takes a word such as "t" for a truncated `true`, but nothing was cut off.
        let is_word = !string.text().trim_start().starts_with(['{', '[', '"', '`']);
        if is_word || matches!(self.fault, Fault::Expected(_)) {
            problem
        } else {
            problem.coded(self.code())
        }
    }
}

impl std::fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.fault {
            Fault::Truncated => f.write_str("the JSON ends too soon"),
            Fault::Expected(what) => write!(f, "expected {what}"),
            Fault::RepeatedKey(key) => write!(f, "the key {} has two values", quoted(key)),
            Fault::Past(limit, most) => write!(f, "the JSON is past the limit `{limit}` of {most}"),
            Fault::BadEscape => f.write_str("a backslash starts no escape of JSON"),
            Fault::EscapedTooLittle => f.write_str("a backslash is escaped too little"),
            Fault::SeveralValues => f.write_str("there are several different objects"),
        }
    }
}

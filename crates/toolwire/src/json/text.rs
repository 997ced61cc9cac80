//! Strings that are cheap to copy.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A literal, or a slice of a shared buffer: reading a document allocates no strings.
#[derive(Clone)]
pub(crate) enum Text {
    Literal(&'static str),
    Shared { buffer: Arc<str>, start: u32, end: u32 },
}

impl Text {
    pub(crate) fn copy(text: &str) -> Self {
        // Inputs are held to `limits::INPUT_BYTES`, far below what 32 bits can index.
        Self::Shared { buffer: Arc::from(text), start: 0, end: text.len() as u32 }
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Literal(text) => Self::Literal(&text[range]),
            Self::Shared { buffer, start, .. } => Self::Shared {
                buffer: Arc::clone(buffer),
                start: start + range.start as u32,
                end: start + range.end as u32,
            },
        }
    }

    #[inline]
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Literal(text) => text,
            Self::Shared { buffer, start, end } => &buffer[*start as usize..*end as usize],
        }
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl From<&'static str> for Text {
    fn from(text: &'static str) -> Self {
        Self::Literal(text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::copy(&text)
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

//! Strings that are cheap to copy.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};

use arcstr::Substr;

/// A slice of a shared buffer: reading a document allocates no strings.
#[derive(Clone, Default)]
pub(crate) struct Text(Substr);

/// A [`Text`] that needs no allocation, for the words that every schema repeats.
macro_rules! word {
    ($text:expr) => {
        $crate::util::Text::new(arcstr::literal_substr!($text))
    };
}

pub(crate) use word;

impl Text {
    pub(crate) const fn new(text: Substr) -> Self {
        Self(text)
    }

    pub(crate) fn copy(text: &str) -> Self {
        // The limits on input keep every text far below the 4 GiB that a `Substr` can index.
        Self(text.into())
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        Self(self.0.substr(range))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::copy(text)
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

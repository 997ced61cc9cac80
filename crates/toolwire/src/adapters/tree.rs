//! The JSON tree, for a proxy that edits a few members of a message and copies the rest.

use std::fmt;
use std::ops::Index;

use ref_cast::{RefCastCustom, ref_cast_custom};
use serde::Serialize;

use crate::diagnostics::Error;
use crate::json::{Json, Strictness, Value, parse_verbatim};
use crate::util::Text;

/// JSON that prints as it was written, but for what has been edited. A missing member is null.
#[derive(Clone, PartialEq, RefCastCustom)]
#[repr(transparent)]
pub struct Tree(Value);

impl Tree {
    /// Reads one value.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let values = parse_verbatim(&Text::copy(text), Strictness::Strict);
        Ok(Self(values.map_err(|error| error.in_text(text))?.swap_remove(0)))
    }

    /// A value of the caller's own, or null if that is no JSON.
    pub fn of(value: &impl Serialize) -> Self {
        let text = serde_json::to_string(value).unwrap_or_default();
        Self::parse(&text).unwrap_or(Self(Value::NULL))
    }

    /// An object of these members.
    pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self(Value::object(members.into_iter().map(|(key, value)| (key, value.0))))
    }

    /// A list of these items.
    pub fn array(items: impl IntoIterator<Item = Self>) -> Self {
        Self(Value::array(items.into_iter().map(|item| item.0)))
    }

    /// The member with this key, even if it is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.0.get(key).map(Self::view)
    }

    /// An object's members in order.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.0.members().iter().map(|(key, value)| (key.as_str(), Self::view(value)))
    }

    /// A list's items, if it is one.
    pub fn items(&self) -> Option<impl Iterator<Item = &Self>> {
        Some(self.0.as_array()?.iter().map(Self::view))
    }

    /// A string's text.
    pub fn as_str(&self) -> Option<&str> {
        self.0.as_str()
    }

    /// Whether it is null.
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Whether it is an object.
    pub fn is_object(&self) -> bool {
        self.0.is_object()
    }

    /// This object with one member replaced, or added at the end. A repeated key stays only once.
    #[must_use]
    pub fn with(&self, key: &str, value: impl Into<Self>) -> Self {
        let is_repeated = self.members().filter(|(own, _)| *own == key).count() > 1;
        let object = if is_repeated { self.0.without(&[key]) } else { self.0.clone() };
        Self(object.with(key, value.into().0))
    }

    /// This object with only the members that `keeps` accepts.
    #[must_use]
    pub fn retaining(&self, keeps: impl Fn(&str, &Self) -> bool) -> Self {
        let kept = self.members().filter(|(key, value)| keeps(key, value));
        Self::object(kept.map(|(key, value)| (key, value.clone())))
    }

    #[ref_cast_custom]
    fn view(value: &Value) -> &Self;
}

impl Index<&str> for Tree {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        Self::view(&self.0[key])
    }
}

impl From<&str> for Tree {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<Json> for Tree {
    fn from(json: Json) -> Self {
        Self(json.0)
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.verbatim_text())
    }
}

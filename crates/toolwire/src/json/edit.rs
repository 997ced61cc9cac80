//! Editing a document at paths.
//!
//! A path is keys with dots between them. `*` stands for each item of a list, and the empty path
//! for the value itself.

use super::Value;

/// Gives the value to put in another's place, or `None` to remove that.
pub(crate) type Edit<'a> = &'a mut dyn FnMut(&Value) -> Option<Value>;

impl Value {
    /// Whether `other` is this very value, or a clone of it. Unlike `==`, it takes constant time.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// Every value at a path, but for nulls.
    pub(crate) fn all_at(&self, path: &str) -> Vec<&Self> {
        let mut found = vec![self];
        for step in path.split_terminator('.') {
            found = match step {
                "*" => found.into_iter().flat_map(Self::one_or_many).collect(),
                key => found.into_iter().filter_map(|value| value.get(key)).collect(),
            };
        }
        found.retain(|value| !value.is_null());
        found
    }

    /// The one value at a path, or null.
    pub(crate) fn at_path(&self, path: &str) -> &Self {
        path.split_terminator('.').fold(self, |value, key| &value[key])
    }

    /// Edits every value at a path, but for nulls. If `edit` changes none of them, the result
    /// [`is`](Self::is) this value.
    pub(crate) fn edited(&self, path: &str, edit: Edit<'_>) -> Option<Self> {
        match path.split_once('.').unwrap_or((path, "")) {
            _ if self.is_null() => Some(self.clone()),
            ("", _) => edit(self),
            ("*", rest) if self.as_array().is_some() => {
                let items = self.items().iter().filter_map(|item| item.edited(rest, edit));
                Some(self.with_items(items.collect()))
            }
            // Some servers leave out the brackets around a single item.
            ("*", rest) if self.as_object().is_some() => self.edited(rest, edit),
            (key, rest) => Some(match self.get(key).map(|old| (old, old.edited(rest, edit))) {
                Some((old, Some(new))) if !new.is(old) => self.with(key, new),
                Some((_, None)) => self.without(&[key]),
                _ => self.clone(),
            }),
        }
    }

    /// Like [`edited`](Self::edited), for an edit that removes nothing.
    pub(crate) fn mapped(&self, path: &str, mut map: impl FnMut(&Self) -> Self) -> Self {
        self.edited(path, &mut |value| Some(map(value))).unwrap_or(Self::NULL)
    }

    /// This value without whatever stands at a path.
    pub(crate) fn removed(&self, path: &str) -> Self {
        self.edited(path, &mut |_| None).unwrap_or(Self::NULL)
    }

    /// This list with other items. If they are its own, the result [`is`](Self::is) this list.
    pub(crate) fn with_items(&self, items: Vec<Self>) -> Self {
        let own = self.one_or_many();
        let is_same = own.len() == items.len() && own.iter().zip(&items).all(|(a, b)| a.is(b));
        if is_same { self.clone() } else { Self::array(items).at(self.span) }
    }

    /// Like [`with_path`](Self::with_path), but an equal value that is there already stays.
    pub(crate) fn having(&self, path: &str, value: impl Into<Self>) -> Self {
        let value = value.into();
        let own = self.at_path(path);
        if own.is(&value) || *own == value { self.clone() } else { self.with_path(path, value) }
    }

    /// Like [`having`](Self::having), but `None` removes what is there.
    pub(crate) fn stating(&self, path: &str, value: Option<impl Into<Self>>) -> Self {
        value.map_or_else(|| self.removed(path), |value| self.having(path, value))
    }

    /// This object with other items in its list at a path. If they are its own, the result
    /// [`is`](Self::is) this object.
    pub(crate) fn listing(&self, path: &str, items: Vec<Self>) -> Self {
        let own = self.at_path(path);
        let list = own.with_items(items);
        if list.is(own) { self.clone() } else { self.with_path(path, list) }
    }
}

//! Editing a document at paths, and printing it so that what was not edited keeps its bytes.
//!
//! A path is keys with dots between them. `*` stands for each item of a list, and the empty path
//! for the value itself.

use super::{Data, Value};
use crate::util::Text;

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
    pub(crate) fn having(&self, path: &str, value: Self) -> Self {
        let own = self.at_path(path);
        if own.is(&value) || *own == value { self.clone() } else { self.with_path(path, value) }
    }

    /// A value that prints as this JSON text, which must be valid. It can only be printed.
    pub(crate) fn printed(json: impl Into<Text>) -> Self {
        // A number is kept as it was written, too.
        Data::Number(json.into()).into()
    }

    /// Appends this value to `out`. It is an edited copy of `original`, which was parsed from
    /// `text`, and each part that is still the original's is copied from there.
    pub(crate) fn write_over(&self, original: &Self, text: &str, out: &mut String) {
        let write = |value: &Self, original: Option<&Self>, out: &mut String| match original {
            Some(original) => value.write_over(original, text, out),
            None => value.write_to(out),
        };
        match &self.data {
            _ if self.is(original) => out.push_str(original.text_in(text)),
            Data::Array(items) if original.as_array().is_some() => {
                let earlier = original.items();
                out.push('[');
                for (position, item) in items.iter().enumerate() {
                    out.push_str(if position > 0 { "," } else { "" });
                    let found = earlier.binary_search_by_key(&item.span, |earlier| earlier.span);
                    write(item, found.ok().map(|found| &earlier[found]), out);
                }
                out.push(']');
            }
            Data::Object(members) if original.as_object().is_some() => {
                let earlier: foldhash::HashMap<_, _> =
                    original.members().iter().map(|(key, value)| (key, value)).collect();
                out.push('{');
                for (position, (key, value)) in members.iter().enumerate() {
                    out.push_str(if position > 0 { "," } else { "" });
                    Self::from(key.clone()).write_to(out);
                    out.push(':');
                    write(value, earlier.get(key).copied(), out);
                }
                out.push('}');
            }
            _ => self.write_to(out),
        }
    }

    /// This value as it stands in the text that it was parsed from.
    pub(crate) fn text_in<'a>(&self, text: &'a str) -> &'a str {
        text.get(self.span.start as usize..self.span.end as usize).unwrap_or_default()
    }
}

//! Immutable JSON values. A clone shares its children, so it only increments a reference count.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Index;
use std::sync::Arc;

use super::Decimal;
use super::verbatim::Verbatim;
use crate::util::{Span, Text};

pub(crate) type Member = (Text, Value);
/// Identifies a value and its clones by the address of their content. See [`Value::identity`].
pub(crate) type Identity = (std::mem::Discriminant<Data>, (usize, usize));

#[derive(Clone, Debug)]
pub(crate) enum Data {
    Null,
    Bool(bool),
    /// As it was written, so that no digit is lost.
    Number(Text),
    String(Text),
    Array(Arc<[Value]>),
    Object(Arc<[Member]>),
    /// Only in requests and answers. The methods of [`Value`] look through it.
    Verbatim(Arc<Verbatim>),
}

#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(crate) data: Data,
    pub(crate) span: Span,
}

impl Value {
    pub(crate) const NULL: Self = Self { data: Data::Null, span: Span { start: 0, end: 0 } };

    pub(crate) fn array(items: impl IntoIterator<Item = Value>) -> Self {
        Data::Array(items.into_iter().collect()).into()
    }

    pub(crate) fn object<K: Into<Text>>(members: impl IntoIterator<Item = (K, Value)>) -> Self {
        Data::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect()).into()
    }

    /// An object of the members that have a value.
    pub(crate) fn sparse(members: impl IntoIterator<Item = (&'static str, Option<Value>)>) -> Self {
        Self::object(members.into_iter().filter_map(|(key, value)| Some((key, value?))))
    }

    /// These strings as one. A single one is not read.
    pub(crate) fn joined_strings(strings: &[Self], separator: &str) -> Self {
        match strings {
            [only] => only.clone(),
            _ => Vec::from_iter(strings.iter().map(Self::text)).join(separator).into(),
        }
    }

    /// `{"type": name}`
    pub(crate) fn typed(name: &'static str) -> Self {
        Self::object([("type", name.into())])
    }

    pub(crate) fn empty_object() -> Self {
        Self::object::<Text>([])
    }

    pub(crate) fn integer(number: impl Into<i128>) -> Self {
        Data::Number(number.into().to_string().into()).into()
    }

    pub(crate) fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    /// Its data, which is never [`Data::Verbatim`].
    pub(crate) fn opened(&self) -> &Data {
        if let Data::Verbatim(own) = &self.data { own.data() } else { &self.data }
    }

    /// Like [`opened`](Self::opened), but a text is left unread unless it has one of these starts.
    fn opened_if(&self, starts: &[u8]) -> &Data {
        if let Data::Verbatim(own) = &self.data { own.data_if(starts) } else { &self.data }
    }

    /// The byte that tells an object, a list and a string from each other and from the rest.
    fn opener(&self) -> Option<u8> {
        match &self.data {
            Data::Object(_) => Some(b'{'),
            Data::Array(_) => Some(b'['),
            Data::String(_) => Some(b'"'),
            Data::Verbatim(own) => own.text().bytes().next(),
            _ => None,
        }
    }

    pub(crate) fn is_object(&self) -> bool {
        self.opener() == Some(b'{')
    }

    pub(crate) fn is_string(&self) -> bool {
        self.opener() == Some(b'"')
    }

    /// A string with escapes is not empty, so it need not be read.
    pub(crate) fn is_empty_string(&self) -> bool {
        matches!(&self.data, Data::String(text) if text.is_empty())
    }

    /// Whether it is a string of only white space. Most others are told without reading them.
    pub(crate) fn is_blank_string(&self) -> bool {
        // No escape has one of these letters.
        let is_mark = |byte: u8| byte.is_ascii_alphabetic() && !b"abcdefnrtuABCDEF".contains(&byte);
        let has_mark = matches!(&self.data, Data::Verbatim(own) if own.text().bytes().any(is_mark));
        !has_mark && self.as_str().is_some_and(|text| text.trim().is_empty())
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub(crate) fn is_container(&self) -> bool {
        matches!(self.opener(), Some(b'{' | b'['))
    }

    pub(crate) fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(flag) = self.data { Some(flag) } else { None }
    }

    pub(crate) fn as_text(&self) -> Option<&Text> {
        if let Data::String(text) = self.opened_if(b"\"") { Some(text) } else { None }
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        self.as_text().map(Text::as_str)
    }

    /// A string's text, unless it is empty.
    pub(crate) fn word(&self) -> Option<Text> {
        self.as_text().filter(|text| !text.is_empty()).cloned()
    }

    /// A string's text; nothing for any other value.
    pub(crate) fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    pub(crate) fn as_decimal(&self) -> Option<Decimal<'_>> {
        if let Data::Number(text) = &self.data { Some(Decimal::new(text)) } else { None }
    }

    /// A whole number that is not negative. One too large to count saturates.
    pub(crate) fn as_count(&self) -> Option<usize> {
        let Data::Number(text) = &self.data else { return None };
        text.parse().ok().or_else(|| Decimal::new(text).to_count())
    }

    pub(crate) fn as_array(&self) -> Option<&[Value]> {
        if let Data::Array(items) = self.opened_if(b"[") { Some(items) } else { None }
    }

    pub(crate) fn as_object(&self) -> Option<&[Member]> {
        if let Data::Object(members) = self.opened_if(b"{") { Some(members) } else { None }
    }

    /// An array's items; nothing for any other value.
    pub(crate) fn items(&self) -> &[Value] {
        self.as_array().unwrap_or_default()
    }

    /// An array's items, or an object as the only item: some servers leave out the brackets.
    pub(crate) fn one_or_many(&self) -> &[Value] {
        if self.members().is_empty() { self.items() } else { std::slice::from_ref(self) }
    }

    /// An object's members; nothing for any other value.
    pub(crate) fn members(&self) -> &[Member] {
        self.as_object().unwrap_or_default()
    }

    /// The member with this key. If the key is repeated the last value counts, as in most parsers.
    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.members().iter().rev().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The value at a path of keys with dots between them, such as `text.format`.
    pub(crate) fn find(&self, path: &str) -> Option<&Value> {
        path.split(['.']).try_fold(self, |value, key| value.get(key))
    }

    /// Nests `value` in objects, so that it stands at a path of keys with dots between them.
    pub(crate) fn nested(path: &str, value: impl Into<Value>) -> Self {
        path.rsplit('.').fold(value.into(), |inner, key| Self::object([(key, inner)]))
    }

    /// This object with one member replaced, or added at the end.
    pub(crate) fn with(&self, key: &str, value: Value) -> Self {
        let mut members = self.members().to_vec();
        match members.iter_mut().rfind(|(name, _)| *name == key) {
            Some(member) => member.1 = value,
            None => members.push((key.into(), value)),
        }
        Self::object(members).at(self.span)
    }

    /// Like [`with`](Self::with), for a path of keys with dots between them.
    pub(crate) fn with_path(&self, path: &str, value: Value) -> Self {
        match path.split_once('.') {
            Some((key, rest)) => self.with(key, self[key].with_path(rest, value)),
            None => self.with(path, value),
        }
    }

    /// This object with null under `key`, if it has that key.
    pub(crate) fn blanked(&self, key: &'static str) -> Self {
        if self.has(key) { self.with(key, Self::NULL) } else { self.clone() }
    }

    pub(crate) fn without(&self, keys: &[&str]) -> Self {
        Self::object(self.members().iter().filter(|(key, _)| !keys.contains(&&**key)).cloned())
            .at(self.span)
    }

    pub(crate) fn only(&self, keys: &[&str]) -> Self {
        Self::object(self.members().iter().filter(|(key, _)| keys.contains(&&**key)).cloned())
            .at(self.span)
    }

    /// The members of both objects, which must have no key in common.
    pub(crate) fn joined(&self, other: &Self) -> Self {
        Self::object(self.members().iter().chain(other.members()).cloned()).at(self.span)
    }

    /// A cache key for this value. It is unique only while the value is neither moved nor dropped.
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Like [`address`](Self::address), but the same for a value and its clones.
    pub(crate) fn identity(&self) -> Identity {
        let content = match &self.data {
            Data::Null => (0, 0),
            Data::Bool(flag) => (0, usize::from(*flag)),
            Data::Number(text) | Data::String(text) => (text.as_ptr().addr(), text.len()),
            Data::Array(items) => (items.as_ptr().addr(), 0),
            Data::Object(members) => (members.as_ptr().addr(), 0),
            Data::Verbatim(own) => (Arc::as_ptr(own).addr(), 0),
        };
        (std::mem::discriminant(&self.data), content)
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::NULL
    }
}

static MISSING: Value = Value::NULL;

/// Gives null for a missing member, so that envelopes of any shape can be read without a panic.
impl Index<&str> for Value {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(&MISSING)
    }
}

impl Index<usize> for Value {
    type Output = Self;

    fn index(&self, index: usize) -> &Self {
        self.items().get(index).unwrap_or(&MISSING)
    }
}

/// JSON Schema's equality: numbers by their value, objects in any order.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self.opened(), other.opened()) {
            (Data::Null, Data::Null) => true,
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Number(a), Data::Number(b)) => a == b || Decimal::new(a) == Decimal::new(b),
            (Data::String(a), Data::String(b)) => a == b,
            (Data::Array(a), Data::Array(b)) => a == b,
            (Data::Object(a), Data::Object(b)) => {
                let same_order = || a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0);
                a.len() == b.len() && if same_order() { a == b } else { sorted(a) == sorted(b) }
            }
            _ => false,
        }
    }
}

fn sorted(members: &[Member]) -> Vec<&Member> {
    let mut members: Vec<&Member> = members.iter().collect();
    members.sort_by(|a, b| a.0.as_str().cmp(&b.0));
    members
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.opened() {
            Data::Null | Data::Verbatim(_) => state.write_u8(0),
            Data::Bool(flag) => flag.hash(state),
            Data::Number(text) => Decimal::new(text).hash(state),
            Data::String(text) => text.hash(state),
            Data::Array(items) => items.hash(state),
            // Summed, so that the order of members makes no difference.
            Data::Object(members) => state.write_u64(members.iter().fold(0, |sum, member| {
                let mut hasher = DefaultHasher::new();
                member.hash(&mut hasher);
                hasher.finish().wrapping_add(sum)
            })),
        }
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, span: Span::default() }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Data::Bool(flag).into()
    }
}

impl<T: Into<Text>> From<T> for Value {
    fn from(text: T) -> Self {
        Data::String(text.into()).into()
    }
}

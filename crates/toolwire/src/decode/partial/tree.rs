//! A value that grows in place.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::json::{Data, Value};
use crate::util::Text;

/// The part of a value that has arrived, for display.
///
/// It is neither repaired nor validated, and may lack anything. So it is not a
/// [`Json`](crate::Json) or a [`Decoded`](crate::Decoded), and cannot be handed to a handler. It
/// prints and serialises as JSON.
#[derive(Clone, Debug)]
pub struct Partial(Node);

#[derive(Clone, Debug)]
enum Node {
    Scalar(Value),
    String(String),
    Array(Vec<Partial>),
    Object(Vec<(Text, Partial)>),
}

impl Partial {
    /// The member of an object with this key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Node::Object(members) = &self.0 else { return None };
        members.iter().rev().find(|(name, _)| *name == key).map(|(_, member)| member)
    }

    /// An array's items so far; nothing for any other value.
    pub fn items(&self) -> &[Self] {
        if let Node::Array(items) = &self.0 { items } else { &[] }
    }

    /// A string's text so far.
    pub fn as_str(&self) -> Option<&str> {
        if let Node::String(text) = &self.0 { Some(text) } else { None }
    }

    fn new(value: &Value) -> Self {
        Self(match &value.data {
            Data::String(text) => Node::String(text.to_string()),
            Data::Array(items) => Node::Array(items.iter().map(Self::new).collect()),
            Data::Object(members) => Node::Object(
                members.iter().map(|(key, member)| (key.clone(), Self::new(member))).collect(),
            ),
            _ => Node::Scalar(value.clone()),
        })
    }

    fn to_value(&self) -> Value {
        match &self.0 {
            Node::Scalar(value) => value.clone(),
            Node::String(text) => Text::copy(text).into(),
            Node::Array(items) => Value::array(items.iter().map(Self::to_value)),
            Node::Object(members) => {
                Value::object(members.iter().map(|(key, member)| (key.clone(), member.to_value())))
            }
        }
    }
}

/// The partial value so far. Only the last child at each level can grow, so a depth alone
/// identifies a place.
#[derive(Default)]
pub(super) struct Tree {
    root: Option<Partial>,
    count: usize,
}

impl Tree {
    pub(super) fn root(&self) -> Option<&Partial> {
        self.root.as_ref()
    }

    /// How many values have been added.
    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn add(&mut self, depth: usize, key: Option<Text>, value: &Value) {
        self.count += 1;
        let value = Partial::new(value);
        match (depth.checked_sub(1).map(|parent| self.last_at(parent)), key) {
            (None, _) => self.root = Some(value),
            (Some(Some(Node::Array(items))), _) => items.push(value),
            (Some(Some(Node::Object(members))), Some(key)) => members.push((key, value)),
            _ => {}
        }
    }

    pub(super) fn replace(&mut self, depth: usize, value: &Value) {
        if let Some(node) = self.last_at(depth) {
            *node = Partial::new(value).0;
        }
    }

    pub(super) fn extend(&mut self, depth: usize, character: char) {
        if let Some(Node::String(text)) = self.last_at(depth) {
            text.push(character);
        }
    }

    fn last_at(&mut self, depth: usize) -> Option<&mut Node> {
        (0..depth).try_fold(&mut self.root.as_mut()?.0, |parent, _| match parent {
            Node::Array(items) => items.last_mut().map(|item| &mut item.0),
            Node::Object(members) => members.last_mut().map(|(_, member)| &mut member.0),
            _ => None,
        })
    }
}

impl fmt::Display for Partial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_value().fmt(f)
    }
}

impl Serialize for Partial {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}

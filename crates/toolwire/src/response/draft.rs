//! A JSON value that a stream is still adding to.

use std::collections::BTreeMap;

use crate::json::{Data, Value};
use crate::util::{Table, Text};

/// Keys whose strings come in pieces.
const TEXTS: [&str; 12] = [
    "content",
    "text",
    "thinking",
    "reasoning",
    "reasoning_content",
    "summary",
    "refusal",
    "tool_plan",
    "arguments",
    "input",
    "stringValue",
    "transcript",
];
/// Keys whose strings are repeated whole, or left blank.
const LABELS: [&str; 6] = ["role", "id", "type", "format", "status", "channel"];

pub(super) enum Draft {
    Fixed(Value),
    Text(String),
    List(Vec<Draft>),
    Map(Table<Draft>),
}

impl Default for Draft {
    fn default() -> Self {
        Self::Fixed(Value::NULL)
    }
}

impl Draft {
    /// Adds a delta. Nothing is ever overwritten by null or by an empty string.
    pub(super) fn merge(&mut self, delta: &Value) {
        self.merge_under("", delta);
    }

    pub(super) fn merge_under(&mut self, key: &str, delta: &Value) {
        let chunk = |text: &str| {
            Value::object([("type", "text".into()), ("text", Text::copy(text).into())])
        };
        match (&mut *self, &delta.data) {
            (_, Data::Null) => {}
            (Self::Text(held), Data::String(text)) => {
                if LABELS.contains(&key) && !text.is_empty() {
                    held.clear();
                }
                // Under a key that we do not know, a repetition is more likely a label.
                if TEXTS.contains(&key) || held != text.as_str() {
                    held.push_str(text);
                }
            }
            // Mistral's content is a string at times, and a list of chunks at others.
            (Self::List(_) | Self::Map(_), Data::String(text)) if text.is_empty() => {}
            (Self::List(_), Data::String(text)) => self.merge(&Value::array([chunk(text)])),
            (Self::Text(held), Data::Array(_)) => {
                let earlier = Value::from(std::mem::take(held));
                *self = Self::List(Vec::new());
                self.merge(&earlier);
                self.merge(delta);
            }
            (_, Data::String(text)) => *self = Self::Text(text.to_string()),
            (_, Data::Array(items)) => {
                let list = self.list();
                for item in items.iter() {
                    if !list.last().is_some_and(|last| last.is_continued_by(item)) {
                        list.push(Self::default());
                    }
                    list.last_mut().into_iter().for_each(|last| last.merge(item));
                }
            }
            // Arguments that come parsed are the model's values as they stand, and never pieces.
            (_, Data::Object(members)) if key == "arguments" => {
                self.map();
                for (name, member) in members.iter() {
                    *self.member(name.clone()) = Self::Fixed(member.clone());
                }
            }
            (_, Data::Object(members)) => {
                self.map();
                members
                    .iter()
                    .for_each(|(key, member)| self.member(key.clone()).merge_under(key, member));
            }
            _ => *self = Self::Fixed(delta.clone()),
        }
    }

    fn is_continued_by(&self, item: &Value) -> bool {
        let Self::Map(held) = self else { return false };
        let agrees = |key: &str| held.get(key).map_or(Value::NULL, Self::to_value) == item[key];
        let has_text = |key: &&str| held.contains(key) && (item.has(key) || item.has("signature"));
        agrees("type") && agrees("index") && ["text", "thinking", "summary"].iter().any(has_text)
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        if let Self::Map(map) = self { map.get(key) } else { None }
    }

    /// Whether it is an object, or text that ends like one.
    pub(super) fn is_closed(&self) -> bool {
        matches!(self, Self::Map(_))
            || matches!(self, Self::Text(text) if text.trim_end().ends_with('}'))
    }

    /// Makes it an object, if it is none.
    pub(super) fn member(&mut self, key: impl Into<Text>) -> &mut Self {
        self.map().get_or_default(key.into())
    }

    fn map(&mut self) -> &mut Table<Self> {
        match self {
            Self::Map(map) => map,
            _ => {
                *self = Self::Map(Table::new());
                self.map()
            }
        }
    }

    /// Makes it a list, if it is none.
    pub(super) fn list(&mut self) -> &mut Vec<Self> {
        match self {
            Self::List(list) => list,
            _ => {
                *self = Self::List(Vec::new());
                self.list()
            }
        }
    }

    pub(super) fn to_value(&self) -> Value {
        match self {
            Self::Fixed(value) => value.clone(),
            Self::Text(text) => Text::copy(text).into(),
            Self::List(items) => Value::array(items.iter().map(Self::to_value)),
            Self::Map(members) => Value::object(
                members.rows().iter().map(|(key, member)| (key.clone(), member.to_value())),
            ),
        }
    }
}

/// The blocks of a turn, which a stream starts, adds to and stops by their index.
#[derive(Default)]
pub(super) struct Blocks(BTreeMap<usize, (Draft, bool)>);

impl Blocks {
    /// What a block starts with is kept exactly, until a delta changes it.
    pub(super) fn start(&mut self, index: usize, block: &Value) {
        let member = |(key, value): &(Text, Value)| {
            let text = value.as_str().map(|text| Draft::Text(text.to_owned()));
            (key.clone(), text.unwrap_or_else(|| Draft::Fixed(value.clone())))
        };
        self.0.insert(index, (Draft::Map(block.members().iter().map(member).collect()), true));
    }

    pub(super) fn at(&mut self, index: usize) -> &mut Draft {
        &mut self.0.entry(index).or_insert_with(|| (Draft::default(), true)).0
    }

    pub(super) fn stop(&mut self, index: usize) {
        self.0.entry(index).and_modify(|(_, is_open)| *is_open = false);
    }

    /// The latest block that has this text under the key.
    pub(super) fn position(&self, key: &str, text: &Value) -> Option<usize> {
        let has_it = |block: &Draft| matches!(block.get(key), Some(Draft::Text(held)) if Some(&**held) == text.as_str());
        text.as_str()
            .and_then(|_| self.0.iter().rev().find(|(_, (block, _))| has_it(block)))
            .map(|(index, _)| *index)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn to_value(&self) -> Value {
        Value::array(self.0.values().map(|(block, _)| block.to_value()))
    }

    /// For each block in order, whether it was never stopped.
    pub(super) fn open(&self) -> Vec<bool> {
        self.0.values().map(|(_, is_open)| *is_open).collect()
    }
}

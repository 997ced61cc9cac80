//! A JSON value that a stream is still adding to.

use crate::json::{Data, Value};
use crate::util::{NameMap, Text};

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

#[derive(Clone)]
pub(crate) enum Accumulator {
    Fixed(Value),
    Text(String),
    List(Vec<Accumulator>),
    Map(NameMap<Accumulator>),
}

impl Default for Accumulator {
    fn default() -> Self {
        Self::Fixed(Value::NULL)
    }
}

impl Accumulator {
    /// What a block starts with is kept exactly, until a delta changes it.
    pub(crate) fn starting(block: &Value) -> Self {
        let member = |(key, value): &(Text, Value)| {
            let text = value.as_str().map(|text| Self::Text(text.to_owned()));
            (key.clone(), text.unwrap_or_else(|| Self::Fixed(value.clone())))
        };
        Self::Map(block.members().iter().map(member).collect())
    }

    /// Adds a delta. Nothing is ever overwritten by null or by an empty string.
    pub(crate) fn merge(&mut self, delta: &Value) {
        self.merge_under("", delta);
    }

    pub(crate) fn merge_under(&mut self, key: &str, delta: &Value) {
        let chunk = |text: &str| {
            Value::object([("type", "text".into()), ("text", Text::copy(text).into())])
        };
        match (&mut *self, delta.opened()) {
            (_, Data::Null) => {}
            (Self::Text(held), Data::String(text)) => {
                if LABELS.contains(&key) && !text.is_empty() {
                    held.clear();
                }
                // Under any other key, the same text again is more likely a repeat than a piece.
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
                    if let Some(last) = list.last_mut() {
                        last.merge(item);
                    }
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

    /// Whether `item` is more of this list item, such as the next piece of a thought.
    fn is_continued_by(&self, item: &Value) -> bool {
        let Self::Map(held) = self else { return false };
        let agrees = |key: &str| held.get(key).map_or(Value::NULL, Self::to_value) == item[key];
        let has_text =
            |key: &&str| held.contains_key(*key) && (item.has(key) || item.has("signature"));
        agrees("type") && agrees("index") && ["text", "thinking", "summary"].iter().any(has_text)
    }

    /// Makes it an object, if it is none.
    pub(crate) fn member(&mut self, key: impl Into<Text>) -> &mut Self {
        self.map().entry(key.into()).or_default()
    }

    pub(crate) fn remove(&mut self, key: &str) {
        self.map().shift_remove(key);
    }

    fn map(&mut self) -> &mut NameMap<Self> {
        match self {
            Self::Map(map) => map,
            _ => {
                *self = Self::Map(NameMap::default());
                self.map()
            }
        }
    }

    /// Makes it a list, if it is none.
    pub(crate) fn list(&mut self) -> &mut Vec<Self> {
        match self {
            Self::List(list) => list,
            _ => {
                *self = Self::List(Vec::new());
                self.list()
            }
        }
    }

    pub(crate) fn to_value(&self) -> Value {
        match self {
            Self::Fixed(value) => value.clone(),
            Self::Text(text) => Text::copy(text).into(),
            Self::List(items) => Value::array(items.iter().map(Self::to_value)),
            Self::Map(members) => {
                Value::object(members.iter().map(|(key, member)| (key.clone(), member.to_value())))
            }
        }
    }
}

//! JSON as a row of pieces, so that whoever writes it need not know what it becomes.

use super::{Data, Value};
use crate::util::named_enum;

/// Takes one JSON value, piece by piece, in the order of its text.
pub trait Sink {
    /// `null`
    fn null(&mut self);
    /// `true` or `false`
    fn flag(&mut self, flag: bool);
    /// `text` must be a JSON number.
    fn number(&mut self, text: &str);
    /// A string that is a value.
    fn string(&mut self, text: &str);
    /// Comes before each value of an object.
    fn key(&mut self, key: &str);
    /// Starts an array or an object.
    fn open(&mut self, container: Container);
    /// Ends the one that was started last.
    fn close(&mut self, container: Container);

    /// Offers a whole object as compact text. A sink that declines gets its pieces.
    fn takes_printed(&mut self, _object: &str) -> bool {
        false
    }

    /// Like [`string`](Self::string), for a sink that keeps the common words ready.
    fn word(&mut self, word: Word) {
        self.string(word.as_str());
    }

    /// Like [`key`](Self::key), for such a sink.
    fn keyword(&mut self, word: Word) {
        self.key(word.as_str());
    }
}

/// A value with children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// `[…]`
    Array,
    /// `{…}`
    Object,
}

named_enum! {
    /// What most schemas say many times. None needs an escape.
    #[allow(missing_docs, reason = "each stands for its text")]
    pub enum Word {
        Type = "type",
        Description = "description",
        Properties = "properties",
        Required = "required",
        AdditionalProperties = "additionalProperties",
        PropertyOrdering = "propertyOrdering",
        Items = "items",
        PrefixItems = "prefixItems",
        Enum = "enum",
        Const = "const",
        AnyOf = "anyOf",
        OneOf = "oneOf",
        Nullable = "nullable",
        Ref = "$ref",
        Defs = "$defs",
        Default = "default",
        Title = "title",
        Format = "format",
        Minimum = "minimum",
        Maximum = "maximum",
        String = "string",
        Number = "number",
        Integer = "integer",
        Boolean = "boolean",
        Array = "array",
        Object = "object",
        Null = "null",
    }
}

impl Word {
    /// Each has the place that `as usize` gives it.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }
}

impl Value {
    pub(crate) fn pour(&self, sink: &mut impl Sink) {
        match &self.data {
            Data::Null => sink.null(),
            Data::Bool(flag) => sink.flag(*flag),
            Data::Number(text) => sink.number(text),
            Data::String(text) => sink.string(text),
            Data::Array(items) => {
                sink.open(Container::Array);
                items.iter().for_each(|item| item.pour(sink));
                sink.close(Container::Array);
            }
            Data::Object(members) => {
                sink.open(Container::Object);
                for (key, member) in members.iter() {
                    sink.key(key);
                    member.pour(sink);
                }
                sink.close(Container::Object);
            }
            Data::Printed(printed) if sink.takes_printed(printed.text()) => {}
            Data::Printed(printed) => printed.tree().pour(sink),
        }
    }
}

//! Sets of JSON types.

use std::ops::{BitAnd, BitOr, Sub};

use crate::json::{Data, Value};
use crate::util::{Text, word};

/// A bit set of JSON types. `number` is two bits, integers and fractions, so that intersecting it
/// with `integer` needs no special case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Types(u8);

impl Types {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const NULL: Self = Self(1);
    pub(crate) const BOOLEAN: Self = Self(2);
    pub(crate) const INTEGER: Self = Self(4);
    pub(crate) const FRACTION: Self = Self(8);
    pub(crate) const NUMBER: Self = Self(4 | 8);
    pub(crate) const STRING: Self = Self(16);
    pub(crate) const ARRAY: Self = Self(32);
    pub(crate) const OBJECT: Self = Self(64);
    pub(crate) const ALL: Self = Self(127);

    pub(crate) const NAMED: [(&str, Self); 7] = [
        ("string", Self::STRING),
        ("number", Self::NUMBER),
        ("integer", Self::INTEGER),
        ("boolean", Self::BOOLEAN),
        ("array", Self::ARRAY),
        ("object", Self::OBJECT),
        ("null", Self::NULL),
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(known, _)| *known == name).map(|(_, types)| *types)
    }

    pub(crate) fn of(value: &Value) -> Self {
        match value.opened() {
            Data::Null | Data::Verbatim(_) => Self::NULL,
            Data::Bool(_) => Self::BOOLEAN,
            Data::Number(_) if value.as_decimal().is_some_and(|n| n.is_integer()) => Self::INTEGER,
            Data::Number(_) => Self::FRACTION,
            Data::String(_) => Self::STRING,
            Data::Array(_) => Self::ARRAY,
            Data::Object(_) => Self::OBJECT,
        }
    }

    pub(crate) fn admits(self, value: &Value) -> bool {
        match value.data {
            Data::Number(_) if self.contains(Self::NUMBER) => true,
            _ => self.overlaps(Self::of(value)),
        }
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    /// The fewest JSON Schema types that cover this set, with their names.
    pub(crate) fn each(self) -> impl Iterator<Item = (&'static str, Self)> {
        let has_fractions = self.overlaps(Self::FRACTION);
        Self::NAMED.iter().copied().filter(move |&(_, one)| match one {
            Self::NUMBER => has_fractions,
            Self::INTEGER => self.overlaps(one) && !has_fractions,
            _ => self.overlaps(one),
        })
    }

    /// Whether the set is a single type, counting `number` as one.
    pub(crate) fn is_one(self) -> bool {
        self.0.is_power_of_two() || self == Self::NUMBER
    }

    pub(crate) fn names(self) -> impl Iterator<Item = &'static str> {
        self.each().map(|(name, _)| name)
    }

    /// The name of one type.
    fn name(self) -> Text {
        match self {
            Self::STRING => word!("string"),
            Self::INTEGER => word!("integer"),
            Self::BOOLEAN => word!("boolean"),
            Self::ARRAY => word!("array"),
            Self::OBJECT => word!("object"),
            Self::NULL => word!("null"),
            _ => word!("number"),
        }
    }

    /// The value of a `type` keyword.
    pub(crate) fn to_value(self) -> Value {
        if self.is_one() {
            self.name().into()
        } else {
            Value::array(self.each().map(|(_, one)| one.name().into()))
        }
    }
}

impl BitAnd for Types {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for Types {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Self> for Types {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

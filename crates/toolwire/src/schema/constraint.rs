//! Keywords that test one value without a subschema.

use std::cmp::Ordering;

use super::{PatternId, Types};
use crate::json::Value;
use crate::util::named_enum;

named_enum! {
    pub(crate) enum ConstraintKind {
        Format = "format",
        Minimum = "minimum",
        ExclusiveMinimum = "exclusiveMinimum",
        Maximum = "maximum",
        ExclusiveMaximum = "exclusiveMaximum",
        MultipleOf = "multipleOf",
        MinLength = "minLength",
        MaxLength = "maxLength",
        Pattern = "pattern",
        MinItems = "minItems",
        MaxItems = "maxItems",
        UniqueItems = "uniqueItems",
        MinProperties = "minProperties",
        MaxProperties = "maxProperties",
    }
}

impl ConstraintKind {
    /// The types that the keyword constrains. `format` may describe a number, but refuses none.
    pub(crate) fn applies_to(self) -> Types {
        use ConstraintKind::*;
        match self {
            Minimum | ExclusiveMinimum | Maximum | ExclusiveMaximum | MultipleOf => Types::NUMBER,
            MinLength | MaxLength | Pattern | Format => Types::STRING,
            MinItems | MaxItems | UniqueItems => Types::ARRAY,
            MinProperties | MaxProperties => Types::OBJECT,
        }
    }

    /// For a bound, how values must compare with it: `Greater` for a minimum, `Less` for a maximum.
    pub(crate) fn side(self) -> Option<Ordering> {
        use ConstraintKind::*;
        match self {
            Minimum | ExclusiveMinimum | MinLength | MinItems | MinProperties => {
                Some(Ordering::Greater)
            }
            Maximum | ExclusiveMaximum | MaxLength | MaxItems | MaxProperties => {
                Some(Ordering::Less)
            }
            Format | MultipleOf | Pattern | UniqueItems => None,
        }
    }

    pub(crate) fn is_exclusive(self) -> bool {
        matches!(self, Self::ExclusiveMinimum | Self::ExclusiveMaximum)
    }

    /// Whether it bounds a count of characters, items or properties.
    pub(crate) fn is_size(self) -> bool {
        self.side().is_some() && self.applies_to() != Types::NUMBER
    }
}

#[derive(Clone)]
pub(crate) struct Constraint {
    pub(crate) kind: ConstraintKind,
    pub(crate) value: Value,
    /// Set for [`ConstraintKind::Pattern`].
    pub(crate) pattern: Option<PatternId>,
}

impl Constraint {
    pub(crate) fn new(kind: ConstraintKind, value: Value) -> Self {
        Self { kind, value, pattern: None }
    }

    pub(crate) fn count(&self) -> usize {
        self.value.as_count().unwrap_or_default()
    }
}

//! Keywords that hold no subschema.

use foldhash::{HashSet, HashSetExt};

use super::{Validator, formats};
use crate::json::{Data, Value, quoted};
use crate::limits::{self, Limit};
use crate::schema::{Constraint, ConstraintKind, Draft, Match, Node, PatternId, Types};
use crate::util::{Path, listed};

impl Validator<'_> {
    pub(super) fn scalar_keywords(&mut self, node: &Node, value: &Value, path: &Path<'_>) -> bool {
        let got = |expected: String| format!("expected {expected}, got {}", value.excerpt());
        if node.types == Types::NONE {
            return self.refuse(path, || "no value is allowed here".to_owned());
        }
        if let Some(constant) = node.constant.as_deref().filter(|constant| *constant != value) {
            return self.refuse(path, || got(constant.excerpt()));
        }
        if let Some(values) = &node.values
            && !values.contains(value)
        {
            return self.refuse(path, || got(one_of(values.items())));
        }
        if !self.has_type(node.types, value) {
            return self.refuse(path, || got(expected_types(node.types) + &range(node)));
        }
        self.all(&node.constraints, |validator, constraint| {
            validator.satisfies(constraint, value)
                || validator.refuse(path, || explain(constraint, value))
        })
    }

    fn has_type(&self, types: Types, value: &Value) -> bool {
        match &value.data {
            // Draft 4 goes by how a number is written, so `1.0` is no integer there.
            Data::Number(text)
                if self.graph.draft == Draft::V4 && text.contains(['.', 'e', 'E']) =>
            {
                types.overlaps(Types::FRACTION)
            }
            _ => types.admits(value),
        }
    }

    fn satisfies(&mut self, constraint: &Constraint, value: &Value) -> bool {
        let Constraint { kind, value: operand, pattern } = constraint;
        if !kind.applies_to().admits(value) || (!self.checks_strings && value.as_str().is_some()) {
            return true;
        }
        if let Some(side) = kind.side() {
            let order = match size(value) {
                Some(size) => size.cmp(&constraint.count()),
                None => value.as_decimal().cmp(&operand.as_decimal()),
            };
            return order == side || (order.is_eq() && !kind.is_exclusive());
        }
        let text = value.as_str().unwrap_or_default();
        match (kind, pattern, value.as_decimal().zip(operand.as_decimal())) {
            (_, Some(pattern), _) => self.matches(*pattern, text),
            (_, _, Some((number, divisor))) => number.is_multiple_of(divisor),
            (ConstraintKind::UniqueItems, ..) => {
                self.spend(value.items().len()) && repeated(value.items()).is_none()
            }
            _ => {
                !self.check_formats || formats::is_valid(operand.as_str().unwrap_or_default(), text)
            }
        }
    }

    pub(super) fn matches(&mut self, pattern: PatternId, text: &str) -> bool {
        let pattern = &self.graph.patterns[pattern];
        if !self.spend(text.len() / 16) {
            return false;
        }
        let Match { verdict, steps } = pattern.matches(text);
        self.backtracked = self.backtracked.saturating_add(steps);
        match verdict {
            Some(verdict)
                if self.backtracked / limits::COSTLY_MATCHES
                    <= self.graph.limits.get(Limit::PatternSteps) =>
            {
                verdict
            }
            _ => {
                let subject = format!("matching the pattern {}", quoted(&pattern.source));
                self.exceed(self.graph.limits.message(Limit::PatternSteps, &subject))
            }
        }
    }
}

/// The bounds to add to a type error, so that a model that corrects the type gets the range right
/// too.
fn range(node: &Node) -> String {
    let bound =
        |kind| node.constraints.iter().find(|constraint| constraint.kind == kind).map(|c| &c.value);
    match (bound(ConstraintKind::Minimum), bound(ConstraintKind::Maximum)) {
        (Some(low), Some(high)) if Types::NUMBER.contains(node.types) => {
            format!(" from {low} to {high}")
        }
        _ => String::new(),
    }
}

fn size(value: &Value) -> Option<usize> {
    match &value.data {
        Data::String(text) => Some(text.chars().count()),
        Data::Array(items) => Some(items.len()),
        Data::Object(members) => Some(members.len()),
        _ => None,
    }
}

fn repeated(items: &[Value]) -> Option<&Value> {
    let mut seen = HashSet::with_capacity(items.len());
    items.iter().find(|item| !seen.insert(*item))
}

pub(crate) fn expected_types(types: Types) -> String {
    let with_article = |name: &str| match name {
        "null" => name.to_owned(),
        "integer" | "array" | "object" => format!("an {name}"),
        _ => format!("a {name}"),
    };
    listed(types.names().map(with_article), "or")
}

pub(crate) fn one_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    const SHOWN: usize = 20;
    let mut values = values.into_iter();
    let mut shown: Vec<String> = values.by_ref().take(SHOWN).map(Value::excerpt).collect();
    match values.count() {
        0 if shown.is_empty() => return "no value".to_owned(),
        0 => {}
        more => shown.push(format!("one of {more} others")),
    }
    listed(shown, "or")
}

fn explain(constraint: &Constraint, value: &Value) -> String {
    use ConstraintKind::*;
    let (operand, found) = (&constraint.value, value.excerpt());
    let size = size(value).unwrap_or_default();
    match constraint.kind {
        Minimum => format!("expected at least {operand}, got {found}"),
        Maximum => format!("expected at most {operand}, got {found}"),
        ExclusiveMinimum => format!("expected more than {operand}, got {found}"),
        ExclusiveMaximum => format!("expected less than {operand}, got {found}"),
        MultipleOf => format!("expected a multiple of {operand}, got {found}"),
        MinLength => format!("expected a length of at least {operand}, got {size}"),
        MaxLength => format!("expected a length of at most {operand}, got {size}"),
        MinItems => format!("expected {operand} or more items, got {size}"),
        MaxItems => format!("expected {operand} or fewer items, got {size}"),
        MinProperties => format!("expected {operand} or more properties, got {size}"),
        MaxProperties => format!("expected {operand} or fewer properties, got {size}"),
        Pattern => {
            format!("expected a match for {}, got {found}", operand.as_str().unwrap_or_default())
        }
        Format => format!("expected the format {operand}, got {found}"),
        UniqueItems => {
            let twice = repeated(value.items()).map(Value::excerpt).unwrap_or_default();
            format!("expected different items, got {twice} twice")
        }
    }
}

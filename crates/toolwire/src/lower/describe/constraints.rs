//! Bounds, patterns and formats.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::json::Decimal;
use crate::json::Value;
use crate::schema::{Constraint, ConstraintKind, Types};

type Few<'a> = SmallVec<[&'a Constraint; 4]>;

/// Sentences for constraints, which must all be on one type. `has_format` tells whether the model
/// is shown a format, which makes a long pattern beside it redundant.
pub(crate) fn describe_constraints(constraints: &[&Constraint], has_format: bool) -> Vec<String> {
    let telling: Few<'_> = constraints
        .iter()
        .copied()
        .filter(|constraint| !goes_without_saying(constraint, has_format))
        .collect();
    let bounds = |side| {
        telling.iter().copied().filter(|constraint| constraint.kind.side() == Some(side)).collect()
    };
    let (lows, highs): (Few<'_>, Few<'_>) = (bounds(Ordering::Greater), bounds(Ordering::Less));
    let range = match (&lows[..], &highs[..]) {
        ([low], [high]) if !low.kind.is_exclusive() && !high.kind.is_exclusive() => {
            Some(if low.value == high.value {
                format!("Exactly {}.", amount(high))
            } else {
                format!("From {} to {}.", spoken(&low.value), amount(high))
            })
        }
        _ => None,
    };

    let has_range = range.is_some();
    let others =
        telling.into_iter().filter(|constraint| !has_range || constraint.kind.side().is_none());
    range.into_iter().chain(others.map(sentence)).collect()
}

/// Formats that only name a machine's number type.
pub(crate) fn is_machine_format(format: &str) -> bool {
    let name = format.trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(name, "int" | "uint" | "float" | "double")
}

fn goes_without_saying(constraint: &Constraint, has_format: bool) -> bool {
    // Generators bound every integer by what JavaScript, or 32 or 64 bits, can hold.
    const MACHINE_LIMITS: [i64; 5] =
        [(1 << 53) - 1, 1 - (1 << 53), (1 << 31) - 1, -(1 << 31), i64::MAX];
    let is_machine_limit = |bound: Decimal<'_>| match bound.to_i64() {
        Some(bound) => MACHINE_LIMITS.contains(&bound),
        None => ["-9223372036854775808", "18446744073709551615"].map(Decimal::new).contains(&bound),
    };
    let text = constraint.value.as_str().unwrap_or_default();
    match constraint.kind {
        ConstraintKind::Pattern => has_format && text.len() > 60,
        ConstraintKind::Format => is_machine_format(text),
        kind if kind.is_size() && kind.side() == Some(Ordering::Greater) => constraint.count() == 0,
        _ if constraint.value.as_count().is_some_and(|count| count < 1 << 30) => false,
        _ => constraint.value.as_decimal().is_some_and(is_machine_limit),
    }
}

fn sentence(constraint: &Constraint) -> String {
    use ConstraintKind::*;
    let text = constraint.value.as_str().unwrap_or_default();
    match constraint.kind {
        MinLength | MinItems | MinProperties if constraint.count() == 1 => "Not empty.".to_owned(),
        Minimum | MinLength | MinItems | MinProperties => {
            format!("At least {}.", amount(constraint))
        }
        Maximum | MaxLength | MaxItems | MaxProperties => {
            format!("At most {}.", amount(constraint))
        }
        ExclusiveMinimum => format!("More than {}.", spoken(&constraint.value)),
        ExclusiveMaximum => format!("Less than {}.", spoken(&constraint.value)),
        MultipleOf => format!("A multiple of {}.", spoken(&constraint.value)),
        Pattern => format!("Must match /{text}/."),
        Format => format!("Format: {text}."),
        UniqueItems => "No duplicates.".to_owned(),
    }
}

fn amount(bound: &Constraint) -> String {
    let unit = match bound.kind.applies_to() {
        Types::STRING => "character",
        Types::ARRAY => "item",
        Types::OBJECT => "key",
        _ => return spoken(&bound.value),
    };
    format!("{} {unit}{}", spoken(&bound.value), if bound.count() == 1 { "" } else { "s" })
}

/// A value for a sentence. `5.0` is `5` there, since some languages' JSON cannot tell the two apart
/// and a tool should compile alike from all of them.
pub(crate) fn spoken(value: &Value) -> String {
    let text = value.to_string();
    let has_fraction =
        value.as_decimal().is_some() && text.contains('.') && !text.contains(['e', 'E']);
    if has_fraction { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

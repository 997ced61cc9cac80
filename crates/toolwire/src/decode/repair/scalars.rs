//! Scalars, enums and JSON text.

use super::{Fit, Reading, Repairer, spelling};
use crate::diagnostics::RepairCode;
use crate::json::{Data, Value, in_prose, is_number};
use crate::lower::plan::{Choice, WireId};
use crate::schema::Types;
use crate::util::Text;

pub(super) fn typed(types: Types, value: &Value) -> Reading {
    // In much of the world, "10.000" is ten thousand.
    let may_be_thousands =
        !types.overlaps(Types::FRACTION) && value.text().trim().ends_with(".000");
    match unquoted(value).filter(|_| !may_be_thousands) {
        _ if types.admits(value) => Reading::of(value, Fit::Whole),
        Some(bare) if types.admits(&bare) => {
            Reading::of(&bare, Fit::Whole).after(RepairCode::QuotedScalar)
        }
        _ => Reading::of(value, Fit::None),
    }
}

/// The number, boolean or null that a string spells. A number keeps its text, and so every digit.
fn unquoted(value: &Value) -> Option<Value> {
    Some(match value.as_str()?.trim() {
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        "null" | "None" => Value::NULL,
        number if is_number(number) => Data::Number(Text::copy(number)).into(),
        _ => return None,
    })
}

/// Whether a value is what models write in place of leaving a property out: null, `""`, `"null"` or
/// `"None"`.
pub(super) fn is_placeholder(value: &Value) -> bool {
    value.is_null()
        || value.as_str() == Some("")
        || unquoted(value).is_some_and(|bare| bare.is_null())
}

pub(super) fn choice(choice: &Choice, value: &Value) -> Reading {
    let shown = choice.on_wire();
    let member = |index: usize, code| Reading::of(&shown[index], Fit::Whole).after(code);
    let position = |value: &Value| choice.values.iter().position(|known| known == value);
    if shown.contains(value) {
        return Reading::of(value, Fit::Whole);
    }
    if let Some(index) = position(value) {
        return member(index, RepairCode::SourceForm);
    }
    if let Some(index) = unquoted(value).and_then(|bare| position(&bare)) {
        return member(index, RepairCode::QuotedScalar);
    }
    let written = match &value.data {
        Data::String(text) | Data::Number(text) => Some(spelling::plain(text)),
        Data::Bool(flag) => Some(flag.to_string()),
        _ => None,
    };
    let is_alike =
        |known: &Value| written.is_some() && known.as_str().map(spelling::plain) == written;
    let mut alike = (0..shown.len())
        .filter(|&index| is_alike(&shown[index]) || is_alike(&choice.values[index]));
    match (alike.next(), alike.next()) {
        (Some(only), None) => member(only, RepairCode::RespelledEnum),
        (Some(first), Some(second)) => Reading::ambiguous(value, &shown[first], &shown[second]),
        _ => Reading::of(value, if choice.types.admits(value) { Fit::Partial } else { Fit::None }),
    }
}

impl Repairer<'_> {
    /// Repairs only the syntax of JSON text. The value inside is repaired afterwards, by the source
    /// plan.
    pub(super) fn json_text(&mut self, id: WireId, value: &Value) -> Reading {
        let as_text = |value: &Value| Value::from(value.to_string());
        if let Some(text) = value.as_text() {
            match self.plan.parse(text) {
                Ok(held) if held.is_null() && !self.admits(id, &held) => {
                    return Reading::of(value, Fit::Partial);
                }
                Ok(_) => return Reading::of(value, Fit::Whole),
                Err(_) if in_prose::opens_json(text) || text.starts_with('"') => {
                    return match self.parse(value) {
                        Ok(parsed) => Reading { value: as_text(&parsed.value), ..parsed },
                        Err(refusal) => refusal,
                    };
                }
                Err(_) => {}
            }
        }
        if value.is_container() || self.admits(id, value) {
            Reading::of(&as_text(value), Fit::Whole).after(RepairCode::SourceForm)
        } else {
            Reading::of(value, Fit::None)
        }
    }
}

//! Scalars and JSON text.

use super::{Fit, Reading, Repairer};
use crate::diagnostics::RepairCode;
use crate::json::{Data, Value, in_prose, is_number, to_json_text};
use crate::lower::plan::WireId;
use crate::schema::Types;
use crate::util::Text;

/// The number, boolean or null that a string spells. A number keeps its text, and so every digit.
pub(super) fn unquoted(value: &Value) -> Option<Value> {
    Some(match value.as_str()?.trim() {
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        "null" | "None" => Value::NULL,
        number if is_number(number) => Data::Number(Text::copy(number)).into(),
        _ => return None,
    })
}

/// The digits of an integer that has only one spelling. `1.10` or `12e3` may have been a version or
/// a code, and a server that parsed it may have changed it already.
fn digits(value: &Value) -> Option<Value> {
    let Data::Number(text) = &value.data else { return None };
    (!text.contains(['.', 'e', 'E']) && *text != "-0").then(|| text.clone().into())
}

impl Repairer<'_> {
    pub(super) fn typed(&mut self, id: WireId, value: &Value) -> Reading {
        let types = self.plan[id].types();
        if types.admits(value) {
            return Reading::of(value, Fit::Whole);
        }
        // In much of the world, "10.000" is ten thousand.
        let may_be_thousands =
            !types.overlaps(Types::FRACTION) && value.text().trim().ends_with(".000");
        if let Some(bare) = unquoted(value).filter(|bare| !may_be_thousands && types.admits(bare)) {
            return Reading::of(&bare, Fit::Whole).after(RepairCode::QuotedScalar);
        }
        if types.overlaps(Types::OBJECT) && value.as_array().is_some_and(<[_]>::is_empty) {
            return Reading::of(&Value::empty_object(), Fit::Whole)
                .after(RepairCode::EmptyListAsObject);
        }
        match digits(value).filter(|_| types.overlaps(Types::STRING)) {
            // A timestamp's digits are no `date-time`, even where formats are not enforced.
            Some(text) if self.admits_by(self.validator.checking_formats(), id, &text) => {
                Reading::of(&text, Fit::Whole).after(RepairCode::IntegerAsString)
            }
            _ => Reading::of(value, Fit::None),
        }
    }

    /// Repairs only the syntax of JSON text. The value inside is repaired afterwards, by the source
    /// plan.
    pub(super) fn json_text(&mut self, id: WireId, value: &Value) -> Reading {
        if let Some(text) = value.as_text() {
            match self.plan.parse(text) {
                Ok(held) if held.is_null() && !self.admits(id, &held) => {
                    return Reading::of(value, Fit::Partial);
                }
                Ok(_) => return Reading::of(value, Fit::Whole),
                Err(_) if in_prose::opens_json(text) || text.starts_with('"') => {
                    return match self.parse(value) {
                        Ok(parsed) => Reading { value: to_json_text(&parsed.value), ..parsed },
                        Err(refusal) => refusal,
                    };
                }
                Err(_) => {}
            }
        }
        if value.is_container() || self.admits(id, value) {
            Reading::of(&to_json_text(value), Fit::Whole).after(RepairCode::SourceForm)
        } else {
            Reading::of(value, Fit::None)
        }
    }
}

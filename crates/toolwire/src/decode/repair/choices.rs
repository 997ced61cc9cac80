//! Enums and constants.

use foldhash::HashMap;

use super::scalars::unquoted;
use super::{Fit, Reading, Repairer, spelling};
use crate::diagnostics::RepairCode;
use crate::json::{Data, Value};
use crate::lower::plan::{Choice, WireId};

/// The positions of an enum's members, by their plain spelling on the wire or in the source.
pub(super) type Spellings = HashMap<String, Vec<usize>>;

impl Repairer<'_> {
    pub(super) fn choice(&mut self, id: WireId, choice: &Choice, value: &Value) -> Reading {
        let shown = choice.on_wire();
        let member = |index: usize, code| Reading::of(&shown[index], Fit::Whole).after(code);
        if choice.restore(value).is_some() {
            return Reading::of(value, Fit::Whole);
        }
        if let Some(index) = choice.position(value) {
            return member(index, RepairCode::SourceForm);
        }
        let bare = unquoted(value).and_then(|bare| choice.position(&bare));
        match (bare, self.members_like(id, choice, value)) {
            // "None" may be Python's null, or the member "none".
            (Some(first), &[second, ..]) if choice.values[first].is_null() && first != second => {
                Reading::ambiguous(value, &shown[first], &shown[second])
            }
            (Some(index), _) => member(index, RepairCode::QuotedScalar),
            (None, &[only]) => member(only, RepairCode::RespelledEnum),
            (None, &[first, second, ..]) => {
                Reading::ambiguous(value, &shown[first], &shown[second])
            }
            (None, []) if choice.types.admits(value) => Reading::of(value, Fit::Partial),
            (None, []) => Reading::of(value, Fit::None),
        }
    }

    /// The positions of the members that differ from `value` only in case, separators or quotes.
    pub(super) fn members_like(&mut self, id: WireId, choice: &Choice, value: &Value) -> &[usize] {
        let written = match &value.data {
            Data::String(text) | Data::Number(text) => spelling::plain(text),
            Data::Bool(flag) => flag.to_string(),
            _ => return &[],
        };
        let spellings = self.spellings.entry(id).or_insert_with(|| spellings(choice));
        spellings.get(&written).map_or(&[], Vec::as_slice)
    }
}

fn spellings(choice: &Choice) -> Spellings {
    let mut spellings = Spellings::default();
    for (position, pair) in choice.on_wire().iter().zip(&choice.values).enumerate() {
        for text in [pair.0, pair.1].into_iter().filter_map(Value::as_str) {
            let positions = spellings.entry(spelling::plain(text)).or_default();
            if positions.last() != Some(&position) {
                positions.push(position);
            }
        }
    }
    spellings
}

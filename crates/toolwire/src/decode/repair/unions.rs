//! Unions: a reading without repairs wins, and two repaired readings that differ are ambiguous.

use super::{Fit, Reading, Repairer, Within};
use crate::decode::codec::{self, Branches};
use crate::diagnostics::{Repair, RepairCode};
use crate::json::Value;
use crate::lower::plan::{Union, WireId};

impl Repairer<'_> {
    pub(super) fn union(
        &mut self,
        id: WireId,
        union: &Union,
        value: &Value,
        within: Within,
    ) -> Reading {
        let key = (id, value.identity(), within);
        if let Some((_, known)) = self.known.get(&key) {
            return known.clone();
        }
        let reading = self.choose(id, union, value, within);
        // Cloning the repairs counts as work, or nested unions could multiply them without limit.
        self.steps = self.steps.saturating_add(reading.repairs.len());
        self.known.insert(key, (value.clone(), reading.clone()));
        reading
    }

    fn choose(&mut self, id: WireId, union: &Union, value: &Value, within: Within) -> Reading {
        // Most parts of a failed call are fine, so the branch that restoring would take goes first.
        let usual = Branches::new(self.plan).fitting(id, union, value);
        let others = union.branches.iter().copied().filter(|&branch| Some(branch) != usual);
        let mut valid: Vec<(Option<Value>, Reading)> = Vec::new();
        let mut invalid: Vec<(WireId, Reading)> = Vec::new();
        for branch in usual.into_iter().chain(others) {
            let reading = self.read(branch, value, within);
            match self.meaning(branch, &reading) {
                Some(_) if reading.repairs.is_empty() => return reading,
                Some(meaning) if valid.iter().any(|(known, _)| *known == meaning) => {}
                Some(meaning) => valid.push((meaning, reading)),
                None => invalid.push((branch, reading)),
            }
        }
        let is_string_branch = |(branch, reading): &(WireId, Reading)| {
            reading.is_exact() && self.admits_respelled(*branch, value)
        };
        if !valid.is_empty() && invalid.iter().any(is_string_branch) {
            valid.clear();
        }
        if valid.iter().any(|(meaning, _)| meaning.is_none()) && self.may_be_member(id, value) {
            valid.retain(|(meaning, _)| meaning.is_some());
        }
        // An integer that some branch takes as a number was meant as one, even if it is out of range.
        let mut readings =
            valid.iter().map(|(_, one)| one).chain(invalid.iter().map(|(_, one)| one));
        let is_number = |one: &Reading| {
            let least = if value.is_container() { Fit::Whole } else { Fit::Partial };
            one.fit >= least && !one.has_repair(RepairCode::IntegerAsString)
        };
        if readings.any(is_number) {
            valid.retain(|(_, one)| !one.has_repair(RepairCode::IntegerAsString));
        }
        // If a branch takes the value itself, another branch does not get it as a list of one item.
        let meanings: Vec<Value> =
            valid.iter().filter_map(|(meaning, _)| meaning.clone()).collect();
        valid.retain(|(meaning, reading)| {
            let item = meaning.as_ref().and_then(|list| list.items().first());
            !(reading.repairs.contains(&Repair::here(RepairCode::LoneValue))
                && item.is_some_and(|item| meanings.contains(item)))
        });
        match &valid[..] {
            [] => self.likeliest(invalid, value),
            [(_, only)] => only.clone(),
            [(_, first), (_, second), ..] => Reading::ambiguous(value, &first.value, &second.value),
        }
    }

    /// Whether a string would fit without its padding or in one case, and so may be meant as a string. The
    /// author's own validator may take it as it is, since JSON Schema cannot say `/i` or `trim`.
    fn admits_respelled(&mut self, branch: WireId, value: &Value) -> bool {
        let Some(text) = value.as_str().map(str::trim) else { return false };
        self.steps = self.steps.saturating_add(text.len() / 8);
        let spellings = [text.to_owned(), text.to_lowercase(), text.to_uppercase()];
        spellings.iter().any(|spelling| self.admits(branch, &spelling.as_str().into()))
    }

    /// What a reading stands for in the source: `None` if it is invalid, and `Some(None)` for
    /// absence.
    fn meaning(&mut self, branch: WireId, reading: &Reading) -> Option<Option<Value>> {
        if reading.fit != Fit::Whole || !reading.faults.is_empty() {
            return None;
        }
        let restored = codec::restore(self.plan, branch, &reading.value);
        let is_valid = restored.problems.is_empty()
            && restored.value.as_ref().is_none_or(|value| self.admits(branch, value));
        is_valid.then_some(restored.value)
    }

    /// Of the invalid readings, the one whose problems will tell the model most.
    fn likeliest(&self, readings: Vec<(WireId, Reading)>, value: &Value) -> Reading {
        let mut branches = Branches::new(self.plan);
        let best = readings.iter().rev().max_by_key(|(branch, reading)| {
            let keeps_type =
                std::mem::discriminant(&reading.value.data) == std::mem::discriminant(&value.data);
            let likeness = branches.likeness(*branch, &reading.value);
            (reading.fit > Fit::None, keeps_type, likeness, reading.fit, !reading.faults.is_empty())
        });
        best.map_or_else(|| Reading::of(value, Fit::None), |(_, reading)| reading.clone())
    }
}

//! Unions: an exact reading wins, and two different lenient ones are ambiguous.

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
        // Copies of repairs count as work, or nested unions could multiply them unseen.
        self.steps = self.steps.saturating_add(reading.repairs.len());
        self.known.insert(key, (value.clone(), reading.clone()));
        reading
    }

    fn choose(&mut self, id: WireId, union: &Union, value: &Value, within: Within) -> Reading {
        // Most of a failed call is sound, and needs only the branch that restoring would take.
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
        // A value that has a branch of its own is no lone item of another.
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

    /// What a valid reading stands for in the source: a value, or absence.
    fn meaning(&mut self, branch: WireId, reading: &Reading) -> Option<Option<Value>> {
        if reading.fit != Fit::Whole || !reading.faults.is_empty() {
            return None;
        }
        let restored = codec::restore(self.plan, branch, &reading.value);
        let is_valid = restored.problems.is_empty()
            && restored.value.as_ref().is_none_or(|value| self.admits(branch, value));
        is_valid.then_some(restored.value)
    }

    /// The reading whose problems will tell the model most.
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

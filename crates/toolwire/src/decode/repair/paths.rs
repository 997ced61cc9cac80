//! Nested values that came as flat keys, as Gemini sends at times: `stops[0].town`.

use std::collections::BTreeMap;

use super::{Reading, Repairer};
use crate::diagnostics::{ErrorCode, Problem, Repair, RepairCode};
use crate::json::{Member, Value};
use crate::limits;
use crate::lower::plan::{Form, Object, WireId};
use crate::schema::{Additional, Types};
use crate::util::{NameMap, Text};

/// What is left of a key below some value, with the value at its end.
type Leaf<'a> = (&'a str, &'a Value);

impl Repairer<'_> {
    /// Puts the keys that spell a path into a declared property together into that property's value.
    pub(super) fn nest_paths(
        &mut self,
        object: &Object,
        members: Vec<Member>,
        reading: &mut Reading,
    ) -> Vec<Member> {
        // Where the source admits other keys in so many words, one with a dot is just a key.
        if object.source_additional == Additional::Allowed {
            return members;
        }
        let mut leaves: NameMap<Vec<Leaf<'_>>> = NameMap::default();
        let mut kept = Vec::new();
        for member @ (key, value) in &members {
            match self.split_path(object, key) {
                Some((name, rest)) => leaves.entry(name.into()).or_default().push((rest, value)),
                None => kept.push(member.clone()),
            }
        }
        let mut nested = Vec::new();
        for (name, leaves) in leaves {
            let field = &object.fields[&name];
            if let Some(value) = self.gather(Some(field.node), &leaves, 0) {
                reading.repairs.push(Repair::at(RepairCode::PathKeys, field.step()));
                nested.push((name, value));
            } else {
                let message = "the keys that spell paths into this skip an item, clash or have two readings; nest its parts";
                let problem = Problem::new(field.step(), message);
                reading.faults.push(problem.coded(ErrorCode::AmbiguousValue));
            }
        }
        [kept, nested].concat()
    }

    /// For an undeclared key that leads into a declared object or list: its name, and the rest.
    fn split_path<'k>(&mut self, object: &Object, key: &'k Text) -> Option<(&'k str, &'k str)> {
        if object.fields.contains_key(key) || object.conditional.contains(key) {
            return None;
        }
        let (name, rest) = declared_head(object, key)?;
        let nodes = self.plan.alternatives(object.fields[name].node);
        self.steps = self.steps.saturating_add(nodes.len());
        let has_parts = |&node: &WireId| {
            matches!(self.plan[node].form, Form::Text)
                || self.plan[node].types().overlaps(Types::OBJECT | Types::ARRAY)
        };
        nodes.iter().any(has_parts).then_some((name, rest))
    }

    /// The one value that has these leaves. `node` is its node, where the plan has one.
    fn gather(&mut self, node: Option<WireId>, leaves: &[Leaf<'_>], depth: usize) -> Option<Value> {
        if let [("", value)] = leaves {
            return Some((*value).clone());
        }
        let plan = self.plan;
        let nodes = node.map(|node| plan.alternatives(node)).unwrap_or_default();
        self.steps = self.steps.saturating_add(nodes.len() + leaves.len());
        if depth == limits::VALUE_NESTING {
            return None;
        }
        let forms = || nodes.iter().map(|&node| &plan[node].form);
        let list =
            forms().find_map(|form| if let Form::List(list) = form { Some(list) } else { None });
        let object = forms()
            .find_map(|form| if let Form::Object(object) = form { Some(object) } else { None });
        let (mut items, mut members) =
            (BTreeMap::<usize, Vec<Leaf<'_>>>::new(), NameMap::default());
        for &(path, value) in leaves {
            let (step, rest, is_bare) = first_step(object.map(|object| &**object), path)?;
            // In a map, `a.b` may be one key as well as two.
            let is_map = forms().any(|form| matches!(form, Form::Object(_) | Form::Entries(_)));
            let is_declared = object.is_some_and(|object| object.fields.contains_key(step));
            if is_map && !is_declared && path.starts_with('.') && rest.starts_with('.') {
                return None;
            }
            match step.parse().ok().filter(|_| is_bare || list.is_some()) {
                Some(index) => items.entry(index).or_default().push((rest, value)),
                None => members.entry(step.into()).or_insert_with(Vec::new).push((rest, value)),
            }
        }
        if items.is_empty() {
            let member = |(name, leaves): (Text, Vec<Leaf<'_>>)| {
                let node = object.and_then(|object| Some(object.fields.get(&name)?.node));
                Some((name, self.gather(node, &leaves, depth + 1)?))
            };
            return Some(Value::object(
                members.into_iter().map(member).collect::<Option<Vec<_>>>()?,
            ));
        }
        // An item that is missing could only be invented, or the later ones moved.
        if !members.is_empty() || !items.keys().copied().eq(0..items.len()) {
            return None;
        }
        let item = |(index, leaves): (usize, Vec<Leaf<'_>>)| {
            self.gather(list.and_then(|list| list.item(index)), &leaves, depth + 1)
        };
        Some(Value::array(items.into_iter().map(item).collect::<Option<Vec<_>>>()?))
    }
}

/// Splits a key after the longest declared name that it starts with, and that a step follows.
fn declared_head<'k>(object: &Object, key: &'k str) -> Option<(&'k str, &'k str)> {
    let ends: Vec<usize> =
        key.match_indices(['.', '[']).map(|(end, _)| end).take(limits::VALUE_NESTING).collect();
    let mut splits = ends.into_iter().rev().map(|end| key.split_at(end));
    splits.find(|(name, rest)| rest.len() > 1 && object.fields.contains_key(*name))
}

/// Splits off `.name`, `['name']` or `[0]`, and tells whether the step stood bare in brackets.
fn first_step<'k>(object: Option<&Object>, path: &'k str) -> Option<(&'k str, &'k str, bool)> {
    if let Some(path) = path.strip_prefix('.') {
        let declared = object.and_then(|object| match object.fields.contains_key(path) {
            true => Some((path, "")),
            false => declared_head(object, path),
        });
        let (step, rest) =
            declared.unwrap_or_else(|| path.split_at(path.find(['.', '[']).unwrap_or(path.len())));
        return (!step.is_empty()).then_some((step, rest, false));
    }
    let (step, rest) = path.strip_prefix('[')?.split_once(']')?;
    let name = step.trim_matches(['\'', '"']);
    (!name.is_empty()).then_some((name, rest, name == step))
}

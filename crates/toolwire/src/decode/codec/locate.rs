//! From a path in the source's terms to the same place on the wire.

use std::fmt::Write;

use super::Branches;
use crate::json::Value;
use crate::lower::plan::{ENTRY_KEY, ENTRY_VALUE, Form, Holds, Plan, WireId};
use crate::schema::Types;
use crate::schema::validate::{expected_types, one_of};
use crate::util::{Path, unescape_step};

pub(crate) struct WireLocation {
    /// A JSON Pointer into the value on the wire. It continues into JSON text as if that were
    /// parsed.
    pub(crate) path: String,
    pub(crate) node: Option<WireId>,
    /// The node that contains this place.
    pub(crate) parent: Option<WireId>,
}

pub(crate) fn locate(plan: &Plan, wire: &Value, source_path: &str) -> WireLocation {
    let mut cursor = Cursor {
        plan,
        branches: Branches::new(plan),
        place: WireLocation { path: String::new(), node: Some(plan.root), parent: None },
        value: Some(wire),
    };
    for step in source_path.split('/').skip(1) {
        cursor.settle();
        cursor.place.parent = cursor.place.node;
        cursor.step(&unescape_step(step));
    }
    let node = cursor.place.node;
    cursor.settle();
    WireLocation { node, ..cursor.place }
}

/// What a node takes, in a few words.
pub(crate) fn expectation(plan: &Plan, id: WireId) -> String {
    match &plan[plan.resolve(id)].form {
        Form::Text => "JSON text in a string".to_owned(),
        Form::Choice(choice) => one_of(choice.on_wire()),
        Form::Entries(_) => {
            format!("an array of objects with a \"{ENTRY_KEY}\" and a \"{ENTRY_VALUE}\"")
        }
        Form::Union(union) => {
            let types = union.branches.iter().map(|&branch| plan[plan.resolve(branch)].types());
            expected_types(types.collect::<Types>())
        }
        _ => expected_types(plan[plan.resolve(id)].types()),
    }
}

struct Cursor<'a> {
    plan: &'a Plan,
    branches: Branches<'a>,
    place: WireLocation,
    value: Option<&'a Value>,
}

impl Cursor<'_> {
    /// Descends through unions and wrappers, which add no step to a path in the source.
    fn settle(&mut self) {
        while let (Some(id), Some(value)) = (self.place.node, self.value) {
            let id = self.plan.resolve(id);
            self.place.node = Some(id);
            match &self.plan[id].form {
                Form::Union(union) => self.place.node = self.branches.meant(id, union, value),
                Form::Object(object) if self.plan[id].is_wrapper() => match object.fields.first() {
                    Some((name, field)) if value.has(name) => self.enter(name, Some(field.node)),
                    _ => return,
                },
                _ => return,
            }
        }
    }

    fn step(&mut self, step: &str) {
        let plan = self.plan;
        let index = step.parse::<usize>().ok();
        match self.place.node.map(|id| &plan[plan.resolve(id)].form) {
            Some(Form::List(list)) => self.enter(step, index.and_then(|index| list.item(index))),
            Some(Form::Entries(entry)) => {
                let items = self.value.map(Value::items).unwrap_or_default();
                let has_key =
                    |item: &Value| item.get(ENTRY_KEY).and_then(Value::as_str) == Some(step);
                let Some(position) = items.iter().position(has_key) else {
                    return self.enter(step, None);
                };
                self.enter(&position.to_string(), None);
                self.enter(ENTRY_VALUE, plan[*entry].children().nth(1));
            }
            Some(Form::Object(object)) => {
                let is_direct = self.value.is_some_and(|value| value.has(step));
                let holder = object.fields.iter().find(|(_, field)| match &field.holds {
                    Holds::Property(source) => *source == step,
                    Holds::Item(own) => Some(*own) == index,
                    Holds::AdditionalProperties => !is_direct,
                    Holds::AdditionalItems(_) => true,
                    Holds::Content | Holds::Nothing => false,
                });
                let Some((name, field)) = holder else {
                    return self.enter(step, object.additional.schema());
                };
                self.enter(name, Some(field.node));
                match (&field.holds, index) {
                    (Holds::AdditionalItems(first), Some(index)) => {
                        self.step(&index.saturating_sub(*first).to_string())
                    }
                    (Holds::AdditionalProperties, _) => self.step(step),
                    _ => {}
                }
            }
            _ => self.enter(step, None),
        }
    }

    fn enter(&mut self, step: &str, node: Option<WireId>) {
        _ = write!(self.place.path, "{}", Path::Root.key(step));
        self.place.node = node;
        self.value = self.value.and_then(|value| {
            value.get(step).or_else(|| value.items().get(step.parse::<usize>().ok()?))
        });
    }
}

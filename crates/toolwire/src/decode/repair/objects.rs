//! Objects, and the wrappers that lowering made.

use super::{Fit, Reading, Repairer, Within};
use crate::diagnostics::{Repair, RepairCode};
use crate::json::Value;
use crate::json::in_prose::opens_json;
use crate::lower::plan::{Field, Form, Holds, Object, WireId};
use crate::schema::Additional;
use crate::util::{NameMap, Path};

impl Repairer<'_> {
    pub(super) fn object(&mut self, object: &Object, value: &Value) -> Reading {
        if let Some(map) = as_map(object, value.items()) {
            return self.object(object, &map).after(RepairCode::EntriesAsMap);
        }
        if let [only] = value.items()
            && only.as_object().is_some()
            && !may_be_entry(object, only)
        {
            return self.object(object, only).after(RepairCode::NeedlessWrapper);
        }
        if value.as_array().is_some_and(<[_]>::is_empty) {
            return self
                .object(object, &Value::empty_object())
                .after(RepairCode::EmptyListAsObject);
        }
        let Some(members) = value.as_object() else { return Reading::of(value, Fit::None) };
        let mut reading = Reading::of(value, Fit::Whole);
        let mut members = members.to_vec();
        if members.iter().any(|(key, _)| !object.fields.contains_key(key)) {
            members = self.settle_keys(object, members, &mut reading);
        }
        let mut read = NameMap::with_capacity_and_hasher(members.len(), Default::default());
        for (key, member) in members {
            let member = match (object.fields.get(&key), object.additional.schema()) {
                (Some(field), _) => self.field(field, &member, &mut reading),
                (None, Some(node)) => Some(
                    reading.absorb(Path::Root.key(&key), self.read(node, &member, Within::Other)),
                ),
                (None, None) => {
                    if object.source_additional == Additional::Forbidden {
                        reading.fit = Fit::Partial;
                    }
                    Some(member)
                }
            };
            read.extend(member.map(|member| (key, member)));
        }
        // Fill in required fields that may be empty, so that restoring picks the same union branch.
        for (name, field) in object.fields.iter().filter(|(_, field)| field.is_required) {
            match (&field.holds, &self.plan[field.node].form) {
                _ if read.contains_key(name) => {}
                _ if self.plan.takes_absence(field.node) => {
                    _ = read.insert(name.clone(), Value::NULL)
                }
                (
                    Holds::AdditionalProperties | Holds::AdditionalItems(_),
                    Form::Entries(_) | Form::List(_),
                ) => {
                    read.insert(name.clone(), Value::array([]));
                }
                (Holds::AdditionalProperties | Holds::Nothing, _) => {}
                _ => reading.fit = Fit::Partial,
            }
        }
        Reading { value: Value::object(read), ..reading }
    }

    /// Reads a field's value. `None` when the value is a placeholder that is dropped.
    fn field(&mut self, field: &Field, member: &Value, reading: &mut Reading) -> Option<Value> {
        let child = match (&field.holds, &self.plan[field.node].form, member.as_array()) {
            (Holds::Nothing, ..) => return Some(member.clone()),
            (&Holds::AdditionalItems(first), Form::List(list), Some(items)) => {
                self.items(list, items, first)
            }
            _ => self.read(field.node, member, Within::Other),
        };
        if self.is_dropped(field, member, &child) {
            reading.repairs.push(Repair::at(RepairCode::Placeholder, field.step()));
            return None;
        }
        Some(reading.absorb(field.step(), child))
    }

    /// Whether a field needs a real value. One that takes null for absence does not.
    pub(super) fn is_required(&self, field: &Field) -> bool {
        field.is_required
            && matches!(field.holds, Holds::Property(_) | Holds::Item(_))
            && !self.plan.takes_absence(field.node)
    }

    /// Reads the wrapper around a root that is not an object, or around a tagged branch. The
    /// wrapper is added if the model left it out.
    pub(super) fn wrapper(
        &mut self,
        id: WireId,
        object: &Object,
        value: &Value,
        within: Within,
    ) -> Reading {
        let Some((name, field)) = object.fields.first() else {
            return Reading::of(value, Fit::None);
        };
        let wrap = |content: Reading| Reading {
            value: Value::object([(name.clone(), content.value.clone())]),
            ..content
        };
        let is_wrapped = |value: &Value| matches!(value.members(), [(key, _)] if key == name);
        if let (true, [(_, content)]) = (is_wrapped(value), value.members()) {
            let content = self.read(field.node, content, within);
            return wrap(Reading { fit: content.fit.max(Fit::Partial), ..content });
        }
        if value.as_str().is_some_and(opens_json)
            && self.parse(value).is_ok_and(|parsed| is_wrapped(&parsed.value))
        {
            return self.stringified(id, value);
        }
        match self.read(field.node, value, within) {
            content if content.fit == Fit::None => content,
            content if content.repairs.first() == Some(&Repair::here(RepairCode::SourceForm)) => {
                wrap(content)
            }
            content => wrap(content).after(RepairCode::SourceForm),
        }
    }
}

/// The map that a list of `{"key", "value"}` spells, if the object is one and no key is repeated.
fn as_map(object: &Object, items: &[Value]) -> Option<Value> {
    let entry = |item: &Value| {
        Some((
            item["key"].as_text().filter(|_| may_be_entry(object, item))?.clone(),
            item["value"].clone(),
        ))
    };
    let is_map = object.fields.is_empty() && object.source_additional != Additional::Forbidden;
    let members: NameMap<Value> =
        items.iter().filter(|_| is_map).map(entry).collect::<Option<_>>()?;
    (!members.is_empty() && members.len() == items.len()).then(|| Value::object(members))
}

/// A list of one `{"key", "value"}` may as well mean the map with that one entry.
fn may_be_entry(object: &Object, item: &Value) -> bool {
    item.members().len() == 2
        && ["key", "value"].iter().all(|key| item.has(key) && !object.fields.contains_key(*key))
}

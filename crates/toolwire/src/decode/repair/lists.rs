//! Lists, and the maps and tuples that lowering made into something else.

use super::{Fit, Reading, Repairer, Within, placeholders, spelling};
use crate::diagnostics::RepairCode;
use crate::json::{Member, Value, in_prose};
use crate::lower::plan::{ENTRY_KEY, ENTRY_VALUE, Form, Holds, List, Object, WireId};
use crate::schema::Types;
use crate::util::{Path, Text};

impl Repairer<'_> {
    pub(super) fn list(
        &mut self,
        id: WireId,
        list: &List,
        value: &Value,
        within: Within,
    ) -> Reading {
        if let Some(items) = value.as_array() {
            return self.items(list, items, 0);
        }
        let opening = value.as_str().filter(|text| in_prose::opens_json(text));
        if opening.is_some_and(|text| !text.trim_start().starts_with('{')) {
            return self.stringified(id, value);
        }
        if let [(key, inner)] = value.members()
            && let Some(items) = inner.as_array()
            && in_prose::is_neutral(key)
            && list.rest.is_some_and(|item| !self.may_hold(item, key))
        {
            return self.items(list, items, 0).after(RepairCode::NeedlessWrapper);
        }
        let is_alone = match opening {
            Some(_) => match self.parse(value) {
                Ok(_) => true,
                Err(refusal) => return refusal,
            },
            None => {
                let is_declared =
                    |(key, _): &Member| list.rest.is_none_or(|item| self.may_hold(item, key));
                is_one_value(value)
                    && (value.as_object().is_none() || value.members().iter().any(is_declared))
            }
        };
        if is_alone && within != Within::List && list.prefix.is_empty() {
            let reading = self.items(list, std::slice::from_ref(value), 0);
            if reading.fit == Fit::Whole {
                return reading.after(RepairCode::LoneValue);
            }
        }
        Reading::of(value, Fit::None)
    }

    /// Reads a list's items. `first` is the index that the first item has in the source.
    pub(super) fn items(&mut self, list: &List, items: &[Value], first: usize) -> Reading {
        let mut reading = Reading::of(&Value::NULL, Fit::Whole);
        let read = |(index, item): (usize, &Value)| match list.item(index) {
            Some(node) => {
                reading.absorb(Path::Root.index(first + index), self.read(node, item, Within::List))
            }
            None => item.clone(),
        };
        let value = Value::array(items.iter().enumerate().map(read));
        Reading { value, ..reading }
    }

    /// Whether an object with this key could be a value of the node.
    fn may_hold(&self, id: WireId, key: &str) -> bool {
        let wire = &self.plan[self.plan.resolve(id)];
        match &wire.form {
            Form::Object(object) => {
                let is_alike = |name: &Text| spelling::plain(name) == spelling::plain(key);
                object.fields.is_empty() || object.fields.keys().any(is_alike)
            }
            Form::Union(_) | Form::Text | Form::Entries(_) => true,
            _ => wire.types().overlaps(Types::OBJECT),
        }
    }

    pub(super) fn entries(&mut self, entry: WireId, value: &Value) -> Reading {
        if let Some(items) = value.as_array() {
            return self.listed_entries(entry, items);
        }
        let Some(members) = value.as_object() else { return Reading::of(value, Fit::None) };
        let as_entry = |(key, value): &Member| {
            Value::object([(ENTRY_KEY, key.clone().into()), (ENTRY_VALUE, value.clone())])
        };
        let items: Vec<Value> = members.iter().map(as_entry).collect();
        let map = self.listed_entries(entry, &items).after(RepairCode::SourceForm);
        if !is_entry(value) {
            return map;
        }
        let lone =
            self.listed_entries(entry, std::slice::from_ref(value)).after(RepairCode::LoneValue);
        match (map.fit, lone.fit) {
            (Fit::Whole, Fit::Whole) => Reading::ambiguous(value, &lone.value, &map.value),
            (Fit::Whole, _) => map,
            _ => lone,
        }
    }

    fn listed_entries(&mut self, entry: WireId, items: &[Value]) -> Reading {
        let mut reading = Reading::of(&Value::NULL, Fit::Whole);
        let read = |item: &Value| {
            let mut child = self.read(entry, item, Within::List);
            // In the source, an entry's value stands directly under its key.
            let paths = child.repairs.iter_mut().map(|repair| &mut repair.path);
            for path in paths.chain(child.faults.iter_mut().map(|fault| &mut fault.path)) {
                *path =
                    path.strip_prefix(&format!("/{ENTRY_VALUE}")).unwrap_or_default().to_owned();
            }
            let key = child.value.get(ENTRY_KEY).and_then(Value::as_text).cloned();
            reading.absorb(key.as_ref().map_or(Path::Root, |key| Path::Root.key(key)), child)
        };
        let value = Value::array(items.iter().map(read));
        Reading { value, ..reading }
    }

    pub(super) fn tuple(&mut self, object: &Object, value: &Value) -> Reading {
        let Some(items) = value.as_array() else { return self.object(object, value) };
        let fields = &object.fields;
        let has_rest =
            fields.iter().any(|(_, field)| matches!(field.holds, Holds::AdditionalItems(_)));
        if items.len() > fields.len() && !has_rest {
            return Reading::of(value, Fit::None);
        }
        let members = fields.iter().enumerate().take(items.len()).map(|(index, (name, field))| {
            let is_rest = matches!(field.holds, Holds::AdditionalItems(_));
            (
                name.clone(),
                if is_rest { Value::array(items[index..].to_vec()) } else { items[index].clone() },
            )
        });
        self.object(object, &Value::object(members)).after(RepairCode::SourceForm)
    }
}

pub(super) fn is_entry(value: &Value) -> bool {
    value.members().len() == 2 && value.has(ENTRY_KEY) && value.has(ENTRY_VALUE)
}

/// Whether a value may be wrapped as a list's only item: it is not empty or a placeholder, nor a
/// string that may be a list in another notation, such as `a, b`.
fn is_one_value(value: &Value) -> bool {
    let may_be_several = |text: &str| {
        text.contains([',', ';', '\n', '，', '、'])
            || text.trim_start().starts_with(['"', '(', '<'])
    };
    !placeholders::is_placeholder(value)
        && !value.as_str().is_some_and(may_be_several)
        && !value.as_object().is_some_and(<[_]>::is_empty)
}

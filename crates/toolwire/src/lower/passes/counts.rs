//! Counts what providers put limits on.

use crate::json::Value;
use crate::lower::plan::{Form, Plan, Style, WireId};
use crate::targets::{Capabilities, Quota};

#[derive(Clone, Copy, Default)]
pub(crate) struct SchemaCounts {
    object_depth: usize,
    schema_depth: usize,
    properties: usize,
    characters: usize,
    enum_values: usize,
    pub(crate) optional_parameters: usize,
    pub(crate) union_parameters: usize,
    /// A keyword that was kept as written refers to values that look different on the wire, so
    /// lowering must try again without keeping such keywords.
    pub(in crate::lower) has_stale_subschemas: bool,
}

impl SchemaCounts {
    pub(in crate::lower) fn of(plan: &Plan) -> Self {
        let characters = plan.definitions.iter().map(|(name, _)| name.len()).sum();
        let mut counts = Self { characters, ..Self::default() };
        plan.tops().for_each(|top| counts.visit(plan, top, 0, 1));
        counts
    }

    fn visit(&mut self, plan: &Plan, id: WireId, mut objects: usize, depth: usize) {
        let wire = &plan[id];
        self.schema_depth = self.schema_depth.max(depth);
        match &wire.form {
            Form::Absent | Form::Typed(_) => return,
            Form::Choice(choice) => {
                self.enum_values += choice.values.len();
                self.characters +=
                    choice.on_wire().iter().filter_map(Value::as_str).map(str::len).sum::<usize>();
            }
            Form::Object(object) => {
                objects += 1;
                self.properties += object.fields.len();
                for (name, field) in &object.fields {
                    self.characters += name.len();
                    self.optional_parameters += usize::from(!field.is_required);
                }
            }
            Form::Union(union) => {
                self.union_parameters += usize::from(union.style != Style::Untyped)
            }
            _ => {}
        }
        self.object_depth = self.object_depth.max(objects);
        self.has_stale_subschemas |= wire.has_raw_subschemas && !wire.is_verbatim;
        wire.children().for_each(|child| self.visit(plan, child, objects, depth + 1));
    }

    /// Each count with its limit. `fit` acts on the first that is exceeded, so the limits that are
    /// cheapest to meet come first.
    pub(crate) fn counts(&self) -> [(Quota, usize); 7] {
        [
            (Quota::ObjectDepth, self.object_depth),
            (Quota::SchemaDepth, self.schema_depth),
            (Quota::EnumValues, self.enum_values),
            (Quota::Properties, self.properties),
            (Quota::Characters, self.characters),
            (Quota::OptionalParameters, self.optional_parameters),
            (Quota::UnionParameters, self.union_parameters),
        ]
    }

    pub(in crate::lower) fn exceeded(&self, capabilities: &Capabilities) -> Option<Quota> {
        self.counts()
            .into_iter()
            .find(|&(limit, count)| count > capabilities.limit(limit))
            .map(|(limit, _)| limit)
    }
}

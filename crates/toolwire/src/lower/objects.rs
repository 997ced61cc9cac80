//! Objects and maps.

use thin_vec::thin_vec;

use super::{Depth, Lowering};
use crate::diagnostics::ChangeCode;
use crate::json::{Value, quoted};
use crate::lower::plan::{
    Choice, ENTRY_KEY, ENTRY_VALUE, Field, Form, Holds, Object, PLACEHOLDER, StandsFor, Style,
    Wire, WireId,
};
use crate::schema::shape::{ObjectShape, Plain, Property, ShapeId};
use crate::schema::{Additional, ConstraintKind, Types};
use crate::targets::Structure;
use crate::util::{NameMap, Span, Text, listed};

impl Lowering<'_> {
    /// Lowers an object. `None` when it must travel as JSON text.
    pub(super) fn object(&mut self, id: ShapeId, plain: &Plain, depth: Depth) -> Option<Wire> {
        let (object, span) = (plain.object(), self.shapes[id].span);
        if object.declares_names() || self.capabilities.takes(Structure::OpenObject) {
            return self.has_room_for_object(depth).then(|| self.record(id, plain, depth));
        }
        match object.additional {
            _ if !object.patterns.is_empty() => {}
            Additional::Matching(others) if !self.shapes[others].is_blank() => {}
            Additional::Forbidden
                if self.capabilities.takes(Structure::EmptyObject)
                    && self.has_room_for_object(depth) =>
            {
                return Some(self.record(id, plain, depth));
            }
            _ => return None,
        }
        let mut wire =
            self.has_room_for_object(depth).then(|| self.entries(object, span, depth))?;
        self.restate(&mut wire, &plain.constraints_on(Types::OBJECT).collect::<Vec<_>>());
        Some(wire)
    }

    /// Lowers an object that stays an object on the wire, and does not become a list of entries.
    pub(super) fn record(&mut self, id: ShapeId, plain: &Plain, depth: Depth) -> Wire {
        let (object, span, inside) = (plain.object(), self.shapes[id].span, depth.in_object());
        let can_be_open = self.capabilities.takes(Structure::OpenObject);
        let mut wire = Wire::new(Form::Absent, span);
        let mut fields = self.fields(id, plain, inside);
        let has_others = !object.patterns.is_empty()
            || (object.additional.schema().is_some()
                && (can_be_open || !object.declares_every_key));
        let additional = if can_be_open {
            self.open_additional(&mut wire, plain, inside)
        } else {
            Additional::Forbidden
        };
        if !can_be_open && has_others {
            let mut name =
                String::from(if fields.is_empty() { "entries" } else { "other_properties" });
            while fields.contains_key(name.as_str()) {
                name.push('_');
            }
            let entries = if self.has_room_for_object(inside) {
                self.entries(object, span, inside)
            } else {
                let notation = self.notation.of_other_keys(plain, &self.unrolling);
                self.text(&notation, span)
            };
            fields.insert(name.into(), self.overflow_field(entries, Holds::AdditionalProperties));
        } else if !can_be_open && object.additional == Additional::Unstated {
            self.log.note(ChangeCode::ClosedObject, span, "");
        } else if object.additional == Additional::Forbidden
            && !self.capabilities.takes_keyword("additionalProperties")
        {
            self.log.note(ChangeCode::DroppedKeyword, span, "additionalProperties");
        }
        if fields.is_empty()
            && !self.capabilities.takes(Structure::EmptyRoot)
            && id == self.shapes.root
        {
            fields.insert("arguments".into(), self.placeholder(span));
        }
        if !object.forbidden.is_empty() && (additional != Additional::Forbidden || has_others) {
            wire.note(format!("Do not give {}.", listed(&object.forbidden, "or")));
        }
        // `minProperties` and `maxProperties` would miscount where absent properties are sent as
        // null, or other keys as entries.
        if self.capabilities.takes(Structure::OptionalProperty) && (can_be_open || !has_others) {
            self.constrain(&mut wire, plain, Types::OBJECT, depth);
        } else {
            self.restate(&mut wire, &plain.constraints_on(Types::OBJECT).collect::<Vec<_>>());
        }
        let source_additional = match object.additional {
            _ if has_others => Additional::Allowed,
            Additional::Forbidden => Additional::Forbidden,
            _ => Additional::Unstated,
        };
        let conditional = object.conditional.keys().cloned().collect();
        wire.form = Form::Object(Box::new(Object {
            stands_for: StandsFor::Object,
            fields,
            additional,
            source_additional,
            conditional,
        }));
        wire
    }

    fn fields(&mut self, owner: ShapeId, plain: &Plain, depth: Depth) -> NameMap<Field> {
        let object = plain.object();
        let conditional =
            (!self.capabilities.takes(Structure::OpenObject)).then_some(&object.conditional);
        let properties = || object.properties.iter().chain(conditional.into_iter().flatten());
        let names = properties().map(|(name, _)| name);
        let mut new_names =
            self.capabilities.property_names.rename(names, &[], "field").into_iter().flatten();
        let none_is_required = !properties().any(|(_, property)| property.is_required);
        // An applicator such as `if`, or `minProperties`, may tell null from absence.
        let presence_matters =
            !plain.applicators.is_empty() || plain.bound(ConstraintKind::MinProperties).is_some();

        let mut fields =
            NameMap::with_capacity_and_hasher(object.properties.len(), Default::default());
        for (name, property) in properties() {
            let wire_name = new_names.next().unwrap_or_else(|| name.clone());
            let Property { shape, mut is_required } = *property;
            let (span, mut wire) = (self.shapes[shape].span, self.shape(shape, depth));
            if wire_name != *name {
                self.log.note(ChangeCode::RenamedProperty, span, wire_name.clone());
                if name.replace(['-', '.', ' '], "_") != *wire_name {
                    wire.note(format!("Stands for {}.", quoted(name)));
                }
            }
            self.drop_obvious_title(&mut wire, name);
            if is_required && self.required_cycles.joins(owner, shape) {
                self.log.note(ChangeCode::RelaxedRequired, span, "");
                wire.note("Required.");
                is_required = false;
            }
            let is_first_of_all_optional = none_is_required && fields.is_empty();
            let null_is_absent = !is_required
                && self.must_require(is_first_of_all_optional)
                && !(self.options.keep_default_null || presence_matters)
                && self.shapes[shape].annotation("default").is_some_and(Value::is_null)
                && self.remove_null(&mut wire);
            if null_is_absent {
                self.log.note(ChangeCode::NullIsAbsent, span, "");
            }
            let field = self.field(
                wire,
                Holds::Property(name.clone()),
                is_required,
                is_first_of_all_optional,
            );
            fields.insert(wire_name, Field { null_is_absent, ..field });
        }
        if !self.capabilities.takes(Structure::RequiredAfterOptional)
            && !fields.values().is_sorted_by_key(|field| !field.is_required)
        {
            self.log.note(ChangeCode::ReorderedProperties, self.shapes[owner].span, "required");
            fields.sort_by_key(|_, field| !field.is_required);
        }
        fields
    }

    /// Whether an optional field must be required on this target. `is_first_of_all_optional` marks
    /// the first field of an object in which none is required.
    fn must_require(&self, is_first_of_all_optional: bool) -> bool {
        !self.capabilities.takes(Structure::OptionalProperty)
            || (is_first_of_all_optional && !self.capabilities.takes(Structure::AllOptionalObject))
    }

    pub(super) fn field(
        &mut self,
        mut wire: Wire,
        holds: Holds,
        mut is_required: bool,
        is_first_of_all_optional: bool,
    ) -> Field {
        if !is_required && self.must_require(is_first_of_all_optional) {
            self.log.note(ChangeCode::NullForAbsent, wire.span, "");
            wire = self.or_absent(wire);
            is_required = true;
        }
        Field { is_required, ..Field::required(self.nodes.add(wire), holds) }
    }

    /// The field that holds an object's other properties or a tuple's further items. It can be sent
    /// empty, so it never needs null for absence.
    pub(super) fn overflow_field(&mut self, wire: Wire, holds: Holds) -> Field {
        let is_required = self.capabilities.strict || self.must_require(true);
        Field { is_required, ..Field::required(self.nodes.add(wire), holds) }
    }

    fn placeholder(&mut self, span: Span) -> Field {
        self.log.note(ChangeCode::AddedPlaceholder, span, "");
        let none = Choice::new(Types::STRING, thin_vec![PLACEHOLDER.into()], false);
        Field::required(self.nodes.add(Wire::new(Form::Choice(none), span)), Holds::Nothing)
    }

    /// Drops a title that only repeats the property's name. Generators add those everywhere, and
    /// they tell the model nothing.
    fn drop_obvious_title(&mut self, wire: &mut Wire, name: &str) {
        fn letters(text: &str) -> impl Iterator<Item = char> {
            text.chars()
                .filter(|c| c.is_alphanumeric())
                .map(|c| c.to_lowercase().next().unwrap_or(c))
        }
        let is_obvious = |(key, title): &mut (Text, Value)| {
            *key == "title" && title.as_str().is_some_and(|title| letters(title).eq(letters(name)))
        };
        if !wire.words.annotations.is_empty() && !self.capabilities.takes_keyword("title") {
            for (key, title) in wire.words.annotations.extract_if(.., is_obvious) {
                self.log.note(ChangeCode::DroppedKeyword, title.span, key);
            }
        }
    }

    /// Lowers `additionalProperties` and `patternProperties`, on a target that takes open objects.
    fn open_additional(
        &mut self,
        wire: &mut Wire,
        plain: &Plain,
        depth: Depth,
    ) -> Additional<WireId> {
        let (object, span) = (plain.object(), wire.span);
        if object.patterns_from.is_some_and(|holder| self.keep_patterns(wire, holder)) {
            return Additional::Unstated;
        }
        let must_state = !self.capabilities.takes(Structure::ImplicitlyOpenObject);
        match object.additional {
            _ if !object.patterns.is_empty() => {
                self.log.note(ChangeCode::Described, span, "patternProperties")
            }
            Additional::Forbidden => return Additional::Forbidden,
            Additional::Unstated => {
                return if must_state { Additional::Allowed } else { Additional::Unstated };
            }
            Additional::Matching(others) if self.shapes[others].is_blank() => {
                return Additional::Allowed;
            }
            Additional::Matching(_) | Additional::Allowed => {}
        }
        let takes_keyword = self.capabilities.takes_keyword("additionalProperties");
        if !takes_keyword
            || (!object.patterns.is_empty()
                && object.additional.schema().is_some_and(|others| self.shapes[others].is_blank()))
        {
            self.log.note(ChangeCode::Described, span, "additionalProperties");
            let (lead, keys) = (
                if !object.properties.is_empty() { "Also" } else { "A map:" },
                self.notation.of_other_keys(plain, &self.unrolling),
            );
            wire.note(format!("{lead} {keys}."));
            return Additional::Allowed;
        }
        if object.additional == Additional::Forbidden {
            wire.note(format!("Keys must match {}.", self.key_patterns(object)));
        }
        let values = self.other_values(object, span, depth);
        Additional::Matching(self.nodes.add(values))
    }

    /// A map, or an object's other properties, as a list of objects with a `key` and a `value`.
    fn entries(&mut self, object: &ObjectShape, span: Span, depth: Depth) -> Wire {
        self.log.note(ChangeCode::MapAsEntries, span, "");
        let inside = depth.in_object();
        let mut key = match object.keys {
            Some(keys) => self.shape(keys, inside),
            None => Wire::new(Form::Typed(Types::STRING), span),
        };
        if object.additional == Additional::Forbidden {
            key.note(format!("Must match {}.", self.key_patterns(object)));
        }
        let value = self.other_values(object, span, inside);
        let field = |(name, wire): (&'static str, Wire)| {
            (name.into(), Field::required(self.nodes.add(wire), Holds::Property(name.into())))
        };
        let fields = [(ENTRY_KEY, key), (ENTRY_VALUE, value)].into_iter().map(field).collect();
        let entry = Object::closed(StandsFor::Object, fields);
        let mut wire =
            Wire::new(Form::Entries(self.nodes.add(Wire::new(Form::Object(entry), span))), span);
        wire.note(if object.declares_names() {
            "Any further properties, each key once."
        } else {
            "A map, each key once."
        });
        wire
    }

    fn other_values(&mut self, object: &ObjectShape, span: Span, depth: Depth) -> Wire {
        let is_one_kind =
            object.patterns.len() + usize::from(object.additional.schema().is_some()) == 1;
        let mut branches = Vec::new();
        for &(pattern, shape) in &object.patterns {
            let mut wire = self.shape(shape, depth);
            if !is_one_kind {
                wire.note(format!("For keys matching /{}/.", self.graph.patterns[pattern].source));
            }
            branches.push(wire);
        }
        branches.extend(object.additional.schema().map(|others| self.shape(others, depth)));
        self.union(branches, Style::AnyOf, span)
    }

    fn key_patterns(&self, object: &ObjectShape) -> String {
        listed(
            object.patterns.iter().map(|(id, _)| format!("/{}/", self.graph.patterns[*id].source)),
            "or",
        )
    }
}

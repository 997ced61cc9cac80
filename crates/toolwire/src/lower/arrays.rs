//! Lists and tuples.

use super::{Depth, Lowering};
use crate::diagnostics::ChangeCode;
use crate::lower::plan::{Form, Holds, List, Object, StandsFor, Wire, WireId};
use crate::schema::shape::{Plain, ShapeId};
use crate::schema::{Constraint, ConstraintKind, Types};
use crate::targets::Structure;
use crate::util::{NameMap, Span, Text};

impl Lowering<'_> {
    /// Lowers an array. `None` when it must travel as JSON text.
    pub(super) fn array(&mut self, plain: &Plain, span: Span, depth: Depth) -> Option<Wire> {
        let (mut prefix, mut rest) = (&plain.array().prefix[..], plain.array().rest);
        prefix = &prefix
            [..prefix.len().min(plain.bound(ConstraintKind::MaxItems).unwrap_or(usize::MAX))];
        if let ([first, ..], false) = (prefix, self.capabilities.takes_keyword("prefixItems")) {
            // A tuple whose items are all alike, such as a pair of coordinates, can be a plain
            // list.
            let is_alike = |other: &ShapeId| self.shapes.are_alike(self.graph, *first, *other);
            if !prefix.iter().all(is_alike)
                || (plain.has_rest() && !rest.as_ref().is_some_and(is_alike))
            {
                return self
                    .has_room_for_object(depth)
                    .then(|| self.tuple(plain, prefix, span, depth));
            }
            (prefix, rest) = (&[], Some(*first));
        }
        if !self.has_room_for_list(depth) {
            return None;
        }
        let mut wire = Wire::new(Form::Absent, span);
        self.constrain(&mut wire, plain, Types::ARRAY, depth);
        if !prefix.is_empty() {
            self.guard_uniqueness(&mut wire, plain);
        }
        let bounds = wire.keywords.iter().filter_map(|(_, bound)| bound.as_count());
        let repetitions = depth.repetitions.saturating_mul(bounds.fold(1, usize::max));
        let inside = Depth { repetitions, ..depth.in_list() };
        let prefix = prefix.iter().map(|&item| self.child(item, inside)).collect();
        wire.form = Form::List(List { prefix, rest: self.items(rest, span, inside) });
        Some(wire)
    }

    /// `uniqueItems` may stay on a tuple only if the tuple is verbatim. Otherwise different values
    /// at two positions may look the same on the wire.
    fn guard_uniqueness(&mut self, wire: &mut Wire, plain: &Plain) {
        let kind = ConstraintKind::UniqueItems;
        if self.attempt.keeps_subschemas {
            wire.has_raw_subschemas |= wire.has_keyword(kind.as_str());
        } else if wire.has_keyword(kind.as_str()) {
            wire.keywords.retain(|(keyword, _)| *keyword != kind.as_str());
            let unique: Vec<_> = plain.constraints.iter().filter(|one| one.kind == kind).collect();
            self.restate(wire, &unique);
        }
    }

    fn items(&mut self, shape: Option<ShapeId>, span: Span, depth: Depth) -> Option<WireId> {
        let needs_no_schema = self.capabilities.takes(Structure::ArrayWithoutItems)
            && self.capabilities.takes(Structure::OpenObject);
        match shape {
            Some(shape)
                if !(needs_no_schema
                    && self.shapes[shape].is_blank()
                    && !self.capabilities.takes(Structure::UntypedNode)) =>
            {
                Some(self.child(shape, depth))
            }
            _ if needs_no_schema => None,
            _ => {
                let any = self.any(Types::ALL, span, depth);
                Some(self.nodes.add(any))
            }
        }
    }

    pub(super) fn child(&mut self, shape: ShapeId, depth: Depth) -> WireId {
        let wire = self.shape(shape, depth);
        self.nodes.add(wire)
    }

    /// A tuple as an object with the fields `item_1`, `item_2` and so on.
    fn tuple(&mut self, plain: &Plain, prefix: &[ShapeId], span: Span, depth: Depth) -> Wire {
        self.log.note(ChangeCode::TupleAsObject, span, "");
        let (inside, least) =
            (depth.in_object(), plain.bound(ConstraintKind::MinItems).unwrap_or(0));
        let mut fields = NameMap::default();
        for (index, &shape) in prefix.iter().enumerate() {
            let item = self.shape(shape, inside);
            let field =
                self.field(item, Holds::Item(index), index < least, index == 0 && least == 0);
            fields.insert(Text::from(format!("item_{}", index + 1)), field);
        }
        if plain.has_rest() {
            let list = List {
                prefix: Vec::new(),
                rest: self.items(plain.array().rest, span, inside.in_list()),
            };
            fields.insert(
                "more_items".into(),
                self.overflow_field(
                    Wire::new(Form::List(list), span),
                    Holds::AdditionalItems(prefix.len()),
                ),
            );
        }
        let mut wire = Wire::new(Form::Object(Object::closed(StandsFor::Tuple, fields)), span);
        wire.note("A list, item by item.");
        // The fields already say how many of the first items there must be.
        let says_more = |constraint: &&Constraint| {
            !constraint.kind.is_size() || constraint.count() > prefix.len()
        };
        self.restate(
            &mut wire,
            &plain.constraints_on(Types::ARRAY).filter(says_more).collect::<Vec<_>>(),
        );
        wire
    }
}

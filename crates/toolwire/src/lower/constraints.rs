//! Constraints and enums: kept where the target takes them, and otherwise put into words.

use smallvec::SmallVec;
use thin_vec::ThinVec;

use super::{Depth, Lowering};
use crate::diagnostics::ChangeCode;
use crate::json::Value;
use crate::lower::describe::{describe_constraints, is_machine_format};
use crate::lower::plan::{Choice, Form, Style, Wire};
use crate::schema::shape::Plain;
use crate::schema::{Constraint, ConstraintKind, Types};
use crate::targets::{Quota, Structure};
use crate::util::Span;

impl Lowering<'_> {
    /// Adds the constraints on the type `one`: as keywords where the target takes them, and
    /// otherwise in words. The value must have the same type on the wire as in the source.
    pub(super) fn constrain(&mut self, wire: &mut Wire, plain: &Plain, one: Types, depth: Depth) {
        if plain.constraints.is_empty() {
            return;
        }
        let mut left = Vec::new();
        for constraint in plain.constraints_on(one) {
            let keyword = constraint.kind.as_str();
            if !wire.has_keyword(keyword)
                && self.takes(constraint, one, depth)
                && !self.gives_way_to_pattern(constraint, plain, depth)
            {
                wire.keywords.push((constraint.kind.as_text(), constraint.value.clone()));
                left.extend(self.capabilities.ignores(keyword).then_some(constraint));
            } else if let Some((kind, bound)) = self.as_inclusive(constraint, plain, one) {
                self.log.note(
                    ChangeCode::Described,
                    constraint.value.span,
                    format!("{} as {kind}", constraint.kind),
                );
                wire.keywords.push((kind.as_text(), bound));
            } else {
                left.push(constraint);
            }
        }
        self.restate(wire, &left);
    }

    /// Puts constraints into the description, in place of keywords.
    pub(super) fn restate(&mut self, wire: &mut Wire, constraints: &[&Constraint]) {
        if constraints.is_empty() {
            return;
        }
        for constraint in constraints {
            self.log.note(ChangeCode::Described, constraint.value.span, constraint.kind.as_text());
        }
        let has_format = wire.has_keyword("format")
            || constraints.iter().any(|c| c.kind == ConstraintKind::Format);
        describe_constraints(constraints, has_format)
            .into_iter()
            .for_each(|sentence| wire.note(sentence));
    }

    fn takes(&self, constraint: &Constraint, one: Types, depth: Depth) -> bool {
        let (capabilities, keyword) = (self.capabilities, constraint.kind.as_str());
        let is_small = |count: usize| {
            count.saturating_mul(depth.repetitions) <= capabilities.limit(Quota::Repetitions)
                || !capabilities.enforces(keyword)
        };
        capabilities.takes_keyword(keyword)
            && match (constraint.kind, constraint.pattern) {
                (_, Some(pattern)) => {
                    let pattern = &self.graph.patterns[pattern];
                    capabilities.takes_pattern(&pattern.features) && is_small(pattern.repetitions)
                }
                (ConstraintKind::Format, _) => {
                    let format = constraint.value.as_str().unwrap_or_default();
                    capabilities
                        .takes_format(format, is_machine_format(format) == (one != Types::STRING))
                }
                (ConstraintKind::MinItems, _)
                    if constraint.count() > capabilities.limit(Quota::MinItems) =>
                {
                    false
                }
                (kind, _) => !kind.is_size() || is_small(constraint.count()),
            }
    }

    /// Whether this is a string's length, which the target refuses beside its pattern or format.
    fn gives_way_to_pattern(&self, constraint: &Constraint, plain: &Plain, depth: Depth) -> bool {
        use ConstraintKind::{Format, MaxLength, MinLength, Pattern};
        let is_kept_pattern = |other: &Constraint| {
            matches!(other.kind, Pattern | Format) && self.takes(other, Types::STRING, depth)
        };
        matches!(constraint.kind, MinLength | MaxLength)
            && !self.capabilities.takes(Structure::BoundedPattern)
            && plain.constraints_on(Types::STRING).any(is_kept_pattern)
    }

    /// An exclusive bound on integers as an inclusive one: more than 0 is at least 1.
    fn as_inclusive(
        &self,
        constraint: &Constraint,
        plain: &Plain,
        one: Types,
    ) -> Option<(ConstraintKind, Value)> {
        let (kind, step) = match constraint.kind {
            ConstraintKind::ExclusiveMinimum => (ConstraintKind::Minimum, 1),
            ConstraintKind::ExclusiveMaximum => (ConstraintKind::Maximum, -1),
            _ => return None,
        };
        let is_free = one == Types::INTEGER
            && plain.bound(kind).is_none()
            && self.capabilities.takes_keyword(kind.as_str());
        let bound = constraint.value.as_decimal().filter(|_| is_free)?.to_i64()?;
        Some((kind, Value::integer(i128::from(bound) + step)))
    }

    /// Lowers `enum` or `const` to one enum for each type, since few targets take a mixed enum.
    /// Values that the target takes in no enum go with the strings, and get their aliases later.
    pub(super) fn choices(&mut self, values: &[Value], plain: &Plain, span: Span) -> Wire {
        let mut groups: SmallVec<[Box<Choice>; 1]> = SmallVec::new();
        for value in values {
            let types = match Types::of(value) {
                Types::INTEGER | Types::FRACTION
                    if !self.capabilities.takes(Structure::NumberEnum) =>
                {
                    Types::STRING
                }
                Types::INTEGER if plain.is_typed => plain.types & Types::NUMBER,
                Types::FRACTION => Types::NUMBER,
                Types::ARRAY | Types::OBJECT
                    if !self.capabilities.takes(Structure::CompositeEnum) =>
                {
                    Types::STRING
                }
                types => types,
            };
            match groups.iter_mut().find(|group| group.types.overlaps(types)) {
                Some(group) => {
                    group.types = group.types | types;
                    group.values.push(value.clone());
                }
                None => {
                    let mut own = ThinVec::with_capacity(values.len());
                    own.push(value.clone());
                    groups.push(Choice::new(types, own, plain.is_const));
                }
            }
        }
        let form = |group: Box<Choice>| {
            if group.types == Types::NULL { Form::Typed(Types::NULL) } else { Form::Choice(group) }
        };
        let mut branches = groups.into_iter().map(|group| Wire::new(form(group), span));
        match (branches.next(), branches.len()) {
            (Some(only), 0) => only,
            (first, _) => {
                self.union(first.into_iter().chain(branches).collect(), Style::AnyOf, span)
            }
        }
    }
}

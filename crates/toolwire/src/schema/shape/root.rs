//! The root, which every provider wants to be a single object.

use thin_vec::thin_vec;

use super::build::{Builder, Conjunction};
use super::clash::cause;
use super::prune::prune;
use super::{Applicator, ObjectShape, Plain, Property, Shape, ShapeId, ShapeKind, Shapes};
use crate::diagnostics::{ChangeCode, Error, ErrorCode, Log};
use crate::limits;
use crate::schema::{Additional, Graph, Types};
use crate::util::{Cycles, NameMap};

/// What a schema describes: a tool's parameters, or a structured output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Tool,
    Output,
}

impl Shapes {
    /// Builds the shapes of a graph. A root without `type` is taken as an object if it is a tool's
    /// or has `properties`, unless it admits no object.
    pub(crate) fn build(graph: &Graph, role: Role, log: &mut Log) -> Result<Self, Error> {
        let root = &graph[graph.root];
        if root.types == Types::ALL && (role == Role::Tool || root.source.has("properties")) {
            let mut attempt = Log::default();
            match Self::within(graph, Types::OBJECT, &mut attempt) {
                Err(error) if error.code() == ErrorCode::Unsatisfiable => {}
                outcome => {
                    log.append(attempt);
                    if root.logic.as_ref().is_none_or(|logic| logic.references.is_empty()) {
                        log.note(ChangeCode::AssumedType, root.span(), "object");
                    }
                    return outcome;
                }
            }
        }
        Self::within(graph, Types::ALL, log)
    }

    fn within(graph: &Graph, types: Types, log: &mut Log) -> Result<Self, Error> {
        let (mut arena, root) =
            Builder::run(graph, Conjunction::of([graph.root]).within(types), log)?;
        if let Err(trail) = prune(&mut arena, root, log) {
            let message =
                format!("no value satisfies this schema: {}", cause(graph, &arena, &trail));
            let span = arena[trail.last().copied().unwrap_or(root)].span;
            return Err(Error::new(ErrorCode::Unsatisfiable, message).at(span));
        }
        let mut shapes = Self { arena, root, cycles: Cycles::default() };
        shapes.merge_root_union(graph, log);
        if shapes.arena.ids().any(|id| shapes[id].name.is_some()) {
            shapes.cycles = Cycles::find(&shapes.arena, Shape::children);
        }
        Ok(shapes)
    }

    /// Merges a root that is a union of objects into one object with all their properties.
    /// Validation still enforces the original union.
    fn merge_root_union(&mut self, graph: &Graph, log: &mut Log) {
        let mut branches = Vec::new();
        if self[self.root].plain().is_some()
            || !self.collect_objects(self.root, &mut branches, &mut 0)
        {
            return;
        }
        let objects: Vec<&ObjectShape> =
            branches.iter().filter_map(|&id| self[id].plain()).map(Plain::object).collect();
        let mut options: NameMap<Vec<Property>> = NameMap::default();
        for (name, property) in
            objects.iter().flat_map(|object| object.properties.iter().chain(&object.conditional))
        {
            options.entry(name.clone()).or_default().push(*property);
        }
        let is_closed = objects.iter().all(|object| object.additional == Additional::Forbidden);
        let additional = if is_closed { Additional::Forbidden } else { Additional::Unstated };
        let merge = |(name, options): (_, Vec<Property>)| {
            let is_required =
                options.len() == branches.len() && options.iter().all(|option| option.is_required);
            (name, Property { shape: self.either(graph, &options), is_required })
        };
        let properties = options.into_iter().map(merge).collect();

        let root = &mut self.arena[self.root];
        log.note(ChangeCode::MergedRootUnion, root.span, "");
        if !is_closed {
            log.note(
                ChangeCode::ClosedObject,
                root.span,
                "a property keeps the types that its branches give it",
            );
        }
        root.kind = ShapeKind::Plain(Plain {
            object: Some(Box::new(ObjectShape {
                properties,
                additional,
                ..ObjectShape::default()
            })),
            applicators: thin_vec![Applicator::Combinations(branches)],
            ..Plain::of(Types::OBJECT)
        });
    }

    /// Collects the branches in `found`, and tells whether each is an object whose keys can all be
    /// listed.
    fn collect_objects(&self, id: ShapeId, found: &mut Vec<ShapeId>, visits: &mut usize) -> bool {
        *visits += 1;
        match &self[id].kind {
            _ if *visits > limits::ROOT_BRANCHES => false,
            ShapeKind::Alias(target) => self.collect_objects(*target, found, visits),
            ShapeKind::Union { branches, .. } => {
                branches.iter().all(|&branch| self.collect_objects(branch, found, visits))
            }
            ShapeKind::Plain(plain) => {
                found.push(id);
                let object = plain.object();
                plain.types == Types::OBJECT
                    && (plain.values.is_none()
                        && object.patterns.is_empty()
                        && object.additional.schema().is_none())
                    && (object.declares_names() || object.additional == Additional::Forbidden)
            }
            ShapeKind::Never => true,
        }
    }

    /// The union of the different shapes that the branches give one property.
    fn either(&mut self, graph: &Graph, options: &[Property]) -> ShapeId {
        let mut branches: Vec<ShapeId> = Vec::new();
        for option in options {
            if !branches.iter().any(|&known| self.are_alike(graph, known, option.shape)) {
                branches.push(option.shape);
            }
        }
        match branches[..] {
            [only] => only,
            _ => {
                let span = self[self.root].span;
                self.arena.add(Shape::new(ShapeKind::Union { branches, is_exclusive: false }, span))
            }
        }
    }

    /// Whether the author wrote the same JSON for both shapes.
    pub(crate) fn are_alike(&self, graph: &Graph, a: ShapeId, b: ShapeId) -> bool {
        let written = |id: ShapeId| self[id].sources.iter().map(|&node| &graph[node].source);
        a == b || (!self[a].sources.is_empty() && written(a).eq(written(b)))
    }
}

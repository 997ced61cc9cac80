//! Intersection: from a set of source nodes to the shape that they admit together.
//!
//! Each child of a shape is again a set of nodes, and is built later from a work list. There are
//! finitely many sets, so intersecting recursive schemas ends, and no chain of references deepens
//! the stack.

use foldhash::{HashMap, HashSet, HashSetExt};
use smallvec::{SmallVec, smallvec};

use super::merge::{annotate, contradicted, tighten};
use super::{Applicator, Plain, Shape, ShapeId, ShapeKind, Sources};
use crate::diagnostics::{ChangeCode, Error, Log};
use crate::json::Value;
use crate::limits;
use crate::limits::Limit;
use crate::schema::validate::Validator;
use crate::schema::{Graph, Logic, Name, Node, NodeId, ObjectKeywords, Types};
use crate::util::{Arena, Span};

/// A node's `anyOf`, or with `true` its `oneOf`.
type UnionId = (NodeId, bool);

/// Source nodes that all apply to one value. Each different conjunction becomes one shape.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Conjunction {
    nodes: Sources,
    /// For a branch of a union, the nodes that apply beside the union. They constrain the branch,
    /// but their annotations stay with the union.
    inherited: Sources,
    /// The unions of `inherited` in which a branch has been chosen.
    decided: Vec<UnionId>,
    /// A further restriction on the types, such as strings for `propertyNames`.
    types: Option<Types>,
}

impl Conjunction {
    pub(super) fn of(nodes: impl IntoIterator<Item = NodeId>) -> Self {
        Self { nodes: nodes.into_iter().collect(), ..Self::default() }
    }

    pub(super) fn within(self, types: Types) -> Self {
        Self { types: (types != Types::ALL).then_some(types), ..self }
    }
}

pub(super) struct Builder<'a> {
    pub(super) graph: &'a Graph,
    pub(super) shapes: Arena<Shape>,
    pub(super) log: &'a mut Log,
    pub(super) steps: usize,
    /// The shapes of single nodes, by node index. Most conjunctions are one node, and so need no
    /// hashing.
    singles: SmallVec<[Option<ShapeId>; 32]>,
    known: HashMap<Conjunction, ShapeId>,
    /// The work list: shapes that have an id, but are still placeholders.
    unbuilt: Vec<(ShapeId, Conjunction)>,
}

impl<'a> Builder<'a> {
    pub(super) fn run(
        graph: &'a Graph,
        root: Conjunction,
        log: &'a mut Log,
    ) -> Result<(Arena<Shape>, ShapeId), Error> {
        let mut builder = Self {
            graph,
            shapes: Arena::with_capacity(graph.nodes.len() + 1),
            log,
            steps: 0,
            singles: smallvec![None; graph.nodes.len()],
            known: HashMap::default(),
            unbuilt: Vec::with_capacity(8),
        };
        let root = builder.shape_of(root, graph[graph.root].span());
        while let Some((id, conjunction)) = builder.unbuilt.pop() {
            let span = builder.shapes[id].span;
            builder.shapes[id] = builder.build(&conjunction, span);
            for (limit, count) in
                [(Limit::Subschemas, builder.shapes.len()), (Limit::ExpansionSteps, builder.steps)]
            {
                graph
                    .limits
                    .check(limit, count, "multiplying out `allOf` and unions")
                    .map_err(|exceeded| Error::from(exceeded).at(span))?;
            }
        }
        Ok((builder.shapes, root))
    }

    /// The id of a conjunction's shape, which may be built only later. An empty conjunction admits
    /// everything, and gets `around` as its span.
    pub(super) fn shape_of(&mut self, conjunction: Conjunction, around: Span) -> ShapeId {
        let Some(&first) = conjunction.nodes.first() else {
            return self.shapes.add(Shape::new(ShapeKind::Plain(Plain::of(Types::ALL)), around));
        };
        if conjunction.nodes.len() == 1
            && conjunction.inherited.is_empty()
            && conjunction.types.is_none()
        {
            return self.shape_of_node(first);
        }
        self.known.get(&conjunction).copied().unwrap_or_else(|| {
            self.steps += conjunction.nodes.len() + conjunction.inherited.len();
            let id = self.shapes.add(Shape::new(ShapeKind::Never, self.graph[first].span()));
            self.known.insert(conjunction.clone(), id);
            self.unbuilt.push((id, conjunction));
            id
        })
    }

    pub(super) fn shape_of_node(&mut self, id: NodeId) -> ShapeId {
        if let Some(known) = self.singles[id.index()] {
            return known;
        }
        self.steps += 1;
        let shape = self.shapes.add(Shape::new(ShapeKind::Never, self.graph[id].span()));
        self.singles[id.index()] = Some(shape);
        if self.graph[id].is_leaf() {
            self.build_leaf(shape, id);
        } else {
            self.unbuilt.push((shape, Conjunction::of([id])));
        }
        shape
    }

    /// Most nodes are a type with a few constraints, which leaves nothing to multiply out.
    fn build_leaf(&mut self, id: ShapeId, source: NodeId) {
        let (node, shape) = (&self.graph[source], &mut self.shapes[id]);
        shape.stand_for(source, node);
        let mut plain = Plain::of(node.types);
        node.constraints.iter().for_each(|constraint| tighten(&mut plain.constraints, constraint));
        plain.types = plain.types - contradicted(&plain.constraints);
        shape.kind = ShapeKind::Plain(plain);
    }

    fn build(&mut self, conjunction: &Conjunction, span: Span) -> Shape {
        let graph = self.graph;
        if let ([only], []) = (&conjunction.nodes[..], &conjunction.inherited[..])
            && graph[*only].logic.is_none()
        {
            self.steps += 1;
            let mut shape = Shape::new(self.intersect(&[*only], conjunction, span), span);
            shape.stand_for(*only, &graph[*only]);
            return shape;
        }
        // `atoms` are the nodes whose own keywords apply, once `allOf` and references are followed.
        let (mut atoms, mut targets) =
            (Sources::from_slice(&conjunction.inherited), Sources::new());
        conjunction.nodes.iter().for_each(|&node| self.open(node, &mut atoms, &mut targets));
        let mut shape = Shape::new(ShapeKind::Never, span);
        shape.sources = conjunction.nodes.iter().chain(&conjunction.inherited).copied().collect();
        if let ([only], []) = (&conjunction.nodes[..], &conjunction.inherited[..]) {
            shape.name.clone_from(&graph[*only].name);
        }
        match targets[..] {
            [target] if self.adds_nothing(&atoms, conjunction, graph[target].types) => {
                shape.kind = ShapeKind::Alias(self.shape_of(Conjunction::of([target]), span));
            }
            _ => {
                if let (None, Some(&first)) = (&shape.name, targets.first()) {
                    shape.name = graph[first]
                        .name
                        .clone()
                        .map(|name| Name { is_definition: false, ..*name }.into());
                }
                while let Some(target) = (!targets.is_empty()).then(|| targets.remove(0)) {
                    self.open(target, &mut atoms, &mut targets);
                }
                if atoms
                    .iter()
                    .filter(|&&atom| {
                        graph[atom].has_assertions() || graph[atom].types != Types::ALL
                    })
                    .count()
                    > 1
                {
                    self.log.note(ChangeCode::Intersected, span, "");
                }
                shape.kind = self.intersect(&atoms, conjunction, span);
            }
        }
        for &atom in &atoms[conjunction.inherited.len()..] {
            annotate(&mut shape, &graph[atom]);
        }
        shape
    }

    /// Adds a node and the members of its `allOf` to `atoms`, and their references to `targets`.
    fn open(&mut self, id: NodeId, atoms: &mut Sources, targets: &mut Sources) {
        self.steps += 1 + atoms.len() / 16;
        if atoms.contains(&id) {
            return;
        }
        atoms.push(id);
        if let Some(logic) = &self.graph[id].logic {
            targets.extend(logic.references.iter().copied());
            logic.all_of.iter().for_each(|&member| self.open(member, atoms, targets));
        }
    }

    /// Whether the keywords beside a reference leave its target unchanged, so that the shape can be
    /// an alias. The root is never an alias, because providers need to see its structure.
    fn adds_nothing(&self, atoms: &[NodeId], conjunction: &Conjunction, target: Types) -> bool {
        conjunction.nodes[..] != [self.graph.root]
            && conjunction.types.is_none_or(|types| types.contains(target))
            && undecided(self.graph, atoms, conjunction).next().is_none()
            && atoms.iter().map(|&atom| &self.graph[atom]).all(|node| {
                node.types.contains(target)
                    && !node.has_assertions()
                    && node
                        .logic
                        .as_ref()
                        .is_none_or(|logic| logic.not.is_none() && logic.condition.is_none())
            })
    }

    fn intersect(&mut self, atoms: &[NodeId], conjunction: &Conjunction, span: Span) -> ShapeKind {
        let graph = self.graph;
        let types = atoms.iter().fold(conjunction.types.unwrap_or(Types::ALL), |types, &atom| {
            types & graph[atom].types
        });
        let mut plain = Plain::of(types);
        plain.is_typed = plain.is_typed || atoms.iter().any(|&atom| graph[atom].source.has("type"));
        if types == Types::NONE {
            return ShapeKind::Never;
        }
        if let Some(values) = self.values(atoms, types) {
            plain.is_const = atoms.iter().any(|&atom| graph[atom].constant.is_some());
            plain.values = Some(values);
            return ShapeKind::Plain(plain);
        }
        for (id @ (_, is_exclusive), branches) in undecided(graph, atoms, conjunction) {
            if self.stays_an_applicator(id, branches, atoms, conjunction, types) {
                plain
                    .applicators
                    .push(Applicator::Union { branches: branches.to_vec(), is_exclusive });
                continue;
            }
            let decided: Vec<UnionId> = conjunction.decided.iter().copied().chain([id]).collect();
            let branch = |&branch: &NodeId| {
                let (inherited, decided) = (Sources::from_slice(atoms), decided.clone());
                self.shape_of(
                    Conjunction { nodes: smallvec![branch], inherited, decided, ..*conjunction },
                    span,
                )
            };
            return ShapeKind::Union {
                branches: branches.iter().map(branch).collect(),
                is_exclusive,
            };
        }
        for &atom in atoms {
            graph[atom]
                .constraints
                .iter()
                .for_each(|constraint| tighten(&mut plain.constraints, constraint));
            self.conditions(&graph[atom], &mut plain);
        }
        plain.types = plain.types - contradicted(&plain.constraints);
        if plain.types.overlaps(Types::OBJECT) {
            self.object(atoms, &mut plain, span);
        }
        if plain.types.overlaps(Types::ARRAY) {
            self.array(atoms, &mut plain, span);
        }
        ShapeKind::Plain(plain)
    }

    /// Whether a union is kept as an [`Applicator`] and not multiplied out: when `unevaluated*`
    /// depends on it, when there would be too many branches, or when its branches only say which
    /// keys must be present.
    fn stays_an_applicator(
        &self,
        id: UnionId,
        branches: &[NodeId],
        atoms: &[NodeId],
        conjunction: &Conjunction,
        types: Types,
    ) -> bool {
        let (holder, is_exclusive) = id;
        // Several branches of an `anyOf` may match at once, and `unevaluated*` depends on them all.
        let counts_coverage = !is_exclusive
            && atoms.iter().map(|&atom| &self.graph[atom]).any(|node| {
                node.object.as_ref().is_some_and(|object| object.unevaluated.is_some())
                    || node.array.as_ref().is_some_and(|array| array.unevaluated.is_some())
            });
        let product = unions(self.graph, &conjunction.inherited)
            .fold(1_usize, |product, (_, all)| product.saturating_mul(all.len()));
        let is_too_many = conjunction.inherited.contains(&holder)
            && product > self.graph.limits.get(Limit::UnionProduct);
        let only_asks_for_keys = |&branch: &NodeId| {
            let node = &self.graph[branch];
            let asks = |object: &ObjectKeywords| {
                object.properties.is_empty()
                    && object.patterns.is_empty()
                    && object.additional.is_none()
            };
            let only_negates = |logic: &Logic| logic.not.is_some() && node.in_place().len() == 1;
            node.types.contains(types)
                && (node.values.is_none()
                    && node.constant.is_none()
                    && node.array.is_none()
                    && node.constraints.is_empty())
                && (node.object.is_some() || (node.logic.is_some() && types == Types::OBJECT))
                && node.object.as_deref().is_none_or(asks)
                && node.logic.as_deref().is_none_or(only_negates)
        };
        !branches.is_empty()
            && (counts_coverage || is_too_many || branches.iter().all(only_asks_for_keys))
    }

    /// The members of `enum` or `const` that the other keywords admit too.
    fn values(&mut self, atoms: &[NodeId], types: Types) -> Option<Vec<Value>> {
        let graph = self.graph;
        let listed = atoms.iter().map(|&atom| &graph[atom]).find_map(|node| {
            match (node.constant.as_deref(), node.values.as_deref()) {
                (Some(constant), _) => Some(std::slice::from_ref(constant)),
                (_, values) => values.map(|all| all.items()),
            }
        })?;
        let is_alone = |node: &Node| {
            node.constraints.is_empty()
                && (node.object.is_none() && node.array.is_none() && node.logic.is_none())
                && (node.values.is_none() || node.constant.is_none())
        };
        let admitted = listed.iter().filter(|value| types.admits(value));
        let mut values = Vec::with_capacity(listed.len());
        if listed.len() <= limits::SHORT_LIST {
            for value in admitted {
                if !values.contains(value) {
                    values.push(value.clone());
                }
            }
        } else {
            let mut seen = HashSet::with_capacity(listed.len());
            values.extend(admitted.filter(|value| seen.insert(*value)).cloned());
        }
        self.steps += listed.len() / 16;
        if !matches!(atoms, [only] if is_alone(&graph[*only])) {
            self.judge(&mut values, atoms);
        }
        Some(values)
    }

    /// Keeps only the values that every atom admits. The constraints are then redundant.
    fn judge(&mut self, values: &mut Vec<Value>, atoms: &[NodeId]) {
        let graph = self.graph;
        for constraint in atoms.iter().flat_map(|&atom| &graph[atom].constraints) {
            self.log.note(
                ChangeCode::IgnoredKeyword,
                constraint.value.span,
                constraint.kind.as_str(),
            );
        }
        let mut validator = Validator::new(graph, false, 0);
        // The validator caches verdicts by address, so no value may move while it is in use.
        let is_admitted = |value: &&Value| {
            atoms.iter().all(|&atom| validator.verdict(atom, value) != Some(false))
        };
        *values = values.iter().filter(is_admitted).cloned().collect();
        self.steps += validator.steps() / 16;
    }

    /// Adds a node's `not` and `if` as applicators. A `not` of bare types may just remove those
    /// types.
    fn conditions(&self, node: &Node, plain: &mut Plain) {
        let Some(logic) = &node.logic else { return };
        if let Some(not) = logic.not {
            let negated = &self.graph[not];
            let left = plain.types - negated.types;
            let can_be_named = left & Types::NUMBER != Types::FRACTION;
            if negated.admits_everything()
                || (negated.is_only_types() && plain.is_typed && can_be_named)
            {
                plain.types = left;
            } else if negated.types.overlaps(plain.types) {
                plain.applicators.push(Applicator::Not(not));
            }
        }
        plain.applicators.extend(logic.condition.map(Applicator::Condition));
    }
}

fn unions<'a>(graph: &'a Graph, atoms: &[NodeId]) -> impl Iterator<Item = (UnionId, &'a [NodeId])> {
    atoms.iter().filter_map(move |&atom| Some((atom, graph[atom].logic.as_deref()?))).flat_map(
        |(atom, logic)| {
            let both = [((atom, false), &logic.any_of), ((atom, true), &logic.one_of)];
            both.into_iter().filter_map(|(id, branches)| Some((id, branches.as_deref()?)))
        },
    )
}

fn undecided<'a>(
    graph: &'a Graph,
    atoms: &[NodeId],
    conjunction: &Conjunction,
) -> impl Iterator<Item = (UnionId, &'a [NodeId])> {
    unions(graph, atoms).filter(|(id, _)| !conjunction.decided.contains(id))
}

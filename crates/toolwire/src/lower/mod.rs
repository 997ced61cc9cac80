//! Shapes to a [`Plan`], for one target.
//!
//! [`Lowering`] walks the shapes once and picks a form for each. The passes in [`passes`] then
//! settle what needs the whole plan. [`fit`] repeats both until the result is within the target's
//! limits. All of them ask the target for a capability, and none knows a provider.

mod applicators;
mod arrays;
mod budget;
mod constraints;
mod describe;
mod emit;
mod fit;
mod objects;
mod passes;
pub(crate) mod plan;
mod unions;

use foldhash::HashMap;

use crate::diagnostics::{ChangeCode, Log};
use crate::lower::describe::Notation;
use crate::lower::plan::{Form, Object, Plan, Style, Wire, WireId};
use crate::options::Options;
use crate::schema::shape::{Plain, Role, Shape, ShapeId, ShapeKind, Shapes, Sources};
use crate::schema::{Additional, Graph, Types};
use crate::targets::{Capabilities, Structure};
use crate::util::{Arena, Cycles, Span, Text};
pub(crate) use budget::Budget;
pub(crate) use emit::emit;
use fit::Attempt;
pub(crate) use fit::{Lowered, lower};
pub(crate) use passes::SchemaCounts;

/// The inputs of lowering, which stay the same from one attempt to the next.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) shapes: &'a Shapes,
    pub(crate) capabilities: &'a Capabilities,
    pub(crate) options: &'a Options,
    pub(crate) role: Role,
    /// Whether the request has no unions to spare for values of any type.
    pub(crate) saves_unions: bool,
}

/// How far inside the root, or inside a definition, a node is.
#[derive(Clone, Copy)]
struct Depth {
    containers: usize,
    objects: usize,
    /// The shapes of any kind around the node. This is the depth of our own recursion.
    shapes: usize,
    /// The product of the array bounds around the node. A grammar repeats the node that often.
    repetitions: usize,
}

impl Depth {
    const TOP: Self = Self { containers: 0, objects: 0, shapes: 0, repetitions: 1 };

    fn in_list(self) -> Self {
        Self { containers: self.containers + 1, ..self }
    }

    fn in_object(self) -> Self {
        Self { objects: self.objects + 1, ..self.in_list() }
    }
}

/// One attempt to turn the shapes into a plan.
struct Lowering<'a> {
    graph: &'a Graph,
    shapes: &'a Shapes,
    capabilities: &'a Capabilities,
    options: &'a Options,
    attempt: Attempt,
    nodes: Arena<Wire>,
    /// The node for [`Form::Absent`]. It has no description, so optional properties can share it.
    absent: Option<WireId>,
    log: Log,
    notation: Notation<'a>,
    /// The shapes that go into `$defs`, each with the node that is reserved for it.
    definitions: Vec<(ShapeId, WireId)>,
    defined: HashMap<ShapeId, WireId>,
    /// The recursive shapes that are being inlined, outermost first.
    unrolling: Vec<ShapeId>,
    /// The recursions through required properties. Found only for a target that takes recursion,
    /// but not of that kind.
    required_cycles: Cycles,
    progress: Progress,
}

/// What an attempt has done, from which [`fit`] learns how to shrink the next.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// An estimate of the compiled schema's size so far.
    bytes: usize,
    /// The deepest nesting of objects and arrays so far.
    deepest: usize,
    has_inlined: bool,
    has_unrolled: bool,
    /// Whether a value of any type has become a union of scalars and JSON text.
    has_spelt_out_any: bool,
}

impl<'a> Lowering<'a> {
    fn new(job: Job<'a>, attempt: Attempt) -> Self {
        let Job { graph, shapes, capabilities, options, .. } = job;
        let must_relax = capabilities.takes(Structure::Recursion)
            && !capabilities.takes(Structure::RequiredRecursion)
            && !shapes.cycles.is_empty();
        // An optional property may become a union of itself and null.
        let nodes_per_shape = if capabilities.takes(Structure::OptionalProperty) { 1 } else { 2 };
        Self {
            graph,
            shapes,
            capabilities,
            options,
            attempt,
            nodes: Arena::with_capacity(shapes.arena.len() * nodes_per_shape + 2),
            absent: None,
            log: Log::default(),
            notation: Notation::new(shapes, graph),
            definitions: Vec::new(),
            defined: HashMap::default(),
            unrolling: Vec::new(),
            required_cycles: if must_relax { shapes.required_cycles() } else { Cycles::default() },
            progress: Progress::default(),
        }
    }

    /// Lowers the root and then each definition. There is no plan if it outgrew the attempt's size.
    fn run(mut self, role: Role) -> (Option<(Plan, Log)>, Progress) {
        let root = self.root(role);
        let root = self.nodes.add(root);
        let mut next = 0;
        while let Some(&(shape, node)) = self.definitions.get(next) {
            self.nodes[node] = self.inline(shape, Depth::TOP);
            next += 1;
        }
        if self.is_too_large() {
            return (None, self.progress);
        }
        let definitions = self
            .definitions
            .iter()
            .map(|&(shape, node)| (self.notation.name(shape), node))
            .collect();
        (
            Some((
                Plan { nodes: self.nodes, root, definitions, limits: self.graph.limits },
                self.log,
            )),
            self.progress,
        )
    }

    fn is_too_large(&self) -> bool {
        self.attempt.is_outgrown(self.progress)
    }

    fn root(&mut self, role: Role) -> Wire {
        let id = self.shapes.root;
        let shape = &self.shapes[id];
        let object =
            shape.plain().filter(|plain| plain.types == Types::OBJECT && plain.values.is_none());
        // Only a tool's root may be closed when it declares no properties. An output's stays
        // free-form.
        let can_stay = |plain: &&Plain| {
            role == Role::Tool
                || self.capabilities.takes(Structure::OpenObject)
                || plain.object().declares_names()
                || plain.object().additional != Additional::Unstated
        };
        if let Some(plain) =
            object.filter(can_stay).filter(|_| self.has_room_for_object(Depth::TOP))
        {
            let mut wire = self.record(id, plain, Depth::TOP);
            self.add_applicators(&mut wire, plain, applicators::Position::Root);
            self.add_words(&mut wire, shape);
            return wire;
        }
        let is_list = shape.plain().is_some_and(|plain| plain.types == Types::ARRAY);
        let name = if is_list { "items" } else { "value" };
        self.log.note(ChangeCode::WrappedRoot, shape.span, name);
        let content = if self.attempt.containers == 0 {
            let notation = self.notation.of_shape(id, &[]);
            self.text(&notation, shape.span)
        } else {
            self.inline(id, Depth::TOP.in_object())
        };
        Wire::new(Form::Object(Object::wrapper(name.into(), self.nodes.add(content))), shape.span)
    }

    /// Lowers a shape as a reference, inline, or as a description, whichever the attempt allows.
    fn shape(&mut self, id: ShapeId, depth: Depth) -> Wire {
        let shape = &self.shapes[id];
        let is_recursive = shape.name.is_some() && self.shapes.cycles.contains(id);
        if self.is_too_large() {
            return Wire::default();
        }
        if self.attempt.keeps_reference(self.shapes, self.capabilities, id) {
            let is_definition = shape.name.as_ref().is_some_and(|name| name.is_definition);
            if !(is_recursive || (is_definition && self.attempt.prefers_references)) {
                self.log.note(ChangeCode::KeptRef, shape.span, "");
            }
            return self.reference(id);
        }
        if !self.attempt.can_inline(self.shapes, id, &self.unrolling, depth) {
            return Wire { sources: shape.sources.clone(), ..self.described(id) };
        }
        if shape.name.is_some() {
            self.progress.has_inlined = true;
            self.log.note(ChangeCode::InlinedRef, shape.span, "");
        }
        self.progress.has_unrolled |= is_recursive;
        self.unrolling.extend(is_recursive.then_some(id));
        let wire = self.inline(id, Depth { shapes: depth.shapes + 1, ..depth });
        self.unrolling.truncate(self.unrolling.len() - usize::from(is_recursive));
        wire
    }

    /// For a shape that may not be inlined: a string, whose description spells out the shape.
    fn described(&mut self, id: ShapeId) -> Wire {
        let (shape, notation) = (&self.shapes[id], self.notation.of_shape(id, &self.unrolling));
        if !shape.values().is_some_and(|values| values.iter().all(|one| one.as_str().is_some())) {
            return self.text(&notation, shape.span);
        }
        self.log.note(ChangeCode::Described, shape.span, "enum");
        self.progress.bytes += notation.len();
        let mut wire = Wire::new(Form::Typed(Types::STRING), shape.span);
        wire.note(format!("Must be {notation}."));
        wire
    }

    fn reference(&mut self, id: ShapeId) -> Wire {
        let node = *self.defined.entry(id).or_insert_with(|| {
            let node = self.nodes.add(Wire::default());
            self.definitions.push((id, node));
            node
        });
        Wire {
            sources: self.shapes[id].sources.clone(),
            ..Wire::new(Form::Ref(node), self.shapes[id].span)
        }
    }

    fn inline(&mut self, id: ShapeId, depth: Depth) -> Wire {
        let shape = &self.shapes[id];
        self.progress.bytes += fit::weight(shape.description.as_ref(), shape.values());
        let mut wire = match &shape.kind {
            // A fast path: most shapes are a bare scalar type, and leave nothing to choose.
            ShapeKind::Plain(plain) if plain.is_bare_scalar() => Wire {
                sources: Sources::from_slice(&shape.sources),
                ..Wire::new(Form::Typed(plain.types), shape.span)
            },
            ShapeKind::Alias(target) => self.shape(*target, depth),
            ShapeKind::Union { branches, is_exclusive } => {
                let branches = branches.iter().map(|&branch| self.shape(branch, depth)).collect();
                self.union(
                    branches,
                    if *is_exclusive { Style::OneOf } else { Style::AnyOf },
                    shape.span,
                )
            }
            ShapeKind::Plain(plain) => self.plain(id, plain, depth),
            ShapeKind::Never => self.any(Types::ALL, shape.span, depth),
        };
        self.add_words(&mut wire, shape);
        wire
    }

    fn add_words(&self, wire: &mut Wire, shape: &Shape) {
        let inner = (!wire.words.is_empty()).then(|| std::mem::take(&mut wire.words));
        wire.words.description = shape.description.clone();
        wire.words.annotations = shape.annotations.clone();
        if let Some(inner) = inner {
            wire.words.absorb(inner);
        }
    }

    fn plain(&mut self, id: ShapeId, plain: &Plain, depth: Depth) -> Wire {
        let Shape { span, sources, .. } = &self.shapes[id];
        if let Some(values) = &plain.values {
            return self.choices(values, plain, *span);
        }
        let (listed, rest) = self.split_types(plain, *span);
        let branch = |lowering: &mut Self, one| {
            let mut wire = lowering.typed(id, plain, one, depth);
            wire.sources = Sources::from_slice(sources);
            wire
        };
        let mut wire = match rest {
            Types::NONE if listed.is_one() => branch(self, listed),
            _ => {
                let mut branches: Vec<Wire> =
                    listed.each().map(|(_, one)| branch(self, one)).collect();
                branches.extend((rest != Types::NONE).then(|| self.any(rest, *span, depth)));
                let style = if rest == Types::NONE { Style::TypeList } else { Style::Untyped };
                self.union(branches, style, *span)
            }
        };
        self.add_applicators(&mut wire, plain, applicators::Position::Nested);
        wire
    }

    /// Splits a shape's types into those that each get a form of their own, and those that are
    /// admitted only because the source has no `type`.
    fn split_types(&mut self, plain: &Plain, span: Span) -> (Types, Types) {
        if plain.is_typed {
            return (plain.types, Types::NONE);
        }
        let has_items = plain.array().rest.is_some() || !plain.array().prefix.is_empty();
        let has_properties = plain
            .object()
            .properties
            .values()
            .any(|property| !self.shapes[property.shape].sources.is_empty());
        let evident = [(has_properties, Types::OBJECT), (has_items, Types::ARRAY)];
        let evident = evident
            .into_iter()
            .filter_map(|(is_evident, one)| is_evident.then_some(one))
            .collect::<Types>()
            & plain.types;
        if evident != Types::NONE && !self.capabilities.takes(Structure::UntypedNode) {
            evident.names().for_each(|name| self.log.note(ChangeCode::AssumedType, span, name));
            return (evident, Types::NONE);
        }
        (plain.constrained_types(), plain.types - plain.constrained_types())
    }

    fn typed(&mut self, id: ShapeId, plain: &Plain, one: Types, depth: Depth) -> Wire {
        let span = self.shapes[id].span;
        let structured = match one {
            Types::OBJECT => self.object(id, plain, depth),
            Types::ARRAY => self.array(plain, span, depth),
            _ => {
                let mut wire = Wire::new(Form::Typed(one), span);
                self.constrain(&mut wire, plain, one, depth);
                Some(wire)
            }
        };
        structured.unwrap_or_else(|| {
            let notation = self.notation.of_type(plain, one, &self.unrolling);
            self.text(&notation, span)
        })
    }

    /// Any value of these types. Where the target needs a type on every node, scalars still travel as
    /// themselves: inside JSON text, a model's "1001" would silently become a number.
    fn any(&mut self, types: Types, span: Span, depth: Depth) -> Wire {
        if let Some(wire) = self.any_as_it_is(types, span) {
            return wire;
        }
        // The JSON text gets an object around it, to tell it from a string.
        if !(self.attempt.spells_out_any && self.has_room_for_object(depth)) {
            return self.text("any", span);
        }
        self.progress.has_spelt_out_any = true;
        let containers = Types::ARRAY | Types::OBJECT;
        let scalar = |(_, one)| Wire::new(Form::Typed(one), span);
        let mut branches: Vec<Wire> = (types - containers).each().map(scalar).collect();
        if types.overlaps(containers) {
            branches.push(self.text("container", span));
        }
        self.union(branches, Style::TypeList, span)
    }

    /// Any value of these types, if the target can take it with no change.
    fn any_as_it_is(&mut self, types: Types, span: Span) -> Option<Wire> {
        if self.capabilities.takes(Structure::UntypedNode) {
            return Some(Wire::new(Form::Any(types), span));
        }
        let takes_containers = self.capabilities.takes(Structure::OpenObject)
            && self.capabilities.takes(Structure::ArrayWithoutItems);
        takes_containers.then(|| {
            let branches = types.each().map(|(_, one)| Wire::new(Form::Typed(one), span)).collect();
            self.union(branches, Style::TypeList, span)
        })
    }

    /// A string that holds JSON text, described by `notation`.
    fn text(&mut self, notation: &str, span: Span) -> Wire {
        self.log.note(ChangeCode::JsonText, span, "");
        self.progress.bytes += notation.len();
        let mut wire = Wire::new(Form::Text, span);
        wire.note(match notation {
            "any" => Text::from("Any value as JSON text, so a string in double quotes."),
            "container" => "A list or an object as JSON text.".into(),
            "object" => "An object as JSON text.".into(),
            _ => format!("JSON text of {notation}.").into(),
        });
        wire
    }

    fn has_room_for_list(&mut self, depth: Depth) -> bool {
        let has_room = depth.containers < self.attempt.containers;
        self.progress.deepest = self.progress.deepest.max(depth.containers + usize::from(has_room));
        has_room
    }

    fn has_room_for_object(&mut self, depth: Depth) -> bool {
        depth.objects < self.attempt.objects && self.has_room_for_list(depth)
    }
}

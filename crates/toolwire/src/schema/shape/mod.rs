//! Shapes: a schema with `allOf`, references and the keywords beside unions multiplied out.
//!
//! A shape admits every value that its source does, and perhaps more: keywords that give a value no
//! structure, such as `not` and `if`, stay beside the shape as an [`Applicator`]. Nothing here
//! knows of any target.

mod arrays;
mod build;
mod clash;
mod empty;
mod merge;
mod objects;
mod prune;
mod root;

pub(crate) use clash::clash;
use std::sync::LazyLock;

use smallvec::SmallVec;
use thin_vec::ThinVec;

use crate::json::{Member, Value};
use crate::schema::{
    Additional, Condition, Constraint, ConstraintKind, Contains, Name, Node, NodeId, PatternId,
    Types,
};
use crate::util::{Arena, Cycles, Edges, Id, NameMap, Span, Text};
pub(crate) use merge::join_descriptions;
pub(crate) use root::Role;

pub(crate) type ShapeId = Id<Shape>;
/// Nodes of the source that a value satisfies all at once.
pub(crate) type Sources = SmallVec<[NodeId; 4]>;

/// All the shapes of one schema.
pub(crate) struct Shapes {
    pub(crate) arena: Arena<Shape>,
    pub(crate) root: ShapeId,
    /// The recursive shapes. Every cycle passes through a shape that has a name.
    pub(crate) cycles: Cycles,
}

/// What the values at one place may be, once every subschema that applies there is intersected.
#[derive(Default)]
pub(crate) struct Shape {
    pub(crate) kind: ShapeKind,
    pub(crate) span: Span,
    /// The nodes that were intersected. Empty if no subschema of the source stands behind the
    /// shape.
    pub(crate) sources: Sources,
    /// Set when the shape was reached through a reference.
    pub(crate) name: Option<Box<Name>>,
    pub(crate) description: Option<Text>,
    pub(crate) annotations: ThinVec<Member>,
}

#[derive(Default)]
pub(crate) enum ShapeKind {
    /// Admits nothing. After pruning, no such shape can be reached from the root.
    #[default]
    Never,
    /// A reference with nothing but annotations beside it.
    Alias(ShapeId),
    /// `anyOf`, or `oneOf` if it is exclusive. Each branch includes the keywords beside the union.
    Union {
        branches: Vec<ShapeId>,
        is_exclusive: bool,
    },
    Plain(Plain),
}

/// A shape that is not a union or a reference: one or more types, and the keywords on them.
pub(crate) struct Plain {
    pub(crate) types: Types,
    /// Whether the author named the types.
    pub(crate) is_typed: bool,
    /// The admitted members of `enum` or `const`. When set, the constraints, children and
    /// applicators below are empty, because the members have already been checked against them.
    pub(crate) values: Option<Vec<Value>>,
    pub(crate) is_const: bool,
    pub(crate) constraints: ThinVec<Constraint>,
    pub(crate) object: Option<Box<ObjectShape>>,
    pub(crate) array: Option<Box<ArrayShape>>,
    pub(crate) applicators: ThinVec<Applicator>,
}

#[derive(Default)]
pub(crate) struct ObjectShape {
    pub(crate) properties: NameMap<Property>,
    /// Properties that only an applicator such as `if` or `propertyNames` declares. They need
    /// fields of their own on a target that closes the object.
    pub(crate) conditional: NameMap<Property>,
    /// Properties that are declared, but whose schema admits nothing.
    pub(crate) forbidden: Vec<Text>,
    pub(crate) patterns: Vec<(PatternId, ShapeId)>,
    /// The source node that `patterns` and `additional` both come from, if there is just one.
    /// Lowering can then copy its keywords as written.
    pub(crate) patterns_from: Option<NodeId>,
    pub(crate) additional: Additional<ShapeId>,
    /// What `propertyNames` admits.
    pub(crate) keys: Option<ShapeId>,
    /// Whether it admits no keys but those of `properties` and `conditional`.
    pub(crate) declares_every_key: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Property {
    pub(crate) shape: ShapeId,
    pub(crate) is_required: bool,
}

#[derive(Default)]
pub(crate) struct ArrayShape {
    pub(crate) prefix: Vec<ShapeId>,
    /// The items after `prefix`. `None` admits anything, as far as `maxItems` leaves room.
    pub(crate) rest: Option<ShapeId>,
}

/// A keyword whose subschemas are not merged into the shape. Lowering keeps it as written or
/// describes it in words, and validation enforces it either way.
#[derive(Clone)]
pub(crate) enum Applicator {
    /// A union that was not multiplied out.
    Union {
        branches: Vec<NodeId>,
        is_exclusive: bool,
    },
    Not(NodeId),
    Condition(Condition),
    /// The node that has `dependentRequired` or `dependentSchemas`.
    Dependencies(NodeId),
    Contains(Contains),
    /// `propertyNames`
    Keys(NodeId),
    /// The schema of `unevaluatedProperties` or `unevaluatedItems`.
    Unevaluated(NodeId),
    /// The branches of a union at the root, after they were merged into one object.
    Combinations(Vec<ShapeId>),
}

impl Plain {
    fn of(types: Types) -> Self {
        Self {
            types,
            is_typed: types != Types::ALL,
            values: None,
            is_const: false,
            constraints: ThinVec::new(),
            object: None,
            array: None,
            applicators: ThinVec::new(),
        }
    }

    /// Whether the shape is a single scalar type that the author named, with no other constraint.
    pub(crate) fn is_bare_scalar(&self) -> bool {
        self.is_typed
            && self.types.is_one()
            && !self.types.overlaps(Types::OBJECT | Types::ARRAY)
            && (self.values.is_none() && self.constraints.is_empty() && self.applicators.is_empty())
    }

    pub(crate) fn bound(&self, kind: ConstraintKind) -> Option<usize> {
        self.constraints.iter().find(|constraint| constraint.kind == kind).map(Constraint::count)
    }

    /// The types that some keyword says something about.
    pub(crate) fn constrained_types(&self) -> Types {
        let containers =
            [(self.object.is_some(), Types::OBJECT), (self.array.is_some(), Types::ARRAY)];
        let containers =
            containers.into_iter().filter_map(|(is_there, types)| is_there.then_some(types));
        self.constraints.iter().map(|c| c.kind.applies_to()).chain(containers).collect::<Types>()
            & self.types
    }

    /// The constraints on one of the types. `format` applies to numbers if no string is admitted.
    pub(crate) fn constraints_on(&self, one: Types) -> impl Iterator<Item = &Constraint> + Clone {
        let takes_format = Types::NUMBER.contains(one) && !self.types.overlaps(Types::STRING);
        self.constraints.iter().filter(move |constraint| {
            constraint.kind.applies_to().overlaps(one)
                || (takes_format && constraint.kind == ConstraintKind::Format)
        })
    }

    pub(crate) fn object(&self) -> &ObjectShape {
        static FREE_FORM: LazyLock<ObjectShape> = LazyLock::new(ObjectShape::default);
        self.object.as_deref().unwrap_or(&FREE_FORM)
    }

    pub(crate) fn array(&self) -> &ArrayShape {
        static ANY_ITEMS: ArrayShape = ArrayShape { prefix: Vec::new(), rest: None };
        self.array.as_deref().unwrap_or(&ANY_ITEMS)
    }

    /// Whether items may follow the prefix.
    pub(crate) fn has_rest(&self) -> bool {
        self.bound(ConstraintKind::MaxItems).is_none_or(|max| max > self.array().prefix.len())
    }
}

impl ObjectShape {
    pub(crate) fn declares_names(&self) -> bool {
        !self.properties.is_empty() || !self.conditional.is_empty()
    }
}

impl Shape {
    fn new(kind: ShapeKind, span: Span) -> Self {
        Self { kind, span, ..Self::default() }
    }

    /// Takes the name, the description and the annotations of the shape's only source node.
    fn stand_for(&mut self, source: NodeId, node: &Node) {
        self.sources.push(source);
        self.name.clone_from(&node.name);
        self.description.clone_from(&node.description);
        self.annotations.clone_from(&node.annotations);
    }

    pub(crate) fn plain(&self) -> Option<&Plain> {
        if let ShapeKind::Plain(plain) = &self.kind { Some(plain) } else { None }
    }

    pub(crate) fn values(&self) -> Option<&[Value]> {
        self.plain()?.values.as_deref()
    }

    pub(crate) fn annotation(&self, keyword: &str) -> Option<&Value> {
        self.annotations.iter().find(|(key, _)| *key == keyword).map(|(_, value)| value)
    }

    /// Whether the shape admits everything, and has no description.
    pub(crate) fn is_blank(&self) -> bool {
        self.description.is_none()
            && self.plain().is_some_and(|plain| {
                plain.types == Types::ALL
                    && plain.values.is_none()
                    && plain.applicators.is_empty()
                    && plain.constrained_types() == Types::NONE
            })
    }

    fn children(&self) -> Edges<Self> {
        match &self.kind {
            ShapeKind::Never => Edges::new(),
            ShapeKind::Alias(target) => Edges::from_slice(&[*target]),
            ShapeKind::Union { branches, .. } => Edges::from_slice(branches),
            ShapeKind::Plain(Plain { object: None, array: None, .. }) => Edges::new(),
            ShapeKind::Plain(plain) => {
                let (object, array) = (plain.object(), plain.array());
                let properties = object.properties.iter().chain(&object.conditional);
                let patterned = object.patterns.iter().map(|(_, shape)| *shape);
                let members = properties.map(|(_, property)| property.shape).chain(patterned);
                let items = array.prefix.iter().copied().chain(array.rest);
                members.chain(object.additional.schema()).chain(object.keys).chain(items).collect()
            }
        }
    }
}

impl Shapes {
    /// The cycles that have no optional property, null or empty list at which a value could end.
    pub(crate) fn required_cycles(&self) -> Cycles {
        let is_null =
            |id: &ShapeId| self[*id].plain().is_some_and(|plain| plain.types == Types::NULL);
        Cycles::find(&self.arena, |shape| match &shape.kind {
            ShapeKind::Union { branches, .. } if branches.iter().any(is_null) => Edges::new(),
            ShapeKind::Plain(plain) if plain.types.overlaps(Types::NULL) => Edges::new(),
            ShapeKind::Plain(plain) => {
                let required =
                    plain.object().properties.values().filter(|property| property.is_required);
                let has_items = plain.bound(ConstraintKind::MinItems).is_some_and(|min| min > 0);
                required
                    .map(|property| property.shape)
                    .chain(plain.array().rest.filter(|_| has_items))
                    .collect()
            }
            _ => shape.children(),
        })
    }
}

impl std::ops::Index<ShapeId> for Shapes {
    type Output = Shape;

    fn index(&self, id: ShapeId) -> &Shape {
        &self.arena[id]
    }
}

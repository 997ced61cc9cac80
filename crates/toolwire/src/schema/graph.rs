//! The schema graph: the mended source, keyword for keyword, with references as edges.

use thin_vec::ThinVec;

use super::{Constraint, Draft, Pattern, Types};
use crate::json::{Member, Value, ValueIndex};
use crate::limits::Limits;
use crate::util::{Arena, Edges, Id, NameMap, NameSet, Span, Text};

pub(crate) type NodeId = Id<Node>;
pub(crate) type PatternId = Id<Pattern>;

pub(crate) struct Graph {
    pub(crate) nodes: Arena<Node>,
    pub(crate) patterns: Arena<Pattern>,
    pub(crate) root: NodeId,
    pub(crate) draft: Draft,
    /// The limits for every stage that reads this graph.
    pub(crate) limits: Limits,
}

/// One subschema, with its keywords parsed.
pub(crate) struct Node {
    /// The types that it admits. The set is empty for the schema `false`.
    pub(crate) types: Types,
    pub(crate) constraints: ThinVec<Constraint>,
    // Boxed, because most nodes are scalars and have none of these.
    pub(crate) values: Option<Box<Enum>>,
    pub(crate) constant: Option<Box<Value>>,
    pub(crate) logic: Option<Box<Logic>>,
    pub(crate) object: Option<Box<ObjectKeywords>>,
    pub(crate) array: Option<Box<ArrayKeywords>>,
    /// The subschema's JSON, after mending.
    pub(crate) source: Value,
    /// Set if this node is the target of a reference.
    pub(crate) name: Option<Box<Name>>,
    pub(crate) description: Option<Text>,
    pub(crate) annotations: ThinVec<Member>,
}

/// The name of a reference's target, taken from the reference.
#[derive(Clone)]
pub(crate) struct Name {
    pub(crate) text: Text,
    /// Whether the target is a definition, as under `$defs`, and not a place in the middle of a
    /// schema.
    pub(crate) is_definition: bool,
}

#[derive(Default)]
pub(crate) struct ObjectKeywords {
    pub(crate) properties: NameMap<NodeId>,
    pub(crate) required: NameSet,
    pub(crate) patterns: Vec<(PatternId, NodeId)>,
    pub(crate) additional: Option<NodeId>,
    pub(crate) unevaluated: Option<NodeId>,
    /// `propertyNames`
    pub(crate) names: Option<NodeId>,
    pub(crate) dependent_required: Vec<(Text, Vec<Text>)>,
    pub(crate) dependent_schemas: Vec<(Text, NodeId)>,
}

#[derive(Default)]
pub(crate) struct ArrayKeywords {
    pub(crate) prefix: Vec<NodeId>,
    /// The schema of the items that follow `prefix`.
    pub(crate) rest: Option<NodeId>,
    pub(crate) unevaluated: Option<NodeId>,
    pub(crate) contains: Option<Contains>,
}

#[derive(Clone, Copy)]
pub(crate) struct Contains {
    pub(crate) schema: NodeId,
    pub(crate) min: usize,
    pub(crate) max: Option<usize>,
}

/// Subschemas that apply to the same value as their parent.
#[derive(Default)]
pub(crate) struct Logic {
    pub(crate) references: Vec<NodeId>,
    pub(crate) all_of: Vec<NodeId>,
    pub(crate) any_of: Option<Vec<NodeId>>,
    pub(crate) one_of: Option<Vec<NodeId>>,
    pub(crate) not: Option<NodeId>,
    pub(crate) condition: Option<Condition>,
}

/// `if`, `then` and `else`.
#[derive(Clone, Copy)]
pub(crate) struct Condition {
    pub(crate) test: NodeId,
    pub(crate) then: Option<NodeId>,
    pub(crate) otherwise: Option<NodeId>,
}

impl Node {
    pub(super) fn new(source: Value) -> Self {
        Self {
            source,
            name: None,
            description: None,
            annotations: ThinVec::new(),
            types: Types::ALL,
            values: None,
            constant: None,
            constraints: ThinVec::new(),
            object: None,
            array: None,
            logic: None,
        }
    }

    pub(crate) fn span(&self) -> Span {
        self.source.span
    }

    /// Whether the node constrains more than a value's type, leaving [`Logic`] aside.
    pub(crate) fn has_assertions(&self) -> bool {
        self.values.is_some()
            || self.constant.is_some()
            || !self.constraints.is_empty()
            || self.object.is_some()
            || self.array.is_some()
    }

    /// Whether the node restricts the type, and has no subschema, `enum` or `const`.
    pub(crate) fn is_leaf(&self) -> bool {
        !matches!(self.types, Types::NONE | Types::ALL)
            && (self.object.is_none() && self.array.is_none() && self.logic.is_none())
            && (self.values.is_none() && self.constant.is_none())
    }

    pub(crate) fn is_only_types(&self) -> bool {
        !self.has_assertions() && self.logic.is_none()
    }

    pub(crate) fn admits_everything(&self) -> bool {
        self.is_only_types() && self.types == Types::ALL
    }

    /// Every subschema that applies, always or sometimes, to the same value as this one.
    pub(crate) fn in_place(&self) -> Edges<Self> {
        let mut found = Edges::new();
        if let Some(logic) = &self.logic {
            found.extend(logic.references.iter().chain(&logic.all_of).copied());
            found.extend(logic.any_of.iter().chain(&logic.one_of).flatten().copied());
            found.extend(logic.not);
            if let Some(Condition { test, then, otherwise }) = logic.condition {
                found.extend([Some(test), then, otherwise].into_iter().flatten());
            }
        }
        if let Some(object) = &self.object {
            found.extend(object.dependent_schemas.iter().map(|(_, schema)| *schema));
        }
        found
    }
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

/// The keyword `enum`.
#[derive(Clone)]
pub(crate) struct Enum {
    pub(crate) list: Value,
    index: ValueIndex,
}

impl Enum {
    pub(super) fn new(list: Value) -> Self {
        Self { list, index: ValueIndex::default() }
    }

    pub(crate) fn items(&self) -> &[Value] {
        self.list.items()
    }

    pub(crate) fn contains(&self, value: &Value) -> bool {
        self.index.position(self.items(), value).is_some()
    }
}

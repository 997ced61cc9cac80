//! The plan: the one result of lowering.
//!
//! "The wire" is what the provider is sent and the model writes; "the source" is what the author
//! declared. Each node holds a form on the wire and what that form stands for in the source.
//! Emitting, encoding and decoding all read the plan, so they cannot disagree.

use foldhash::HashSet;
use smallvec::SmallVec;
use thin_vec::ThinVec;

use crate::json::{Member, Strictness, SyntaxError, Value, ValueIndex, parse_within};
use crate::limits::Limits;
use crate::schema::shape::{Sources, join_descriptions};
use crate::schema::{Additional, Types};
use crate::util::{Arena, Id, NameMap, Path, Span, Text};

pub(crate) type WireId = Id<Wire>;

pub(crate) struct Plan {
    pub(crate) nodes: Arena<Wire>,
    pub(crate) root: WireId,
    /// The entries of `$defs`, by name.
    pub(crate) definitions: Vec<(Text, WireId)>,
    /// The limits for parsing JSON text inside a string.
    pub(crate) limits: Limits,
}

// Lowering moves nodes often, so they are kept small enough to be copied without `memcpy`.
/// A node of the plan: one subschema of the compiled schema.
#[derive(Default)]
pub(crate) struct Wire {
    pub(crate) form: Form,
    /// The source nodes that a value must satisfy to belong to this node. Encoding and repair use
    /// them to choose a union's branch.
    pub(crate) sources: Sources,
    pub(crate) span: Span,
    /// Keywords that the target takes as they are.
    pub(crate) keywords: ThinVec<Member>,
    /// Some of `keywords` were copied from the source and refer to the children's source forms.
    /// They are right only if the node is verbatim.
    pub(crate) has_raw_subschemas: bool,
    pub(crate) words: Words,
    /// Whether every value is the same on the wire as in the source, at every depth. Decoding skips
    /// such a node.
    pub(crate) is_verbatim: bool,
}

/// A node's description and annotations.
#[derive(Default)]
pub(crate) struct Words {
    /// The author's description, word for word.
    pub(crate) description: Option<Text>,
    /// The sentences that lowering adds after the description.
    pub(crate) notes: ThinVec<Text>,
    pub(crate) annotations: ThinVec<Member>,
}

/// How a value is represented on the wire.
#[derive(Default)]
pub(crate) enum Form {
    /// Null on the wire, for a property that is not there.
    #[default]
    Absent,
    /// Any value of these types, unchanged. It is emitted without `type`.
    Any(Types),
    /// Any value of this one type, unchanged.
    Typed(Types),
    Choice(Box<Choice>),
    /// A string that holds the value's JSON.
    Text,
    List(List),
    /// A map, as a list of objects with a `key` and a `value`.
    Entries(WireId),
    Object(Box<Object>),
    Union(Union),
    Ref(WireId),
}

/// An `enum` or a `const`.
pub(crate) struct Choice {
    /// The members' types on the wire.
    pub(crate) types: Types,
    /// The members, as the source has them.
    pub(crate) values: ThinVec<Value>,
    /// A spelling on the wire for each value, if any differs.
    pub(crate) aliases: Option<ThinVec<Value>>,
    pub(crate) is_const: bool,
    /// For searching `values` and `aliases`, once lowering has settled them.
    indexes: [ValueIndex; 2],
}

pub(crate) struct List {
    pub(crate) prefix: Vec<WireId>,
    /// The items after `prefix`. `None` takes any item unchanged.
    pub(crate) rest: Option<WireId>,
}

pub(crate) struct Object {
    pub(crate) stands_for: StandsFor,
    /// The fields, by their names on the wire.
    pub(crate) fields: NameMap<Field>,
    /// What the compiled schema says about keys other than the fields.
    pub(crate) additional: Additional<WireId>,
    /// What the source says about undeclared keys. Any schema or pattern for them counts as
    /// `Allowed`.
    pub(crate) source_additional: Additional<()>,
    /// Properties that only an applicator such as `if` declares. They get no field if the object
    /// stays open, but repair must not take them for misspellings.
    pub(crate) conditional: Vec<Text>,
}

/// What an object on the wire is in the source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StandsFor {
    Object,
    Tuple,
    /// The object only wraps the value of its one field: a root that is not an object, or a tagged
    /// branch.
    Content,
}

pub(crate) struct Field {
    pub(crate) node: WireId,
    pub(crate) holds: Holds,
    pub(crate) is_required: bool,
    /// The property has `default: null`, so null is encoded as absence and decodes to absence.
    pub(crate) null_is_absent: bool,
}

/// Which part of the source's value a field holds.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Holds {
    /// The property with this name in the source.
    Property(Text),
    /// The properties that no other field holds.
    AdditionalProperties,
    Item(usize),
    /// The items from this index on.
    AdditionalItems(usize),
    /// The whole value, inside a wrapper.
    Content,
    /// A placeholder, for a target that takes no root without properties.
    Nothing,
}

pub(crate) struct Union {
    pub(crate) branches: SmallVec<[WireId; 4]>,
    pub(crate) style: Style,
}

/// How a union is best written, if the target and its branches allow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    AnyOf,
    OneOf,
    TypeList,
    /// As one node without `type`.
    Untyped,
}

pub(crate) const ENTRY_KEY: &str = "key";
pub(crate) const ENTRY_VALUE: &str = "value";
/// The suffix that escapes an undeclared key. See [`Object::shadows`].
pub(crate) const SHADOWED: char = '~';
/// The one value of a field that [`Holds::Nothing`].
pub(crate) const PLACEHOLDER: &str = "none";

impl Wire {
    pub(crate) fn new(form: Form, span: Span) -> Self {
        Self { is_verbatim: matches!(form, Form::Typed(_)), form, span, ..Self::default() }
    }

    /// Adds a sentence to the description.
    pub(crate) fn note(&mut self, sentence: impl Into<Text>) {
        self.words.notes.push(sentence.into());
    }

    pub(crate) fn has_keyword(&self, keyword: &str) -> bool {
        self.keywords.iter().any(|(key, _)| *key == keyword)
    }

    /// Whether the node is null on the wire, be that for null or for absence.
    pub(crate) fn is_null(&self) -> bool {
        matches!(self.form, Form::Absent | Form::Typed(Types::NULL))
    }

    pub(crate) fn has_fields(&self) -> bool {
        matches!(&self.form, Form::Object(object) if !object.fields.is_empty())
    }

    pub(crate) fn is_wrapper(&self) -> bool {
        matches!(&self.form, Form::Object(object) if object.stands_for == StandsFor::Content)
    }

    /// The JSON types on the wire. A union or a reference gives all types; ask its children
    /// instead.
    pub(crate) fn types(&self) -> Types {
        match &self.form {
            Form::Absent => Types::NULL,
            Form::Any(types) | Form::Typed(types) => *types,
            Form::Choice(choice) => choice.types,
            Form::Text => Types::STRING,
            Form::List(_) | Form::Entries(_) => Types::ARRAY,
            Form::Object(_) => Types::OBJECT,
            Form::Union(_) | Form::Ref(_) => Types::ALL,
        }
    }

    /// The nodes nested inside this node. A reference's target is not among them.
    pub(crate) fn children(&self) -> impl Iterator<Item = WireId> {
        let (list, fields, last): (&[WireId], _, _) = match &self.form {
            Form::List(list) => (&list.prefix, None, list.rest),
            Form::Entries(entry) => (&[], None, Some(*entry)),
            Form::Object(object) => (&[], Some(&object.fields), object.additional.schema()),
            Form::Union(union) => (&union.branches, None, None),
            _ => (&[], None, None),
        };
        let fields = fields.into_iter().flat_map(NameMap::values).map(|field| field.node);
        list.iter().copied().chain(fields).chain(last)
    }
}

impl Words {
    pub(crate) fn is_empty(&self) -> bool {
        self.description.is_none() && self.notes.is_empty() && self.annotations.is_empty()
    }

    /// Merges in the words of an inner node. Where both have an annotation, the outer one is kept.
    pub(crate) fn absorb(&mut self, inner: Self) {
        self.description = join_descriptions(self.description.take(), inner.description);
        for note in inner.notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        let known = self.annotations.len();
        for annotation in inner.annotations {
            if !self.annotations[..known].iter().any(|(key, _)| *key == annotation.0) {
                self.annotations.push(annotation);
            }
        }
    }

    pub(crate) fn take_annotation(&mut self, keyword: &str) -> Option<Value> {
        let index = self.annotations.iter().position(|(key, _)| *key == keyword)?;
        Some(self.annotations.remove(index).1)
    }
}

impl Choice {
    pub(crate) fn new(types: Types, values: ThinVec<Value>, is_const: bool) -> Box<Self> {
        Box::new(Self { types, values, aliases: None, is_const, indexes: Default::default() })
    }

    /// Where a value of the source stands among the members.
    pub(crate) fn position(&self, value: &Value) -> Option<usize> {
        self.indexes[0].position(&self.values, value)
    }

    pub(crate) fn on_wire(&self) -> &[Value] {
        self.aliases.as_ref().unwrap_or(&self.values)
    }

    /// The source's member for a value on the wire.
    pub(crate) fn restore(&self, wire: &Value) -> Option<&Value> {
        let position = match &self.aliases {
            Some(aliases) => self.indexes[1].position(aliases, wire),
            None => self.position(wire),
        };
        position.map(|position| &self.values[position])
    }
}

impl List {
    pub(crate) fn item(&self, index: usize) -> Option<WireId> {
        self.prefix.get(index).copied().or(self.rest)
    }
}

impl Object {
    /// A closed object that lowering made up: a tuple, a map's entry or a wrapper.
    pub(crate) fn closed(stands_for: StandsFor, fields: NameMap<Field>) -> Box<Self> {
        Box::new(Self {
            stands_for,
            fields,
            additional: Additional::Forbidden,
            source_additional: Additional::Forbidden,
            conditional: Vec::new(),
        })
    }

    pub(crate) fn wrapper(name: Text, content: WireId) -> Box<Self> {
        let fields = [(name, Field::required(content, Holds::Content))].into_iter().collect();
        Self::closed(StandsFor::Content, fields)
    }

    /// The field at this position, with its name.
    pub(crate) fn field(&self, position: usize) -> (&Text, &Field) {
        self.fields.get_index(position).expect("positions come from this object")
    }

    /// Whether an undeclared key equals a renamed property's name on the wire, apart from trailing
    /// [`SHADOWED`] characters. Such a key travels with one more of those, so that the two stay
    /// apart.
    pub(crate) fn shadows(&self, key: &str) -> bool {
        let stem = key.trim_end_matches(SHADOWED);
        self.additional != Additional::Forbidden
            && self.fields.get(stem).is_some_and(|field| !field.keeps_name(stem))
    }
}

impl Field {
    pub(crate) fn required(node: WireId, holds: Holds) -> Self {
        Self { node, holds, is_required: true, null_is_absent: false }
    }

    /// The path from the field's object to what the field holds, in the source.
    pub(crate) fn step(&self) -> Path<'_> {
        match &self.holds {
            Holds::Property(name) => Path::Root.key(name),
            Holds::Item(index) => Path::Root.index(*index),
            _ => Path::Root,
        }
    }

    /// Whether the field holds a property whose name in the source is `name` too.
    pub(crate) fn keeps_name(&self, name: &str) -> bool {
        matches!(&self.holds, Holds::Property(source) if std::ptr::eq(source.as_str(), name) || *source == name)
    }
}

impl Plan {
    /// Reads the JSON inside a string.
    pub(crate) fn parse(&self, text: &Text) -> Result<Value, SyntaxError> {
        parse_within(text, Strictness::Strict, &self.limits)
    }

    /// The root and each definition.
    pub(crate) fn tops(&self) -> impl Iterator<Item = WireId> {
        [self.root].into_iter().chain(self.definitions.iter().map(|(_, node)| *node))
    }

    /// Every node that is emitted, each before its children.
    pub(crate) fn walk(&self) -> Vec<WireId> {
        let mut found: Vec<WireId> = Vec::with_capacity(self.nodes.len());
        let mut next = 0;
        for top in self.tops() {
            found.push(top);
            while let Some(&id) = found.get(next) {
                found.extend(self[id].children());
                next += 1;
            }
        }
        found
    }

    /// Whether null at this node means that the property is absent.
    pub(crate) fn takes_absence(&self, id: WireId) -> bool {
        match &self[id].form {
            Form::Union(union) => union.branches.iter().any(|&branch| self.takes_absence(branch)),
            form => matches!(form, Form::Absent),
        }
    }

    /// The nodes with a form of their own that a value of this node may have: the node itself, or
    /// what its references and unions lead to.
    pub(crate) fn alternatives(&self, id: WireId) -> Vec<WireId> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![id], HashSet::default());
        while let Some(id) = pending.pop().map(|id| self.resolve(id)) {
            match &self[id].form {
                _ if !seen.insert(id) => {}
                Form::Union(union) => pending.extend(union.branches.iter().rev()),
                _ => found.push(id),
            }
        }
        found
    }

    /// Follows references to a node that has a form of its own.
    pub(crate) fn resolve(&self, mut id: WireId) -> WireId {
        while let Form::Ref(target) = self[id].form {
            id = target;
        }
        id
    }
}

impl std::ops::Index<WireId> for Plan {
    type Output = Wire;

    fn index(&self, id: WireId) -> &Wire {
        &self.nodes[id]
    }
}

impl std::ops::IndexMut<WireId> for Plan {
    fn index_mut(&mut self, id: WireId) -> &mut Wire {
        &mut self.nodes[id]
    }
}

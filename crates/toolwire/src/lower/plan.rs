//! The plan: the one result of lowering.
//!
//! Each node holds a form on the wire and what that form stands for. Emitting, encoding and
//! decoding all read it, so they cannot disagree.

use smallvec::SmallVec;
use thin_vec::ThinVec;

use crate::json::{Dialect, Member, SyntaxError, Value, parse_within};
use crate::limits::Limits;
use crate::schema::shape::{Sources, join_descriptions};
use crate::schema::{Additional, Types};
use crate::util::{Arena, Id, NameMap, Path, Span, Text};

pub(crate) type WireId = Id<Wire>;

pub(crate) struct Plan {
    pub(crate) nodes: Arena<Wire>,
    pub(crate) root: WireId,
    pub(crate) definitions: Vec<(Text, WireId)>,
    /// They also hold for the JSON inside a string.
    pub(crate) limits: Limits,
}

// Lowering moves these about, so they are kept small enough to be copied inline.
#[derive(Default)]
pub(crate) struct Wire {
    pub(crate) form: Form,
    /// What a value must satisfy to take this branch of a union.
    pub(crate) sources: Sources,
    pub(crate) span: Span,
    /// Keywords that the target takes as they are.
    pub(crate) keywords: ThinVec<Member>,
    /// Some of `keywords` speak of children in the source's terms, so the node must stay verbatim.
    pub(crate) has_raw_subschemas: bool,
    pub(crate) words: Words,
    /// A value is the same on the wire as in the source, at every depth.
    pub(crate) is_verbatim: bool,
}

/// What a node says to the model.
#[derive(Default)]
pub(crate) struct Words {
    /// The author's, word for word.
    pub(crate) description: Option<Text>,
    /// Our sentences, which follow it.
    pub(crate) notes: ThinVec<Text>,
    pub(crate) annotations: ThinVec<Member>,
}

#[derive(Default)]
pub(crate) enum Form {
    /// Null on the wire, for a property that is not there.
    #[default]
    Absent,
    /// Whatever has one of these types, as it is.
    Any(Types),
    /// Whatever has this one type, as it is.
    Typed(Types),
    Choice(Choice),
    /// A string that holds the value's JSON.
    Text,
    List(List),
    /// A map, as a list of objects with a `key` and a `value`.
    Entries(WireId),
    Object(Box<Object>),
    Union(Union),
    Ref(WireId),
}

pub(crate) struct Choice {
    /// On the wire.
    pub(crate) types: Types,
    pub(crate) values: ThinVec<Value>,
    /// A spelling on the wire for each value, if any differs.
    pub(crate) aliases: Option<ThinVec<Value>>,
    pub(crate) is_const: bool,
}

pub(crate) struct List {
    pub(crate) prefix: Vec<WireId>,
    /// `None` takes anything.
    pub(crate) rest: Option<WireId>,
}

pub(crate) struct Object {
    pub(crate) stands_for: StandsFor,
    /// By their names on the wire.
    pub(crate) fields: NameMap<Field>,
    /// What the compiled schema says about keys that are no fields.
    pub(crate) additional: Additional<WireId>,
    /// What the source says about keys that it does not declare, whatever schema it gives them.
    pub(crate) source_additional: Additional<()>,
    /// Names that a rule of the source declares. They need no field where an object stays open.
    pub(crate) conditional: Vec<Text>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StandsFor {
    Object,
    Tuple,
    /// The value of its one field: a root that is no object, or a tagged branch.
    Content,
}

pub(crate) struct Field {
    pub(crate) node: WireId,
    pub(crate) holds: Holds,
    pub(crate) is_required: bool,
    /// Under `default: null`, null is sent as absence.
    pub(crate) null_is_absent: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Holds {
    /// The property with this name in the source.
    Property(Text),
    /// The properties that no other field holds.
    OtherProperties,
    Item(usize),
    /// The items from this index on.
    OtherItems(usize),
    Content,
    /// It is there because the target takes no object without properties.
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
pub(crate) const SHADOWED: char = '~';
/// The one value of a field that [`Holds::Nothing`].
pub(crate) const PLACEHOLDER: &str = "none";

impl Wire {
    pub(crate) fn new(form: Form, span: Span) -> Self {
        Self { is_verbatim: matches!(form, Form::Typed(_)), form, span, ..Self::default() }
    }

    pub(crate) fn note(&mut self, sentence: impl Into<Text>) {
        self.words.notes.push(sentence.into());
    }

    pub(crate) fn has_keyword(&self, keyword: &str) -> bool {
        self.keywords.iter().any(|(key, _)| *key == keyword)
    }

    /// Null on the wire, whatever it stands for.
    pub(crate) fn is_null(&self) -> bool {
        matches!(self.form, Form::Absent | Form::Typed(Types::NULL))
    }

    pub(crate) fn has_fields(&self) -> bool {
        matches!(&self.form, Form::Object(object) if !object.fields.is_empty())
    }

    pub(crate) fn is_wrapper(&self) -> bool {
        matches!(&self.form, Form::Object(object) if object.stands_for == StandsFor::Content)
    }

    /// The JSON types on the wire. For a union or a reference, ask its children.
    pub(crate) fn types(&self) -> Types {
        match &self.form {
            Form::Absent => Types::NULL,
            Form::Any(types) | Form::Typed(types) | Form::Choice(Choice { types, .. }) => *types,
            Form::Text => Types::STRING,
            Form::List(_) | Form::Entries(_) => Types::ARRAY,
            Form::Object(_) => Types::OBJECT,
            Form::Union(_) | Form::Ref(_) => Types::ALL,
        }
    }

    /// The nodes written inside this one, which a reference's target is not.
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

    /// Adds what an inner node says. Of two annotations with one keyword, ours stays.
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
    pub(crate) fn on_wire(&self) -> &[Value] {
        self.aliases.as_ref().unwrap_or(&self.values)
    }

    pub(crate) fn restore(&self, wire: &Value) -> Option<&Value> {
        self.on_wire().iter().position(|known| known == wire).map(|index| &self.values[index])
    }
}

impl List {
    pub(crate) fn item(&self, index: usize) -> Option<WireId> {
        self.prefix.get(index).copied().or(self.rest)
    }
}

impl Object {
    /// One that lowering made up.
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

    /// Whether an undeclared key could be taken for a renamed property. Such a key travels with
    /// one more [`SHADOWED`] at its end.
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

    /// From its object to what it holds, in the source.
    pub(crate) fn step(&self) -> Path<'_> {
        match &self.holds {
            Holds::Property(name) => Path::Root.key(name),
            Holds::Item(index) => Path::Root.index(*index),
            _ => Path::Root,
        }
    }

    /// Whether it holds the property that has its own name.
    pub(crate) fn keeps_name(&self, name: &str) -> bool {
        matches!(&self.holds, Holds::Property(source) if std::ptr::eq(source.as_str(), name) || *source == name)
    }
}

impl Plan {
    /// Reads the JSON inside a string.
    pub(crate) fn parse(&self, text: &Text) -> Result<Value, SyntaxError> {
        parse_within(text, Dialect::Strict, &self.limits)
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

    /// Whether null, at this node, says that a property is not there.
    pub(crate) fn takes_absence(&self, id: WireId) -> bool {
        match &self[id].form {
            Form::Union(union) => union.branches.iter().any(|&branch| self.takes_absence(branch)),
            form => matches!(form, Form::Absent),
        }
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

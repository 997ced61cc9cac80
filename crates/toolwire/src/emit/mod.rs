//! A [`Plan`] to the JSON Schema that the provider gets.
//!
//! This module picks each schema's keywords, and [`write`](mod@write) hands them on.

mod write;

use std::borrow::Cow;

use foldhash::HashMap;

use crate::json::{Printed, Printer, Sink, Text, Value, Word};
use crate::plan::{Extras, Form, Object, Plan, Style, Union, Wire, WireId, Words};
use crate::schema::Types;
use crate::target::{Rules, Structure};

pub(crate) fn print(plan: &Plan, rules: &Rules) -> Printed {
    let mut printer = Printer::with_capacity(likely_length(plan));
    emit(plan, rules, &mut printer);
    Printed::new(printer.finish())
}

pub(crate) fn emit(plan: &Plan, rules: &Rules, out: &mut impl Sink) {
    let names = plan.definitions.iter().map(|(name, node)| (*node, name)).collect();
    let mut emitter = Emitter { plan, rules, names, keywords: Vec::with_capacity(12), out };
    let root = emitter.node(plan.root);
    if !plan.definitions.is_empty() {
        emitter.add(Word::Defs, Content::Definitions);
    }
    emitter.write(root);
}

fn likely_length(plan: &Plan) -> usize {
    let description = |id: WireId| plan[id].words.description.as_ref().map_or(0, |text| text.len());
    plan.nodes.ids().map(|id| 80 + description(id)).sum()
}

struct Emitter<'a, S> {
    plan: &'a Plan,
    rules: &'a Rules,
    names: HashMap<WireId, &'a Text>,
    /// Those of every node that is not yet written to its end.
    keywords: Vec<(Keyword<'a>, Content<'a>)>,
    out: &'a mut S,
}

#[derive(Clone, Copy, PartialEq)]
enum Keyword<'a> {
    Common(Word),
    Other(&'a str),
}

type Description<'a> = Option<Cow<'a, str>>;

/// A schema that can still be merged with another.
struct Node<'a> {
    types: Types,
    description: Description<'a>,
    /// Where its keywords start.
    first: usize,
}

/// What a keyword holds.
enum Content<'a> {
    Flag(bool),
    Value(&'a Value),
    Values(&'a [Value]),
    Schema(WireId),
    Schemas(&'a [WireId]),
    /// All but `null`. The first is marked as nullable in its place, and starts with `lead`.
    Branches {
        all: &'a [WireId],
        null: Option<WireId>,
        lead: Description<'a>,
    },
    Properties(&'a Object),
    Names(&'a Object),
    RequiredNames(&'a Object),
    Reference(WireId),
    /// The only branch of a union, which has room for the words that a reference has not.
    WrappedReference(WireId),
    Definitions,
}

impl<'a, S> Emitter<'a, S> {
    fn node(&mut self, id: WireId) -> Node<'a> {
        let plan = self.plan;
        let wire = &plan[id];
        let mut node = Node {
            types: wire.types(),
            description: description(&wire.words),
            first: self.keywords.len(),
        };
        match &wire.form {
            Form::Absent | Form::Text | Form::Typed(_) => {}
            Form::Any(_) => node.types = Types::ALL,
            Form::Choice(choice) => {
                // With a type, the target would ask for `items` or `properties` too.
                if choice.types.overlaps(Types::ARRAY | Types::OBJECT) {
                    node.types = Types::ALL;
                }
                match choice.on_wire() {
                    [only] if choice.is_const => self.add(Word::Const, Content::Value(only)),
                    values => self.add(Word::Enum, Content::Values(values)),
                }
            }
            Form::List(list) => {
                if !list.prefix.is_empty() {
                    self.add(Word::PrefixItems, Content::Schemas(&list.prefix));
                }
                list.rest.into_iter().for_each(|rest| self.add(Word::Items, Content::Schema(rest)));
            }
            Form::Entries(entry) => self.add(Word::Items, Content::Schema(*entry)),
            Form::Object(object) => self.object(object, id == plan.root),
            Form::Union(union) => self.union(&mut node, union),
            Form::Ref(to) if wire.words.is_empty() || self.rules.takes(Structure::AnnotatedRef) => {
                self.add(Word::Ref, Content::Reference(*to));
            }
            Form::Ref(to) => self.add(Word::AnyOf, Content::WrappedReference(*to)),
        }
        for (keyword, value) in wire.keywords.iter().chain(&wire.words.annotations) {
            let keyword = Word::from_name(keyword).map_or(Keyword::Other(keyword), Keyword::Common);
            self.keywords.push((keyword, Content::Value(value)));
        }
        node
    }

    fn object(&mut self, object: &'a Object, is_root: bool) {
        let (rules, fields) = (self.rules, &object.fields);
        if is_root || !fields.is_empty() || !rules.takes(Structure::ObjectWithoutProperties) {
            self.add(Word::Properties, Content::Properties(object));
        }
        if fields.values().any(|field| field.is_required)
            || !rules.takes(Structure::ObjectWithoutRequired)
        {
            self.add(Word::Required, Content::RequiredNames(object));
        }
        const OTHERS: Word = Word::AdditionalProperties;
        match object.extras {
            Extras::Open { is_stated: false } => {}
            _ if !rules.takes_keyword(OTHERS.as_str()) => {}
            Extras::Closed => self.add(OTHERS, Content::Flag(false)),
            Extras::Open { is_stated: true } => self.add(OTHERS, Content::Flag(true)),
            Extras::Each(values) => self.add(OTHERS, Content::Schema(values)),
        }
        // A protobuf map forgets its order, and the model writes in the order that it is given.
        if rules.classic && fields.len() > 1 && rules.enforces("propertyOrdering") {
            self.add(Word::PropertyOrdering, Content::Names(object));
        }
    }

    fn union(&mut self, node: &mut Node<'a>, union: &'a Union) {
        let (plan, rules, all) = (self.plan, self.rules, &union.branches[..]);
        if matches!(union.style, Style::TypeList | Style::Untyped) {
            node.types = Types::NONE;
            for &branch in all {
                match &plan[branch] {
                    // Strict modes put one beside every optional property.
                    Wire { form: Form::Absent, words, .. } if words.is_empty() => {
                        node.types = node.types | Types::NULL
                    }
                    _ => node.join(self.node(branch)),
                }
            }
            return;
        }
        let is_null =
            |&branch: &WireId| !rules.takes(Structure::NullType) && plan[branch].is_null();
        let null = all.iter().copied().find(is_null);
        node.describe(null.and_then(|null| description(&plan[null].words)));
        let mut others = all.iter().filter(|&&branch| Some(branch) != null);
        if let (Some(&only), None) = (others.next(), others.next()) {
            node.types = Types::NONE;
            node.join(self.node(only));
            return self.mark_nullable(null);
        }
        let lead = node.description.take_if(|_| !rules.takes(Structure::AnnotatedUnion));
        let keyword = if union.style == Style::OneOf { Word::OneOf } else { Word::AnyOf };
        self.add(keyword, Content::Branches { all, null, lead });
    }

    fn mark_nullable(&mut self, null: Option<WireId>) {
        if null.is_some() {
            self.add(Word::Nullable, Content::Flag(true));
        }
    }

    fn add(&mut self, keyword: Word, content: Content<'a>) {
        self.keywords.push((Keyword::Common(keyword), content));
    }
}

impl<'a> Node<'a> {
    fn describe(&mut self, more: Description<'a>) {
        self.description = match (self.description.take(), more) {
            (Some(first), Some(second)) => Some(continued(first.into_owned(), &second).into()),
            (first, second) => first.or(second),
        };
    }

    /// Its keywords already follow ours.
    fn join(&mut self, branch: Self) {
        self.types = self.types | branch.types;
        self.describe(branch.description);
    }
}

fn description(words: &Words) -> Description<'_> {
    match (words.description.as_deref(), &words.notes[..]) {
        (description, []) => description.map(Cow::from),
        (None, [only]) if !only.starts_with('\n') => Some(only.as_str().into()),
        (description, notes) => {
            let description = description.unwrap_or_default();
            let start = String::with_capacity(description.len() + 100) + description;
            Some(notes.iter().fold(start, |text, note| continued(text, note)).into())
        }
    }
}

/// Adds a sentence: on the same line after a finished one, and otherwise on the next.
fn continued(mut text: String, sentence: &str) -> String {
    if text.is_empty() {
        return sentence.trim_start_matches('\n').to_owned();
    }
    if !sentence.starts_with('\n') && !text.ends_with(char::is_whitespace) {
        text.push(if text.ends_with(['.', '!', '?']) && !text.contains('\n') { ' ' } else { '\n' });
    }
    text + sentence
}

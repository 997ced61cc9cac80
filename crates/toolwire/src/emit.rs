//! A [`Plan`] to the JSON Schema that the provider gets.

use foldhash::HashMap;

use crate::json::{Data, Member, Text, Value, word};
use crate::plan::{Extras, Form, Object, Plan, Style, Union, Wire, WireId, Words};
use crate::schema::Types;
use crate::target::{Rules, Structure};

pub(crate) fn emit(plan: &Plan, rules: &Rules) -> Value {
    let names = plan.definitions.iter().map(|(name, node)| (*node, name)).collect();
    let mut emitter = Emitter { plan, rules, names, keywords: Vec::with_capacity(16) };
    let root = emitter.node(plan.root);
    if !plan.definitions.is_empty() {
        let definitions =
            plan.definitions.iter().map(|(name, node)| (name.clone(), emitter.schema(*node)));
        let definitions = Value::object(definitions);
        emitter.add(word!("$defs"), definitions);
    }
    emitter.finish(root)
}

struct Emitter<'a> {
    plan: &'a Plan,
    rules: &'a Rules,
    names: HashMap<WireId, &'a Text>,
    /// Those of every unfinished node, so that each object is allocated once, at its size.
    keywords: Vec<Member>,
}

/// A schema that can still be merged with another.
struct Node {
    types: Types,
    description: Option<Text>,
    /// Where its keywords start.
    first: usize,
}

impl Emitter<'_> {
    fn schema(&mut self, id: WireId) -> Value {
        let node = self.node(id);
        self.finish(node)
    }

    fn node(&mut self, id: WireId) -> Node {
        let wire = &self.plan[id];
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
                    [only] if choice.is_const => self.add(word!("const"), only.clone()),
                    values => self.add(word!("enum"), Value::array(values.iter().cloned())),
                }
            }
            Form::List(list) => {
                if !list.prefix.is_empty() {
                    let prefix = Value::array(list.prefix.iter().map(|&item| self.schema(item)));
                    self.add(word!("prefixItems"), prefix);
                }
                list.rest.into_iter().for_each(|rest| self.add_schema(word!("items"), rest));
            }
            Form::Entries(entry) => self.add_schema(word!("items"), *entry),
            Form::Object(object) => self.object(object, id == self.plan.root),
            Form::Union(union) => self.union(&mut node, union),
            Form::Ref(target) => {
                let reference = Value::from(format!("#/$defs/{}", self.names[target]));
                if wire.words.is_empty() || self.rules.takes(Structure::AnnotatedRef) {
                    self.add(word!("$ref"), reference);
                } else {
                    self.add(word!("anyOf"), Value::array([Value::object([("$ref", reference)])]));
                }
            }
        }
        for member in wire.keywords.iter().chain(&wire.words.annotations) {
            self.keywords.push(member.clone());
        }
        node
    }

    fn object(&mut self, object: &Object, is_root: bool) {
        let (rules, fields) = (self.rules, object.fields.rows());
        if is_root || !fields.is_empty() || !rules.takes(Structure::ObjectWithoutProperties) {
            let properties = Value::object(
                fields.iter().map(|(name, field)| (name.clone(), self.schema(field.node))),
            );
            self.add(word!("properties"), properties);
        }
        let required = fields.iter().filter(|(_, field)| field.is_required);
        let count = required.clone().count();
        if count > 0 || !rules.takes(Structure::ObjectWithoutRequired) {
            self.add(
                word!("required"),
                Value::counted_array(required.map(|(name, _)| name.clone().into()), count),
            );
        }
        match object.extras {
            Extras::Open { is_stated: false } => {}
            _ if !rules.takes_keyword("additionalProperties") => {}
            Extras::Closed => self.add(word!("additionalProperties"), false.into()),
            Extras::Open { is_stated: true } => {
                self.add(word!("additionalProperties"), true.into())
            }
            Extras::Each(values) => self.add_schema(word!("additionalProperties"), values),
        }
        // A protobuf map forgets its order, and the model writes in the order that it is given.
        if rules.classic && fields.len() > 1 && rules.enforces("propertyOrdering") {
            self.add(
                word!("propertyOrdering"),
                Value::array(object.fields.names().cloned().map(Value::from)),
            );
        }
    }

    fn union(&mut self, node: &mut Node, union: &Union) {
        let (plan, rules) = (self.plan, self.rules);
        if matches!(union.style, Style::TypeList | Style::Untyped) {
            node.types = Types::NONE;
            for &branch in &union.branches {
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
        let mut branches = union.branches.clone();
        let is_null =
            |&branch: &WireId| !rules.takes(Structure::NullType) && plan[branch].is_null();
        let null = branches.iter().position(is_null).map(|index| branches.remove(index));
        node.describe(null.and_then(|null| description(&plan[null].words)));
        let mut first = self.node(branches.remove(0));
        if null.is_some() {
            self.add(word!("nullable"), true.into());
        }
        if branches.is_empty() {
            node.types = Types::NONE;
            return node.join(first);
        }
        if !rules.takes(Structure::AnnotatedUnion) {
            let own = std::mem::replace(&mut first.description, node.description.take());
            first.describe(own);
        }
        let first = std::iter::once(self.finish(first));
        let all = Value::array(first.chain(branches.iter().map(|&branch| self.schema(branch))));
        self.add(if union.style == Style::OneOf { word!("oneOf") } else { word!("anyOf") }, all);
    }

    fn add(&mut self, keyword: Text, value: Value) {
        self.keywords.push((keyword, value));
    }

    fn add_schema(&mut self, keyword: Text, id: WireId) {
        let schema = self.schema(id);
        self.add(keyword, schema);
    }

    fn finish(&mut self, node: Node) -> Value {
        // Joined branches may repeat an annotation of their union, which comes last and wins.
        for index in (node.first..self.keywords.len()).rev().skip(1) {
            if self.keywords[index + 1..].iter().any(|(later, _)| *later == self.keywords[index].0)
            {
                self.keywords.remove(index);
            }
        }
        let types = (node.types != Types::ALL).then(|| (word!("type"), node.types.to_value()));
        let description = node.description.map(|text| (word!("description"), text.into()));
        let members = types.into_iter().chain(description).chain(self.keywords.drain(node.first..));
        Data::Object(members.collect()).into()
    }
}

impl Node {
    fn describe(&mut self, more: Option<Text>) {
        match (&self.description, more) {
            (_, None) => {}
            (Some(first), Some(second)) => {
                self.description = Some(continued(first.to_string(), &second).into())
            }
            (None, more) => self.description = more,
        }
    }

    /// Its keywords already follow ours.
    fn join(&mut self, branch: Self) {
        self.types = self.types | branch.types;
        self.describe(branch.description);
    }
}

fn description(words: &Words) -> Option<Text> {
    match (&words.description, &words.notes[..]) {
        (description, []) => description.clone(),
        (None, [only]) if !only.starts_with('\n') => Some(only.clone()),
        (description, notes) => {
            let description = description.as_deref().unwrap_or_default();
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

//! A [`Plan`] to the JSON Schema that the provider gets.

use std::collections::HashMap;

use crate::json::{Member, Text, Value};
use crate::plan::{Extras, Form, Object, Plan, Style, Union, WireId, Words};
use crate::schema::Types;
use crate::target::{Rules, Structure};

pub(crate) fn emit(plan: &Plan, rules: &Rules) -> Value {
    let names = plan.definitions.iter().map(|(name, node)| (*node, name)).collect();
    let emitter = Emitter { plan, rules, names };
    let mut root = emitter.node(plan.root);
    if !plan.definitions.is_empty() {
        let definitions =
            plan.definitions.iter().map(|(name, node)| (name.clone(), emitter.schema(*node)));
        root.add("$defs", Value::object(definitions));
    }
    root.finish()
}

struct Emitter<'a> {
    plan: &'a Plan,
    rules: &'a Rules,
    names: HashMap<WireId, &'a Text>,
}

/// A schema that can still be merged with another.
struct Node {
    types: Types,
    description: Option<Text>,
    keywords: Vec<Member>,
}

impl Emitter<'_> {
    fn schema(&self, id: WireId) -> Value {
        self.node(id).finish()
    }

    fn node(&self, id: WireId) -> Node {
        let wire = &self.plan[id];
        let mut node = Node {
            types: wire.types(),
            description: description(&wire.words),
            keywords: Vec::new(),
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
                    [only] if choice.is_const => node.add("const", only.clone()),
                    values => node.add("enum", Value::array(values.iter().cloned())),
                }
            }
            Form::List(list) => {
                if !list.prefix.is_empty() {
                    node.add(
                        "prefixItems",
                        Value::array(list.prefix.iter().map(|&item| self.schema(item))),
                    );
                }
                node.keywords.extend(list.rest.map(|rest| ("items".into(), self.schema(rest))));
            }
            Form::Entries(entry) => node.add("items", self.schema(*entry)),
            Form::Object(object) => self.object(&mut node, object, id == self.plan.root),
            Form::Union(union) => self.union(&mut node, union),
            Form::Ref(target) => {
                let reference = [("$ref", Value::from(format!("#/$defs/{}", self.names[target])))];
                if wire.words.is_empty() || self.rules.takes(Structure::AnnotatedRef) {
                    node.keywords.extend(reference.map(|(keyword, value)| (keyword.into(), value)));
                } else {
                    node.add("anyOf", Value::array([Value::object(reference)]));
                }
            }
        }
        node.keywords.extend(wire.keywords.iter().chain(&wire.words.annotations).cloned());
        node
    }

    fn object(&self, node: &mut Node, object: &Object, is_root: bool) {
        let (rules, fields) = (self.rules, object.fields.rows());
        if is_root || !fields.is_empty() || !rules.takes(Structure::ObjectWithoutProperties) {
            node.add(
                "properties",
                Value::object(
                    fields.iter().map(|(name, field)| (name.clone(), self.schema(field.node))),
                ),
            );
        }
        let required = fields.iter().filter(|(_, field)| field.is_required);
        let required = Value::array(required.map(|(name, _)| name.clone().into()));
        if !required.items().is_empty() || !rules.takes(Structure::ObjectWithoutRequired) {
            node.add("required", required);
        }
        match object.extras {
            _ if !rules.takes_keyword("additionalProperties") => {}
            Extras::Closed => node.add("additionalProperties", false.into()),
            Extras::Open { is_stated: true } => node.add("additionalProperties", true.into()),
            Extras::Open { is_stated: false } => {}
            Extras::Each(values) => node.add("additionalProperties", self.schema(values)),
        }
        // A protobuf map forgets its order, and the model writes in the order that it is given.
        if rules.classic && fields.len() > 1 && rules.enforces("propertyOrdering") {
            node.add(
                "propertyOrdering",
                Value::array(object.fields.names().cloned().map(Value::from)),
            );
        }
    }

    fn union(&self, node: &mut Node, union: &Union) {
        let mut branches: Vec<Node> =
            union.branches.iter().map(|&branch| self.node(branch)).collect();
        if matches!(union.style, Style::TypeList | Style::Untyped) {
            node.types = Types::NONE;
            return branches.into_iter().for_each(|branch| node.join(branch));
        }
        if !self.rules.takes(Structure::NullType)
            && let Some(null) = branches.iter().position(|branch| branch.types == Types::NULL)
        {
            let null = branches.remove(null);
            node.describe(null.description);
            branches[0].add("nullable", true.into());
        }
        if branches.len() == 1 {
            node.types = Types::NONE;
            return branches.into_iter().for_each(|branch| node.join(branch));
        }
        if !self.rules.takes(Structure::AnnotatedUnion) {
            let own = std::mem::replace(&mut branches[0].description, node.description.take());
            branches[0].describe(own);
        }
        let keyword = if union.style == Style::OneOf { "oneOf" } else { "anyOf" };
        node.add(keyword, Value::array(branches.into_iter().map(Node::finish)));
    }
}

impl Node {
    fn add(&mut self, keyword: &'static str, value: Value) {
        self.keywords.push((keyword.into(), value));
    }

    fn describe(&mut self, more: Option<Text>) {
        self.description = match (self.description.take(), more) {
            (Some(first), Some(second)) => Some(continued(first.to_string(), &second).into()),
            (first, second) => first.or(second),
        };
    }

    fn join(&mut self, branch: Self) {
        self.types = self.types | branch.types;
        self.describe(branch.description);
        self.keywords.extend(branch.keywords);
    }

    fn finish(mut self) -> Value {
        // Joined branches may repeat an annotation of their union, which comes last and wins.
        for index in (0..self.keywords.len()).rev() {
            if self.keywords[index + 1..].iter().any(|(later, _)| *later == self.keywords[index].0)
            {
                self.keywords.remove(index);
            }
        }
        let types = (self.types != Types::ALL).then(|| ("type".into(), self.types.to_value()));
        let description = self.description.map(|text| ("description".into(), text.into()));
        Value::object(types.into_iter().chain(description).chain(self.keywords))
    }
}

fn description(words: &Words) -> Option<Text> {
    match (&words.description, &words.notes[..]) {
        (description, []) => description.clone(),
        (None, [only]) if !only.starts_with('\n') => Some(only.clone()),
        (description, notes) => {
            let start = description.as_deref().unwrap_or_default().to_owned();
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

//! Writes a [`Plan`] as the JSON Schema that the provider gets.

use foldhash::HashMap;

use crate::json::{Member, Value};
use crate::lower::plan::{Choice, Field, Form, Object, Plan, Style, Union, WireId, Words};
use crate::schema::{Additional, Types};
use crate::targets::{Capabilities, Structure};
use crate::util::{Text, word};

pub(crate) fn emit(plan: &Plan, capabilities: &Capabilities) -> Value {
    let names = plan.definitions.iter().map(|(name, node)| (*node, name)).collect();
    let emitter = Emitter { plan, capabilities, names };
    let mut root = emitter.subschema(plan.root);
    if !plan.definitions.is_empty() {
        let definition = |(name, id): &(Text, WireId)| (name.clone(), emitter.value(*id));
        root.set(word!("$defs"), Value::object(plan.definitions.iter().map(definition)));
    }
    root.into_value()
}

struct Emitter<'a> {
    plan: &'a Plan,
    capabilities: &'a Capabilities,
    /// The name of each definition.
    names: HashMap<WireId, &'a Text>,
}

/// A schema whose type and description are kept apart, so that it can be merged with another.
struct Subschema {
    types: Types,
    description: Option<Text>,
    keywords: Vec<Member>,
}

impl Emitter<'_> {
    fn value(&self, id: WireId) -> Value {
        self.subschema(id).into_value()
    }

    fn subschema(&self, id: WireId) -> Subschema {
        let wire = &self.plan[id];
        let mut schema = Subschema {
            types: wire.types(),
            description: description(&wire.words),
            keywords: Vec::new(),
        };
        match &wire.form {
            Form::Absent | Form::Text | Form::Typed(_) => {}
            Form::Any(_) => schema.types = Types::ALL,
            Form::Choice(choice) => add_choice(&mut schema, choice),
            Form::List(list) => {
                if !list.prefix.is_empty() {
                    let prefix = list.prefix.iter().map(|&item| self.value(item));
                    schema.set(word!("prefixItems"), Value::array(prefix));
                }
                if let Some(rest) = list.rest {
                    schema.set(word!("items"), self.value(rest));
                }
            }
            Form::Entries(entry) => schema.set(word!("items"), self.value(*entry)),
            Form::Object(object) => self.add_object(&mut schema, object, id == self.plan.root),
            Form::Union(union) => self.add_union(&mut schema, union),
            Form::Ref(target) => {
                let pointer = Value::from(format!("#/$defs/{}", self.names[target]));
                if wire.words.is_empty() || self.capabilities.takes(Structure::AnnotatedRef) {
                    schema.set(word!("$ref"), pointer);
                } else {
                    // `$ref` may have no description beside it, but an `anyOf` of one branch may.
                    schema.set(word!("anyOf"), Value::array([Value::object([("$ref", pointer)])]));
                }
            }
        }
        for (keyword, value) in wire.keywords.iter().chain(&wire.words.annotations) {
            schema.set(keyword.clone(), value.clone());
        }
        schema
    }

    fn add_object(&self, schema: &mut Subschema, object: &Object, is_root: bool) {
        let (capabilities, fields) = (self.capabilities, &object.fields);
        let name = |(name, _): (&Text, &Field)| Value::from(name.clone());
        if is_root || !fields.is_empty() || !capabilities.takes(Structure::ObjectWithoutProperties)
        {
            let properties =
                fields.iter().map(|(name, field)| (name.clone(), self.value(field.node)));
            schema.set(word!("properties"), Value::object(properties));
        }
        let mut required = fields.iter().filter(|(_, field)| field.is_required).peekable();
        if required.peek().is_some() || !capabilities.takes(Structure::ObjectWithoutRequired) {
            schema.set(word!("required"), Value::array(required.map(name)));
        }
        let keyword = word!("additionalProperties");
        match object.additional {
            Additional::Unstated => {}
            _ if !capabilities.takes_keyword(&keyword) => {}
            Additional::Forbidden => schema.set(keyword, false.into()),
            Additional::Allowed => schema.set(keyword, true.into()),
            Additional::Matching(values) => schema.set(keyword, self.value(values)),
        }
        // A protobuf map forgets its order, and the model writes in the order that it is given.
        if capabilities.classic && fields.len() > 1 && capabilities.enforces("propertyOrdering") {
            schema.set(word!("propertyOrdering"), Value::array(fields.iter().map(name)));
        }
    }

    fn add_union(&self, schema: &mut Subschema, union: &Union) {
        let (plan, capabilities) = (self.plan, self.capabilities);
        if matches!(union.style, Style::TypeList | Style::Untyped) {
            schema.types = Types::NONE;
            union.branches.iter().for_each(|&branch| schema.merge(self.subschema(branch)));
            return;
        }
        // Where null cannot be a branch of its own, it joins the first of the others: as `nullable`
        // on a target without the type `null`, and otherwise in a union of the two.
        let has_null_type = capabilities.takes(Structure::NullType);
        let is_crowded =
            union.branches.len() > 2 && !capabilities.takes(Structure::NullAmongBranches);
        let must_join = |&branch: &WireId| (!has_null_type || is_crowded) && plan[branch].is_null();
        let null = union.branches.iter().copied().find(must_join);
        let others = union.branches.iter().filter(|&&branch| Some(branch) != null);
        let mut branches: Vec<Subschema> = others.map(|&branch| self.subschema(branch)).collect();
        if let (Some(null), Some(first)) = (null, branches.first_mut()) {
            schema.describe(description(&plan[null].words));
            if !has_null_type {
                first.set(word!("nullable"), true.into());
            }
        }
        if branches.len() == 1 {
            schema.types = Types::NONE;
            return schema.merge(branches.remove(0));
        }
        if !capabilities.takes(Structure::AnnotatedUnion)
            && let Some(first) = branches.first_mut()
        {
            let own = std::mem::replace(&mut first.description, schema.description.take());
            first.describe(own);
        }
        let mut branches: Vec<Value> = branches.into_iter().map(Subschema::into_value).collect();
        if let Some(first) = branches.first_mut().filter(|_| null.is_some() && has_null_type) {
            *first =
                Value::object([("anyOf", Value::array([first.clone(), Value::typed("null")]))]);
        }
        let keyword = if union.style == Style::OneOf { word!("oneOf") } else { word!("anyOf") };
        schema.set(keyword, Value::array(branches));
    }
}

fn add_choice(schema: &mut Subschema, choice: &Choice) {
    // An enum of arrays or objects gets no `type`, or the target would want `items` or
    // `properties`.
    if choice.types.overlaps(Types::ARRAY | Types::OBJECT) {
        schema.types = Types::ALL;
    }
    match choice.on_wire() {
        [only] if choice.is_const => schema.set(word!("const"), only.clone()),
        values => schema.set(word!("enum"), Value::array(values.iter().cloned())),
    }
}

impl Subschema {
    /// Sets a keyword, replacing any earlier value: a merged branch may have an annotation that its
    /// union has too.
    fn set(&mut self, keyword: Text, value: Value) {
        self.keywords.retain(|(earlier, _)| *earlier != keyword);
        self.keywords.push((keyword, value));
    }

    fn describe(&mut self, more: Option<Text>) {
        self.description = match (self.description.take(), more) {
            (Some(first), Some(second)) => Some(continued(first.to_string(), &second).into()),
            (first, second) => first.or(second),
        };
    }

    fn merge(&mut self, branch: Self) {
        self.types = self.types | branch.types;
        self.describe(branch.description);
        branch.keywords.into_iter().for_each(|(keyword, value)| self.set(keyword, value));
    }

    fn into_value(self) -> Value {
        let types = (self.types != Types::ALL).then(|| (word!("type"), self.types.to_value()));
        let description = self.description.map(|text| (word!("description"), text.into()));
        Value::object(types.into_iter().chain(description).chain(self.keywords))
    }
}

/// The author's description, followed by our notes.
fn description(words: &Words) -> Option<Text> {
    if words.notes.is_empty() {
        return words.description.clone();
    }
    let start = words.description.as_deref().unwrap_or_default().to_owned();
    Some(words.notes.iter().fold(start, |text, note| continued(text, note)).into())
}

/// Appends a sentence: on the same line if the text is one line that ends a sentence, and otherwise
/// on a new line.
fn continued(mut text: String, sentence: &str) -> String {
    if text.is_empty() {
        return sentence.trim_start_matches('\n').to_owned();
    }
    if !sentence.starts_with('\n') && !text.ends_with(char::is_whitespace) {
        text.push(if text.ends_with(['.', '!', '?']) && !text.contains('\n') { ' ' } else { '\n' });
    }
    text + sentence
}

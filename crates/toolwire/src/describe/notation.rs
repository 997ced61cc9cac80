//! The shape of a value that travels as JSON text, in a notation like TypeScript's: a fraction
//! of the size of its JSON Schema, and free of quotes that would need escaping.

use std::collections::{HashMap, HashSet};

use super::{describe_constraints, describe_rule};
use crate::json::{Text, Value, quoted};
use crate::schema::{ConstraintKind, Graph, Types};
use crate::shape::{Kind, Others, Plain, Rule, ShapeId, Shapes};

/// Lives as long as one compiled schema is being made, so that each definition is spelt out once.
pub(crate) struct Notation<'a> {
    shapes: &'a Shapes,
    graph: &'a Graph,
    names: HashMap<ShapeId, Text>,
    taken: HashSet<Text>,
    defined: HashSet<ShapeId>,
    undefined: Vec<ShapeId>,
    with_descriptions: bool,
    /// Subschemas left to spell out. Shapes that unions share could otherwise multiply.
    budget: usize,
}

impl<'a> Notation<'a> {
    pub(crate) fn new(shapes: &'a Shapes, graph: &'a Graph) -> Self {
        Self {
            shapes,
            graph,
            names: HashMap::new(),
            taken: HashSet::new(),
            defined: HashSet::new(),
            undefined: Vec::new(),
            with_descriptions: true,
            budget: 0,
        }
    }

    /// A name that is safe in a `$ref`, and that no other shape has.
    pub(crate) fn name(&mut self, id: ShapeId) -> Text {
        if let Some(name) = self.names.get(&id) {
            return name.clone();
        }
        let written = self.shapes[id].name.as_ref().map_or("", |name| &name.text);
        let is_safe = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let mut name = deunicode::deunicode(written).replace(|c| !is_safe(c), "_");
        while name.is_empty() || self.taken.contains(&*name) {
            name += &format!("_{}", self.taken.len() + 1);
        }
        let name = Text::from(name);
        self.taken.insert(name.clone());
        self.names.insert(id, name.clone());
        name
    }

    /// A whole shape. `shown` are the definitions whose descriptions the model has already seen.
    pub(crate) fn of_shape(&mut self, id: ShapeId, shown: &[ShapeId]) -> String {
        self.complete(shown, |notation| notation.reference(id, 0))
    }

    /// One of a shape's types.
    pub(crate) fn of_type(&mut self, plain: &Plain, one: Types, shown: &[ShapeId]) -> String {
        self.complete(shown, |notation| notation.typed(plain, one, 0))
    }

    fn complete(&mut self, shown: &[ShapeId], write: impl FnOnce(&mut Self) -> String) -> String {
        self.budget = 5000;
        self.with_descriptions = true;
        let mut text = write(self);
        let mut joint = ", where";
        while !self.undefined.is_empty() {
            for id in std::mem::take(&mut self.undefined) {
                self.with_descriptions = !shown.contains(&id);
                text += &format!("{joint} {} = {}", self.name(id), self.body(id, 0));
                joint = ";";
            }
        }
        text
    }

    fn reference(&mut self, id: ShapeId, depth: usize) -> String {
        const DEEPEST: usize = 64;
        if self.budget == 0 || depth > DEEPEST {
            return "…".to_owned();
        }
        self.budget -= 1;
        if self.shapes[id].name.is_none() {
            return self.body(id, depth + 1);
        }
        self.undefined.extend(self.defined.insert(id).then_some(id));
        self.name(id).to_string()
    }

    fn body(&mut self, id: ShapeId, depth: usize) -> String {
        let shape = &self.shapes[id];
        let mut remarks: Vec<String> = Vec::new();
        remarks.extend(
            shape.description.iter().filter(|_| self.with_descriptions).map(Text::to_string),
        );
        let options: Vec<String> = match &shape.kind {
            Kind::Never => vec!["never".to_owned()],
            Kind::Alias(target) => vec![self.reference(*target, depth)],
            Kind::Union { branches, .. } => {
                branches.iter().map(|&id| self.reference(id, depth)).collect()
            }
            Kind::Plain(Plain { values: Some(values), .. }) => {
                values.iter().map(Value::to_string).collect()
            }
            Kind::Plain(plain) => {
                remarks.extend(
                    plain
                        .rules
                        .iter()
                        .map(|rule: &Rule| describe_rule(rule, self.shapes, self.graph)),
                );
                let types = if plain.is_typed { plain.types } else { plain.constrained_types() };
                let any = (types == Types::NONE).then(|| "any".to_owned());
                types.each().map(|(_, one)| self.typed(plain, one, depth)).chain(any).collect()
            }
        };
        let default =
            shape.annotation("default").filter(|value| self.with_descriptions && !value.is_null());
        remarks.extend(default.map(|value| format!("Default: {value}.")));
        with_remarks(options.join(" | "), &remarks)
    }

    fn typed(&mut self, plain: &Plain, one: Types, depth: usize) -> String {
        let text = match one {
            Types::OBJECT => self.object(plain, depth),
            Types::ARRAY => self.array(plain, depth),
            _ => one.names().collect(),
        };
        let constraints: Vec<_> = plain.constraints_on(one).collect();
        let has_format =
            constraints.iter().any(|constraint| constraint.kind == ConstraintKind::Format);
        with_remarks(text, &describe_constraints(&constraints, has_format))
    }

    fn object(&mut self, plain: &Plain, depth: usize) -> String {
        let object = plain.object();
        let mut members: Vec<String> = Vec::new();
        for (name, property) in object.properties.rows() {
            let is_bare =
                !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_$-".contains(c));
            let name = if is_bare { name.to_string() } else { quoted(name) };
            let mark = if property.is_required { "" } else { "?" };
            members.push(format!("{name}{mark}: {}", self.reference(property.shape, depth)));
        }
        members.extend(self.other_keys(plain, depth));
        match (members.is_empty(), object.others) {
            (true, Others::Silent) => "object".to_owned(),
            _ if members == ["[key]: any"] => "object".to_owned(),
            _ => format!("{{{}}}", members.join(", ")),
        }
    }

    /// What an object's undeclared keys hold.
    pub(crate) fn of_other_keys(&mut self, plain: &Plain, shown: &[ShapeId]) -> String {
        self.complete(shown, |notation| format!("{{{}}}", notation.other_keys(plain, 0).join(", ")))
    }

    fn other_keys(&mut self, plain: &Plain, depth: usize) -> Vec<String> {
        let (object, graph) = (plain.object(), self.graph);
        let patterned = object
            .patterns
            .iter()
            .map(|&(id, shape)| (format!("key matching /{}/", graph.patterns[id].source), shape));
        let keys = patterned.chain(object.open_others().map(|shape| ("key".to_owned(), shape)));
        keys.map(|(key, shape)| format!("[{key}]: {}", self.reference(shape, depth))).collect()
    }

    fn array(&mut self, plain: &Plain, depth: usize) -> String {
        let array = plain.array();
        let mut items: Vec<String> =
            array.prefix.iter().map(|&id| self.reference(id, depth)).collect();
        let rest = array.rest.map_or_else(|| "any".to_owned(), |id| self.reference(id, depth));
        if items.is_empty() {
            return format!("array<{rest}>");
        }
        items.extend(plain.has_rest().then(|| format!("...{rest}")));
        format!("[{}]", items.join(", "))
    }
}

fn with_remarks(text: String, remarks: &[String]) -> String {
    if remarks.is_empty() { text } else { format!("{text} /* {} */", remarks.join(" ")) }
}

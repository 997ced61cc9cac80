//! The shape of a value that travels as JSON text, in a notation like TypeScript's: a fraction
//! of the size of its JSON Schema, and free of quotes that would need escaping.

use foldhash::{HashMap, HashSet};

use super::{describe_applicator, describe_constraints};
use crate::json::quoted;
use crate::limits;
use crate::schema::shape::{Plain, ShapeId, ShapeKind, Shapes};
use crate::schema::{Additional, ConstraintKind, Graph, Types};
use crate::util::Text;

/// Writes the notation. One instance serves a whole compiled schema, so that each definition is
/// spelt out only once.
pub(crate) struct Notation<'a> {
    shapes: &'a Shapes,
    graph: &'a Graph,
    names: HashMap<ShapeId, Text>,
    taken: HashSet<Text>,
    defined: HashSet<ShapeId>,
    /// Shapes that the current text has named, and must still define in its `where` clause.
    undefined: Vec<ShapeId>,
    with_descriptions: bool,
    /// How many more subschemas may be spelt out. Shapes that unions share could otherwise make the
    /// text grow exponentially.
    budget: usize,
    out: String,
}

impl<'a> Notation<'a> {
    pub(crate) fn new(shapes: &'a Shapes, graph: &'a Graph) -> Self {
        Self {
            shapes,
            graph,
            names: HashMap::default(),
            taken: HashSet::default(),
            defined: HashSet::default(),
            undefined: Vec::new(),
            with_descriptions: true,
            budget: 0,
            out: String::new(),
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

    /// The notation for a whole shape. `shown` are the definitions whose descriptions the model has
    /// already seen.
    pub(crate) fn of_shape(&mut self, id: ShapeId, shown: &[ShapeId]) -> String {
        self.complete(shown, |notation| notation.reference(id, 0))
    }

    /// The notation for one of a shape's types.
    pub(crate) fn of_type(&mut self, plain: &Plain, one: Types, shown: &[ShapeId]) -> String {
        self.complete(shown, |notation| notation.typed(plain, one, 0))
    }

    /// The notation for an object's undeclared keys.
    pub(crate) fn of_other_keys(&mut self, plain: &Plain, shown: &[ShapeId]) -> String {
        self.complete(shown, |notation| {
            notation.out.push('{');
            notation.other_keys(plain, notation.out.len(), 0);
            notation.out.push('}');
        })
    }

    /// Runs `write`, and appends a `where` clause that defines the names it used for the first
    /// time.
    fn complete(&mut self, shown: &[ShapeId], write: impl FnOnce(&mut Self)) -> String {
        self.budget = limits::NOTATION_SUBSCHEMAS;
        self.with_descriptions = true;
        write(self);
        let mut joint = ", where ";
        while !self.undefined.is_empty() {
            for id in std::mem::take(&mut self.undefined) {
                self.with_descriptions = !shown.contains(&id);
                let name = self.name(id);
                self.out.extend([joint, &name, " = "]);
                self.body(id, 0);
                joint = "; ";
            }
        }
        std::mem::take(&mut self.out)
    }

    /// Writes `separator`, unless the list that began at `start` is still empty.
    fn separate(&mut self, start: usize, separator: &str) {
        if self.out.len() > start {
            self.out.push_str(separator);
        }
    }

    fn reference(&mut self, id: ShapeId, depth: usize) {
        if self.budget == 0 || depth > limits::NOTATION_NESTING {
            return self.out.push('…');
        }
        self.budget -= 1;
        if self.shapes[id].name.is_none() {
            return self.body(id, depth + 1);
        }
        self.undefined.extend(self.defined.insert(id).then_some(id));
        let name = self.name(id);
        self.out.push_str(&name);
    }

    fn references(&mut self, ids: &[ShapeId], separator: &str, depth: usize) {
        let start = self.out.len();
        for &id in ids {
            self.separate(start, separator);
            self.reference(id, depth);
        }
    }

    fn body(&mut self, id: ShapeId, depth: usize) {
        let (shape, start) = (&self.shapes[id], self.out.len());
        let mut remarks: Vec<String> = Vec::new();
        remarks.extend(
            shape.description.as_deref().filter(|_| self.with_descriptions).map(str::to_owned),
        );
        match &shape.kind {
            ShapeKind::Never => self.out.push_str("never"),
            ShapeKind::Alias(target) => self.reference(*target, depth),
            ShapeKind::Union { branches, .. } => self.references(branches, " | ", depth),
            ShapeKind::Plain(Plain { values: Some(values), .. }) => {
                for value in values {
                    self.separate(start, " | ");
                    value.write_to(&mut self.out);
                }
            }
            ShapeKind::Plain(plain) => {
                remarks.extend(
                    plain
                        .applicators
                        .iter()
                        .map(|applicator| describe_applicator(applicator, self.shapes, self.graph)),
                );
                let types = if plain.is_typed { plain.types } else { plain.constrained_types() };
                for (_, one) in types.each() {
                    self.separate(start, " | ");
                    self.typed(plain, one, depth);
                }
                if types == Types::NONE {
                    self.out.push_str("any");
                }
            }
        }
        let default =
            shape.annotation("default").filter(|value| self.with_descriptions && !value.is_null());
        remarks.extend(default.map(|value| format!("Default: {value}.")));
        self.remark(&remarks);
    }

    fn typed(&mut self, plain: &Plain, one: Types, depth: usize) {
        match one {
            Types::OBJECT => self.object(plain, depth),
            Types::ARRAY => self.array(plain, depth),
            _ => self.out.extend(one.names()),
        }
        let constraints: Vec<_> = plain.constraints_on(one).collect();
        if !constraints.is_empty() {
            let has_format =
                constraints.iter().any(|constraint| constraint.kind == ConstraintKind::Format);
            self.remark(&describe_constraints(&constraints, has_format));
        }
    }

    fn object(&mut self, plain: &Plain, depth: usize) {
        self.out.push('{');
        let (object, start) = (plain.object(), self.out.len());
        for (name, property) in &object.properties {
            self.separate(start, ", ");
            if !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_$-".contains(c)) {
                self.out.push_str(name);
            } else {
                self.out.push_str(&quoted(name));
            }
            self.out.push_str(if property.is_required { ": " } else { "?: " });
            self.reference(property.shape, depth);
        }
        self.other_keys(plain, start, depth);
        match (&self.out[start..], object.additional) {
            ("", Additional::Unstated) | ("[key]: any", _) => {
                self.out.replace_range(start - 1.., "object")
            }
            _ => self.out.push('}'),
        }
    }

    fn other_keys(&mut self, plain: &Plain, start: usize, depth: usize) {
        let object = plain.object();
        for &(pattern, shape) in &object.patterns {
            self.separate(start, ", ");
            self.out.extend(["[key matching /", &self.graph.patterns[pattern].source, "/]: "]);
            self.reference(shape, depth);
        }
        if let Some(shape) = object.additional.schema() {
            self.separate(start, ", ");
            self.out.push_str("[key]: ");
            self.reference(shape, depth);
        }
    }

    fn array(&mut self, plain: &Plain, depth: usize) {
        let array = plain.array();
        let is_tuple = !array.prefix.is_empty();
        self.out.push_str(if is_tuple { "[" } else { "array<" });
        self.references(&array.prefix, ", ", depth);
        if !is_tuple || plain.has_rest() {
            self.out.push_str(if is_tuple { ", ..." } else { "" });
            match array.rest {
                Some(rest) => self.reference(rest, depth),
                None => self.out.push_str("any"),
            }
        }
        self.out.push(if is_tuple { ']' } else { '>' });
    }

    fn remark(&mut self, remarks: &[String]) {
        if !remarks.is_empty() {
            self.out.push_str(" /*");
            self.out.extend(remarks.iter().flat_map(|remark| [" ", remark]));
            self.out.push_str(" */");
        }
    }
}

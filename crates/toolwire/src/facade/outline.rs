//! An outline of a tool's parameters in words, for a client that deletes parts of a schema.
//!
//! Every request pays for it. So levels are indented instead of named in full, and a part that
//! occurs again is only referred to.

use foldhash::HashMap;

use crate::json::Value;

/// A reference gives at most this much of the end of a path.
const LONGEST_PATH: usize = 200;
const UNIONS: [&str; 2] = ["anyOf", "oneOf"];

/// What an outline must say, because the client deletes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// The descriptions of values of any type.
    Untyped,
    Descriptions,
    /// Also the form of each value. A schema that is too large even without its descriptions loses
    /// its inner levels.
    Everything,
}

impl Scope {
    fn description_of(self, schema: &Value) -> Option<&str> {
        let has_form = ["type", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];
        let is_deleted = self != Self::Untyped || !has_form.iter().any(|one| schema.has(one));
        schema["description"].as_str().filter(|_| is_deleted)
    }

    /// The schema without the descriptions that the outline has.
    pub(super) fn strip(self, schema: &Value) -> Value {
        let mut schema = match self.description_of(schema) {
            Some(_) => schema.without(&["description"]),
            None => schema.clone(),
        };
        for path in ["items", "additionalProperties", "prefixItems.*", "anyOf.*", "oneOf.*"] {
            schema = schema.mapped(path, |inner| self.strip(inner));
        }
        for key in ["properties", "$defs"] {
            schema = schema.mapped(key, |map| {
                Value::object(
                    map.members().iter().map(|(name, one)| (name.clone(), self.strip(one))),
                )
            });
        }
        schema
    }

    /// The outline, or `None` if it would say nothing.
    pub(super) fn outline(self, schema: &Value) -> Option<String> {
        let mut writer = Writer { scope: self, lines: Vec::new(), seen: HashMap::default() };
        writer.lines.extend(self.description_of(schema).map(str::to_owned));
        writer.children(schema, "", 0);
        let heading = match self {
            Self::Everything => "Parameters (strings unless stated; * is required):",
            _ => "Parameters:",
        };
        (!writer.lines.is_empty()).then(|| format!("{heading}\n{}", writer.lines.join("\n")))
    }
}

struct Writer {
    scope: Scope,
    lines: Vec<String>,
    /// The path at which each schema was first spelt out.
    seen: HashMap<Value, String>,
}

impl Writer {
    fn children(&mut self, schema: &Value, path: &str, depth: usize) {
        for (name, child) in children_of(schema) {
            let is_required = self.scope == Scope::Everything
                && schema["required"].items().iter().any(|one| one.text() == name);
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            let start = path.char_indices().nth_back(LONGEST_PATH).map_or(0, |(start, _)| start);
            let label =
                format!("{}{name}{}", " ".repeat(depth + 1), if is_required { "*" } else { "" });
            self.entry(label, child, &path[start..], depth);
        }
    }

    /// One line for a schema and the lists and optional values inside it, and then its children.
    fn entry(&mut self, mut line: String, schema: &Value, path: &str, depth: usize) {
        if let Some(earlier) = self.earlier(schema, path) {
            return self.lines.push(format!("{line} (like {earlier})"));
        }
        let (bare, mut words) = (line.len(), Vec::new());
        let mut reference = None;
        let mut innermost = schema;
        for level in std::iter::successors(Some(schema), |level| only_content(level)) {
            innermost = level;
            words.extend(self.scope.description_of(level));
            reference = self.earlier(&level.without(&["description"]), path);
            if reference.is_some() {
                break;
            }
        }
        let form = match &reference {
            Some(earlier) => format!("like {earlier}"),
            None if self.scope == Scope::Everything => form_of(schema),
            None => String::new(),
        };
        if !matches!(&*form, "" | "string") {
            line += &format!(" ({form})");
        }
        if !words.is_empty() {
            line += &format!(": {}", words.join(" ").replace('\n', " "));
        }
        let says_nothing = line.len() == bare && self.scope != Scope::Everything;
        let position = self.lines.len();
        self.lines.push(line);
        if reference.is_none() {
            self.children(innermost, path, depth + 1);
        }
        if says_nothing && self.lines.len() == position + 1 {
            self.lines.pop();
        }
    }

    /// Where the same schema stands already, if saying so is shorter than repeating it. Otherwise
    /// the schema is noted as standing at `path`.
    fn earlier(&mut self, schema: &Value, path: &str) -> Option<String> {
        let Some(earlier) = self.seen.get(schema).filter(|earlier| *earlier != path) else {
            self.seen.insert(schema.clone(), path.to_owned());
            return None;
        };
        // A neighbour is known by its name alone.
        let name = match (earlier.rsplit_once('.'), path.rsplit_once('.')) {
            (Some((parent, name)), Some((own_parent, _))) if parent == own_parent => name,
            _ => earlier,
        };
        (self.size_of(schema) > name.len() + 20).then(|| name.to_owned())
    }

    /// About how many bytes a schema's lines would have.
    fn size_of(&self, schema: &Value) -> usize {
        let whole = schema.to_string().len();
        match self.scope {
            Scope::Everything => whole * 2 / 3,
            scope => whole - scope.strip(schema).to_string().len(),
        }
    }
}

/// The one schema inside a list, or inside a union whose other branches need no words.
fn only_content(schema: &Value) -> Option<&Value> {
    let mut inner = branches(schema).filter(|branch| !is_plain(branch)).chain(schema.get("items"));
    let has_own = ["properties", "prefixItems"].iter().any(|key| schema.has(key));
    inner.next().filter(|_| inner.next().is_none() && !has_own)
}

fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    UNIONS.iter().flat_map(|key| schema[*key].items())
}

/// Whether [`form_of`] says all that there is to say.
fn is_plain(schema: &Value) -> bool {
    schema.members().iter().all(|(key, _)| matches!(&**key, "type" | "enum" | "const" | "$ref"))
}

fn children_of(schema: &Value) -> Vec<(String, &Value)> {
    let mut children = Vec::new();
    let properties = schema["properties"].members().iter();
    children.extend(properties.map(|(name, one)| (name.to_string(), one)));
    let others = schema.get("additionalProperties").filter(|others| others.is_container());
    children.extend(others.map(|others| ("other keys".to_owned(), others)));
    let positions = schema["prefixItems"].items().iter().enumerate();
    children.extend(positions.map(|(at, one)| (format!("[{at}]"), one)));
    children.extend(schema.get("items").map(|items| ("[]".to_owned(), items)));
    let forms = branches(schema).filter(|branch| !is_plain(branch)).enumerate();
    children.extend(forms.map(|(at, one)| (format!("form {}", at + 1), one)));
    let definitions = schema["$defs"].members().iter();
    children.extend(definitions.map(|(name, one)| (format!("#/$defs/{name}"), one)));
    children
}

/// A schema's type, much as TypeScript writes it.
fn form_of(schema: &Value) -> String {
    let named = |kind: &Value| match (kind.text(), schema.get("items")) {
        ("array", Some(items)) => match form_of(items) {
            form if form.contains('|') => format!("({form})[]"),
            form => format!("{form}[]"),
        },
        (name, _) => name.to_owned(),
    };
    let mut forms: Vec<String> = match (schema.get("const"), schema.get("enum"), &schema["type"]) {
        (Some(only), ..) => vec![only.to_string()],
        (_, Some(members), _) => members.items().iter().map(Value::to_string).collect(),
        _ if schema.has("$ref") => vec![schema["$ref"].text().to_owned()],
        _ if branches(schema).next().is_some() => branches(schema).map(form_of).collect(),
        (.., kind) if kind.as_str().is_some() => vec![named(kind)],
        (.., kinds) => kinds.items().iter().map(named).collect(),
    };
    forms.dedup();
    if forms.is_empty() { "any".to_owned() } else { forms.join("|") }
}

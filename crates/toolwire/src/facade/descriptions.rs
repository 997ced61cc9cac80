//! Moves words between a tool's description and its schema, to where they reach the model.

use crate::json::Value;
use crate::targets::{Capabilities, Quota, Structure};
use crate::util::Text;

const LONGEST_PLACE: usize = 200;

/// A compiled schema, and the description of its tool.
pub(super) struct Described {
    pub(super) schema: Value,
    pub(super) description: Option<Text>,
}

impl Described {
    /// Lists, in the tool's description, those that would be deleted from the schema. Tells whether
    /// there were any.
    pub(super) fn move_out_of_schema(&mut self, capabilities: &Capabilities) -> bool {
        let limit = capabilities.limit(Quota::DescribedBytes);
        let is_too_large = |schema: &Value| limit < usize::MAX && schema.to_string().len() > limit;
        let scope = if is_too_large(&self.schema) { Scope::Descriptions } else { Scope::Untyped };
        if scope == Scope::Untyped && capabilities.takes(Structure::DescribedUntypedNode) {
            return false;
        }
        let mut legend = Legend { scope, lines: Vec::new() };
        let schema = legend.take_from(&self.schema, "");
        if is_too_large(&schema) {
            legend = Legend { scope: Scope::Everything, lines: Vec::new() };
            legend.take_from(&self.schema, "");
        }
        if legend.lines.is_empty() {
            return false;
        }
        let own = self.description.as_deref().map(|own| format!("{}\n\n", own.trim_end()));
        let text = format!("{}Parameters:\n{}", own.unwrap_or_default(), legend.lines.join("\n"));
        *self = Self { schema, description: Some(text.into()) };
        true
    }

    /// Moves the end of a description that is too long into the schema's. Tells whether it did.
    pub(super) fn move_into_schema(&mut self, capabilities: &Capabilities) -> bool {
        let Some(text) = &mut self.description else { return false };
        let Some(end) = break_point(text, capabilities.limit(Quota::DescriptionLength)) else {
            return false;
        };
        let own = self.schema["description"].as_str().map(|own| format!("\n{own}"));
        let moved = format!("{}{}", text[end..].trim_start(), own.unwrap_or_default());
        self.schema = self.schema.with("description", moved.into());
        *text = text.slice(0..end);
        true
    }
}

/// The descriptions that were taken out of a schema, as lines like `- labels[].name: …`.
struct Legend {
    scope: Scope,
    lines: Vec<String>,
}

/// What a legend must say, because the client deletes it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// The descriptions of values of any type.
    Untyped,
    Descriptions,
    /// Also the form of each value. A schema that is too large even without its descriptions loses
    /// its inner levels.
    Everything,
}

impl Legend {
    fn take_from(&mut self, schema: &Value, place: &str) -> Value {
        if schema.as_object().is_none() {
            return schema.clone();
        }
        // Every line repeats its place, so a long one would be multiplied.
        let start = place.char_indices().nth_back(LONGEST_PLACE).map_or(0, |(start, _)| start);
        let place = &place[start..];
        let has_form = ["type", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];
        let is_taken = self.scope != Scope::Untyped || !has_form.iter().any(|one| schema.has(one));
        let description = schema["description"].as_str().filter(|_| is_taken);
        let form = (self.scope == Scope::Everything).then(|| form_of(schema)).flatten();
        if description.is_some() || form.is_some() {
            let name = if place.is_empty() { "arguments" } else { place };
            let words = description.map(|text| format!(": {}", text.replace('\n', "\n  ")));
            self.lines.push(format!(
                "- {name}{}{}",
                form.unwrap_or_default(),
                words.unwrap_or_default()
            ));
        }
        let mut kept = Vec::new();
        for (keyword, value) in schema.members() {
            let value = match &**keyword {
                "description" if is_taken => continue,
                "properties" if place.is_empty() => self.in_map(value, str::to_owned),
                "properties" => self.in_map(value, |name| format!("{place}.{name}")),
                "$defs" => self.in_map(value, |name| format!("#/$defs/{name}")),
                "items" => self.take_from(value, &format!("{place}[]")),
                "additionalProperties" => self.take_from(value, &format!("{place}.*")),
                "prefixItems" => self.in_list(value, |at| format!("{place}[{at}]")),
                "anyOf" | "oneOf" => self.in_list(value, |at| format!("{place}<form {}>", at + 1)),
                _ => value.clone(),
            };
            kept.push((keyword.clone(), value));
        }
        Value::object(kept)
    }

    fn in_map(&mut self, schemas: &Value, place: impl Fn(&str) -> String) -> Value {
        let schemas = schemas.members().iter();
        Value::object(schemas.map(|(name, one)| (name.clone(), self.take_from(one, &place(name)))))
    }

    fn in_list(&mut self, schemas: &Value, place: impl Fn(usize) -> String) -> Value {
        let schemas = schemas.items().iter().enumerate();
        Value::array(schemas.map(|(at, one)| self.take_from(one, &place(at))))
    }
}

/// A schema's own level in a few words, such as ` (object; requires ["id"])`.
fn form_of(schema: &Value) -> Option<String> {
    let parts = [
        ("type", ""),
        ("$ref", "as "),
        ("enum", "one of "),
        ("const", "only "),
        ("required", "requires "),
    ];
    let part = |(keyword, lead): (&str, &str)| {
        let value = schema.get(keyword)?;
        let plain = value.as_str().filter(|_| keyword != "const").map(str::to_owned);
        Some(format!("{lead}{}", plain.unwrap_or_else(|| value.to_string())))
    };
    let parts: Vec<String> = parts.into_iter().filter_map(part).collect();
    (!parts.is_empty()).then(|| format!(" ({})", parts.join("; ")))
}

/// Where to cut a description that is too long: at the last line end, sentence or word that fits.
fn break_point(text: &str, limit: usize) -> Option<usize> {
    // Providers may count UTF-16 units. A text has no more of those than bytes, so a short one is
    // not scanned.
    let mut units = 0;
    let too_far = |(_, character): &(usize, char)| {
        units += character.len_utf16();
        units > limit
    };
    let (end, _) = (text.len() > limit).then(|| text.char_indices().find(too_far))??;
    let after = |mark: &str| {
        text[..end].rfind(mark).map(|at| at + mark.trim_end().len()).filter(|at| *at > end * 3 / 4)
    };
    Some(["\n", ". ", " "].into_iter().find_map(after).unwrap_or(end))
}

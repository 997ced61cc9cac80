//! A document's schema objects as JSON Schema. Each component is converted once, for all tools.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::document::{Document, Version};
use crate::diagnostics::Error;
use crate::json::{Member, Value};
use crate::schema::{constrains, map_subschemas};
use crate::util::{NameMap, Text, unescape_step};

/// What a model is told to put where a file belongs.
pub(super) const FILE_NOTE: &str =
    "The file's text, or a data URL: data:TYPE;name=FILE;base64,DATA.";

/// The components that have been converted to definitions, shared by all operations.
pub(super) struct Schemas {
    /// The keyword that hides a property: `readOnly` for requests, and `writeOnly` for responses.
    hidden_by: &'static str,
    definitions: NameMap<Definition>,
    known: HashMap<(Text, View), usize>,
    /// The definitions from which no fault can be reached.
    sound: HashSet<usize>,
}

/// A converted schema that still lacks its definitions. Many operations reach the same ones, so they
/// are added only to the schemas that are asked for.
pub(super) struct Unfinished {
    root: Value,
    uses: Vec<usize>,
}

/// A definition's schema, and the definitions that it refers to.
struct Converted {
    schema: Value,
    values: usize,
    uses: Vec<usize>,
}

struct Definition {
    reference: Value,
    view: View,
    converted: Option<Result<Converted, Error>>,
}

/// Which meaning of a component a reference needs. A schema with a discriminator means different
/// things in different places.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    Itself,
    /// What its subtypes inherit: the schema without its union of those subtypes.
    Base,
    /// Any of the schemas that extend it.
    Subtypes,
}

/// One schema's conversion.
pub(super) struct Conversion<'a> {
    schemas: &'a mut Schemas,
    document: &'a Document,
    /// The reference to the definition that is being converted.
    within: Value,
    uses: Vec<usize>,
    error: Option<Error>,
}

impl Schemas {
    pub(super) fn hiding(hidden_by: &'static str) -> Self {
        Self {
            hidden_by,
            definitions: NameMap::default(),
            known: HashMap::default(),
            sound: HashSet::default(),
        }
    }

    pub(super) fn start<'a>(&'a mut self, document: &'a Document) -> Conversion<'a> {
        Conversion { schemas: self, document, within: Value::NULL, uses: Vec::new(), error: None }
    }

    /// The schema with the definitions that it reaches, and no others.
    pub(super) fn finish(&self, schema: &Unfinished) -> Value {
        let definitions =
            self.reached(schema).map(|(name, converted)| (name.clone(), converted.schema.clone()));
        match Value::object(definitions) {
            definitions if definitions.members().is_empty() => schema.root.clone(),
            definitions => schema.root.with("$defs", definitions),
        }
    }

    /// The number of values in what [`finish`](Self::finish) would give.
    pub(super) fn size(&self, schema: &Unfinished) -> usize {
        count_values(&schema.root)
            + self.reached(schema).map(|(_, converted)| converted.values).sum::<usize>()
    }

    fn reached(&self, schema: &Unfinished) -> impl Iterator<Item = (&Text, &Converted)> {
        let (mut pending, mut seen) = (VecDeque::from(schema.uses.clone()), HashSet::default());
        std::iter::from_fn(move || {
            let index =
                std::iter::from_fn(|| pending.pop_front()).find(|index| seen.insert(*index))?;
            let (name, definition) = self.definitions.get_index(index)?;
            let converted = definition.converted.as_ref()?.as_ref().ok()?;
            pending.extend(&converted.uses);
            Some((name, converted))
        })
    }

    /// Converts a definition if that has not been done, and gives those that it refers to.
    fn uses_of(&mut self, document: &Document, index: usize) -> Result<&[usize], Error> {
        let Definition { reference, view, converted } = &self.definitions[index];
        let (reference, view) = (reference.clone(), *view);
        let fresh = converted.is_none().then(|| {
            let mut conversion = Conversion { within: reference.clone(), ..self.start(document) };
            let schema = conversion.view(document.target(&reference)?, view);
            let converted =
                Converted { values: count_values(&schema), schema, uses: conversion.uses };
            conversion.error.map_or(Ok(converted), Err)
        });
        let converted = &mut self.definitions[index].converted;
        *converted = converted.take().or(fresh);
        let converted = converted.as_ref().expect("it was converted before, or just now");
        converted.as_ref().map(|converted| &converted.uses[..]).map_err(Error::clone)
    }
}

impl Conversion<'_> {
    /// Converts all that the root reaches, and fails at the first fault in that.
    pub(super) fn end(self, root: Value) -> Result<Unfinished, Error> {
        self.error.map_or(Ok(()), Err)?;
        let (mut pending, mut seen) = (VecDeque::from(self.uses.clone()), HashSet::default());
        while let Some(index) = pending.pop_front() {
            if !self.schemas.sound.contains(&index) && seen.insert(index) {
                pending.extend(self.schemas.uses_of(self.document, index)?);
            }
        }
        self.schemas.sound.extend(seen);
        Ok(Unfinished { root, uses: self.uses })
    }

    pub(super) fn convert(&mut self, schema: &Value) -> Value {
        self.node(schema, None)
    }

    pub(super) fn is_hidden(&self, property: &Value) -> bool {
        self.document.keyword(property, self.schemas.hidden_by).and_then(Value::as_bool)
            == Some(true)
    }

    /// Whether a value of this schema may be of a type that the schema does not list.
    pub(super) fn has_subtypes(&self, reference: &Value) -> bool {
        let is_open_base =
            |target: &Value| target.has("discriminator") && branches(target).is_none();
        self.document.target(reference).is_ok_and(is_open_base)
            && self.document.subtypes.contains_key(reference.text())
    }

    /// Converts one view of a component. References are told apart by their targets' spans, so each
    /// view gets a span of its own.
    fn view(&mut self, target: &Value, view: View) -> Value {
        match view {
            View::Itself => self.convert(target),
            View::Base => {
                let base = self.convert(&target.without(&["oneOf", "anyOf", "discriminator"]));
                base.at(target.get("oneOf").unwrap_or(&target["anyOf"]).span)
            }
            View::Subtypes => {
                let names = self.document.subtypes.get(self.within.text()).into_iter().flatten();
                let subtypes = names.map(|name| {
                    Value::object([("$ref", Value::from(name.clone()).at(target.span))])
                });
                let union = target
                    .only(&["description", "discriminator"])
                    .with("anyOf", Value::array(subtypes));
                self.convert(&union).at(target["discriminator"].span)
            }
        }
    }

    /// Converts one subschema. For a member of an `allOf` that extends another schema, `inherited`
    /// holds the hidden properties of the enclosing schema.
    fn node(&mut self, schema: &Value, inherited: Option<&[Text]>) -> Value {
        if schema.as_object().is_none() {
            return schema.clone();
        }
        let mut hidden: Vec<Text> = inherited.unwrap_or_default().to_vec();
        if schema.has("properties") || schema.has("allOf") {
            let properties = self
                .document
                .parts(schema)
                .into_iter()
                .flat_map(|part| part["properties"].members());
            hidden.extend(
                properties
                    .filter(|(_, property)| self.is_hidden(property))
                    .map(|(name, _)| name.clone()),
            );
        }
        let only_ref = schema.has("$ref") && self.document.version != Version::V3_1;
        let kept = |(keyword, value): &Member| {
            let value = match &**keyword {
                "$ref" => self.reference(value, inherited.is_some()),
                "$recursiveRef" if !self.within.is_null() => {
                    return Some((
                        "$ref".into(),
                        self.reference(&self.within.clone().at(value.span), false),
                    ));
                }
                "xml" | "externalDocs" | "discriminator" | "$id" | "$schema" | "$defs"
                | "definitions" => return None,
                _ if keyword.starts_with("x-") && *keyword != "x-nullable" => return None,
                _ if only_ref && constrains(keyword) => return None,
                "properties" if !hidden.is_empty() => Value::object(
                    value.members().iter().filter(|(name, _)| !hidden.contains(name)).cloned(),
                ),
                "required" if !hidden.is_empty() && value.as_array().is_some() => Value::array(
                    value
                        .items()
                        .iter()
                        .filter(|name| !hidden.iter().any(|own| *own == name.text()))
                        .cloned(),
                ),
                _ => value.clone(),
            };
            Some((keyword.clone(), value))
        };
        let own = Value::object(schema.members().iter().filter_map(kept)).at(schema.span);
        let converted = map_subschemas(&own, |keyword, child| match keyword {
            "allOf"
                if own["allOf"].items().len() > 1
                    || own.has("properties")
                    || child.has("$ref") && self.is_extended(child) =>
            {
                self.node(child, Some(&hidden))
            }
            "oneOf" | "anyOf" => self.branch(child, &schema["discriminator"]),
            _ => self.convert(child),
        });
        if is_file(schema) { as_file(&converted) } else { converted }
    }

    /// Whether the definition that is being converted is a subtype of `part`. `allOf` around one
    /// reference usually just adds a description, but may also define a subtype.
    fn is_extended(&self, part: &Value) -> bool {
        let subtypes = self.document.subtypes.get(part["$ref"].text());
        subtypes.is_some_and(|subtypes| subtypes.iter().any(|name| name == self.within.text()))
    }

    fn reference(&mut self, reference: &Value, is_inherited: bool) -> Value {
        let lists_us = |target: &Value| {
            !self.within.is_null()
                && branches(target)
                    .is_some_and(|all| all.iter().any(|branch| branch["$ref"] == self.within))
        };
        let view = match self.document.target(reference) {
            Ok(target) if is_inherited && lists_us(target) => View::Base,
            Ok(_) if !is_inherited && self.has_subtypes(reference) => View::Subtypes,
            Ok(_) => View::Itself,
            Err(error) => {
                self.error.get_or_insert(error);
                return reference.clone();
            }
        };
        let Schemas { definitions, known, .. } = &mut *self.schemas;
        let index = *known.entry((Text::copy(reference.text()), view)).or_insert_with(|| {
            let stem = last_step(reference)
                .replace(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c), "_");
            let mut name = match view {
                View::Itself => stem,
                View::Base => format!("{stem}Base"),
                View::Subtypes => format!("Any{stem}"),
            };
            while definitions.contains_key(&*name) {
                name += &format!("_{}", definitions.len());
            }
            definitions.insert(
                name.into(),
                Definition { reference: reference.clone(), view, converted: None },
            );
            definitions.len() - 1
        });
        self.uses.push(index);
        Value::from(format!("#/$defs/{}", definitions.keys()[index])).at(reference.span)
    }

    /// Converts a union's branch, and adds its discriminator's values as an `enum` if it lacks one.
    /// Documents often give those only in the mapping, or only as the names of schemas.
    fn branch(&mut self, branch: &Value, discriminator: &Value) -> Value {
        let property = discriminator.as_text().or(discriminator["propertyName"].as_text());
        let (Some(property), Some(reference)) = (property, branch.get("$ref")) else {
            return self.convert(branch);
        };
        let name = last_step(reference);
        // This branch is for a tag that is missing, or that no other has.
        if [reference.text(), &name].contains(&discriminator["defaultMapping"].text()) {
            return self.convert(branch);
        }
        let mapped = discriminator["mapping"]
            .members()
            .iter()
            .filter(|(_, target)| target == reference || target.text() == name);
        let mut tags: Vec<Value> = mapped.map(|(tag, _)| tag.clone().into()).collect();
        if tags.is_empty() {
            let custom = self
                .document
                .target(reference)
                .ok()
                .and_then(|target| target.get("x-discriminator-value"));
            tags.push(custom.cloned().unwrap_or_else(|| name.into()));
        }
        let declared = self
            .document
            .parts(branch)
            .into_iter()
            .filter_map(|part| part["properties"].get(property));
        let is_settled = declared.into_iter().any(|declared| {
            let listed = self.document.keyword(declared, "enum").map(Value::items);
            self.document.keyword(declared, "const").is_some()
                || self
                    .document
                    .keyword(declared, "type")
                    .is_some_and(|name| name.text() != "string")
                || listed.is_some_and(|listed| {
                    listed.len() == 1 || !tags.iter().any(|tag| listed.contains(tag))
                })
        });
        let converted = self.convert(branch);
        if is_settled {
            return converted;
        }
        let tag =
            Value::object([(property.clone(), Value::object([("enum", Value::array(tags))]))]);
        let required = Value::array([property.clone().into()]);
        Value::object([
            ("allOf", Value::array([converted])),
            ("properties", tag),
            ("required", required),
        ])
        .at(branch.span)
    }
}

fn count_values(value: &Value) -> usize {
    let inside = value.items().iter().chain(value.members().iter().map(|(_, member)| member));
    1 + inside.map(count_values).sum::<usize>()
}

fn branches(schema: &Value) -> Option<&[Value]> {
    schema["oneOf"].as_array().or(schema["anyOf"].as_array())
}

fn last_step(reference: &Value) -> String {
    unescape_step(reference.text().rsplit('/').next().unwrap_or_default()).into_owned()
}

pub(super) fn is_file(schema: &Value) -> bool {
    schema["type"].text() == "file"
        || schema["format"].text() == "binary"
        || (schema["contentMediaType"].text() == "application/octet-stream"
            && !schema.has("contentEncoding"))
        || schema["contentEncoding"].text() == "binary"
}

pub(super) fn as_file(schema: &Value) -> Value {
    let description = format!("{} {FILE_NOTE}", schema["description"].text().trim_end());
    schema
        .only(&["nullable"])
        .with("type", "string".into())
        .with("description", description.trim_start().to_owned().into())
}

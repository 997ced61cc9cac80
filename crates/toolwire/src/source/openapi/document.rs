//! An OpenAPI document, and its references.

use foldhash::HashMap;

use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::limits;
use crate::source::Source;
use crate::util::{Path, unescape_step};

pub(super) struct Document {
    pub(super) source: Source,
    pub(super) version: Version,
    /// The shared components, indexed by reference because there may be thousands.
    components: HashMap<String, Value>,
    /// For a schema's reference, the references of the components that extend it with `allOf`.
    pub(super) subtypes: HashMap<String, Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    Swagger,
    V3_0,
    V3_1,
}

impl Document {
    pub(super) fn new(source: &Source) -> Result<Self, Error> {
        let root = source.root();
        // In YAML, `swagger: 2.0` is a number.
        let written = root
            .get("openapi")
            .or(root.get("swagger"))
            .map(|version| version.to_string().replace('"', ""));
        let version = match written.as_deref().unwrap_or_default() {
            "2.0" | "2" => Version::Swagger,
            version if version.starts_with("3.0") => Version::V3_0,
            version if version.starts_with("3.") => Version::V3_1,
            _ => {
                return Err(Error::new(
                    ErrorCode::UnsupportedSource,
                    "this is no Swagger 2.0 or OpenAPI 3 document",
                ));
            }
        };
        let sections = root["components"]
            .members()
            .iter()
            .map(|(name, all)| (format!("#/components/{name}"), all));
        let sections = sections.chain(
            ["definitions", "parameters", "responses"]
                .map(|name| (format!("#/{name}"), &root[name])),
        );
        let mut document = Self {
            source: source.clone(),
            version,
            components: HashMap::default(),
            subtypes: HashMap::default(),
        };
        for (section, all) in sections {
            for (name, component) in all.members() {
                let reference = format!("{section}{}", Path::Root.key(name));
                for parent in
                    component["allOf"].items().iter().filter_map(|part| part["$ref"].as_str())
                {
                    document.subtypes.entry(parent.to_owned()).or_default().push(reference.clone());
                }
                document.components.insert(reference, component.clone());
            }
        }
        Ok(document)
    }

    pub(super) fn root(&self) -> &Value {
        self.source.root()
    }

    /// What a reference points at. `reference` is the value of a `$ref`.
    pub(super) fn target(&self, reference: &Value) -> Result<&Value, Error> {
        let text = reference.text();
        let Some(pointer) = text.strip_prefix('#') else {
            let message =
                format!("`{text}` is in another document, and references are never fetched");
            let error = Error::new(ErrorCode::RemoteRef, message).at(reference.span);
            return Err(error.suggest("bundle the documents into one".to_owned()));
        };
        let follow = || {
            let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
            pointer.strip_prefix('/')?.split('/').map(unescape_step).try_fold(
                self.root(),
                |value, step| {
                    value.get(&step).or_else(|| value.items().get(step.parse::<usize>().ok()?))
                },
            )
        };
        self.components.get(text).or_else(follow).ok_or_else(|| {
            Error::new(ErrorCode::DanglingRef, format!("`{text}` points at nothing"))
                .at(reference.span)
        })
    }

    /// Follows references until it reaches a value that is not a reference.
    pub(super) fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value, Error> {
        for _ in 0..limits::COMBINATOR_NESTING {
            match value.get("$ref").filter(|reference| reference.as_str().is_some()) {
                Some(reference) => value = self.target(reference)?,
                None => return Ok(value),
            }
        }
        Err(Error::new(ErrorCode::CircularRef, "these references lead to nothing but each other")
            .at(value.span))
    }

    /// A schema and those that it includes with `$ref` and `allOf`, as far as they resolve.
    pub(super) fn parts<'a>(&'a self, schema: &'a Value) -> Vec<&'a Value> {
        let (mut found, mut pending): (Vec<&Value>, _) = (Vec::new(), vec![schema]);
        while let Some(part) = pending.pop().filter(|_| found.len() < limits::OPENAPI_PARTS) {
            if !found.iter().any(|known| known.span == part.span) {
                pending.extend(part["allOf"].items().iter().rev());
                pending.extend(part.get("$ref").and_then(|reference| self.target(reference).ok()));
                found.push(part);
            }
        }
        found
    }

    /// The keyword's value in the first of a schema's [`parts`](Self::parts) that has it.
    pub(super) fn keyword<'a>(&'a self, schema: &'a Value, keyword: &str) -> Option<&'a Value> {
        let is_composed = schema.has("$ref") || schema.has("allOf");
        schema.get(keyword).or_else(|| {
            is_composed
                .then(|| self.parts(schema).into_iter().find_map(|part| part.get(keyword)))?
        })
    }
}

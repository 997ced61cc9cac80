//! An OpenAPI document, and its references.

use foldhash::HashMap;

use super::neighbours::{FILES, UNREAD};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::limits;
use crate::source::Source;
use crate::util::{Path, unescape_step};

/// The references that one pointer may lead through.
const DETOURS: usize = 4;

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
    /// This and every later one.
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
        let files = root[FILES].members().iter();
        let files = files.map(|(name, file)| (format!("#/{FILES}{}", Path::Root.key(name)), file));
        for (section, all) in sections.chain(files) {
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
        self.target_within(reference, DETOURS)
    }

    /// A pointer may lead through a reference, where a section is in a file of its own. `detours`
    /// says how often.
    fn target_within(&self, reference: &Value, detours: usize) -> Result<&Value, Error> {
        let text = reference.text();
        let own_name = self.root()["$self"].text();
        let Some(pointer) = text.strip_prefix(own_name).unwrap_or(text).strip_prefix('#') else {
            return Err(self.in_another_document(reference));
        };
        let follow = || {
            let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
            let mut detours = detours;
            let mut value = self.root();
            for step in pointer.strip_prefix('/')?.split('/').map(unescape_step) {
                while value.has("$ref") && !value.has(&step) {
                    detours = detours.checked_sub(1)?;
                    value = self.target_within(&value["$ref"], detours).ok()?;
                }
                value =
                    value.get(&step).or_else(|| value.items().get(step.parse::<usize>().ok()?))?;
            }
            Some(value)
        };
        self.components.get(text).or_else(follow).ok_or_else(|| {
            Error::new(ErrorCode::DanglingRef, format!("`{text}` points at nothing"))
                .at(reference.span)
        })
    }

    fn in_another_document(&self, reference: &Value) -> Error {
        let text = reference.text();
        let error = |message| Error::new(ErrorCode::RemoteRef, message).at(reference.span);
        match self.root()[UNREAD][text].as_str() {
            Some(cause) => error(format!("`{text}` was not read: {cause}")),
            None => {
                error(format!("`{text}` is in another document, and references are never fetched"))
                    .suggest("bundle the documents into one".to_owned())
            }
        }
    }

    /// Follows references until it reaches a value that is not a reference.
    pub(super) fn resolve<'a>(&'a self, value: &'a Value) -> Result<&'a Value, Error> {
        Ok(self.chain(value)?.pop().unwrap_or(value))
    }

    /// Like [`resolve`](Self::resolve), but a reference that leads nowhere stays as it is.
    pub(super) fn resolved<'a>(&'a self, value: &'a Value) -> &'a Value {
        self.resolve(value).unwrap_or(value)
    }

    /// Like [`resolve`](Self::resolve), with the description that OpenAPI 3.1 allows beside a
    /// reference.
    pub(super) fn resolve_described(&self, value: &Value) -> Result<Value, Error> {
        let target = self.resolve(value)?;
        Ok(match value.get("description").filter(|_| self.version == Version::V3_1) {
            Some(description) => target.with("description", description.clone()),
            None => target.clone(),
        })
    }

    /// Like [`resolve`](Self::resolve), with all that stands beside each reference.
    pub(super) fn resolve_joined(&self, value: &Value) -> Result<Value, Error> {
        let join = |joined: Value, nearer: &Value| {
            let own = nearer.members().iter().filter(|(key, _)| *key != "$ref");
            own.fold(joined, |joined, (key, member)| joined.with(key, member.clone()))
        };
        let mut chain = self.chain(value)?;
        let last = chain.pop().unwrap_or(value).clone();
        Ok(chain.into_iter().rev().fold(last, join))
    }

    /// A value, what it refers to, and so on.
    fn chain<'a>(&'a self, mut value: &'a Value) -> Result<Vec<&'a Value>, Error> {
        let mut chain = vec![value];
        while let Some(reference) =
            value.get("$ref").filter(|reference| reference.as_str().is_some())
        {
            if chain.len() == limits::COMBINATOR_NESTING {
                let message = "these references lead to nothing but each other";
                return Err(Error::new(ErrorCode::CircularRef, message).at(value.span));
            }
            value = self.target(reference)?;
            chain.push(value);
        }
        Ok(chain)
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

//! One operation as a tool.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;

use super::blueprint::Blueprint;
use super::body::BodyFormat;
use super::document::{Document, Version};
use super::schemas::Schemas;
use crate::api::Api;
use crate::diagnostics::Error;
use crate::json::{Json, Value};
use crate::schema::upgrade;
use crate::source::{Function, Lazy, Schema};
use crate::util::Text;

/// An operation of an OpenAPI document.
#[derive(Clone)]
pub struct Operation {
    pub(super) shared: Arc<Shared>,
    pub(super) name: Text,
    pub(super) method: Text,
    pub(super) path: Text,
    pub(super) item: Value,
    pub(super) declared: Value,
    pub(super) blueprint: Result<Arc<Blueprint>, Error>,
}

pub(super) struct Shared {
    pub(super) document: Document,
    pub(super) inputs: Mutex<Schemas>,
    pub(super) outputs: Mutex<Schemas>,
}

pub(super) fn locked(schemas: &Mutex<Schemas>) -> MutexGuard<'_, Schemas> {
    schemas.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Operation {
    /// Its `operationId`, or else a name made of its method and path. It is unique in the document.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its HTTP method, in upper case.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// Its path, as in the document.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether it could be read. If not, its tool is set aside with the cause.
    pub fn is_imported(&self) -> bool {
        self.blueprint.is_ok()
    }

    /// Its tags.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.declared["tags"].items().iter().filter_map(Value::as_str)
    }

    /// The schema of its results' data, in draft 2020-12, if every success has the same JSON body.
    /// A body that is not an object becomes the property `result`.
    pub fn output_schema(&self) -> Option<Json> {
        let document = &self.shared.document;
        let successes = self.declared["responses"]
            .members()
            .iter()
            .filter(|(status, _)| status.starts_with('2'));
        let mut schemas = successes.map(|(_, response)| {
            let response = document.resolve(response).ok()?;
            let is_json = |(name, _): &&(Text, Value)| BodyFormat::of(name) == BodyFormat::Json;
            match document.version {
                Version::Swagger => response.get("schema"),
                _ => document
                    .resolved(&response["content"].members().iter().find(is_json)?.1)
                    .get("schema"),
            }
        });
        let first = schemas.next()??;
        let kind = document
            .keyword(first, "type")
            .map_or(document.keyword(first, "properties").map(|_| "object"), Value::as_str);
        let kind =
            kind.filter(|kind| *kind != "file" && schemas.all(|other| other == Some(first)))?;

        let mut outputs = locked(&self.shared.outputs);
        let mut conversion = outputs.start(document);
        let root = match kind {
            "object" if first.has("$ref") => {
                Value::typed("object").with("allOf", Value::array([conversion.convert(first)]))
            }
            "object" => conversion.convert(first).with("type", "object".into()),
            _ => Value::typed("object")
                .with("properties", Value::object([("result", conversion.convert(first))])),
        };
        let schema = conversion.end(root).ok()?;
        Some(Json(upgrade(&outputs.finish(&schema))))
    }

    /// The number of values in its schema of arguments.
    pub(super) fn size(&self) -> usize {
        self.blueprint
            .as_ref()
            .map_or(0, |blueprint| locked(&self.shared.inputs).size(&blueprint.schema))
    }

    /// The value of `Accept`: the one JSON type that its successes have first, or else all their
    /// types.
    pub(super) fn accepted(&self) -> Option<String> {
        let (document, responses) = (&self.shared.document, &self.declared["responses"]);
        let has_success = responses.members().iter().any(|(status, _)| status.starts_with('2'));
        let successes = responses.members().iter().filter(|(status, _)| {
            status.starts_with('2') || (*status == "default" && !has_success)
        });
        let in_responses =
            successes.flat_map(|(_, response)| document.resolved(response)["content"].members());
        let produced =
            self.declared.get("produces").unwrap_or(&document.root()["produces"]).items();
        let all =
            in_responses.map(|(name, _)| name.as_str()).chain(produced.iter().map(Value::text));
        let is_sendable = |name: &&str| {
            name.contains('/')
                && !name.contains("*+")
                && *name != "*/*"
                && name.chars().all(|c| (' '..='~').contains(&c))
        };
        let all: IndexSet<&str> = all.filter(is_sendable).collect();
        let json = all.iter().find(|name| BodyFormat::of(name) == BodyFormat::Json);
        let names = json.map_or_else(|| all.iter().copied().collect(), |json| vec![*json]);
        (!names.is_empty()).then(|| names.join(", "))
    }

    pub(super) fn function(&self, has_output: bool) -> Result<Function, Error> {
        let (blueprint, source) = (self.blueprint.clone()?, &self.shared.document.source);
        let text = |key: &str| {
            self.declared.get(key).or(self.item.get(key)).map_or("", |text| text.text().trim())
        };
        let summary =
            Some(text("summary")).filter(|summary| !text("description").starts_with(*summary));
        let deprecated =
            (self.declared["deprecated"].as_bool() == Some(true)).then_some("Deprecated.");
        let texts: Vec<&str> = [deprecated, summary, Some(text("description"))]
            .into_iter()
            .flatten()
            .filter(|text| !text.is_empty())
            .collect();
        let description = if texts.is_empty() {
            format!("{} {}", self.method, self.path)
        } else {
            texts.join("\n\n")
        };
        let read_only = || {
            (
                "annotations".into(),
                Value::object([("readOnlyHint", true.into())]).at(self.declared.span),
            )
        };
        let (operation, schema) =
            (self.clone(), locked(&self.shared.inputs).finish(&blueprint.schema));
        Ok(Function {
            name: self.name.clone(),
            description: Some(description.into()),
            fields: matches!(&*self.method, "GET" | "HEAD").then(read_only).into_iter().collect(),
            origin: Some(Api::Mcp),
            output: has_output
                .then(|| Lazy(Arc::new(move || operation.output_schema().map(|schema| schema.0)))),
            log: blueprint.log.clone(),
            ..Schema::in_source(&schema, source).into_function()
        })
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} {})", self.name, self.method, self.path)
    }
}

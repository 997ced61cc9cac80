//! OpenAPI documents as tools, and their calls as HTTP requests.

mod body;
mod document;
mod operation;
mod parameters;
mod payload;
mod request;
mod schemas;
mod style;

use std::sync::{Arc, Mutex};

use foldhash::HashSet;

use crate::diagnostics::Error;
use crate::source::{Declaration, Source, Tools};
use crate::util::Text;
use document::Document;
pub use operation::Operation;
use operation::{Blueprint, Shared};
pub use request::{Endpoint, HttpRequest};
use schemas::Schemas;

const METHODS: [&str; 9] =
    ["GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE", "QUERY"];

/// The operations of a Swagger 2.0, OpenAPI 3.0 or OpenAPI 3.1 document.
///
/// ```
/// use toolwire::{Endpoint, OpenApi, Target};
///
/// let api = OpenApi::parse(r#"{"openapi": "3.1.0", "paths": {"/notes/{title}": {"get": {}}}}"#)?;
/// let tools = api.tools().compile(&Target::named("anthropic")?);
///
/// let tool = tools.called("get_notes_by_title")?;
/// let arguments = tool.decode(r#"{"title": "a/b?"}"#)?;
/// let endpoint = Endpoint::new().base_url("https://example.org");
/// let request = api.operation(tool.name())?.request(arguments.value(), &endpoint)?;
/// assert_eq!(request.url(), "https://example.org/notes/a%2Fb%3F");
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OpenApi {
    operations: Vec<Operation>,
    /// Path items that could not be read, so that not even their methods are known.
    broken: Vec<Error>,
    has_output_schemas: bool,
}

impl OpenApi {
    /// Reads a document in JSON or YAML.
    ///
    /// # Errors
    ///
    /// When the text is malformed or is not an OpenAPI document. A fault in one operation only sets
    /// that operation aside.
    pub fn parse(input: impl AsRef<[u8]>) -> Result<Self, Error> {
        Self::from_source(&Source::parse(input)?)
    }

    /// Like [`parse`](Self::parse), for a document that has been parsed.
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn from_source(source: &Source) -> Result<Self, Error> {
        let shared = Arc::new(Shared {
            document: Document::new(source)?,
            outputs: Mutex::new(Schemas::hiding("writeOnly")),
        });
        let (document, mut inputs) = (&shared.document, Schemas::hiding("readOnly"));
        let mut api = Self { operations: Vec::new(), broken: Vec::new(), has_output_schemas: true };
        let mut names = HashSet::default();
        for (path, item) in
            document.root()["paths"].members().iter().filter(|(path, _)| !path.starts_with("x-"))
        {
            let item = match document.resolve(item) {
                Ok(item) => item,
                Err(error) => {
                    api.broken.push(source.locate(error).in_tool(path));
                    continue;
                }
            };
            for (key, declared) in
                item.members().iter().filter(|(_, declared)| declared.as_object().is_some())
            {
                let Some(method) =
                    METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(key))
                else {
                    continue;
                };
                let id = declared["operationId"].as_str().filter(|id| !id.is_empty());
                let name = unique(
                    id.into_iter().map(str::to_owned).chain([made_up_name(method, path)]),
                    &mut names,
                );
                let blueprint = Blueprint::new(document, &mut inputs, path, item, declared);
                let blueprint =
                    blueprint.map(Arc::new).map_err(|error| source.locate(error).in_tool(&name));
                let (shared, path, item, declared) =
                    (Arc::clone(&shared), path.clone(), item.clone(), declared.clone());
                api.operations.push(Operation {
                    shared,
                    name,
                    method,
                    path,
                    item,
                    declared,
                    blueprint,
                });
            }
        }
        Ok(api)
    }

    /// Its operations, in the order of the document.
    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    /// The operation whose tool has this name.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnknownTool`](crate::ErrorCode::UnknownTool), with the nearest name.
    pub fn operation(&self, name: &str) -> Result<&Operation, Error> {
        let found = self.operations.iter().find(|operation| operation.name() == name);
        found.ok_or_else(|| {
            crate::source::unknown_tool(name, self.operations.iter().map(Operation::name))
        })
    }

    /// Keeps only some operations, since no request takes a thousand tools. No name changes.
    #[must_use]
    pub fn select(mut self, keeps: impl FnMut(&Operation) -> bool) -> Self {
        self.operations.retain(keeps);
        self
    }

    /// Leaves output schemas out of its tools, for an API that does not keep to its document.
    #[must_use]
    pub fn without_output_schemas(self) -> Self {
        Self { has_output_schemas: false, ..self }
    }

    /// One tool for each operation. Output schemas are worked out only if they are compiled for
    /// MCP.
    pub fn tools(&self) -> Tools {
        let declare = |operation: &Operation| match operation.function(self.has_output_schemas) {
            Ok(function) => Declaration::Function(Arc::new(function)),
            Err(error) => Declaration::Broken(error),
        };
        let broken = self.broken.iter().cloned().map(Declaration::Broken);
        Tools::from_declarations(self.operations.iter().map(declare).chain(broken).collect())
    }
}

/// `GET /pets/{id}` is `get_pets_by_id`.
fn made_up_name(method: &str, path: &str) -> String {
    let spelt = format!("{} {}", method.to_lowercase(), path.replace('{', " by "));
    spelt
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}

/// The first candidate that is not taken, or else the last candidate with a number appended.
fn unique(candidates: impl Iterator<Item = String>, taken: &mut HashSet<String>) -> Text {
    let candidates: Vec<String> = candidates.collect();
    let last = candidates.last().cloned().unwrap_or_default();
    let mut all = candidates.into_iter().chain((2..).map(|number| format!("{last}_{number}")));
    all.find(|name| taken.insert(name.clone())).unwrap_or_default().into()
}

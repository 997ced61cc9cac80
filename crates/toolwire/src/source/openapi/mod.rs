//! OpenAPI documents as tools, and their calls as HTTP requests.

mod blueprint;
mod body;
mod document;
mod neighbours;
mod operation;
mod parameters;
mod payload;
mod request;
mod schemas;
mod style;
mod template;

use std::sync::{Arc, Mutex};

use foldhash::HashSet;

use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::limits::Limit;
use crate::source::{Declaration, Source, Tools};
use crate::util::Text;
use blueprint::Blueprint;
use document::Document;
pub use neighbours::with_neighbours;
pub use operation::Operation;
use operation::{Shared, locked};
pub use request::{Endpoint, HttpRequest};
use schemas::Schemas;

const METHODS: [&str; 9] =
    ["GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE", "QUERY"];

/// The operations of a Swagger 2.0 document, or of one in OpenAPI 3.0 to 3.2.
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
        let document = Document::new(source)?;
        let paths = document
            .resolve(&document.root()["paths"])
            .map_err(|error| source.locate(error))?
            .clone();
        let shared = Arc::new(Shared {
            document,
            inputs: Mutex::new(Schemas::hiding("readOnly")),
            outputs: Mutex::new(Schemas::hiding("writeOnly")),
        });
        let mut api = Self { operations: Vec::new(), broken: Vec::new(), has_output_schemas: true };
        let mut names = HashSet::default();
        for (path, item) in paths.members().iter().filter(|(path, _)| !path.starts_with("x-")) {
            match shared.document.resolve_joined(item) {
                Ok(item) => {
                    api.operations.extend(operations_of(&item).map(|(method, declared)| {
                        read(&shared, path, &item, method, declared, &mut names)
                    }))
                }
                Err(error) => api.broken.push(source.locate(error).in_tool(path)),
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
    ///
    /// Past [`Limit::OpenApiValues`] there is only one tool, which is set aside with that error.
    pub fn tools(&self) -> Tools {
        if let Err(error) = self.check_size() {
            return Tools::from_declarations(vec![Declaration::Broken(error)]);
        }
        let declare = |operation: &Operation| match operation.function(self.has_output_schemas) {
            Ok(function) => Declaration::Function(Arc::new(function)),
            Err(error) => Declaration::Broken(error),
        };
        let broken = self.broken.iter().cloned().map(Declaration::Broken);
        Tools::from_declarations(self.operations.iter().map(declare).chain(broken).collect())
    }

    /// Linked components make the tools grow with the square of the document.
    pub(crate) fn check_size(&self) -> Result<(), Error> {
        let mut values = 0;
        for operation in &self.operations {
            values += operation.size();
            let limits = &operation.shared.document.source.limits;
            limits
                .check(Limit::OpenApiValues, values, "the size of all operations' schemas")
                .map_err(|error| {
                    Error::from(error).suggest("select fewer operations".to_owned())
                })?;
        }
        Ok(())
    }
}

/// The operations of a path item, each with its method.
fn operations_of(item: &Value) -> impl Iterator<Item = (Text, &Value)> {
    let usual = item.members().iter().filter_map(|(key, declared)| {
        let method = METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(key))?;
        Some((method.into(), declared))
    });
    let others = item["additionalOperations"].members().iter();
    usual
        .chain(others.map(|(method, declared)| (method.to_uppercase().into(), declared)))
        .filter(|(_, declared)| declared.as_object().is_some())
}

fn read(
    shared: &Arc<Shared>,
    path: &Text,
    item: &Value,
    method: Text,
    written: &Value,
    names: &mut HashSet<String>,
) -> Operation {
    let document = &shared.document;
    let resolved = document.resolve_joined(written);
    let declared = resolved.as_ref().unwrap_or(written).clone();
    let id = declared["operationId"].as_str().filter(|id| !id.is_empty());
    let name =
        unique(id.into_iter().map(str::to_owned).chain([made_up_name(&method, path)]), names);
    let blueprint = resolved.and_then(|declared| {
        if method.is_empty()
            || !method.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        {
            let message = format!("`{method}` is no HTTP method");
            return Err(Error::new(ErrorCode::InvalidOperation, message).at(declared.span));
        }
        Blueprint::new(document, &mut locked(&shared.inputs), path, item, &declared).map(Arc::new)
    });
    let blueprint = blueprint.map_err(|error| document.source.locate(error).in_tool(&name));
    let (shared, path, item) = (Arc::clone(shared), path.clone(), item.clone());
    Operation { shared, name, method, path, item, declared, blueprint }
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

//! Finds the tools in a document, in whichever API's envelope they stand.

use std::sync::Arc;

use super::Source;
use crate::api::Api;
use crate::api::common::request::BuiltInForm;
use crate::api::common::request::read::{self, Group};
use crate::diagnostics::{Error, ErrorCode, Log};
use crate::json::{Member, Value};
use crate::schema::{is_keyword, upgrade};
use crate::source::Schema;
use crate::util::Text;

#[derive(Clone, Debug)]
pub(crate) enum Declaration {
    Function(Arc<Function>),
    BuiltIn(BuiltIn),
    /// A tool that could not be read. It is kept, to be reported when the others are compiled.
    Broken(Error),
}

impl Declaration {
    pub(crate) fn function(&self) -> Option<&Function> {
        if let Self::Function(function) = self { Some(function) } else { None }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub(crate) name: Text,
    pub(crate) prefix: Option<Text>,
    pub(crate) description: Option<Text>,
    pub(crate) parameters: Schema,
    /// The declaration's other fields, such as `annotations` or `outputSchema`.
    pub(crate) fields: Vec<Member>,
    /// The API whose form it was written in, if the form tells.
    pub(crate) origin: Option<Api>,
    /// The Responses API's namespace that the tool was declared in.
    pub(crate) namespace: Option<Value>,
    pub(crate) source: Source,
    /// An OpenAPI operation's output schema, which is costly and so is worked out only when needed.
    pub(crate) output: Option<Lazy>,
    /// What reading changed.
    pub(crate) log: Log,
}

#[derive(Clone)]
pub(crate) struct Lazy(pub(crate) Arc<dyn Fn() -> Option<Value> + Send + Sync>);

impl std::fmt::Debug for Lazy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Lazy")
    }
}

impl Function {
    /// The object in the source that has the tool's name, inside any envelope.
    pub(crate) fn declared(&self) -> &Value {
        read::function(&self.source.root).0
    }

    /// The tool's other fields for MCP. The output schema is upgraded to draft 2020-12, the only
    /// draft that stricter clients take.
    pub(crate) fn mcp_fields(&self) -> Vec<Member> {
        let field = |(key, value): &Member| {
            (key.clone(), if *key == "outputSchema" { upgrade(value) } else { value.clone() })
        };
        let output = self.output.as_ref().and_then(|Lazy(work_out)| work_out());
        self.fields
            .iter()
            .map(field)
            .chain(output.map(|schema| ("outputSchema".into(), schema)))
            .collect()
    }

    pub(crate) fn full_name(&self) -> Text {
        self.prefix
            .as_ref()
            .map_or(self.name.clone(), |prefix| format!("{prefix}__{}", self.name).into())
    }
}

/// A tool that is not a function, such as a provider's own web search.
#[derive(Clone, Debug)]
pub(crate) struct BuiltIn {
    pub(crate) name: Text,
    pub(crate) form: BuiltInForm,
    pub(crate) declaration: Value,
}

fn has_schema(entry: &Value) -> bool {
    entry.members().iter().any(|(key, _)| read::is_schema_key(key))
}

/// Whether a value declares a function or an unnamed group of functions, and is not a schema.
fn is_tool(value: &Value) -> bool {
    let is_schema =
        |(key, _): &Member| is_keyword(key) && !matches!(&**key, "description" | "title");
    let (is_named, has_schema) = (value["name"].as_str().is_some(), has_schema(value));
    value["type"].text() == "function"
        || (is_named && has_schema && !value.has("properties"))
        || value.members().iter().any(|(key, inner)| read::is_wrapper_key(key) && inner.has("name"))
        || read::group(value).is_some_and(|group| !group.is_namespace)
        || ((is_named || has_schema)
            && !value.has("schema")
            && !value.members().iter().any(is_schema))
}

pub(super) fn is_openapi(root: &Value) -> bool {
    ["openapi", "swagger"]
        .iter()
        .any(|key| root.get(key).is_some_and(|version| !version.is_container()))
}

pub(super) fn looks_like_tools(root: &Value) -> bool {
    !root.items().is_empty()
        || is_openapi(root)
        || (read::tool_list(root).is_some() && !root.has("properties"))
        || is_tool(root)
}

pub(super) fn schema(source: &Source) -> Result<Schema, Error> {
    let root = &source.root;
    if source.holds_tools.map_or_else(|| is_plainly_a_schema(root), |holds_tools| !holds_tools) {
        return Ok(Schema::in_source(root, source));
    }
    let envelope = read::output(root).filter(|_| !root.has("properties") && !is_tool(root));
    if envelope.is_none() {
        refuse_other_documents(source)?;
        if source.holds_tools() {
            return Err(Error::new(
                ErrorCode::UnsupportedSource,
                "the source holds tools, not one schema",
            ));
        }
    }
    let envelope = envelope.unwrap_or(root);
    // Bedrock holds its schema as JSON text.
    let is_schema =
        |inner: &Value| inner.is_container() || inner.text().trim_start().starts_with('{');
    let is_envelope = envelope.has("name") || !std::ptr::eq(envelope, root);
    Ok(
        match envelope
            .get("schema")
            .filter(|inner| is_envelope && !envelope.has("properties") && is_schema(inner))
        {
            Some(inner) => Schema::in_source(inner, source)
                .named(envelope.get("name").and_then(Value::as_text)),
            None => Schema::in_source(envelope, source),
        },
    )
}

/// Whether the root has nothing but keywords, so that no envelope need be searched for. A lone
/// `format` that holds an object is no keyword, but Ollama's envelope.
fn is_plainly_a_schema(root: &Value) -> bool {
    let is_envelope =
        matches!(root.members(), [(key, value)] if *key == "format" && value.is_container());
    root.as_object().is_some_and(|members| members.iter().all(|(key, _)| is_keyword(key)))
        && root["type"].text() != "function"
        && !is_envelope
}

fn refuse_other_documents(source: &Source) -> Result<(), Error> {
    let root = &source.root;
    let message = if let Some(error) = root.get("error").filter(|_| root.has("jsonrpc")) {
        format!(
            "the source is a JSON-RPC error: {}",
            error.get("message").unwrap_or(error).excerpt()
        )
    } else if !source.holds_tools()
        && ["jsonrpc", "messages", "contents", "model", "tools"].iter().any(|key| root.has(key))
        && !root.members().iter().any(|(key, _)| is_keyword(key) && *key != "id")
    {
        "the source is a request or a reply without a list of tools or an output schema".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorCode::UnsupportedSource, message))
}

pub(super) fn tools(source: &Source) -> Result<Vec<Declaration>, Error> {
    let root = &source.root;
    if root.as_array().is_none() && !source.holds_tools() {
        return Ok(vec![Declaration::Function(schema(source)?.into_function().into())]);
    }
    let mut found = Vec::new();
    for entry in root.as_array().unwrap_or(std::slice::from_ref(root)) {
        // Pages of an MCP list may follow one another.
        let page = read::tool_list(entry).filter(|_| !entry.has("type") && !is_tool(entry));
        for tool in page.unwrap_or(std::slice::from_ref(entry)) {
            read_entry(source, tool, &mut found);
        }
    }
    Ok(found)
}

fn read_entry(source: &Source, entry: &Value, found: &mut Vec<Declaration>) {
    let mut function = |tool: &Value, origin, namespace| {
        let declaration = read_function(source.part(tool), origin, namespace).map(Arc::new);
        let numbered = |error: Error| error.in_tool(&format!("#{}", found.len() + 1));
        found.push(
            declaration
                .map_or_else(|error| Declaration::Broken(numbered(error)), Declaration::Function),
        );
    };
    match read::group(entry) {
        Some(Group { api, is_namespace: false, key, tools }) => {
            tools.iter().for_each(|tool| function(tool, Some(api), None));
            // Built-in tools may stand beside the functions, each under a key of its own.
            let others =
                entry.members().iter().filter(|(other, value)| *other != key && !value.is_null());
            found.extend(others.filter_map(|other| built_in(&Value::object([other.clone()]))));
        }
        Some(Group { api, is_namespace: true, key, tools }) => {
            let (functions, others): (Vec<&Value>, Vec<&Value>) =
                tools.iter().partition(|tool| is_tool(tool));
            let namespace = entry.with(key, Value::array(others.into_iter().cloned()));
            functions.iter().for_each(|tool| function(tool, Some(api), Some(namespace.clone())));
            found.extend(built_in(entry).filter(|_| functions.is_empty()));
        }
        None if is_tool(entry) || has_schema(entry) => function(entry, None, None),
        None if entry["type"].as_str().is_none() && entry.has("name") => {
            function(entry, None, None)
        }
        None => match built_in(entry) {
            Some(declaration) => found.push(declaration),
            None => function(entry, None, None),
        },
    }
}

fn built_in(entry: &Value) -> Option<Declaration> {
    let (name, form) = read::built_in(entry)?;
    Some(Declaration::BuiltIn(BuiltIn { name: name.clone(), form, declaration: entry.clone() }))
}

fn read_function(
    source: Source,
    origin: Option<Api>,
    namespace: Option<Value>,
) -> Result<Function, Error> {
    let entry = &source.root;
    let (body, own_form) = read::function(entry);
    let origin = own_form.or(origin);
    let Some(name) = body.get("name").and_then(Value::as_text).filter(|name| !name.is_empty())
    else {
        let message =
            format!("a tool must be an object with a name, but this is {}", body.excerpt());
        return Err(source.locate(Error::new(ErrorCode::MissingName, message)));
    };
    let written = read::schema(body, origin);
    let is_other = |(key, value): &&Member| {
        !matches!(&**key, "name" | "description" | "type" | "strict")
            && !(read::is_schema_key(key) || read::is_wrapper_key(key) || value.is_null())
    };
    let outer = if std::ptr::eq(body, entry) { &[] } else { entry.members() };
    Ok(Function {
        name: name.clone(),
        prefix: None,
        description: body.get("description").and_then(Value::as_text).cloned(),
        parameters: match written {
            Some(schema) => Schema::in_source(schema, &source),
            None => Schema::in_source(&Value::object([("type", "object".into())]), &source),
        },
        fields: body.members().iter().chain(outer).filter(is_other).cloned().collect(),
        origin,
        namespace,
        source,
        output: None,
        log: Log::default(),
    })
}

//! Finds the tools in a document, in whichever API's envelope they stand.

use std::sync::Arc;

use super::Source;
use crate::api::Api;
use crate::diagnostics::{Error, ErrorCode, Log};
use crate::json::{Member, Value};
use crate::schema::{is_keyword, upgrade};
use crate::source::Schema;
use crate::util::Text;

#[derive(Clone, Debug)]
pub(crate) enum Declaration {
    Function(Arc<Function>),
    Foreign(Foreign),
    /// Kept, to be set aside with its cause when the others are compiled.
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
    /// Whatever else the declaration has.
    pub(crate) fields: Vec<Member>,
    /// The API whose form it was written in, if the form tells.
    pub(crate) origin: Option<Api>,
    /// The Responses API's group around it.
    pub(crate) namespace: Option<Value>,
    pub(crate) source: Source,
    /// An output schema that is costly to work out.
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
    /// The object that has its name, inside any envelope.
    pub(crate) fn declared(&self) -> &Value {
        let root = &self.source.root;
        root.get("function").or(root.get("toolSpec")).unwrap_or(root)
    }

    /// Its other fields for MCP, whose stricter clients take only draft 2020-12.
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
pub(crate) struct Foreign {
    pub(crate) name: Text,
    pub(crate) family: Family,
    pub(crate) declaration: Value,
}

/// APIs whose tools that are not functions look alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// `{"type": "web_search"}`
    Typed,
    /// `{"type": "web_search_20250305"}`
    Anthropic,
    /// `{"googleSearch": {}}`
    Gemini,
    /// `{"cachePoint": {…}}`
    Bedrock,
}

const SCHEMA_KEYS: [&str; 5] =
    ["inputSchema", "input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema"];
const GROUP_KEYS: [&str; 2] = ["functionDeclarations", "function_declarations"];

/// Where requests keep their output schema, outermost envelope first.
const OUTPUT_PATHS: &[&[&str]] = &[
    &["response_format", "json_schema"],
    &["response_format"],
    &["json_schema"],
    &["text", "format"],
    &["output_config", "format"],
    &["responseFormat", "jsonSchema"],
    &["generationConfig", "responseJsonSchema"],
    &["generationConfig", "responseSchema"],
];

fn at<'a>(value: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, key| value.get(key))
}

/// The list of tools in an MCP reply or a request.
fn list_in(value: &Value) -> Option<&[Value]> {
    const PATHS: [&[&str]; 6] = [
        &["tools"],
        &["result", "tools"],
        &["toolConfig", "tools"],
        &["config", "tools"],
        &["params", "tools"],
        &["functions"],
    ];
    let found = PATHS.iter().filter_map(|path| at(value, path)).find(|list| list.is_container())?;
    // Gemini also takes its one group without a list around it.
    found.as_array().or_else(|| {
        GROUP_KEYS.iter().any(|key| found.has(key)).then(|| std::slice::from_ref(found))
    })
}

fn is_tool(value: &Value) -> bool {
    let is_schema =
        |(key, _): &Member| is_keyword(key) && !matches!(&**key, "description" | "title");
    let has_schema = SCHEMA_KEYS.iter().any(|key| value.has(key));
    let is_named = value.get("name").and_then(Value::as_str).is_some();
    value.get("type").and_then(Value::as_str) == Some("function")
        || ["function", "toolSpec"].iter().any(|key| at(value, &[key, "name"]).is_some())
        || GROUP_KEYS.iter().any(|key| value.has(key))
        || (is_named && has_schema && !value.has("properties"))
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
        || (list_in(root).is_some() && !root.has("properties"))
        || is_tool(root)
}

pub(super) fn schema(source: &Source) -> Result<Schema, Error> {
    let root = &source.root;
    if source.holds_tools.map_or_else(|| is_plainly_a_schema(root), |holds_tools| !holds_tools) {
        return Ok(Schema::in_source(root, source));
    }
    let envelope =
        OUTPUT_PATHS.iter().find_map(|path| at(root, path)).filter(|_| !root.has("properties"));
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
    let is_envelope = envelope.has("name") || !std::ptr::eq(envelope, root);
    Ok(
        match envelope
            .get("schema")
            .filter(|inner| is_envelope && !envelope.has("properties") && inner.is_container())
        {
            Some(inner) => Schema::in_source(inner, source)
                .named(envelope.get("name").and_then(Value::as_text)),
            None => Schema::in_source(envelope, source),
        },
    )
}

/// Nearly every schema has nothing but keywords, and is spared the search for an envelope.
fn is_plainly_a_schema(root: &Value) -> bool {
    let is_own = |(key, value): &Member| {
        if *key == "type" { value.as_str() != Some("function") } else { is_keyword(key) }
    };
    root.as_object().is_some_and(|members| members.iter().all(is_own))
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

pub(super) fn read(source: &Source) -> Result<Vec<Declaration>, Error> {
    let root = &source.root;
    if root.as_array().is_none() && !source.holds_tools() {
        return Ok(vec![Declaration::Function(schema(source)?.into_function().into())]);
    }
    let mut found = Vec::new();
    for entry in root.as_array().unwrap_or(std::slice::from_ref(root)) {
        // Pages of an MCP list may follow one another.
        let page = list_in(entry).filter(|_| !entry.has("type") && !is_tool(entry));
        for tool in page.unwrap_or(std::slice::from_ref(entry)) {
            read_entry(source, tool, &mut found);
        }
    }
    Ok(found)
}

fn read_entry(source: &Source, entry: &Value, found: &mut Vec<Declaration>) {
    let kind = entry.get("type").and_then(Value::as_str);
    let has_schema = SCHEMA_KEYS.iter().any(|key| entry.has(key));
    let mut function = |tool: &Value, origin, namespace| {
        let declaration = read_function(source.part(tool), origin, namespace).map(Arc::new);
        let numbered = |error: Error| error.in_tool(&format!("#{}", found.len() + 1));
        found.push(
            declaration
                .map_or_else(|error| Declaration::Broken(numbered(error)), Declaration::Function),
        );
    };
    if let Some(group) = GROUP_KEYS.iter().find_map(|key| entry.get(key)) {
        group.items().iter().for_each(|tool| function(tool, Some(Api::Gemini), None));
        let others = entry
            .members()
            .iter()
            .filter(|(key, value)| !GROUP_KEYS.contains(&&**key) && !value.is_null());
        found.extend(others.filter_map(|other| foreign(&Value::object([other.clone()]))));
    } else if kind == Some("namespace") {
        let (functions, others): (Vec<&Value>, Vec<&Value>) =
            list_in(entry).unwrap_or_default().iter().partition(|tool| is_tool(tool));
        let head = entry.with("tools", Value::array(others.into_iter().cloned()));
        functions
            .iter()
            .for_each(|tool| function(tool, Some(Api::OpenAiResponses), Some(head.clone())));
        found.extend(foreign(entry).filter(|_| functions.is_empty()));
    } else if is_tool(entry) || has_schema || (kind.is_none() && entry.has("name")) {
        function(entry, None, None);
    } else if let Some(declaration) = foreign(entry) {
        found.push(declaration);
    } else {
        function(entry, None, None);
    }
}

fn foreign(entry: &Value) -> Option<Declaration> {
    let (kind, family) = match (entry.get("type").and_then(Value::as_text), entry.members()) {
        (Some(kind), _) => {
            let is_dated = kind
                .rsplit('_')
                .next()
                .is_some_and(|end| end.len() == 8 && end.parse::<u32>().is_ok());
            (
                kind,
                if is_dated || *kind == "mcp_toolset" { Family::Anthropic } else { Family::Typed },
            )
        }
        (None, [(key, _)]) if matches!(&**key, "cachePoint" | "systemTool") => {
            (key, Family::Bedrock)
        }
        (None, [(key, value), ..]) if value.as_object().is_some() && *key != "function" => {
            (key, Family::Gemini)
        }
        _ => return None,
    };
    let name =
        entry.get("name").or_else(|| at(entry, &["custom", "name"])).and_then(Value::as_text);
    let name = name.unwrap_or(kind).clone();
    Some(Declaration::Foreign(Foreign { name, family, declaration: entry.clone() }))
}

fn read_function(
    source: Source,
    origin: Option<Api>,
    namespace: Option<Value>,
) -> Result<Function, Error> {
    let entry = &source.root;
    let (body, origin) = match (entry.get("function"), entry.get("toolSpec")) {
        (Some(body), _) => (body, Some(Api::OpenAiChat)),
        (_, Some(body)) => (body, Some(Api::Bedrock)),
        _ if entry.has("inputSchema") => (entry, Some(Api::Mcp)),
        _ if entry.has("input_schema") => (entry, Some(Api::Anthropic)),
        _ if entry.has("type") => (entry, Some(Api::OpenAiResponses)),
        _ => (entry, origin),
    };
    let Some(name) = body.get("name").and_then(Value::as_text).filter(|name| !name.is_empty())
    else {
        let message =
            format!("a tool must be an object with a name, but this is {}", body.excerpt());
        return Err(source.locate(Error::new(ErrorCode::MissingName, message)));
    };
    let written =
        SCHEMA_KEYS.iter().filter_map(|key| body.get(key)).find(|schema| !schema.is_null());
    let written = written.map(|schema| {
        schema.get("json").filter(|_| origin == Some(Api::Bedrock)).unwrap_or(schema)
    });
    let is_other = |(key, value): &&Member| {
        let is_ours =
            matches!(&**key, "name" | "description" | "type" | "strict" | "function" | "toolSpec");
        !is_ours && !value.is_null() && !SCHEMA_KEYS.contains(&&**key)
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

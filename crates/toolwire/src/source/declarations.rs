//! Finds the tools in a document, in whichever API's envelope they stand.

use std::sync::Arc;

use foldhash::HashSet;

use super::function::separate_namespaces;
use super::{BuiltIn, Declaration, Function, Schema, Source, configuration, parameters};
use crate::api::Api;
use crate::api::common::tools::read::{self, Group};
use crate::diagnostics::{Error, ErrorCode, Log};
use crate::json::{Member, Value};
use crate::schema::is_keyword;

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
        || read::tools_in_history(root).next().is_some()
        || is_tool(root)
        || tools_by_name(root).is_some()
}

/// The tools of a map from each one's name to the rest of it, as the AI SDK has them.
fn tools_by_name(root: &Value) -> Option<Vec<Value>> {
    let named = |(name, tool): &Member| {
        let is_unnamed_tool =
            has_schema(tool) && !tool.has("type") && !tool.has("name") && !is_keyword(name);
        let has_own_key = read::is_schema_key(name) || read::is_wrapper_key(name);
        (is_unnamed_tool && !has_own_key)
            .then(|| tool.with("name", Value::from(name.clone()).at(tool.span)))
    };
    root.members().iter().map(named).collect::<Option<Vec<_>>>().filter(|tools| !tools.is_empty())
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
    let message = if configuration::is_configuration(root) {
        return Err(configuration::refusal());
    } else if let Some(error) = root.get("error").filter(|_| root.has("jsonrpc")) {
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
    let (mut found, mut has_later_tools, by_name) = (Vec::new(), false, tools_by_name(root));
    for entry in by_name.as_deref().or(root.as_array()).unwrap_or(std::slice::from_ref(root)) {
        // Pages of an MCP list may follow one another.
        let is_document = !entry.has("type") && !is_tool(entry);
        let later: Vec<&Value> = read::tools_in_history(entry).collect();
        let page = read::tool_list(entry).filter(|_| is_document);
        let page = page.unwrap_or(if later.is_empty() { std::slice::from_ref(entry) } else { &[] });
        if page.is_empty() && later.is_empty() && configuration::is_configuration(entry) {
            return Err(configuration::refusal());
        }
        page.iter().for_each(|tool| read_entry(source, tool, &mut found));
        has_later_tools |= !later.is_empty();
        later.into_iter().for_each(|tool| read_entry(source, tool, &mut found));
    }
    if has_later_tools {
        drop_repeats(&mut found);
    }
    separate_namespaces(&mut found);
    Ok(found)
}

/// A tool search gives a tool again each time that it finds it.
fn drop_repeats(found: &mut Vec<Declaration>) {
    let mut seen = HashSet::default();
    found.retain(|declaration| {
        declaration.function().is_none_or(|function| {
            let namespace = function.namespace_name().map(str::to_owned);
            seen.insert((namespace, function.name.clone(), function.parameters.written().clone()))
        })
    });
}

fn read_entry(source: &Source, entry: &Value, found: &mut Vec<Declaration>) {
    let mut function = |tool: &Value, origin, namespace| {
        let declaration = read_function(source.part(tool), origin, namespace).map(Arc::new);
        let numbered = |error: Error| match error.tool() {
            Some(_) => error,
            None => error.in_tool(&format!("#{}", found.len() + 1)),
        };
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
        // A built-in tool that the client runs has parameters, but no name.
        None if is_nameless_kind(entry) => found.extend(built_in(entry)),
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

fn is_nameless_kind(entry: &Value) -> bool {
    let is_kind = entry["type"].as_str().is_some_and(|kind| !matches!(kind, "function" | "object"));
    is_kind && !read::function(entry).0.has("name")
}

fn built_in(entry: &Value) -> Option<Declaration> {
    let (name, form) = read::built_in(entry)?;
    Some(Declaration::BuiltIn(BuiltIn { name: name.clone(), form, declaration: entry.clone() }))
}

pub(crate) fn read_function(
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
    let written =
        parameters::of(body, origin).map_err(|error| source.locate(error).in_tool(name))?;
    let is_other = |(key, value): &&Member| {
        !matches!(&**key, "name" | "description" | "type" | "strict")
            && written.as_ref().is_none_or(|written| !written.keys.contains(key))
            && !(read::is_schema_key(key) || read::is_wrapper_key(key) || value.is_null())
    };
    let outer = if std::ptr::eq(body, entry) { &[] } else { entry.members() };
    Ok(Function {
        name: name.clone(),
        prefix: None,
        description: body.get("description").and_then(Value::as_text).cloned(),
        parameters: match &written {
            Some(written) => Schema::in_source(&written.schema, &source),
            None => Schema::in_source(&Value::object([("type", "object".into())]), &source),
        },
        fields: body.members().iter().chain(outer).filter(is_other).cloned().collect(),
        origin,
        namespace,
        shares_name: false,
        source,
        output: None,
        log: Log::default(),
    })
}

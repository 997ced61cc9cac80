//! Finds a tool's parameters, also where a framework has a form of its own for them. They are read
//! or refused, and never overlooked: a tool that silently loses them still compiles.

use crate::api::Api;
use crate::api::common::tools::read;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Member, Value};
use crate::schema::{Types, is_keyword, is_root_in_disguise};
use crate::util::Text;

/// The keys under which frameworks keep parameters, beside those of the APIs: as a schema, as a map
/// of properties, or as a list of them.
const OTHER_KEYS: [&str; 15] = [
    "args",
    "arguments",
    "params",
    "inputs",
    "input",
    "parameter_definitions",
    "schema",
    "jsonSchema",
    "json_schema",
    "args_schema",
    "argsSchema",
    "paramsSchema",
    "parametersSchema",
    "parameters_schema",
    "params_json_schema",
];
/// The words in the name of a field that describes what a tool returns.
const OUTPUT_WORDS: [&str; 4] = ["output", "response", "return", "result"];

pub(super) struct Written {
    pub(super) schema: Value,
    /// The tool's fields that it was made from, unless that was an API's own.
    pub(super) keys: Vec<Text>,
}

/// The parameters of the object that has a tool's name. `None` if it has none.
pub(super) fn of(tool: &Value, origin: Option<Api>) -> Result<Option<Written>, Error> {
    let has_other = || OTHER_KEYS.iter().any(|key| !tool[*key].one_or_many().is_empty());
    let is_left_empty =
        |found: &&Value| found.is_container() && found.one_or_many().is_empty() && has_other();
    let (found, keys) = match read::schema(tool, origin).filter(|found| !is_left_empty(found)) {
        Some(found) => (found, Vec::new()),
        None => {
            let is_other =
                |(key, value): &&Member| OTHER_KEYS.contains(&key.as_str()) && !value.is_null();
            match tool.members().iter().find(is_other) {
                Some((key, found)) if found.is_container() => (found, vec![key.clone()]),
                Some((_, found)) => return Err(unreadable(found)),
                None => return beside_name(tool),
            }
        }
    };
    let schema = match found.as_array() {
        Some([]) if keys.is_empty() => found.clone(),
        Some(list) if list.iter().all(|one| one["name"].as_str().is_some()) => from_list(found),
        _ if keys.iter().any(|key| *key == "parameter_definitions") => object_of(found.clone()),
        _ if has_keyword(found) || is_root_in_disguise(found) || !found.is_container() => {
            found.clone()
        }
        None if found.members().iter().all(|(key, _)| key.starts_with("x-")) => found.clone(),
        Some(_) if keys.is_empty() => found.clone(),
        _ => return Err(unreadable(found)),
    };
    Ok(Some(Written { schema, keys }))
}

fn has_keyword(schema: &Value) -> bool {
    schema.members().iter().any(|(key, _)| is_keyword(key))
}

/// For a tool that has no known key for its parameters: the schema's keywords may stand beside the
/// name, or a schema under a key that is not known.
fn beside_name(tool: &Value) -> Result<Option<Written>, Error> {
    if tool["properties"].as_object().is_some() {
        let is_own = |(key, _): &&Member| {
            is_keyword(key) && !matches!(&**key, "type" | "description" | "title" | "id")
        };
        let keywords: Vec<Member> = tool.members().iter().filter(is_own).cloned().collect();
        let keys = keywords.iter().map(|(key, _)| key.clone()).collect();
        let schema = Value::typed("object").joined(&Value::object(keywords)).at(tool.span);
        return Ok(Some(Written { schema, keys }));
    }
    let holds_schema = |(key, value): &&Member| {
        let is_output = OUTPUT_WORDS.iter().any(|word| key.to_lowercase().contains(word));
        let is_extension = key.starts_with('_') || key.starts_with("x-");
        let holds =
            !value["properties"].members().is_empty() || (!is_extension && has_parameters(value));
        holds && !is_output
    };
    match tool.members().iter().find(holds_schema) {
        Some((key, value)) => {
            let message =
                format!("`{key}` seems to hold parameters, but no API keeps them under that key");
            let error = Error::new(ErrorCode::InvalidSchema, message).at(value.span);
            Err(error.suggest("rename it to `parameters`".to_owned()))
        }
        None => Ok(None),
    }
}

/// Whether a value is a reference to a schema, or a map or a list of parameters with types.
fn has_parameters(value: &Value) -> bool {
    let has_type = |one: &Value| Types::named(&one["type"].text().to_lowercase()).is_some();
    let parts: Vec<&Value> =
        value.members().iter().map(|(_, one)| one).chain(value.items()).collect();
    let are_named = value.items().iter().all(|one| one.has("name"));
    value.has("$ref") || (!parts.is_empty() && are_named && parts.into_iter().all(has_type))
}

/// A list of parameters that each have a `name`. In gptel's, one is required unless it is
/// `optional`. Other lists say which are `required`.
fn from_list(list: &Value) -> Value {
    let marks_required = list.items().iter().any(|one| one["required"].as_bool().is_some());
    let (mut properties, mut required) = (Vec::new(), Vec::new());
    for one in list.items() {
        let is_optional = !one["optional"].is_null() && one["optional"].as_bool() != Some(false);
        if one["required"].as_bool().unwrap_or(!marks_required && !is_optional) {
            required.push(one["name"].clone());
        }
        let flags = if one["required"].as_bool().is_some() { &["required"][..] } else { &[] };
        let own = one.without(&[&["name", "optional", "schema"], flags].concat());
        // OpenAPI's parameters have their schema under a key.
        properties.push((one["name"].text(), own.joined(&one["schema"])));
    }
    let properties = Value::object(properties).at(list.span);
    object_of(properties).with("required", Value::array(required).at(list.span))
}

fn object_of(properties: Value) -> Value {
    let span = properties.span;
    Value::object([("type", Value::from("object").at(span)), ("properties", properties)]).at(span)
}

fn unreadable(found: &Value) -> Error {
    let message = format!("expected JSON Schema or a list of parameters, got {}", found.excerpt());
    Error::new(ErrorCode::InvalidSchema, message).at(found.span)
}

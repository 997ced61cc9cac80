//! One entry of a request's list of tools, edited in place so that its unknown fields stay.

use crate::api::common::request::{FunctionDeclaration, Layout, read};
use crate::json::Value;

/// Whether an entry declares a function, and not a built-in or a custom tool.
pub(super) fn is_function(entry: &Value) -> bool {
    let function = read::function(entry).0;
    match entry["type"].text() {
        "function" => true,
        // Anthropic calls its functions so, and OpenAI its tools that take free text.
        "custom" => read::schema(function, None).is_some(),
        "" => function.has("name"),
        _ => false,
    }
}

pub(super) fn asks_for_strict(entry: &Value) -> bool {
    read::function(entry).0["strict"].as_bool() == Some(true)
}

pub(super) fn is_classic(entry: &Value, layout: &Layout) -> bool {
    layout.classic_schema.is_some_and(|key| !entry[key].is_null())
}

/// The entry with what compiling made of it. If that is what it had, the result is the entry itself.
pub(super) fn compiled(entry: &Value, layout: &Layout, declared: &FunctionDeclaration) -> Value {
    let wrapper = layout.wrapper.filter(|key| entry.has(key));
    entry.mapped(wrapper.unwrap_or_default(), |function| {
        let mut function =
            with_schema(&function.having("name", declared.name.clone().into()), layout, declared);
        if let Some(description) = &declared.description {
            function = function.having("description", description.clone().into());
        }
        function = match layout.strict_flag(declared) {
            Some(flag) => function.having("strict", flag.into()),
            // The provider would hold a schema to a mode that it was not compiled for.
            None if asks_for_strict(entry) => function.without(&["strict"]),
            None => function,
        };
        let examples = declared.fields.iter().find(|(key, _)| *key == "input_examples");
        match examples {
            Some((key, encoded)) => function.having(key, encoded.clone()),
            None => function.removed("input_examples"),
        }
    })
}

fn with_schema(function: &Value, layout: &Layout, declared: &FunctionDeclaration) -> Value {
    let mut member = layout.schema_member(declared);
    if let Some((key, _)) = member.as_mut().filter(|(key, _)| *key == layout.schemas[0])
        && let Some(spelling) = layout.schemas.iter().find(|key| function.has(key))
    {
        *key = (*spelling).into();
    }
    let keys = function.members().iter().map(|(key, _)| key.as_str());
    let is_stale =
        |key: &&str| read::is_schema_key(key) && member.as_ref().is_none_or(|(own, _)| own != key);
    let stale: Vec<&str> = keys.filter(is_stale).collect();
    let function = if stale.is_empty() { function.clone() } else { function.without(&stale) };
    match member {
        // The order of keys counts too, since a model writes its arguments in that order.
        Some((key, schema)) if function[&*key].to_string() != schema.to_string() => {
            function.with(&key, schema)
        }
        _ => function,
    }
}

//! A call that the model must make, asked for as a structured output.

use super::{Listed, Prompt};
use crate::json::Value;
use crate::source::Source;

/// How the model is asked to write its calls.
pub(super) enum Form {
    Tags,
    /// As the whole answer, which these fields of the request hold it to.
    Json {
        fields: Value,
        is_list: bool,
    },
}

impl Form {
    pub(super) fn for_call(tools: &[Listed], prompt: &Prompt<'_>) -> Self {
        let is_one_call = prompt.choice.is_one_call || prompt.choice.names.len() == 1;
        // Few targets take a union at the root, so a choice among tools goes into a list too.
        let is_list = tools.len() > 1 || !is_one_call;
        let mut calls: Vec<Value> = tools.iter().enumerate().map(call_schema).collect();
        let call = if calls.len() == 1 {
            calls.remove(0)
        } else {
            Value::nested("anyOf", Value::array(calls))
        };
        let schema = if is_list { list_schema(call, is_one_call) } else { call };

        let schema = Source::made(schema).holding_tools(false).schema();
        let output = schema.and_then(|schema| schema.output_with(prompt.target, prompt.options));
        // The arguments must keep the form that the prompt shows.
        let output = output.ok().filter(|output| output.compiled().is_verbatim());
        let fields = output.map(|output| output.fields(prompt.dialect.api).0);
        fields
            .filter(|fields| !fields.members().is_empty())
            .map_or(Self::Tags, |fields| Self::Json { fields, is_list })
    }
}

fn call_schema((position, tool): (usize, &Listed)) -> Value {
    let name = Value::typed("string").with("enum", Value::array([tool.name.clone()]));
    // With an id of its own, the schema's references keep their meaning.
    let arguments = tool.schema.with("$id", format!("urn:tool:{position}").into());
    closed_object([("name", name), ("arguments", arguments)])
}

fn list_schema(call: Value, is_one_call: bool) -> Value {
    let list = Value::typed("array").with("items", call).with("minItems", Value::integer(1));
    closed_object([(
        "tool_calls",
        if is_one_call { list.with("maxItems", Value::integer(1)) } else { list },
    )])
}

/// The schema of an object that has all of these properties, and no others.
pub(super) fn closed_object<const N: usize>(properties: [(&'static str, Value); N]) -> Value {
    let required = Value::array(properties.iter().map(|(key, _)| (*key).into()));
    Value::typed("object")
        .with("properties", Value::object(properties))
        .with("required", required)
        .with("additionalProperties", false.into())
}

//! A call that the model must make, asked for as a structured output.

use crate::api::common::tools::FunctionDeclaration;
use crate::conversation::{Choice, OutputFormat};
use crate::exchange::outbound::Destination;
use crate::json::Value;
use crate::source::Source;

/// How the model is asked to write its calls.
pub(super) enum Form {
    Tags,
    /// As the whole answer, which the server holds to this format.
    Json {
        format: OutputFormat,
        is_list: bool,
    },
}

impl Form {
    pub(super) fn for_call(
        tools: &[&FunctionDeclaration],
        choice: &Choice,
        to: &Destination<'_>,
    ) -> Self {
        let is_one_call = choice.is_one_call || choice.names.len() == 1;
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
        let output = schema.and_then(|schema| schema.output_with(to.target(), &to.gateway.options));
        // The arguments must keep the form that the prompt shows.
        match output.ok().filter(|output| output.compiled().is_verbatim()) {
            Some(output) if !output.has_only_json_mode() => {
                Self::Json { format: OutputFormat::Schema(output.schema()), is_list }
            }
            Some(_) if !to.format.json_mode_fields().members().is_empty() => {
                Self::Json { format: OutputFormat::AnyJson, is_list }
            }
            _ => Self::Tags,
        }
    }
}

fn call_schema((position, tool): (usize, &&FunctionDeclaration)) -> Value {
    let name = Value::typed("string").with("enum", Value::array([tool.name.clone().into()]));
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
pub(in crate::exchange::outbound) fn closed_object<const N: usize>(
    properties: [(&'static str, Value); N],
) -> Value {
    let required = Value::array(properties.iter().map(|(key, _)| (*key).into()));
    Value::typed("object")
        .with("properties", Value::object(properties))
        .with("required", required)
        .with("additionalProperties", false.into())
}

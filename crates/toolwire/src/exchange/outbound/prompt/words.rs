//! All that the model is told. The tags are those of Hermes, which most open models have learnt.

use super::constraint::Form;
use crate::api::common::tools::FunctionDeclaration;
use crate::conversation::{Call, Choice, Mode};
use crate::json::{Data, Member, Value};

/// The model is stopped here, before it makes up a result.
pub(super) const RESULT: &str = "<tool_response>";
const CALL: &str = r#"{"name": "tool_name", "arguments": {"parameter": "value"}}"#;
const VALUES: &str = "Use every value that the user gives, in the format that its parameter describes. \
    Leave out optional parameters that the user does not mention.";

pub(super) fn instructions(tools: &[&FunctionDeclaration], choice: &Choice, form: &Form) -> String {
    let listed: String =
        tools.iter().map(|tool| without_tags(&spaced(&listing(tool))) + "\n").collect();
    let how = match form {
        Form::Tags => format!("To call a tool, write:\n<tool_call>\n{CALL}\n</tool_call>"),
        Form::Json { is_list: false, .. } => {
            format!("Answer with only this JSON, to call a tool:\n{CALL}")
        }
        Form::Json { is_list: true, .. } => {
            format!("Answer with only this JSON, to call tools:\n{{\"tool_calls\": [{CALL}]}}")
        }
    };
    let when = match choice.mode {
        Mode::Required => "You must call a tool now.",
        _ => "If no tool is needed, answer without one.",
    };
    let count = if choice.is_one_call { " Make one call at most." } else { "" };
    format!("You have these tools:\n<tools>\n{listed}</tools>\n\n{how}\n{VALUES}{count} {when}")
}

/// Small models copy a schema's first key, `type`, into their arguments. So a plain object's
/// properties are listed directly.
fn listing(tool: &FunctionDeclaration) -> Value {
    let schema = &tool.schema;
    let is_plain = schema
        .without(&["type", "properties", "required", "additionalProperties"])
        .members()
        .is_empty()
        && matches!(schema["additionalProperties"].data, Data::Null | Data::Bool(false))
        && schema.has("properties")
        && !schema.to_string().contains("\"$ref\"");
    Value::sparse([
        ("name", Some(tool.name.clone().into())),
        ("description", tool.description.clone().map(Value::from)),
        ("parameters", Some(if is_plain { &schema["properties"] } else { schema }.clone())),
        ("required", schema.get("required").filter(|_| is_plain).cloned()),
        ("examples", tool.examples().cloned()),
    ])
}

pub(super) fn call(call: &Call) -> String {
    let arguments = call.arguments_object();
    let json = spaced(&Value::object([("name", call.name().into()), ("arguments", arguments)]));
    format!("<tool_call>\n{}\n</tool_call>", without_tags(&json))
}

pub(super) fn result(text: &str, is_error: bool) -> String {
    let lead = if is_error && !text.starts_with("Error") { "Error: " } else { "" };
    format!("{RESULT}\n{lead}{}\n</tool_response>", as_quoted(text))
}

/// A result is anybody's text, so nothing in it may pass for one of the prompt's tags.
pub(in crate::exchange::outbound) fn as_quoted(text: &str) -> String {
    with_tags_as(text, "&lt;")
}

/// JSON on one line with spaces, which is how chat templates print it.
fn spaced(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    let member = |(key, value): &Member| format!("{}: {}", Value::from(key.clone()), spaced(value));
    match &value.data {
        Data::Array(items) => format!("[{}]", joined(items.iter().map(spaced).collect())),
        Data::Object(members) => format!("{{{}}}", joined(members.iter().map(member).collect())),
        _ => value.to_string(),
    }
}

/// The same JSON, with none of the prompt's tags in its strings.
fn without_tags(json: &str) -> String {
    with_tags_as(json, r"\u003c")
}

/// Writes `escape` for the `<` of each of the prompt's tags, however it is cased or spaced.
fn with_tags_as(text: &str, escape: &str) -> String {
    let is_tag = |rest: &str| {
        let name = rest.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
        let name =
            name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        ["tools", "tool_call", "tool_response"].iter().any(|tag| tag.eq_ignore_ascii_case(name))
    };
    let mut pieces = text.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + if is_tag(piece) { escape } else { "<" } + piece)
}

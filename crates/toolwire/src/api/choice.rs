//! How each API says which tools the model must call.

use super::Api;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::util::Text;

/// Whether the model must call a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice<'a> {
    /// It decides.
    Auto,
    /// It must not.
    None,
    /// It must call some tool.
    Required,
    /// It must call the tool that has this name in its source.
    Tool(&'a str),
}

impl Api {
    /// The request's fields for these tools. `choice` names a tool as the model sees it.
    pub(crate) fn tool_fields(self, tools: Value, choice: ToolChoice<'_>) -> Result<Value, Error> {
        let fields = match self {
            Self::Mcp => tools,
            // Providers refuse an empty list, and a choice without one.
            _ if tools.items().is_empty() && choice != ToolChoice::Required => {
                return Ok(Value::empty_object());
            }
            _ => Value::object([("tools", tools)]),
        };
        let fields = match choice {
            ToolChoice::Auto => fields,
            _ => fields.joined(&self.choice(choice).ok_or_else(|| {
                Error::new(
                    ErrorCode::Unsupported,
                    format!("the {self} API cannot express the tool choice {choice:?}"),
                )
            })?),
        };
        Ok(if self == Self::Bedrock { Value::object([("toolConfig", fields)]) } else { fields })
    }

    fn choice(self, choice: ToolChoice<'_>) -> Option<Value> {
        let name = if let ToolChoice::Tool(name) = choice {
            Some(Value::from(Text::copy(name)))
        } else {
            None
        };
        let mode = |none: &'static str, some: &'static str| {
            if choice == ToolChoice::None { none } else { some }
        };
        let field = |key: &'static str, value| Value::object([(key, value)]);
        let named = |name| field("name", name);
        Some(match (self, name) {
            (Self::OpenAiChat | Self::Mistral, Some(name)) => {
                field("tool_choice", Value::typed("function").with("function", named(name)))
            }
            (Self::OpenAiResponses, Some(name)) => {
                field("tool_choice", Value::typed("function").with("name", name))
            }
            (Self::OpenAiChat | Self::Mistral | Self::OpenAiResponses, None) => {
                field("tool_choice", mode("none", "required").into())
            }
            (Self::Anthropic, Some(name)) => {
                field("tool_choice", Value::typed("tool").with("name", name))
            }
            (Self::Anthropic, None) => field("tool_choice", Value::typed(mode("none", "any"))),
            (Self::Gemini, name) => {
                let names = ("allowedFunctionNames", name.map(|name| Value::array([name])));
                let config = Value::sparse([("mode", Some(mode("NONE", "ANY").into())), names]);
                field("toolConfig", field("functionCallingConfig", config))
            }
            (Self::GeminiInteractions, name) => {
                let allowed = |name| {
                    field(
                        "allowed_tools",
                        Value::object([("mode", "any".into()), ("tools", Value::array([name]))]),
                    )
                };
                field(
                    "generation_config",
                    field("tool_choice", name.map_or(mode("none", "any").into(), allowed)),
                )
            }
            (Self::Bedrock, Some(name)) => field("toolChoice", field("tool", named(name))),
            (Self::Bedrock, None) if choice == ToolChoice::Required => {
                field("toolChoice", field("any", Value::empty_object()))
            }
            (Self::Cohere, None) => field("tool_choice", mode("NONE", "REQUIRED").into()),
            _ => return None,
        })
    }
}

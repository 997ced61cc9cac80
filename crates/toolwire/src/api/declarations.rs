//! How each API declares tools.

use super::Api;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Member, Value};
use crate::source::{Family, Foreign};
use crate::util::{Text, word};

#[derive(Clone, Debug)]
pub(crate) struct FunctionDeclaration {
    pub(crate) name: Text,
    pub(crate) description: Option<Text>,
    pub(crate) schema: Value,
    pub(crate) has_parameters: bool,
    pub(crate) is_strict: bool,
    pub(crate) is_target_strict: bool,
    pub(crate) is_classic: bool,
    pub(crate) fields: Vec<Member>,
    pub(crate) namespace: Option<Value>,
}

pub(crate) enum Declared<'a> {
    Function(&'a FunctionDeclaration),
    Foreign(&'a Value),
}

impl Api {
    pub(crate) fn tool_list<'a>(self, tools: impl Iterator<Item = Declared<'a>>) -> Value {
        // Each slot is one element of the list: a tool alone, or a group with its functions.
        let mut slots: Vec<(Value, Vec<Value>)> = Vec::new();
        let mut groups: Vec<usize> = Vec::new();
        for tool in tools {
            let function = match tool {
                Declared::Function(function) => function,
                Declared::Foreign(declaration) => {
                    slots.push((declaration.clone(), Vec::new()));
                    continue;
                }
            };
            let Some(head) = self.group_of(function) else {
                slots.push((self.declare(function), Vec::new()));
                continue;
            };
            let slot =
                groups.iter().copied().find(|&slot| slots[slot].0 == head).unwrap_or_else(|| {
                    groups.push(slots.len());
                    slots.push((head, Vec::new()));
                    slots.len() - 1
                });
            slots[slot].1.push(self.declare(function));
        }
        let key = if self == Self::Gemini { "functionDeclarations" } else { "tools" };
        let list =
            Value::array(slots.into_iter().map(|(head, functions)| match &functions[..] {
                [] => head,
                _ => head.with(
                    key,
                    Value::array(functions.into_iter().chain(
                        head.get(key).map(Value::items).unwrap_or_default().iter().cloned(),
                    )),
                ),
            }));
        if self == Self::Mcp { Value::object([("tools", list)]) } else { list }
    }

    fn group_of(self, function: &FunctionDeclaration) -> Option<Value> {
        match self {
            Self::Gemini => Some(Value::empty_object()),
            Self::OpenAiResponses => function.namespace.clone(),
            _ => None,
        }
    }

    fn declare(self, function: &FunctionDeclaration) -> Value {
        let schema = function.schema.clone();
        let schema = match self {
            Self::Anthropic => Some((word!("input_schema"), schema)),
            Self::Mcp => Some((word!("inputSchema"), schema)),
            Self::Bedrock => Some((word!("inputSchema"), Value::object([("json", schema)]))),
            // The classic field refuses an object without properties.
            Self::Gemini if function.is_classic => {
                function.has_parameters.then_some((word!("parameters"), schema))
            }
            Self::Gemini => Some((word!("parametersJsonSchema"), schema)),
            _ => Some((word!("parameters"), schema)),
        };
        let states_strict = match self {
            // Left out, it would try strict mode and make every optional property required.
            Self::OpenAiResponses => true,
            Self::OpenAiChat | Self::Anthropic | Self::Mistral => function.is_target_strict,
            // Some of its models refuse the key itself.
            Self::Bedrock => function.is_strict,
            _ => false,
        };
        let is_flat = matches!(self, Self::OpenAiResponses | Self::GeminiInteractions);
        let own = [
            is_flat.then(|| (word!("type"), word!("function").into())),
            Some((word!("name"), function.name.clone().into())),
            function.description.clone().map(|text| (word!("description"), text.into())),
            schema,
            states_strict.then(|| (word!("strict"), function.is_strict.into())),
        ];
        let mut members = Vec::with_capacity(own.len() + function.fields.len());
        members.extend(own.into_iter().flatten());
        let is_wrapped =
            matches!(self, Self::OpenAiChat | Self::Ollama | Self::Mistral | Self::Cohere);
        // Routers read it beside `function`, not inside.
        let is_outer = |(key, _): &&Member| is_wrapped && *key == "cache_control";
        members.extend(function.fields.iter().filter(|field| !is_outer(field)).cloned());
        let declared = Value::object(members);
        match self {
            _ if is_wrapped => {
                let envelope =
                    [(word!("type"), word!("function").into()), (word!("function"), declared)];
                let outer = function.fields.iter().filter(is_outer).cloned();
                Value::object(envelope.into_iter().chain(outer))
            }
            Self::Bedrock => Value::object([("toolSpec", declared)]),
            _ => declared,
        }
    }

    /// Whether a tool's other field has a place here. One that we do not know has a place in the
    /// API that it came from, and in MCP, whose clients ignore what they do not know.
    pub(crate) fn carries(self, field: &str, origin: Option<Self>) -> bool {
        let known: &[&str] = match self {
            Self::Mcp => return true,
            Self::OpenAiResponses => &["output_schema", "defer_loading", "async"],
            Self::Anthropic => {
                &["cache_control", "input_examples", "defer_loading", "eager_input_streaming"]
            }
            Self::Gemini => &["behavior", "response", "responseJsonSchema"],
            Self::Copilot => &[
                "overridesBuiltInTool",
                "skipPermission",
                "defer",
                "isTerminal",
                "metadata",
                "namespace",
            ],
            _ => &[],
        };
        // Several APIs share one form, so the form alone cannot tell them apart.
        let form = match self {
            Self::Ollama | Self::Mistral | Self::Cohere => Some(Self::OpenAiChat),
            Self::Copilot => None,
            _ => Some(self),
        };
        known.contains(&field) || origin == form
    }

    pub(crate) fn check_foreign(self, tool: &Foreign) -> Result<(), Error> {
        let family = match self {
            Self::Anthropic => Some(Family::Anthropic),
            Self::Gemini => Some(Family::Gemini),
            Self::Bedrock => Some(Family::Bedrock),
            Self::Mcp | Self::Copilot => None,
            _ => Some(Family::Typed),
        };
        if family == Some(tool.family) {
            return Ok(());
        }
        let message = format!("it is not a function, and the {self} API has no such kind of tool");
        Err(Error::new(ErrorCode::ForeignTool, message).in_tool(&tool.name))
    }
}

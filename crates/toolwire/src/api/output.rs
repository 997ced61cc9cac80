//! How each API asks for structured output.

use super::Api;
use crate::json::Value;
use crate::util::Text;

pub(crate) struct OutputFormat<'a> {
    pub(crate) name: &'a Text,
    pub(crate) schema: &'a Value,
    /// The provider can only be asked for JSON of any shape.
    pub(crate) is_json_mode: bool,
    pub(crate) is_strict: bool,
    pub(crate) is_classic: bool,
}

const JSON: &str = "application/json";

/// `value` inside one object for each key, outermost first.
fn nested(keys: &[&'static str], value: Value) -> Value {
    keys.iter().rfold(value, |inner, key| Value::object([(*key, inner)]))
}

impl Api {
    pub(crate) fn output_fields(self, format: &OutputFormat<'_>) -> Value {
        if format.is_json_mode && self != Self::Mcp {
            return self.json_mode();
        }
        let (name, schema) = (Value::from(format.name.clone()), format.schema.clone());
        let describe = |head: Value| {
            head.with("name", name.clone())
                .with("schema", schema.clone())
                .with("strict", format.is_strict.into())
        };
        let typed = || Value::typed("json_schema");
        match self {
            Self::OpenAiChat | Self::Mistral => nested(
                &["response_format"],
                typed().with("json_schema", describe(Value::empty_object())),
            ),
            Self::OpenAiResponses => nested(&["text", "format"], describe(typed())),
            Self::Copilot => nested(
                &["responseFormat"],
                typed().with("jsonSchema", describe(Value::empty_object())),
            ),
            Self::Anthropic => nested(&["output_config", "format"], typed().with("schema", schema)),
            Self::Gemini => {
                let key = if format.is_classic { "responseSchema" } else { "responseJsonSchema" };
                nested(
                    &["generationConfig"],
                    Value::object([("responseMimeType", JSON.into()), (key, schema)]),
                )
            }
            Self::GeminiInteractions => nested(
                &["response_format"],
                Value::typed("text").with("mime_type", JSON.into()).with("schema", schema),
            ),
            Self::Bedrock => {
                let as_text =
                    Value::object([("name", name), ("schema", schema.to_string().into())]);
                nested(
                    &["outputConfig", "textFormat"],
                    typed().with("structure", nested(&["jsonSchema"], as_text)),
                )
            }
            Self::Ollama => nested(&["format"], schema),
            Self::Cohere => nested(
                &["response_format"],
                Value::typed("json_object").with("json_schema", schema),
            ),
            Self::Mcp => nested(&["outputSchema"], schema),
        }
    }

    /// In an API without such a mode, the prompt alone must do.
    fn json_mode(self) -> Value {
        match self {
            Self::OpenAiChat | Self::Mistral | Self::Cohere => {
                nested(&["response_format"], Value::typed("json_object"))
            }
            Self::OpenAiResponses => nested(&["text", "format"], Value::typed("json_object")),
            Self::Gemini => nested(&["generationConfig", "responseMimeType"], JSON.into()),
            Self::GeminiInteractions => {
                nested(&["response_format"], Value::typed("text").with("mime_type", JSON.into()))
            }
            Self::Ollama => nested(&["format"], "json".into()),
            Self::Anthropic | Self::Bedrock | Self::Mcp | Self::Copilot => Value::empty_object(),
        }
    }

    /// The request's field for instructions, with this text in it.
    pub(crate) fn system_text(self, text: String) -> Option<(&'static str, Value)> {
        let text = Value::from(text);
        let parts = || Value::array([nested(&["text"], text.clone())]);
        Some(match self {
            Self::OpenAiChat | Self::Mistral | Self::Cohere | Self::Ollama => (
                "messages",
                Value::array([Value::object([("role", "system".into()), ("content", text)])]),
            ),
            Self::OpenAiResponses => ("instructions", text),
            Self::Anthropic => ("system", text),
            Self::Gemini => ("systemInstruction", nested(&["parts"], parts())),
            Self::GeminiInteractions => ("system_instruction", text),
            Self::Bedrock => ("system", parts()),
            Self::Copilot => ("prompt", text),
            Self::Mcp => return None,
        })
    }
}

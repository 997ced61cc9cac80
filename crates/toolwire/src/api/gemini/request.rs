//! Tools and structured output in a `generateContent` request.

use super::Gemini;
use crate::api::Api;
use crate::api::common::request::{
    BuiltInForm, GroupLayout, Layout, OtherFields, OutputFormat, RequestFormat, StrictFlag,
    ToolChoice, tools_and_choice,
};
use crate::json::Value;

const LAYOUT: Layout = Layout {
    tool_lists: &["tools", "config.tools"],
    later_tools: None,
    is_listing: false,
    group: Some(GroupLayout {
        namespace_type: None,
        lists: &["functionDeclarations", "function_declarations"],
    }),
    has_type: false,
    wrapper: None,
    schemas: &["parametersJsonSchema", "parameters_json_schema"],
    classic_schema: Some("parameters"),
    strict: StrictFlag::Never,
    other_fields: OtherFields::Only {
        known: &["behavior", "response", "responseJsonSchema"],
        form: Some(Api::Gemini),
    },
    built_in: Some(BuiltInForm::Keyed),
    outputs: &["generationConfig.responseJsonSchema", "generationConfig.responseSchema"],
};
const JSON: &str = "application/json";

impl RequestFormat for Gemini {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value> {
        let stated = match choice {
            ToolChoice::Auto => None,
            ToolChoice::None => Some(Value::nested("mode", "NONE")),
            ToolChoice::Required => Some(Value::nested("mode", "ANY")),
            ToolChoice::Tool(name) => Some(
                Value::nested("mode", "ANY")
                    .with("allowedFunctionNames", Value::array([name.into()])),
            ),
        };
        let config = stated.map(|stated| Value::nested("functionCallingConfig", stated));
        Some(tools_and_choice(tools, "toolConfig", config))
    }

    fn output_fields(&self, output: &OutputFormat<'_>) -> Value {
        let key = if output.is_classic { "responseSchema" } else { "responseJsonSchema" };
        Value::nested(
            "generationConfig",
            Value::object([("responseMimeType", JSON.into()), (key, output.schema.clone())]),
        )
    }

    fn json_mode_fields(&self, _: &OutputFormat<'_>) -> Value {
        Value::nested("generationConfig.responseMimeType", JSON)
    }

    fn system_fields(&self, text: Value) -> Value {
        Value::nested("systemInstruction.parts", Value::array([Value::nested("text", text)]))
    }
}

//! Tools and structured output in an Interactions request.

use super::GeminiInteractions;
use crate::api::Api;
use crate::api::common::request::{
    BuiltInForm, Layout, OtherFields, OutputFormat, RequestFormat, StrictFlag, ToolChoice,
    tools_and_choice,
};
use crate::json::Value;

const LAYOUT: Layout = Layout {
    tool_lists: &["tools"],
    later_tools: None,
    is_listing: false,
    group: None,
    has_type: true,
    wrapper: None,
    schemas: &["parameters"],
    classic_schema: None,
    strict: StrictFlag::Never,
    other_fields: OtherFields::Only { known: &[], form: Some(Api::GeminiInteractions) },
    built_in: Some(BuiltInForm::Typed),
    outputs: &["response_format"],
};

impl RequestFormat for GeminiInteractions {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value> {
        let stated = match choice {
            ToolChoice::Auto => None,
            ToolChoice::None => Some("none".into()),
            ToolChoice::Required => Some("any".into()),
            ToolChoice::Tool(name) => Some(Value::nested(
                "allowed_tools",
                Value::nested("mode", "any").with("tools", Value::array([name.into()])),
            )),
        };
        let config = stated.map(|stated| Value::nested("tool_choice", stated));
        Some(tools_and_choice(tools, "generation_config", config))
    }

    fn output_fields(&self, output: &OutputFormat<'_>) -> Value {
        Value::nested("response_format", json_format().with("schema", output.schema.clone()))
    }

    fn json_mode_fields(&self, _: &OutputFormat<'_>) -> Value {
        Value::nested("response_format", json_format())
    }

    fn system_fields(&self, text: Value) -> Value {
        Value::nested("system_instruction", text)
    }
}

fn json_format() -> Value {
    Value::typed("text").with("mime_type", "application/json".into())
}

//! Tools and structured output in a Chat Completions request.

use super::OpenAiChat;
use crate::api::Api;
use crate::api::common::message;
use crate::api::common::request::{
    BuiltInForm, Layout, OtherFields, OutputFormat, RequestFormat, StrictFlag, ToolChoice,
    tools_and_choice,
};
use crate::json::Value;

const LAYOUT: Layout = Layout {
    tool_lists: &["tools", "functions"],
    later_tools: None,
    is_listing: false,
    group: None,
    has_type: true,
    wrapper: Some("function"),
    schemas: &["parameters"],
    classic_schema: None,
    strict: StrictFlag::OnStrictTargets,
    other_fields: OtherFields::Only { known: &[], form: Some(Api::OpenAiChat) },
    built_in: Some(BuiltInForm::Typed),
    outputs: &["response_format.json_schema", "json_schema"],
};

impl RequestFormat for OpenAiChat {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value> {
        let stated = match choice {
            ToolChoice::Auto => None,
            ToolChoice::None => Some("none".into()),
            ToolChoice::Required => Some("required".into()),
            ToolChoice::Tool(name) => {
                Some(Value::typed("function").with("function", Value::nested("name", name)))
            }
        };
        Some(tools_and_choice(tools, "tool_choice", stated))
    }

    fn output_fields(&self, output: &OutputFormat<'_>) -> Value {
        Value::nested(
            "response_format",
            Value::typed("json_schema").with("json_schema", output.described()),
        )
    }

    fn json_mode_fields(&self, _: &OutputFormat<'_>) -> Value {
        Value::nested("response_format", Value::typed("json_object"))
    }

    fn system_fields(&self, text: Value) -> Value {
        Value::nested("messages", Value::array([message("system", text)]))
    }
}

//! Tools and structured output in a Chat v2 request.

use super::Cohere;
use crate::api::Api;
use crate::api::common::message;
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
    wrapper: Some("function"),
    schemas: &["parameters"],
    classic_schema: None,
    strict: StrictFlag::Never,
    other_fields: OtherFields::Only { known: &[], form: Some(Api::OpenAiChat) },
    built_in: Some(BuiltInForm::Typed),
    outputs: &["response_format.json_schema"],
};

impl RequestFormat for Cohere {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value> {
        let stated = match choice {
            ToolChoice::Auto => None,
            ToolChoice::None => Some("NONE".into()),
            ToolChoice::Required => Some("REQUIRED".into()),
            ToolChoice::Tool(_) => return None,
        };
        Some(tools_and_choice(tools, "tool_choice", stated))
    }

    fn output_fields(&self, output: &OutputFormat<'_>) -> Value {
        Value::nested(
            "response_format",
            Value::typed("json_object").with("json_schema", output.schema.clone()),
        )
    }

    fn json_mode_fields(&self, _: &OutputFormat<'_>) -> Value {
        Value::nested("response_format", Value::typed("json_object"))
    }

    fn system_fields(&self, text: Value) -> Value {
        Value::nested("messages", Value::array([message("system", text)]))
    }
}

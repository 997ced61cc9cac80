//! Tools and structured output in a Responses request.

use super::OpenAiResponses;
use crate::api::Api;
use crate::api::common::request::{
    BuiltInForm, GroupLayout, LaterTools, Layout, OtherFields, OutputFormat, RequestFormat,
    StrictFlag, ToolChoice, tools_and_choice,
};
use crate::json::Value;

const LAYOUT: Layout = Layout {
    tool_lists: &["tools"],
    later_tools: Some(LaterTools {
        history: "input",
        item_types: &["additional_tools", "tool_search_output"],
        search_type: "tool_search_call",
    }),
    is_listing: false,
    group: Some(GroupLayout { namespace_type: Some("namespace"), lists: &["tools"] }),
    has_type: true,
    wrapper: None,
    schemas: &["parameters"],
    classic_schema: None,
    // Without the flag, the server tries strict mode and makes optional properties required.
    strict: StrictFlag::Always,
    other_fields: OtherFields::Only {
        known: &["output_schema", "defer_loading", "async"],
        form: Some(Api::OpenAiResponses),
    },
    built_in: Some(BuiltInForm::Typed),
    outputs: &["text.format"],
};

impl RequestFormat for OpenAiResponses {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value> {
        let stated = match choice {
            ToolChoice::Auto => None,
            ToolChoice::None => Some("none".into()),
            ToolChoice::Required => Some("required".into()),
            ToolChoice::Tool(name) => Some(Value::typed("function").with("name", name.into())),
        };
        Some(tools_and_choice(tools, "tool_choice", stated))
    }

    fn output_fields(&self, output: &OutputFormat<'_>) -> Value {
        Value::nested("text.format", Value::typed("json_schema").joined(&output.described()))
    }

    fn json_mode_fields(&self, _: &OutputFormat<'_>) -> Value {
        Value::nested("text.format", Value::typed("json_object"))
    }

    fn system_fields(&self, text: Value) -> Value {
        Value::nested("instructions", text)
    }
}

//! Tools and structured output in a Messages request.

use super::Anthropic;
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
    has_type: false,
    wrapper: None,
    schemas: &["input_schema"],
    classic_schema: None,
    strict: StrictFlag::OnStrictTargets,
    other_fields: OtherFields::Only {
        known: &["cache_control", "input_examples", "defer_loading", "eager_input_streaming"],
        form: Some(Api::Anthropic),
    },
    built_in: Some(BuiltInForm::Dated),
    outputs: &["output_config.format"],
};

impl RequestFormat for Anthropic {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value> {
        let stated = match choice {
            ToolChoice::Auto => None,
            ToolChoice::None => Some(Value::typed("none")),
            ToolChoice::Required => Some(Value::typed("any")),
            ToolChoice::Tool(name) => Some(Value::typed("tool").with("name", name.into())),
        };
        Some(tools_and_choice(tools, "tool_choice", stated))
    }

    fn output_fields(&self, output: &OutputFormat<'_>) -> Value {
        Value::nested(
            "output_config.format",
            Value::typed("json_schema").with("schema", output.schema.clone()),
        )
    }

    fn json_mode_fields(&self, _: &OutputFormat<'_>) -> Value {
        Value::empty_object()
    }

    fn system_fields(&self, text: Value) -> Value {
        Value::nested("system", text)
    }
}

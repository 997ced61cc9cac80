//! Tools and structured output in a session of the Copilot SDK.

use super::Copilot;
use crate::api::common::request::{
    Layout, OtherFields, OutputFormat, RequestFormat, StrictFlag, ToolChoice,
};
use crate::json::Value;

const LAYOUT: Layout = Layout {
    tool_lists: &["tools", "params.tools"],
    later_tools: None,
    is_listing: false,
    group: None,
    has_type: false,
    wrapper: None,
    schemas: &["parameters"],
    classic_schema: None,
    strict: StrictFlag::Never,
    other_fields: OtherFields::Only {
        known: &[
            "overridesBuiltInTool",
            "skipPermission",
            "defer",
            "isTerminal",
            "metadata",
            "namespace",
        ],
        form: None,
    },
    built_in: None,
    outputs: &["responseFormat.jsonSchema"],
};

impl RequestFormat for Copilot {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value> {
        (choice == ToolChoice::Auto).then(|| Value::nested("tools", tools))
    }

    fn output_fields(&self, output: &OutputFormat<'_>) -> Value {
        Value::nested(
            "responseFormat",
            Value::typed("json_schema").with("jsonSchema", output.described()),
        )
    }

    fn json_mode_fields(&self, _: &OutputFormat<'_>) -> Value {
        Value::empty_object()
    }

    fn system_fields(&self, text: Value) -> Value {
        Value::nested("prompt", text)
    }
}

//! Tools in the result of `tools/list`, and their output schemas.

use super::Mcp;
use crate::api::common::request::{
    Layout, OtherFields, OutputFormat, RequestFormat, StrictFlag, ToolChoice,
};
use crate::json::Value;

const LAYOUT: Layout = Layout {
    tool_lists: &["tools", "result.tools"],
    later_tools: None,
    is_listing: true,
    group: None,
    has_type: false,
    wrapper: None,
    schemas: &["inputSchema"],
    classic_schema: None,
    strict: StrictFlag::Never,
    // Clients ignore the fields that they do not know.
    other_fields: OtherFields::Any,
    built_in: None,
    outputs: &["outputSchema"],
};

impl RequestFormat for Mcp {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value> {
        (choice == ToolChoice::Auto).then_some(tools)
    }

    fn output_fields(&self, output: &OutputFormat<'_>) -> Value {
        Value::nested("outputSchema", output.schema.clone())
    }

    fn json_mode_fields(&self, output: &OutputFormat<'_>) -> Value {
        // The schema is for the client, so it does not matter what the model can be asked for.
        self.output_fields(output)
    }

    fn system_fields(&self, _: Value) -> Value {
        Value::empty_object()
    }
}

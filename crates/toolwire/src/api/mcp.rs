//! The Model Context Protocol: tools in the result of `tools/list`, and their output schemas. A tool may
//! answer in its form too, so its results are in [`result`](crate::result).

use super::common::tools::{Layout, OtherFields, StrictFlag, ToolFormat, no_choice};
use crate::conversation::{Choice, OutputSchema};
use crate::json::Value;

pub(super) struct Mcp;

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

impl ToolFormat for Mcp {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn choice_fields(&self, choice: &Choice) -> Option<Value> {
        no_choice(choice)
    }

    fn output_fields(&self, output: &OutputSchema) -> Value {
        Value::nested("outputSchema", output.schema.clone())
    }
}

//! The GitHub Copilot SDK: tools and structured output in a session. A tool may answer in its form too,
//! so its results are in [`result`](crate::result).

use super::common::tools::{Layout, OtherFields, StrictFlag, ToolFormat, described, no_choice};
use crate::conversation::{Choice, OutputSchema};
use crate::json::Value;

pub(super) struct Copilot;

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

impl ToolFormat for Copilot {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn choice_fields(&self, choice: &Choice) -> Option<Value> {
        no_choice(choice)
    }

    fn output_fields(&self, output: &OutputSchema) -> Value {
        let format = Value::typed("json_schema").with("jsonSchema", described(output));
        Value::nested("responseFormat", format)
    }
}

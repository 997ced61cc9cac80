//! Tools and structured output in a Converse request.

use super::Bedrock;
use crate::api::Api;
use crate::api::common::request::{
    BuiltInForm, Layout, OtherFields, OutputFormat, RequestFormat, StrictFlag, ToolChoice,
    tools_and_choice,
};
use crate::json::Value;

const LAYOUT: Layout = Layout {
    tool_lists: &["toolConfig.tools"],
    later_tools: None,
    is_listing: false,
    group: None,
    has_type: false,
    wrapper: Some("toolSpec"),
    schemas: &["inputSchema.json"],
    classic_schema: None,
    // Some of its models refuse the key itself.
    strict: StrictFlag::WhenTrue,
    other_fields: OtherFields::Only { known: &[], form: Some(Api::Bedrock) },
    built_in: Some(BuiltInForm::Converse),
    outputs: &["outputConfig.textFormat.structure.jsonSchema"],
};

impl RequestFormat for Bedrock {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value> {
        let stated = match choice {
            ToolChoice::Auto => None,
            ToolChoice::None => return None,
            ToolChoice::Required => Some(Value::nested("any", Value::empty_object())),
            ToolChoice::Tool(name) => Some(Value::nested("tool.name", name)),
        };
        Some(Value::nested("toolConfig", tools_and_choice(tools, "toolChoice", stated)))
    }

    fn output_fields(&self, output: &OutputFormat<'_>) -> Value {
        let schema = Value::object([
            ("name", output.name.clone().into()),
            ("schema", output.schema.to_string().into()),
        ]);
        Value::nested(
            "outputConfig.textFormat",
            Value::typed("json_schema").with("structure", Value::nested("jsonSchema", schema)),
        )
    }

    fn json_mode_fields(&self, _: &OutputFormat<'_>) -> Value {
        Value::empty_object()
    }

    fn system_fields(&self, text: Value) -> Value {
        Value::nested("system", Value::array([Value::nested("text", text)]))
    }
}

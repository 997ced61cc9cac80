//! Tools and structured output in a request to `/api/chat`.

use super::Ollama;
use crate::api::Api;
use crate::api::common::message;
use crate::api::common::request::{
    BuiltInForm, Layout, OtherFields, OutputFormat, RequestFormat, StrictFlag, ToolChoice,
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
    outputs: &["format"],
};

impl RequestFormat for Ollama {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value> {
        (choice == ToolChoice::Auto).then(|| Value::nested("tools", tools))
    }

    fn output_fields(&self, output: &OutputFormat<'_>) -> Value {
        Value::nested("format", output.schema.clone())
    }

    fn json_mode_fields(&self, _: &OutputFormat<'_>) -> Value {
        Value::nested("format", "json")
    }

    fn system_fields(&self, text: Value) -> Value {
        Value::nested("messages", Value::array([message("system", text)]))
    }
}

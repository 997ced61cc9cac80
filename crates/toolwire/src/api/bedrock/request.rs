//! The fields of a Converse request.

use super::{Bedrock, RULES, turn};
use crate::api::Api;
use crate::api::anthropic::{read_thinking, thinking_fields, with_budget};
use crate::api::common::Rules;
use crate::api::common::request::{
    ChoicePlaces, OutputPlace, Places, RequestFormat, SystemField, read_content,
};
use crate::api::common::tools::{
    BuiltInForm, Layout, OtherFields, StrictFlag, ToolFormat, output_name,
};
use crate::conversation::{Choice, Mode, Node, OutputSchema, Request, Setting, Turn};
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

const PLACES: Places = Places {
    history: "messages",
    system: Some(SystemField {
        path: "system",
        read: |field| read_content(field, turn::read_block),
        write: |content| content.as_list(turn::write_block),
    }),
    has_model: false,
    streams_by_default: false,
    choice: ChoicePlaces {
        fields: &["toolConfig.toolChoice"],
        modes: &["toolConfig.toolChoice.any"],
        names: &[("toolConfig.toolChoice.tool", "name")],
        one_call: None,
    },
    mentions: &[],
    lists: &[],
    beside_tools: &["toolConfig"],
    outputs: &[OutputPlace::at("outputConfig.textFormat.structure.jsonSchema", "schema")],
    formats: &["outputConfig.textFormat"],
    settings: &[
        (Setting::OutputTokens, "inferenceConfig.maxTokens"),
        (Setting::Temperature, "inferenceConfig.temperature"),
        (Setting::TopP, "inferenceConfig.topP"),
        (Setting::Stops, "inferenceConfig.stopSequences"),
    ],
};

impl ToolFormat for Bedrock {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn choice_fields(&self, choice: &Choice) -> Option<Value> {
        let stated = match (choice.mode, &choice.names[..]) {
            (Mode::Auto, []) => return Some(Value::empty_object()),
            (Mode::Required, []) => Value::nested("any", Value::empty_object()),
            (Mode::Required, [only]) => Value::nested("tool.name", only.name.clone()),
            _ => return None,
        };
        Some(Value::nested("toolConfig.toolChoice", stated))
    }

    fn output_fields(&self, output: &OutputSchema) -> Value {
        let schema = Value::object([
            ("name", output_name(output)),
            ("schema", output.schema.to_string().into()),
        ]);
        let format = Value::typed("json_schema").with_path("structure.jsonSchema", schema);
        Value::nested("outputConfig.textFormat", format)
    }
}

impl RequestFormat for Bedrock {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn places(&self) -> &'static Places {
        &PLACES
    }

    fn json_mode_fields(&self) -> Value {
        Value::empty_object()
    }

    fn read_turn(&self, entry: &Value) -> Node<Turn> {
        turn::read(entry)
    }

    fn write_turn(&self, turn: &Node<Turn>, entries: &mut Vec<Value>) {
        turn::write(turn, entries);
    }

    fn read_rest(&self, request: &mut Request) {
        let fields = &request.json["additionalModelRequestFields"];
        request.thinking =
            read_thinking(fields.get("thinking").unwrap_or(&fields["reasoning_config"]));
    }

    fn write_rest(&self, request: &Request, json: Value) -> Value {
        match request.json.is_null() && request.thinking.is_on.is_some() {
            true => json.with("additionalModelRequestFields", thinking_fields(request.thinking)),
            false => with_budget(&json, "additionalModelRequestFields.thinking", request.thinking),
        }
    }
}

//! The fields of an Interactions request.

use super::{GeminiInteractions, RULES, turn};
use crate::api::Api;
use crate::api::common::Rules;
use crate::api::common::request::{ChoicePlaces, OutputPlace, Places, RequestFormat, SystemField};
use crate::api::common::tools::{BuiltInForm, Layout, OtherFields, StrictFlag, ToolFormat};
use crate::conversation::{Choice, Mode, Node, OutputSchema, Request, Setting, Storage, Turn};
use crate::json::Value;

const LAYOUT: Layout = Layout {
    tool_lists: &["tools"],
    later_tools: None,
    is_listing: false,
    group: None,
    has_type: true,
    wrapper: None,
    schemas: &["parameters"],
    classic_schema: None,
    strict: StrictFlag::Never,
    other_fields: OtherFields::Only { known: &[], form: Some(Api::GeminiInteractions) },
    built_in: Some(BuiltInForm::Typed),
    outputs: &["response_format"],
};

const PLACES: Places = Places {
    history: "input",
    system: Some(SystemField::text("system_instruction")),
    has_model: true,
    streams_by_default: false,
    choice: ChoicePlaces {
        fields: &["generation_config.tool_choice"],
        modes: &[
            "generation_config.tool_choice",
            "generation_config.tool_choice.allowed_tools.mode",
        ],
        names: &[("generation_config.tool_choice.allowed_tools.tools.*", "")],
        one_call: None,
    },
    mentions: &[],
    lists: &[],
    beside_tools: &["generation_config.tool_choice"],
    outputs: &[OutputPlace {
        media_type_key: Some("mime_type"),
        ..OutputPlace::at("response_format.*", "schema")
    }],
    formats: &["response_format"],
    settings: &[
        (Setting::OutputTokens, "generation_config.max_output_tokens"),
        (Setting::Stops, "generation_config.stop_sequences"),
    ],
};

impl ToolFormat for GeminiInteractions {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn choice_fields(&self, choice: &Choice) -> Option<Value> {
        let mode = match choice.mode {
            Mode::Auto if choice.names.is_empty() => return Some(Value::empty_object()),
            Mode::Auto => "auto",
            Mode::Forbidden => "none",
            Mode::Required => "any",
        };
        let names = Value::array(choice.names.iter().map(|tool| tool.name.clone().into()));
        let allowed =
            Value::nested("allowed_tools", Value::nested("mode", mode).with("tools", names));
        let stated = if choice.names.is_empty() { mode.into() } else { allowed };
        Some(Value::nested("generation_config.tool_choice", stated))
    }

    fn output_fields(&self, output: &OutputSchema) -> Value {
        self.json_mode_fields().with_path("response_format.schema", output.schema.clone())
    }
}

impl RequestFormat for GeminiInteractions {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn places(&self) -> &'static Places {
        &PLACES
    }

    fn json_mode_fields(&self) -> Value {
        Value::nested(
            "response_format",
            Value::typed("text").with("mime_type", "application/json".into()),
        )
    }

    fn read_turn(&self, entry: &Value) -> Node<Turn> {
        turn::read(entry)
    }

    fn write_turn(&self, turn: &Node<Turn>, entries: &mut Vec<Value>) {
        turn::write(turn, entries);
    }

    fn read_rest(&self, request: &mut Request) {
        let json = &request.json;
        request.storage = Storage {
            has_history: !json["previous_interaction_id"].is_null(),
            keeps_answer: json["store"].as_bool() != Some(false),
            answers_later: json["background"].as_bool() == Some(true),
            ..Storage::default()
        };
    }

    fn write_rest(&self, request: &Request, json: Value) -> Value {
        // Nobody will refer to the answer to a request that toolwire has written.
        if request.json.is_null() { json.with("store", false.into()) } else { json }
    }
}

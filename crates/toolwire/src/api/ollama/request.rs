//! The fields of a request to `/api/chat`.

use super::{MESSAGES, Ollama, RULES};
use crate::api::common::Rules;
use crate::api::common::request::{ChoicePlaces, OutputPlace, Places, RequestFormat};
use crate::api::common::tools::{Layout, StrictFlag, ToolFormat, no_choice};
use crate::api::openai_chat::request as chat;
use crate::conversation::{Choice, Node, OutputSchema, Request, Setting, Turn};
use crate::json::Value;

const LAYOUT: Layout = Layout {
    tool_lists: &["tools"],
    strict: StrictFlag::Never,
    outputs: &["format"],
    ..chat::LAYOUT
};

const PLACES: Places = Places {
    streams_by_default: true,
    choice: ChoicePlaces::NONE,
    beside_tools: &[],
    outputs: &[OutputPlace::at("", "format")],
    formats: &["format"],
    settings: &[
        (Setting::OutputTokens, "options.num_predict"),
        (Setting::Temperature, "options.temperature"),
        (Setting::TopP, "options.top_p"),
        (Setting::TopK, "options.top_k"),
        (Setting::Seed, "options.seed"),
        (Setting::Stops, "options.stop"),
    ],
    ..chat::PLACES
};

impl ToolFormat for Ollama {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn choice_fields(&self, choice: &Choice) -> Option<Value> {
        no_choice(choice)
    }

    fn output_fields(&self, output: &OutputSchema) -> Value {
        Value::nested("format", output.schema.clone())
    }
}

impl RequestFormat for Ollama {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn places(&self) -> &'static Places {
        &PLACES
    }

    fn json_mode_fields(&self) -> Value {
        Value::nested("format", "json")
    }

    fn read_turn(&self, entry: &Value) -> Node<Turn> {
        MESSAGES.read(entry)
    }

    fn write_turn(&self, turn: &Node<Turn>, entries: &mut Vec<Value>) {
        MESSAGES.write(turn, entries);
    }

    fn read_rest(&self, _: &mut Request) {}

    fn write_rest(&self, request: &Request, json: Value) -> Value {
        match (request.thinking.is_on, request.thinking.effort) {
            (Some(true), Some(effort)) => json.with("think", effort.as_str().into()),
            (Some(is_on), _) => json.with("think", is_on.into()),
            (None, _) => json,
        }
    }
}

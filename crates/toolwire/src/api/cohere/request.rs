//! The fields of a Chat v2 request.

use super::{Cohere, MESSAGES, RULES};
use crate::api::common::Rules;
use crate::api::common::request::{ChoicePlaces, OutputPlace, Places, RequestFormat};
use crate::api::common::tools::{Layout, StrictFlag, ToolFormat};
use crate::api::openai_chat::request as chat;
use crate::conversation::{Choice, Mode, Node, OutputSchema, Request, Setting, Turn};
use crate::json::Value;

const LAYOUT: Layout = Layout {
    tool_lists: &["tools"],
    strict: StrictFlag::Never,
    outputs: &["response_format.json_schema"],
    ..chat::LAYOUT
};

const PLACES: Places = Places {
    choice: ChoicePlaces {
        fields: &["tool_choice"],
        modes: &["tool_choice"],
        ..ChoicePlaces::NONE
    },
    beside_tools: &["tool_choice", "strict_tools"],
    outputs: &[
        OutputPlace::at("response_format", "json_schema"),
        OutputPlace::at("response_format", "schema"),
    ],
    formats: &["response_format"],
    settings: &[
        (Setting::OutputTokens, "max_tokens"),
        (Setting::Temperature, "temperature"),
        (Setting::TopP, "p"),
        (Setting::TopK, "k"),
        (Setting::Seed, "seed"),
        (Setting::PresencePenalty, "presence_penalty"),
        (Setting::FrequencyPenalty, "frequency_penalty"),
        (Setting::Stops, "stop_sequences"),
    ],
    ..chat::PLACES
};

impl ToolFormat for Cohere {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn choice_fields(&self, choice: &Choice) -> Option<Value> {
        let stated = match choice.mode {
            _ if !choice.names.is_empty() => return None,
            Mode::Auto => None,
            Mode::Forbidden => Some("NONE".into()),
            Mode::Required => Some("REQUIRED".into()),
        };
        Some(Value::sparse([("tool_choice", stated)]))
    }

    fn output_fields(&self, output: &OutputSchema) -> Value {
        self.json_mode_fields().with_path("response_format.json_schema", output.schema.clone())
    }
}

impl RequestFormat for Cohere {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn places(&self) -> &'static Places {
        &PLACES
    }

    fn json_mode_fields(&self) -> Value {
        Value::nested("response_format", Value::typed("json_object"))
    }

    fn read_turn(&self, entry: &Value) -> Node<Turn> {
        MESSAGES.read(entry)
    }

    fn write_turn(&self, turn: &Node<Turn>, entries: &mut Vec<Value>) {
        MESSAGES.write(turn, entries);
    }

    fn read_rest(&self, _: &mut Request) {}

    fn write_rest(&self, request: &Request, json: Value) -> Value {
        let Some(is_on) = request.thinking.is_on else { return json };
        let budget =
            request.thinking.budget.filter(|_| is_on).map(|budget| Value::integer(budget as u64));
        json.with(
            "thinking",
            Value::typed(if is_on { "enabled" } else { "disabled" })
                .stating("token_budget", budget),
        )
    }
}

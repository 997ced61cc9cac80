//! The fields of a Responses request.

use super::{OpenAiResponses, RULES, turn};
use crate::api::Api;
use crate::api::common::Rules;
use crate::api::common::request::{ChoicePlaces, OutputPlace, Places, RequestFormat, SystemField};
use crate::api::common::tools::{
    BuiltInForm, GroupLayout, LaterTools, Layout, OtherFields, StrictFlag, ToolFormat, described,
};
use crate::api::openai_chat::request::choice_fields;
use crate::conversation::{
    Choice, Effort, Node, OutputSchema, Request, Setting, Storage, Thinking, ToolName, Turn,
};
use crate::json::Value;

pub(super) const LAYOUT: Layout = Layout {
    tool_lists: &["tools"],
    later_tools: Some(LaterTools {
        history: "input",
        item_types: &["additional_tools", "tool_search_output"],
    }),
    is_listing: false,
    group: Some(GroupLayout { namespace_type: Some("namespace"), lists: &["tools"] }),
    has_type: true,
    wrapper: None,
    schemas: &["parameters"],
    classic_schema: None,
    // Without the flag, the server tries strict mode and makes optional properties required.
    strict: StrictFlag::Always,
    other_fields: OtherFields::Only {
        known: &["output_schema", "defer_loading", "async"],
        form: Some(Api::OpenAiResponses),
    },
    built_in: Some(BuiltInForm::Typed),
    outputs: &["text.format"],
};

const PLACES: Places = Places {
    history: "input",
    system: Some(SystemField::text("instructions")),
    has_model: true,
    streams_by_default: false,
    choice: ChoicePlaces {
        fields: &["tool_choice"],
        modes: &["tool_choice", "tool_choice.mode"],
        names: &[("tool_choice", "name"), ("tool_choice.tools.*", "name")],
        one_call: Some(("parallel_tool_calls", false)),
    },
    mentions: &[],
    lists: &[],
    beside_tools: &["tool_choice", "parallel_tool_calls", "max_tool_calls"],
    outputs: &[OutputPlace { has_strict_flag: true, ..OutputPlace::at("text.format", "schema") }],
    formats: &["text.format"],
    settings: &[
        (Setting::OutputTokens, "max_output_tokens"),
        (Setting::Temperature, "temperature"),
        (Setting::TopP, "top_p"),
    ],
};

impl ToolFormat for OpenAiResponses {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn choice_fields(&self, choice: &Choice) -> Option<Value> {
        let named = |tool: &ToolName| {
            Value::typed("function")
                .with("name", tool.name.clone().into())
                .stating("namespace", tool.namespace.clone())
        };
        Some(choice_fields(choice, named, |mode, tools| {
            Value::typed("allowed_tools").with("mode", mode.into()).with("tools", tools)
        }))
    }

    fn output_fields(&self, output: &OutputSchema) -> Value {
        Value::nested("text.format", Value::typed("json_schema").joined(&described(output)))
    }
}

impl RequestFormat for OpenAiResponses {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn places(&self) -> &'static Places {
        &PLACES
    }

    fn json_mode_fields(&self) -> Value {
        Value::nested("text.format", Value::typed("json_object"))
    }

    fn read_turn(&self, entry: &Value) -> Node<Turn> {
        turn::read(entry)
    }

    fn write_turn(&self, turn: &Node<Turn>, entries: &mut Vec<Value>) {
        turn::write(turn, entries);
    }

    fn read_rest(&self, request: &mut Request) {
        let json = &request.json;
        let has = |key: &str| !json[key].is_null();
        let is_reference = |item: &Value| {
            item["type"].text() == "item_reference"
                || matches!(item.members(), [(key, _)] if *key == "id")
        };
        let is_shown = !matches!(json["reasoning"]["summary"].text(), "" | "none");
        request.thinking =
            Thinking { is_shown, ..Thinking::of_effort(&json["reasoning"]["effort"]) };
        request.storage = Storage {
            has_history: has("previous_response_id")
                || has("conversation")
                || json["input"].items().iter().any(is_reference),
            has_tools: has("prompt"),
            keeps_answer: json["store"].as_bool() != Some(false),
            keeps_attempts: has("conversation"),
            answers_later: json["background"].as_bool() == Some(true),
            ..Storage::default()
        };
    }

    fn write_rest(&self, request: &Request, json: Value) -> Value {
        if !request.json.is_null() {
            return json;
        }
        let Thinking { effort, is_shown, .. } = request.thinking;
        let seals = request
            .extras
            .wants_seals
            .then(|| Value::array(["reasoning.encrypted_content".into()]));
        // Nobody will refer to the answer to a request that toolwire has written.
        json.with("store", false.into())
            .stating("reasoning.effort", effort.map(Effort::as_str))
            .stating("reasoning.summary", is_shown.then_some("auto"))
            .stating("include", seals)
    }
}

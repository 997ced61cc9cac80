//! The fields of a Chat Completions request.

use super::Chat;
use crate::api::Api;
use crate::api::common::Rules;
use crate::api::common::request::{ChoicePlaces, OutputPlace, Places, RequestFormat};
use crate::api::common::tools::{
    BuiltInForm, Layout, OtherFields, StrictFlag, ToolFormat, described,
};
use crate::conversation::{
    Choice, Mode, Node, OutputSchema, Request, Setting, Thinking, ToolName, Turn,
};
use crate::json::Value;

pub(in crate::api) const LAYOUT: Layout = Layout {
    tool_lists: &["tools", "functions"],
    later_tools: None,
    is_listing: false,
    group: None,
    has_type: true,
    wrapper: Some("function"),
    schemas: &["parameters"],
    classic_schema: None,
    strict: StrictFlag::OnStrictTargets,
    other_fields: OtherFields::Only { known: &[], form: Some(Api::OpenAiChat) },
    built_in: Some(BuiltInForm::Typed),
    outputs: &["response_format.json_schema", "json_schema"],
};

pub(in crate::api) const PLACES: Places = Places {
    history: "messages",
    system: None,
    has_model: true,
    streams_by_default: false,
    choice: ChoicePlaces {
        fields: &["tool_choice", "function_call"],
        modes: &["tool_choice", "tool_choice.allowed_tools.mode", "function_call"],
        names: &[
            ("tool_choice.function", "name"),
            ("tool_choice.custom", "name"),
            ("tool_choice.allowed_tools.tools.*.function", "name"),
            ("tool_choice.allowed_tools.tools.*.custom", "name"),
            ("function_call", "name"),
        ],
        one_call: Some(("parallel_tool_calls", false)),
    },
    mentions: &[],
    lists: &["messages.*.tool_calls"],
    beside_tools: &["tool_choice", "parallel_tool_calls", "function_call"],
    outputs: &[
        OutputPlace {
            has_strict_flag: true,
            ..OutputPlace::at("response_format.json_schema", "schema")
        },
        OutputPlace { is_misplaced: true, ..OutputPlace::at("response_format", "json_schema") },
        // llama.cpp also takes these two.
        OutputPlace::at("response_format", "schema"),
        OutputPlace::at("", "json_schema"),
    ],
    formats: &["response_format", "json_schema"],
    settings: &[
        (Setting::OutputTokens, "max_tokens"),
        (Setting::OutputTokens, "max_completion_tokens"),
        (Setting::Temperature, "temperature"),
        (Setting::TopP, "top_p"),
        (Setting::Seed, "seed"),
        (Setting::PresencePenalty, "presence_penalty"),
        (Setting::FrequencyPenalty, "frequency_penalty"),
        (Setting::Stops, "stop"),
    ],
};

impl ToolFormat for Chat {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn choice_fields(&self, choice: &Choice) -> Option<Value> {
        let named = |tool: &ToolName| {
            Value::typed("function").with("function", Value::nested("name", tool.name.clone()))
        };
        let allowed = |mode, tools| Value::nested("mode", mode).with("tools", tools);
        Some(choice_fields(choice, named, |mode, tools| {
            Value::typed("allowed_tools").with("allowed_tools", allowed(mode, tools))
        }))
    }

    fn output_fields(&self, output: &OutputSchema) -> Value {
        let format = Value::typed("json_schema").with("json_schema", described(output));
        Value::nested("response_format", format)
    }
}

/// A choice as both of OpenAI's APIs have it, given their forms for one tool and for several.
pub(in crate::api) fn choice_fields(
    choice: &Choice,
    named: impl Fn(&ToolName) -> Value,
    allowed: impl Fn(&'static str, Value) -> Value,
) -> Value {
    let mode = if choice.mode == Mode::Required { "required" } else { "auto" };
    let stated = match (choice.mode, &choice.names[..]) {
        (Mode::Forbidden, _) => Some("none".into()),
        (Mode::Auto, []) => None,
        (Mode::Required, []) => Some(mode.into()),
        (Mode::Required, [only]) => Some(named(only)),
        (_, several) => Some(allowed(mode, Value::array(several.iter().map(named)))),
    };
    let parallel = choice.is_one_call.then(|| false.into());
    Value::sparse([("tool_choice", stated), ("parallel_tool_calls", parallel)])
}

impl RequestFormat for Chat {
    fn rules(&self) -> &'static Rules {
        self.rules
    }

    fn places(&self) -> &'static Places {
        self.places
    }

    fn json_mode_fields(&self) -> Value {
        Value::nested("response_format", Value::typed("json_object"))
    }

    fn read_turn(&self, entry: &Value) -> Node<Turn> {
        self.messages.read(entry)
    }

    fn write_turn(&self, turn: &Node<Turn>, entries: &mut Vec<Value>) {
        self.messages.write(turn, entries);
    }

    fn read_rest(&self, request: &mut Request) {
        // Each server has a switch of its own.
        let json = &request.json;
        let by_effort = Thinking::of_effort(&json["reasoning_effort"]);
        let switch = json["thinking"]["type"].as_str().map(|kind| kind != "disabled");
        let is_on = switch.or(json["enable_thinking"].as_bool()).or(by_effort.is_on);
        request.thinking = Thinking { is_on, ..by_effort };
    }

    fn write_rest(&self, request: &Request, mut json: Value) -> Value {
        if !request.json.is_null() {
            return json;
        }
        if let Some(limit) = json.get("max_tokens").filter(|_| request.extras.has_newer_limit_field)
        {
            json = json.without(&["max_tokens"]).with("max_completion_tokens", limit.clone());
        }
        let wants_usage = request.is_streamed && request.extras.wants_usage;
        json.stating("stream_options.include_usage", wants_usage.then_some(true))
            .joined(&thinking_fields(request.thinking))
    }
}

fn thinking_fields(thinking: Thinking) -> Value {
    match (thinking.is_on, thinking.effort, thinking.budget) {
        (None, ..) => Value::empty_object(),
        (_, Some(effort), _) => Value::nested("reasoning_effort", effort.as_str()),
        (Some(is_on), _, Some(budget)) => Value::nested("enable_thinking", is_on)
            .stating("thinking_budget", is_on.then(|| Value::integer(budget as u64))),
        (Some(is_on), ..) => {
            Value::nested("thinking.type", if is_on { "enabled" } else { "disabled" })
        }
    }
}

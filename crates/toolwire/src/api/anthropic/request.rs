//! The fields of a Messages request.

use super::{Anthropic, RULES, turn};
use crate::api::Api;
use crate::api::common::Rules;
use crate::api::common::request::{
    ChoicePlaces, OutputPlace, Places, RequestFormat, SystemField, merged, read_content, text_part,
};
use crate::api::common::tools::{BuiltInForm, Layout, OtherFields, StrictFlag, ToolFormat};
use crate::conversation::{
    Choice, Effort, Mode, Node, OutputSchema, Request, Setting, Storage, Thinking, Turn,
};
use crate::json::Value;

pub(super) const LAYOUT: Layout = Layout {
    tool_lists: &["tools"],
    later_tools: None,
    is_listing: false,
    group: None,
    has_type: false,
    wrapper: None,
    schemas: &["input_schema"],
    classic_schema: None,
    strict: StrictFlag::OnStrictTargets,
    other_fields: OtherFields::Only {
        known: &["cache_control", "input_examples", "defer_loading", "eager_input_streaming"],
        form: Some(Api::Anthropic),
    },
    built_in: Some(BuiltInForm::Dated),
    outputs: &["output_config.format"],
};

const PLACES: Places = Places {
    history: "messages",
    system: Some(SystemField {
        read: |field| read_content(field, turn::read_block),
        ..SystemField::text("system")
    }),
    has_model: true,
    streams_by_default: false,
    choice: ChoicePlaces {
        fields: &["tool_choice"],
        modes: &["tool_choice.type"],
        names: &[("tool_choice", "name")],
        one_call: Some(("tool_choice.disable_parallel_tool_use", true)),
    },
    mentions: &[
        ("context_management.edits.*.exclude_tools.*", ""),
        ("context_management.edits.*.clear_tool_inputs.*", ""),
        ("tools.*.url_sources.client_tool_results.tools.*", "name"),
    ],
    lists: &[],
    beside_tools: &["tool_choice"],
    outputs: &[
        OutputPlace::at("output_config.format", "schema"),
        OutputPlace::at("output_format", "schema"),
    ],
    formats: &["output_config.format", "output_format"],
    settings: &[
        (Setting::OutputTokens, "max_tokens"),
        (Setting::Temperature, "temperature"),
        (Setting::TopP, "top_p"),
        (Setting::TopK, "top_k"),
        (Setting::Stops, "stop_sequences"),
    ],
};

impl ToolFormat for Anthropic {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn choice_fields(&self, choice: &Choice) -> Option<Value> {
        let stated = match (choice.mode, &choice.names[..]) {
            (Mode::Forbidden, _) => {
                return Some(Value::nested("tool_choice", Value::typed("none")));
            }
            (Mode::Auto, []) if !choice.is_one_call => return Some(Value::empty_object()),
            (Mode::Auto, []) => Value::typed("auto"),
            (Mode::Required, []) => Value::typed("any"),
            (Mode::Required, [only]) => Value::typed("tool").with("name", only.name.clone().into()),
            _ => return None,
        };
        let stated =
            stated.stating("disable_parallel_tool_use", choice.is_one_call.then_some(true));
        Some(Value::nested("tool_choice", stated))
    }

    fn output_fields(&self, output: &OutputSchema) -> Value {
        let format = Value::typed("json_schema").with("schema", output.schema.clone());
        Value::nested("output_config.format", format)
    }
}

impl RequestFormat for Anthropic {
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
        let json = &request.json;
        let (has_thread, is_continued) =
            (json["thread"].is_object(), json["thread"]["type"].text() == "continue");
        let effort = Effort::from_name(json["output_config"]["effort"].text());
        request.thinking = Thinking { effort, ..read_thinking(&json["thinking"]) };
        request.storage = Storage {
            has_history: is_continued,
            has_tools: is_continued,
            keeps_tools: has_thread,
            keeps_answer: has_thread,
            resumes_answer: json["resumption"].has("token"),
            ..Storage::default()
        };
    }

    fn write_rest(&self, request: &Request, json: Value) -> Value {
        if !request.json.is_null() {
            return with_budget(&json, "thinking", request.thinking);
        }
        let mut json = merged(&json, &thinking_fields(request.thinking));
        if request.extras.loosens_binding {
            // The models that bind their reasoning always think.
            json = json
                .having("thinking.type", "adaptive")
                .having("thinking.block_binding.prefix_mismatch_behavior", "drop_block");
        }
        if request.extras.wants_cache { with_cache_marks(&json) } else { json }
    }
}

/// The field `thinking`, which Bedrock passes on too.
pub(in crate::api) fn read_thinking(field: &Value) -> Thinking {
    let is_on = field["type"].as_str().map(|kind| kind != "disabled");
    let budget = field["budget_tokens"].as_count();
    let is_shown =
        field["display"].as_str().map_or(budget.is_some(), |display| display != "omitted");
    Thinking { is_on, budget, is_shown, effort: None }
}

/// A request whose field `thinking`, at this path, has the budget that is now meant.
pub(in crate::api) fn with_budget(request: &Value, path: &str, thinking: Thinking) -> Value {
    let other = |own: &Value| thinking.budget.filter(|budget| own.as_count() != Some(*budget));
    request.mapped(&format!("{path}.budget_tokens"), |own| {
        other(own).map_or(own.clone(), |budget| Value::integer(budget as u64))
    })
}

pub(in crate::api) fn thinking_fields(thinking: Thinking) -> Value {
    let field = match (thinking.is_on, thinking.budget) {
        (None, _) => return Value::empty_object(),
        (Some(false), _) => return Value::nested("thinking", Value::typed("disabled")),
        (_, Some(budget)) => {
            Value::typed("enabled").with("budget_tokens", Value::integer(budget as u64))
        }
        (_, None) => {
            Value::typed("adaptive").stating("display", thinking.is_shown.then_some("summarized"))
        }
    };
    Value::nested("thinking", field)
        .stating("output_config.effort", thinking.effort.map(Effort::as_str))
}

/// Only what is marked is cached. The request's own mark follows the history's end, so no message changes, and
/// the one on the system text serves every conversation that starts alike.
fn with_cache_marks(request: &Value) -> Value {
    let marked = |holder: &Value| holder.with("cache_control", Value::typed("ephemeral"));
    marked(&request.mapped("system", |text| Value::array([marked(&text_part(text.clone()))])))
}

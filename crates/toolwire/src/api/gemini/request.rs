//! The fields of a `generateContent` request.

use super::{Gemini, RULES, turn};
use crate::api::Api;
use crate::api::common::Rules;
use crate::api::common::request::{
    ChoicePlaces, Content, OutputPlace, Places, RequestFormat, SystemField, read_content, spelled,
};
use crate::api::common::tools::{
    BuiltInForm, GroupLayout, Layout, OtherFields, StrictFlag, ToolFormat,
};
use crate::conversation::{Choice, Mode, Node, OutputSchema, Request, Setting, Thinking, Turn};
use crate::json::Value;

const THINKING: &str = "generationConfig.thinkingConfig";

const LAYOUT: Layout = Layout {
    tool_lists: &["tools", "config.tools"],
    later_tools: None,
    is_listing: false,
    group: Some(GroupLayout {
        namespace_type: None,
        lists: &["functionDeclarations", "function_declarations"],
    }),
    has_type: false,
    wrapper: None,
    schemas: &["parametersJsonSchema", "parameters_json_schema"],
    classic_schema: Some("parameters"),
    strict: StrictFlag::Never,
    other_fields: OtherFields::Only {
        known: &["behavior", "response", "responseJsonSchema"],
        form: Some(Api::Gemini),
    },
    built_in: Some(BuiltInForm::Keyed),
    outputs: &["generationConfig.responseJsonSchema", "generationConfig.responseSchema"],
};

const PLACES: Places = Places {
    history: "contents",
    system: Some(SystemField {
        path: "systemInstruction",
        read: |field| read_content(field.get("parts").unwrap_or(field), turn::read_part),
        write: |Content { parts, own }| {
            own.having("parts", Content { parts, own: &own["parts"] }.as_list(turn::write_part))
        },
    }),
    has_model: false,
    streams_by_default: false,
    choice: ChoicePlaces {
        fields: &["toolConfig.functionCallingConfig"],
        modes: &["toolConfig.functionCallingConfig.mode"],
        names: &[("toolConfig.functionCallingConfig.allowedFunctionNames.*", "")],
        one_call: None,
    },
    mentions: &[],
    lists: &[],
    beside_tools: &["toolConfig"],
    outputs: &[
        OutputPlace {
            classic_key: Some("responseSchema"),
            media_type_key: Some("responseMimeType"),
            ..OutputPlace::at("generationConfig", "responseJsonSchema")
        },
        OutputPlace {
            media_type_key: Some("mimeType"),
            ..OutputPlace::at("generationConfig.responseFormat.*.text", "schema")
        },
    ],
    formats: &[
        "generationConfig.responseFormat",
        "generationConfig.responseMimeType",
        "generationConfig.responseSchema",
        "generationConfig.responseJsonSchema",
    ],
    settings: &[
        (Setting::OutputTokens, "generationConfig.maxOutputTokens"),
        (Setting::Temperature, "generationConfig.temperature"),
        (Setting::TopP, "generationConfig.topP"),
        (Setting::TopK, "generationConfig.topK"),
        (Setting::Seed, "generationConfig.seed"),
        (Setting::PresencePenalty, "generationConfig.presencePenalty"),
        (Setting::FrequencyPenalty, "generationConfig.frequencyPenalty"),
        (Setting::Stops, "generationConfig.stopSequences"),
    ],
};

impl ToolFormat for Gemini {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn choice_fields(&self, choice: &Choice) -> Option<Value> {
        let mode = match choice.mode {
            Mode::Auto if choice.names.is_empty() => return Some(Value::empty_object()),
            Mode::Auto => "VALIDATED",
            Mode::Forbidden => "NONE",
            Mode::Required => "ANY",
        };
        let names = Value::array(choice.names.iter().map(|tool| tool.name.clone().into()));
        let names = (!choice.names.is_empty()).then_some(names);
        let stated = Value::nested("mode", mode).stating("allowedFunctionNames", names);
        Some(Value::nested("toolConfig.functionCallingConfig", stated))
    }

    fn output_fields(&self, output: &OutputSchema) -> Value {
        let key = if output.is_classic { "responseSchema" } else { "responseJsonSchema" };
        self.json_mode_fields()
            .mapped("generationConfig", |own| own.with(key, output.schema.clone()))
    }
}

impl RequestFormat for Gemini {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn places(&self) -> &'static Places {
        &PLACES
    }

    fn json_mode_fields(&self) -> Value {
        Value::nested("generationConfig.responseMimeType", "application/json")
    }

    fn read_turn(&self, entry: &Value) -> Node<Turn> {
        turn::read(entry)
    }

    fn write_turn(&self, turn: &Node<Turn>, entries: &mut Vec<Value>) {
        turn::write(turn, entries);
    }

    fn read_rest(&self, request: &mut Request) {
        let json = &request.json;
        request.storage.has_history = !json[&*spelled(json, "cachedContent")].is_null();
        request.thinking = read_thinking(json.at_path(&spelled(json, THINKING)));
    }

    fn write_rest(&self, request: &Request, json: Value) -> Value {
        let Thinking { is_on, effort, budget, is_shown } = request.thinking;
        if !request.json.is_null() || is_on.is_none() {
            return json;
        }
        let budget = if is_on == Some(false) { Some(0) } else { budget };
        let level =
            effort.filter(|_| budget.is_none()).map(|effort| effort.as_str().to_uppercase());
        let config = Value::sparse([
            ("thinkingLevel", level.map(Value::from)),
            ("thinkingBudget", budget.map(|budget| Value::integer(budget as u64))),
            ("includeThoughts", is_shown.then(|| true.into())),
        ]);
        json.with_path(THINKING, config)
    }
}

fn read_thinking(config: &Value) -> Thinking {
    let field = |key| &config[&*spelled(config, key)];
    let (budget, is_shown) =
        (field("thinkingBudget"), field("includeThoughts").as_bool() == Some(true));
    let by_level = Thinking::of_effort(field("thinkingLevel"));
    // A budget of -1 leaves it to the model how long it thinks.
    let by_budget = (!budget.is_null()).then(|| budget.as_count() != Some(0));
    Thinking {
        is_on: by_level.is_on.or(by_budget).or(is_shown.then_some(true)),
        budget: budget.as_count(),
        is_shown,
        ..by_level
    }
}

//! Each API's declarations and structured-output fields.

use serde_json::json;
use toolwire::{Api, Json, Options, Schema, ToolChoice, Tools};

use crate::support::{target, value};

fn usual_target(api: Api) -> &'static str {
    match api {
        Api::OpenAiChat | Api::OpenAiResponses => "openai-strict",
        Api::GeminiInteractions => "gemini",
        Api::Mcp | Api::Copilot => "portable",
        _ => api.as_str(),
    }
}

fn for_each_api(show: impl Fn(Api) -> String) -> String {
    Api::all().map(|api| format!("# {api}\n{}\n", show(api))).collect()
}

#[test]
fn declarations() {
    let schema = Schema::parse("city").unwrap().mended().unwrap().0;
    let tools = Tools::from_value(
        &json!({"name": "weather", "description": "Today's.", "inputSchema": schema}),
    );
    let tools = tools.unwrap();
    insta::assert_snapshot!(for_each_api(|api| {
        let compiled = tools.compile_with(&target(usual_target(api)), api, &Options::new());
        format!("{:#}", compiled.declarations())
    }));
}

#[test]
fn output_fields() {
    let schema = Schema::parse("city").unwrap();
    insta::assert_snapshot!(for_each_api(|api| {
        format!("{:#}", schema.output(&target(usual_target(api))).unwrap().fields(api))
    }));
}

#[test]
fn a_plain_json_mode_comes_with_a_prompt_that_states_the_schema() {
    let output = Schema::parse("[city]").unwrap().output(&target("deepseek-strict")).unwrap();
    let system = json!({"role": "system", "content": output.prompt()});
    assert_eq!(
        value(&output.fields(Api::OpenAiChat)),
        json!({"messages": [system], "response_format": {"type": "json_object"}})
    );
    for api in Api::all() {
        assert!(output.fields(api).to_string().contains("city"), "{api}");
    }
    assert!(output.prompt().unwrap().ends_with(&output.compiled().schema().to_string()));
    let decoded = output.decode(r#"{"items": [{"city": "Oslo"}]}"#).unwrap();
    assert_eq!(value(decoded.value()), json!([{"city": "Oslo"}]));
}

#[test]
fn the_classic_gemini_field_is_left_out_for_a_tool_without_parameters() {
    let tools = Tools::parse(r#"{"name": "ping"}"#).unwrap().compile(&target("gemini-openapi"));
    assert_eq!(value(&tools.declarations()), json!([{"functionDeclarations": [{"name": "ping"}]}]));
}

#[test]
fn tool_choice_uses_the_compiled_name() {
    let tools = Tools::parse(r#"{"name": "3d.print"}"#).unwrap();
    let choices = [ToolChoice::None, ToolChoice::Required, ToolChoice::Tool("3d.print")];
    insta::assert_snapshot!(for_each_api(|api| {
        let compiled = tools.compile_with(&target("portable"), api, &Options::new());
        let declarations = compiled.declarations().to_string();
        let show = |choice| match compiled.fields(choice) {
            Ok(fields) => {
                let short = fields.to_string().replace(&declarations, r#""…""#);
                format!("{:#}", short.parse::<Json>().unwrap())
            }
            Err(error) => error.code().to_string(),
        };
        choices.map(show).join("\n")
    }));
}

#[test]
fn every_api_s_output_fields_and_declarations_can_be_read_back() {
    let schema = Schema::parse("city, nights int").unwrap();
    let (output, expected) = (schema.output(&target("anthropic")).unwrap(), ["city", "nights"]);
    let names = |schema: &Schema| {
        let (mended, _) = schema.mended().unwrap();
        mended
            .get("properties")
            .unwrap()
            .members()
            .map(|(name, _)| name.to_owned())
            .collect::<Vec<_>>()
    };
    let tools =
        Tools::from_value(&json!({"name": "book", "inputSchema": schema.mended().unwrap().0}));
    for api in Api::all() {
        assert_eq!(
            names(&Schema::parse(output.fields(api).to_string()).unwrap()),
            expected,
            "{api}"
        );
        let compiled =
            tools.as_ref().unwrap().compile_with(&target("anthropic"), api, &Options::new());
        let read = Tools::parse(compiled.fields(ToolChoice::Auto).unwrap().to_string()).unwrap();
        assert_eq!(names(read.parameters(Some("book")).unwrap()), expected, "{api}");
    }
}

#[test]
fn a_compiled_tool_gives_its_own_entry_of_the_list() {
    let tools = Tools::parse(r#"[{"name": "a.b"}, {"name": "c"}]"#).unwrap();
    for (name, path) in [("openai", ""), ("bedrock", ""), ("gemini", "/0/functionDeclarations")] {
        let compiled = tools.compile(&name.parse().unwrap());
        let entries: Vec<Json> = compiled.iter().map(|tool| tool.declaration()).collect();
        assert_eq!(value(&compiled.declarations()).pointer(path), Some(&json!(entries)));
    }
}

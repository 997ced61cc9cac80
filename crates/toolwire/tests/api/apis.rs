//! Each API's declarations and structured-output fields.

use serde_json::json;
use toolwire::{Api, Options, Schema, ToolChoice, Tools};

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
        tools
            .compile_with(&target(usual_target(api)), api, &Options::new())
            .declarations()
            .to_string()
    }));
}

#[test]
fn output_fields() {
    let schema = Schema::parse("city").unwrap();
    insta::assert_snapshot!(for_each_api(|api| {
        schema.output(&target(usual_target(api))).unwrap().fields(api).to_string()
    }));
}

#[test]
fn a_plain_json_mode_comes_with_a_prompt_that_states_the_schema() {
    let output = Schema::parse("[city]").unwrap().output(&target("deepseek-strict")).unwrap();
    assert_eq!(
        value(&output.fields(Api::OpenAiChat)),
        json!({"response_format": {"type": "json_object"}})
    );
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
            Ok(fields) => fields.to_string().replace(&declarations, "…"),
            Err(error) => error.code().to_string(),
        };
        choices.map(show).join("\n")
    }));
}

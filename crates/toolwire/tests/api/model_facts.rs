//! Facts that hold for only some of a target's models.

use serde_json::{Value, json};
use toolwire::{
    Api, Call, ChangeCode, ErrorCode, Gateway, Reply, Schema, Target, ToolChoice, ToolResult, Tools,
};

use crate::support::conversation::{Part, answer, modes, request, start};
use crate::support::{target, value};

fn has_only_json_mode(target: &Target) -> bool {
    let fields = Schema::parse("name").unwrap().output(target).unwrap().fields(Api::OpenAiChat);
    value(&fields)["response_format"]["type"] == "json_object"
}

fn mine(facts: &str) -> Target {
    Target::parse(format!("version = 1\n{facts}")).unwrap()
}

#[test]
fn the_name_decides_whether_media_stands_inside_a_result() {
    let result = ToolResult::text("a").with_media(b"\x89PNG\r\n\x1a\n".as_slice(), "image/png");
    for (model, is_separate) in [
        ("gemini-2.5-flash", true),
        ("gemini-3-pro", false),
        ("moonshotai.kimi-k2.5", true),
        ("bedrock/us.anthropic.claude-sonnet-4-5-v1:0", false),
    ] {
        let (target, call) = (Target::for_model(model), Call::new("f", "{}").with_id("1"));
        let messages = Reply::new(target.api()).target(&target).messages([(&call, &result)]);
        let text: String = messages.iter().map(ToString::to_string).collect();
        assert!(text.contains("iVBORw0KGgo"), "{model}");
        assert_eq!(text.contains("Attachment 1"), is_separate, "{model}");
    }
}

#[test]
fn the_name_decides_whether_there_is_only_a_json_mode() {
    for model in ["glm-5", "qwen-plus", "groq/llama-3.3-70b", "eu.anthropic.claude-opus-4-1-v1:0"] {
        assert!(has_only_json_mode(&Target::for_model(model)), "{model}");
    }
    for model in
        ["qwen3.5-plus", "groq/openai/gpt-oss-20b", "anthropic.claude-opus-4-5", "claude-opus-4.1"]
    {
        assert!(!has_only_json_mode(&Target::for_model(model)), "{model}");
    }
    let (strict, fable) = (target("bedrock-strict"), "anthropic.claude-fable-5");
    assert!(has_only_json_mode(&strict.with_model(fable)));
    assert!(!has_only_json_mode(&strict.with_model(fable).with_model("another")));
}

#[test]
fn a_later_table_wins_and_a_file_wins_over_what_it_extends() {
    let nova = "amazon.nova-pro-v1:0";
    assert!(has_only_json_mode(&mine("extends = 'bedrock'").with_model(nova)));
    assert!(!has_only_json_mode(
        &mine("extends = 'bedrock'\noutput.mode = 'schema'").with_model(nova)
    ));

    let file = mine(
        "[[model]]\nmatches = ['tide*']\nexcept = ['tide-3*']\noutput.mode = 'json'
         [[model]]\nmatches = ['tide-2.5*']\noutput.mode = 'schema'",
    );
    let names = ["acme/Tide-2", "tide-2-5-mini", "tide-3", "riptide"];
    assert_eq!(
        names.map(|name| has_only_json_mode(&file.with_model(name))),
        [true, false, false, false]
    );
}

#[test]
fn a_choice_that_the_model_refuses_is_an_error() {
    let tools = Tools::parse(r#"[{"name": "f"}]"#).unwrap();
    for (model, expected) in [
        ("claude-opus-5-5", [true, false, false]),
        ("openrouter/anthropic/claude-fable-5.1", [true, false, false]),
        ("us.anthropic.claude-opus-5-5-v1:0", [true, false, false]),
        ("lm_studio/qwen3", [true, true, false]),
        ("claude-opus-4-5", [true, true, true]),
    ] {
        let compiled = tools.compile(&Target::for_model(model));
        let choices = [ToolChoice::Auto, ToolChoice::Required, ToolChoice::Tool("f")];
        let codes = choices.map(|choice| compiled.fields(choice).err().map(|error| error.code()));
        assert_eq!(
            codes,
            expected.map(|is_taken| (!is_taken).then_some(ErrorCode::Unsupported)),
            "{model}"
        );
    }
}

#[test]
fn the_gateway_puts_a_refused_choice_into_words() {
    let tools = Tools::parse(r#"[{"name": "weather"}]"#).unwrap();
    for (api, _) in modes().filter(|(_, streams)| !streams) {
        let compiled = tools.compile_with(&target("openai"), api, &Default::default());
        let asking = |choice| {
            let mut request = request(api, false);
            let fields = value(&compiled.fields(choice).ok()?);
            request.as_object_mut()?.extend(fields.as_object()?.clone());
            Some(request)
        };
        let Some(named) = asking(ToolChoice::Tool("weather")) else { continue };
        for (forcing, left) in [("none", ToolChoice::Auto), ("call", ToolChoice::Required)] {
            let gateway = Gateway::new().target(&mine(&format!("forcing = '{forcing}'")));
            let (exchange, sent) = start(&gateway, api, false, &named);
            let choice_of = |request: &Value| {
                let places = [
                    "/tool_choice",
                    "/toolConfig/toolChoice",
                    "/toolConfig/functionCallingConfig",
                    "/generation_config/tool_choice",
                ];
                places.map(|place| request.pointer(place).cloned())
            };
            assert_eq!(choice_of(&sent), choice_of(&asking(left).unwrap()), "{api}");
            assert!(sent.to_string().contains("a call to the tool `weather`"), "{api}");
            assert!(
                exchange
                    .report()
                    .changes()
                    .iter()
                    .any(|one| one.code() == ChangeCode::ChoiceInWords)
            );
        }
    }
}

#[test]
fn each_request_s_model_decides_and_a_missing_call_is_asked_for_again() {
    let gateway = Gateway::new().target(&target("anthropic")).retries(1);
    let mut forced = request(Api::Anthropic, false);
    forced["tool_choice"] = json!({"type": "any", "disable_parallel_tool_use": true});
    forced["model"] = json!("claude-opus-4-5");
    assert_eq!(
        start(&gateway, Api::Anthropic, false, &forced).1["tool_choice"],
        forced["tool_choice"]
    );

    forced["model"] = json!("claude-opus-5-5");
    let (mut exchange, sent) = start(&gateway, Api::Anthropic, false, &forced);
    assert_eq!(sent["tool_choice"], json!({"type": "auto", "disable_parallel_tool_use": true}));
    exchange.push(answer(Api::Anthropic, &[Part::Text("No.")]).bytes(false)).unwrap();
    assert!(exchange.finish().unwrap().retry().is_some());
}

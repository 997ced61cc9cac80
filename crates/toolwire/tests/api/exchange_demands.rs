//! What a provider demands of a request is met for that provider, and for no other.

use serde_json::{Value, json};
use toolwire::{Api, ErrorCode, Gateway, Target};

use crate::support::conversation::Part::{Call, Text};
use crate::support::conversation::*;

const IMAGE: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/// The request as it is sent to this target. For a file that states no demand it must lose nothing.
fn sent(target: &str, model: &str, api: Api, fields: Value) -> Value {
    let mut asked = request(api, false);
    asked.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let to = |target: Target| {
        start(&Gateway::new().target(&target.with_model(model)), api, false, &asked).1
    };
    assert_eq!(
        to(Target::parse("version = 1\nrequest.any-ids = true").unwrap())[history_key(api)],
        asked[history_key(api)]
    );
    to(target.parse().unwrap())
}

fn history(target: &str, model: &str, api: Api, turns: Value) -> Value {
    sent(target, model, api, json!({history_key(api): turns}))[history_key(api)].take()
}

fn call(api: Api, id: &str) -> Value {
    answer(api, &[Call(id, "look", "{}")]).turn().remove(0)
}

fn chat_result(id: &str, content: Value) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": content})
}

fn output_item(id: &str) -> Value {
    json!({"type": "function_call_output", "call_id": id, "output": "Done."})
}

fn each(turns: &Value, key: &str) -> Value {
    turns.as_array().unwrap().iter().map(|turn| turn[key].clone()).collect()
}

#[test]
fn an_id_changes_only_for_a_target_that_needs_it() {
    let api = Api::Anthropic;
    let id_for = |gateway: Gateway, model: &str, id: &str| {
        let result =
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id}]});
        let sent = start(
            &gateway,
            api,
            false,
            &json!({"model": model, "messages": [call(api, id), result]}),
        )
        .1;
        assert_eq!(
            sent["messages"][0]["content"][0]["id"],
            sent["messages"][1]["content"][0]["tool_use_id"]
        );
        sent["messages"][0]["content"][0]["id"].as_str().unwrap().to_owned()
    };
    assert_eq!(id_for(Gateway::new(), "an-alias", "a/b+c"), "a/b+c");
    assert_eq!(id_for(Gateway::new(), "claude-opus-5", "a/b+c").len(), 9);
    assert_eq!(
        id_for(Gateway::new().host("vllm"), "kimi-k2.5", "functions.look:7"),
        "functions.look:7"
    );
    assert_eq!(id_for(Gateway::new().host("vllm"), "kimi-k2.5", "toolu_1"), "functions.look:0");
    assert_eq!(id_for(Gateway::new().host("vllm"), "devstral-small", "toolu_1").len(), 9);
}

#[test]
fn lost_reasoning_gets_a_placeholder_from_the_first_call_on() {
    let (api, said) = (Api::OpenAiChat, json!({"role": "assistant", "content": "Hi."}));
    let turns =
        json!([said, user(api, "Go."), call(api, "a"), chat_result("a", json!("Done.")), said]);
    let got = history("deepseek", "deepseek-v4", api, turns.clone());
    assert_eq!(each(&got, "reasoning_content"), json!([null, null, " ", null, " "]));
    let off = sent(
        "deepseek",
        "deepseek-v4",
        api,
        json!({"messages": turns, "thinking": {"type": "disabled"}}),
    );
    assert_eq!(off["messages"], turns);

    let api = Api::OpenAiResponses;
    let got = history(
        "deepseek",
        "deepseek-v4",
        api,
        json!([call(api, "a"), user(api, "Wait."), output_item("a")]),
    );
    assert_eq!(
        each(&got, "type"),
        json!(["reasoning", "function_call", "function_call_output", null])
    );
}

#[test]
fn a_call_stays_forced_unless_this_thinking_forbids_it() {
    let choice = |target, model, api, forced: Value, thinking: Value| {
        sent(target, model, api, json!({"tool_choice": forced, "thinking": thinking}))["tool_choice"].take()
    };
    let (any, api) = (json!({"type": "any"}), Api::Anthropic);
    assert_eq!(
        choice("anthropic", "claude-opus-4-6", api, any.clone(), json!({"type": "adaptive"})),
        any
    );
    assert_eq!(
        choice(
            "anthropic",
            "claude-opus-4-6",
            api,
            any,
            json!({"type": "enabled", "budget_tokens": 2000})
        ),
        Value::Null
    );
    assert_eq!(
        choice(
            "deepseek",
            "deepseek-v4",
            Api::OpenAiChat,
            json!("required"),
            json!({"type": "disabled"})
        ),
        "required"
    );
    assert_eq!(
        choice("deepseek", "deepseek-v4", Api::OpenAiChat, json!("required"), Value::Null),
        Value::Null
    );
}

#[test]
fn an_output_beside_tools_is_asked_for_in_words_and_still_restored() {
    let (api, mut asked) = (Api::OpenAiChat, request(Api::OpenAiChat, false));
    asked["response_format"] = asking_for_output(api, false, &schema())["response_format"].take();
    let (mut exchange, sent) = start(&Gateway::new().host("groq"), api, false, &asked);
    assert!(sent.get("response_format").is_none());
    assert_eq!(sent["messages"][0]["content"].as_str().unwrap().matches("Answer with").count(), 1);
    let got =
        relay(&mut exchange, answer(api, &[Text("```json\n{\"count\": 3}\n```")]).bytes(false));
    assert!(got.contains(r#""content":"{\"count\":3}""#), "{got}");
}

#[test]
fn empty_lists_and_texts_are_left_out() {
    let turns = json!([{"role": "assistant", "content": "Which?", "tool_calls": []}]);
    assert_eq!(
        history("openai", "", Api::OpenAiChat, turns),
        json!([{"role": "assistant", "content": "Which?"}])
    );
    let (empty, said) =
        (json!({"type": "text", "text": ""}), json!({"type": "text", "text": "Hi."}));
    let turns =
        json!([{"role": "user", "content": [empty, said]}, {"role": "assistant", "content": ""}]);
    assert_eq!(
        history("anthropic", "", Api::Anthropic, turns),
        json!([{"role": "user", "content": [said]}])
    );
}

#[test]
fn a_late_system_message_stays_in_its_place_as_the_user_s() {
    let (api, system) = (Api::OpenAiChat, |text| json!({"role": "system", "content": text}));
    let got = history(
        "llama-cpp",
        "",
        api,
        json!([system("A."), system("B."), user(api, "Go."), system("C.")]),
    );
    assert_eq!(got, json!([system("A.\n\nB."), user(api, "Go."), user(api, "C.")]));
}

#[test]
fn an_image_follows_all_results_of_its_round() {
    let (api, image) =
        (Api::OpenAiChat, json!([{"type": "image_url", "image_url": {"url": IMAGE}}]));
    let calls = answer(api, &[Call("a", "look", "{}"), Call("b", "look", "{}")]).turn().remove(0);
    let got = history(
        "openai",
        "gpt-4o",
        api,
        json!([calls, chat_result("a", image.clone()), chat_result("b", json!("Done."))]),
    );
    assert_eq!(each(&got, "role"), json!(["assistant", "tool", "tool", "user"]));
    assert_eq!(got[3]["content"][1], image[0]);
}

#[test]
fn an_item_keeps_its_id_only_if_that_is_openai_s_and_has_its_reasoning() {
    let (api, thought) =
        (Api::OpenAiResponses, |id| json!({"type": "reasoning", "id": id, "summary": []}));
    let turns = json!([
        thought("rs_1"),
        call(api, "a"),
        output_item("a"),
        thought("item_1"),
        call(api, "b"),
        output_item("b")
    ]);
    assert_eq!(
        each(&history("openai", "gpt-5.5", api, turns), "id"),
        json!(["rs_1", "fc_a", null, null, null])
    );
}

#[test]
fn gemini_gets_its_order_of_turns() {
    let (api, result) =
        (Api::Gemini, |id| json!({"functionResponse": {"id": id, "name": "", "response": {}}}));
    let turns = json!([call(api, "a"), call(api, "b"), {"role": "user", "parts": [result("a"), result("b"), {"text": "More."}]}]);
    let got = history("gemini", "gemini-3.7-flash", api, turns);
    assert_eq!(each(&got, "role"), json!(["user", "model", "user", "user"]));
    assert_eq!([1, 2, 3].map(|turn| got[turn]["parts"].as_array().unwrap().len()), [2, 2, 1]);
    assert_eq!(got[2]["parts"][1]["functionResponse"]["name"], "look");
}

#[test]
fn bedrock_s_models_get_what_each_takes() {
    let api = Api::Bedrock;
    let result = json!({"toolResult": {"toolUseId": "a", "content": [{"text": "It broke."}], "status": "error"}});
    let turns = json!([call(api, "a"), {"role": "user", "content": [result, {"text": "Why?"}]}]);
    let got = history("bedrock", "writer.palmyra-x5", api, turns.clone());
    assert_eq!(each(&got, "role"), json!(["assistant", "user", "assistant", "user"]));
    assert_eq!(
        got[1]["content"],
        json!([{"toolResult": {"toolUseId": "a", "content": [{"text": "Error: It broke."}]}}])
    );
    let without_tools =
        start(&Gateway::new(), api, false, &json!({"messages": turns})).1.to_string();
    assert!(
        without_tools.contains("It broke.") && !without_tools.contains("toolUse"),
        "{without_tools}"
    );
    let strict_flag = |model| {
        sent("bedrock-strict", model, api, json!({}))["toolConfig"]["tools"][0]["toolSpec"]["strict"].take()
    };
    assert_eq!(["claude-haiku-4-5", "nova-pro"].map(strict_flag), [json!(true), Value::Null]);
}

#[test]
fn a_tool_with_free_text_travels_as_a_function() {
    let (api, past) = (
        Api::OpenAiResponses,
        json!({"type": "custom_tool_call", "id": "ctc_1", "call_id": "a", "name": "patch", "input": "+a"}),
    );
    let asked = json!({"tools": [{"type": "custom", "name": "patch"}], "input": [past, {"type": "custom_tool_call_output", "call_id": "a", "output": "Done."}]});
    let (mut exchange, sent) = start(&Gateway::new().host("llama-cpp"), api, false, &asked);
    assert!(
        !sent.to_string().contains("custom")
            && sent["input"][0]["arguments"] == r#"{"input":"+a"}"#,
        "{sent}"
    );
    let got: Value = serde_json::from_str(&relay(
        &mut exchange,
        answer(api, &[Call("b", "patch", r#"{"input": "+b"}"#)]).bytes(false),
    ))
    .unwrap();
    assert_eq!([&got["output"][0]["type"], &got["output"][0]["input"]], ["custom_tool_call", "+b"]);
}

#[test]
fn a_demand_is_checked_like_any_fact() {
    for fact in [
        "empty-list = false",
        "empty-lists = 0",
        "id-form = 'x'",
        "any-ids = { value = true, api = 'chat' }",
    ] {
        assert_eq!(
            Target::parse(format!("version = 1\nrequest.{fact}")).unwrap_err().code(),
            ErrorCode::InvalidTarget
        );
    }
}

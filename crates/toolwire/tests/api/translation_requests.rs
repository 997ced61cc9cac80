//! What a provider with another API is sent, and where.

use serde_json::{Value, json};
use toolwire::{Api, ErrorCode, Gateway, History, Json};

use crate::support::conversation::*;
use crate::support::trip::*;
use crate::support::{target, value};

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk";

fn sent(gateway: &Gateway, client: Api, request: &Value) -> Value {
    trip(gateway, client, request, &[]).request().clone()
}

fn with(mut request: Value, fields: Value) -> Value {
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    request
}

/// A turn of an agent on the Messages API, with most of what such a turn can have.
fn agent_s_request() -> Value {
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}});
    let call = |id: &str| json!({"type": "tool_use", "id": id, "name": "notes.save", "input": {"count": 1}});
    json!({
        "model": "m", "max_tokens": 9000, "temperature": 0.5, "metadata": {"user_id": "u"},
        "thinking": {"type": "adaptive"}, "output_config": {"effort": "max"},
        "system": [{"type": "text", "text": "x-anthropic-billing-header: v=1"}, {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
        "tools": [{"name": "notes.save", "input_schema": {"type": "object", "properties": {"count": {"type": "integer"}}}}, {"type": "web_search_20250305", "name": "web_search"}],
        "messages": [
            {"role": "user", "content": "Go."},
            {"role": "system", "content": "It is noon."},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "foreign"}, call("a"), {"type": "text", "text": "Both."}, call("b")]},
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": "b", "content": "full", "is_error": true},
                {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "saved"}, image]},
                {"type": "text", "text": "And now?"},
            ]},
        ],
    })
}

#[test]
fn an_agent_s_request_in_each_api() {
    let mut all = String::new();
    for provider in [
        Api::OpenAiChat,
        Api::OpenAiResponses,
        Api::Gemini,
        Api::Ollama,
        Api::Mistral,
        Api::Bedrock,
        Api::Cohere,
    ] {
        let trip = trip(&translating(provider), Api::Anthropic, &agent_s_request(), &[]);
        all += &format!("{}\n{}\n", trip.sent[0].0, trip.report);
        for (key, field) in trip.request().as_object().unwrap() {
            let items = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
            items.iter().for_each(|item| all += &format!("  {key}: {item}\n"));
        }
    }
    insta::assert_snapshot!(all.replace(PNG, "…"));
}

#[test]
fn the_version_is_added_only_to_a_url_that_has_none() {
    let (gateway, request) = (translating(Api::OpenAiChat), bare_request(Api::Anthropic, false));
    let server = [("host", "localhost:8642")];
    for (upstream, path, headers, expected) in [
        ("http://host", "/v1/messages?beta=true", &server[..], "/v1/chat/completions"),
        ("http://host/api", "/v1/messages", &server, "/v1/chat/completions"),
        ("http://host/api/paas/v4/", "/v1/messages", &server, "/chat/completions"),
        ("http://v1.host/v1beta/openai", "/own/v1/messages", &server, "/chat/completions"),
        ("http://host/v1", "/v1/chat/completions?x=1", &server, "/chat/completions?x=1"),
        // In a program, the provider's URL is a part of the request's own.
        ("http://host", "/api/v1/messages", &[], "/api/v1/chat/completions"),
        ("http://host", "/v4/v1/messages", &[], "/v4/chat/completions"),
    ] {
        assert_eq!(
            trip_to(&gateway, upstream, path, headers, &request, &[]).sent[0].0,
            expected,
            "{upstream} {path}"
        );
    }
}

#[test]
fn the_key_moves_and_nothing_of_the_client_s_maker_does() {
    let headers = |client, provider, path: &str, given: &[(&str, &str)]| {
        let trip = trip_to(
            &translating(provider),
            "http://host",
            path,
            given,
            &bare_request(client, false),
            &[],
        );
        let kept = trip.sent[0].1.iter().filter(|(name, _)| name != "content-type");
        Vec::from_iter(kept.map(|(name, value)| format!("{name}: {value}"))).join(", ")
    };
    let of_claude = |given| headers(Api::Anthropic, Api::Gemini, "/v1/messages", given);
    assert_eq!(
        of_claude(&[
            ("X-Api-Key", "k"),
            ("Anthropic-Beta", "b"),
            ("x-claude-code-session-id", "s"),
            ("x-title", "t")
        ]),
        "x-title: t, x-goog-api-key: k"
    );
    assert_eq!(
        of_claude(&[("x-api-key", "maker"), ("authorization", "bearer k")]),
        "x-goog-api-key: k"
    );
    assert_eq!(of_claude(&[("authorization", "Bearer sk-ant-oat01-login")]), "");
    let login = [("authorization", "Bearer ey.login"), ("chatgpt-account-id", "a")];
    assert_eq!(
        headers(Api::OpenAiResponses, Api::Anthropic, "/v1/responses", &login),
        "anthropic-version: 2023-06-01"
    );
    assert_eq!(
        headers(Api::Gemini, Api::OpenAiChat, "/v1beta/models/m:generateContent?key=k", &[]),
        "authorization: Bearer k"
    );
}

#[test]
fn a_request_that_would_mean_something_else_is_refused() {
    let responses =
        |fields| (Api::OpenAiResponses, with(bare_request(Api::OpenAiResponses, false), fields));
    let messages = |fields| (Api::Anthropic, with(bare_request(Api::Anthropic, false), fields));
    let search = json!({"type": "web_search_20250305", "name": "web_search"});
    let file = json!({"type": "document", "source": {"type": "file", "file_id": "f"}});
    for ((client, request), cause) in [
        (responses(json!({"previous_response_id": "r"})), "stored"),
        (responses(json!({"input": [{"type": "item_reference", "id": "r"}]})), "stored"),
        (responses(json!({"input": [{"type": "compaction", "encrypted_content": "c"}]})), "stored"),
        (responses(json!({"background": true})), "background"),
        (messages(json!({"tools": [search]})), "web_search"),
        (
            messages(
                json!({"tools": [search, {"name": "f"}], "tool_choice": {"type": "tool", "name": "web_search"}}),
            ),
            "web_search",
        ),
        (messages(json!({"messages": [{"role": "user", "content": [file]}]})), "a file"),
        (messages(json!({"thread": {"type": "create"}})), "thread_unsupported_request"),
        ((Api::Gemini, json!({"contents": [], "tools": [{"googleSearch": {}}]})), "googleSearch"),
        (
            (
                Api::Gemini,
                json!({"contents": [], "generationConfig": {"responseMimeType": "text/x.enum"}}),
            ),
            "responseMimeType",
        ),
        (
            (
                Api::Gemini,
                json!({"contents": [{"parts": [{"fileData": {"fileUri": "gs://a/b.png"}}]}]}),
            ),
            "a file",
        ),
        ((Api::Ollama, bare_request(Api::Ollama, false)), "cannot be translated"),
        ((Api::Anthropic, json!([])), "no JSON object"),
    ] {
        let trip = trip(&translating(Api::OpenAiChat), client, &request, &[]);
        assert!(
            trip.sent.is_empty() && trip.status == 400 && trip.got.contains(cause),
            "{request}: {}",
            trip.got
        );
    }
    assert_eq!(Gateway::new().upstream_api(Api::Mcp).unwrap_err().code(), ErrorCode::Unsupported);
}

#[test]
fn thinking_has_the_form_of_the_provider_s_model() {
    let asked = with(
        bare_request(Api::OpenAiChat, false),
        json!({"reasoning_effort": "xhigh", "temperature": 1.5, "max_tokens": 200_000}),
    );
    let fields = |provider, model: &str| {
        let mut request =
            sent(&translating(provider).upstream_model(model), Api::OpenAiChat, &asked);
        request.as_object_mut().unwrap().retain(|key, _| {
            !["model", "messages", "contents", "input", "cache_control", "store"].contains(&&**key)
        });
        request
    };
    assert_eq!(
        fields(Api::Anthropic, "claude-sonnet-4-5"),
        json!({"max_tokens": 64000, "thinking": {"type": "enabled", "budget_tokens": 24576}})
    );
    assert_eq!(
        fields(Api::Anthropic, "claude-opus-4-7"),
        json!({"max_tokens": 128_000, "thinking": {"type": "adaptive"}, "output_config": {"effort": "xhigh"}})
    );
    assert_eq!(
        fields(Api::Anthropic, "claude-3-5-haiku"),
        json!({"max_tokens": 8192, "temperature": 1})
    );
    assert_eq!(
        fields(Api::Gemini, "gemini-3-pro")["generationConfig"]["thinkingConfig"],
        json!({"thinkingLevel": "HIGH"})
    );
    assert_eq!(
        fields(Api::Gemini, "gemini-2.5-pro")["generationConfig"]["thinkingConfig"],
        json!({"thinkingBudget": 24576})
    );
    assert_eq!(
        fields(Api::OpenAiResponses, "gpt-4o"),
        json!({"max_output_tokens": 16384, "temperature": 1.5})
    );
    assert_eq!(
        fields(Api::OpenAiResponses, "gpt-5"),
        json!({"max_output_tokens": 128_000, "reasoning": {"effort": "high"}, "include": ["reasoning.encrypted_content"]})
    );
    let for_chat = sent(
        &translating(Api::OpenAiChat).upstream_model("gpt-5"),
        Api::Anthropic,
        &agent_s_request(),
    );
    assert_eq!(
        (&for_chat["max_completion_tokens"], &for_chat["max_tokens"]),
        (&json!(9000), &Value::Null)
    );
}

#[test]
fn the_options_cap_the_output_and_turn_thinking_off_with_or_without_translation() {
    let edits = json!({"context_management": {"edits": [{"type": "clear_thinking_20251015"}]}});
    for provider in [Api::OpenAiChat, Api::Anthropic] {
        let gateway = translating(provider).max_output_tokens(500).thinking(false);
        let request = sent(&gateway, Api::Anthropic, &with(agent_s_request(), edits.clone()));
        assert_eq!(request["max_tokens"], 500);
        assert!(
            !["adaptive", "effort", "clear_thinking"]
                .iter()
                .any(|word| request.to_string().contains(word)),
            "{request}"
        );
    }
}

#[test]
fn another_model_is_asked_and_the_client_hears_its_own_name() {
    for (api, streams) in CLIENTS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let key = if api == Api::Gemini { "modelVersion" } else { "model" };
        let given = answer(api, &[Part::Text("Hi.")]).bytes(streams);
        let given = ["\"candidates\":", "\"choices\":", "\"output\":", "\"stop_reason\":null"]
            .iter()
            .fold(given.replace("\"model\":\"m\",", ""), |text, field| {
                text.replace(field, &format!("\"{key}\":\"real\",{field}"))
            });
        let trip = trip(
            &Gateway::new().upstream_model("real"),
            api,
            &bare_request(api, streams),
            &[&given],
        );
        assert!(
            trip.sent[0].0.contains("/models/real:") || trip.request()["model"] == "real",
            "{api}"
        );
        assert_eq!(trip.got, given.replace("\"real\"", "\"m\""), "{api}");
    }
}

#[test]
fn a_choice_that_the_provider_cannot_be_told_is_made_another_way() {
    let tools = json!([{"functionDeclarations": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}]);
    let asking = |config: Value| json!({"contents": [user(Api::Gemini, "Go.")], "tools": tools, "toolConfig": {"functionCallingConfig": config}});
    let some = sent(
        &translating(Api::Anthropic),
        Api::Gemini,
        &asking(json!({"mode": "ANY", "allowedFunctionNames": ["a", "c"]})),
    );
    assert_eq!(
        (some["tools"][1]["name"].as_str(), &some["tools"][2], &some["tool_choice"]),
        (Some("c"), &Value::Null, &json!({"type": "any"}))
    );
    let forced = sent(
        &translating(Api::Ollama),
        Api::Gemini,
        &asking(json!({"mode": "ANY", "allowedFunctionNames": ["b"]})),
    );
    assert_eq!(forced["messages"][0]["content"], "You must answer with a call to the tool `b`.");
    assert_eq!(
        sent(&translating(Api::Bedrock), Api::Gemini, &asking(json!({"mode": "NONE"})))["toolConfig"],
        Value::Null
    );
}

#[test]
fn words_beside_a_document_or_an_output_schema_reach_the_model() {
    let source = json!({"type": "base64", "media_type": "application/pdf", "data": "JVBERi0xLjQK"});
    let content = json!([{"type": "document", "source": source, "context": "An old draft."}]);
    let request = json!({"model": "m", "messages": [{"role": "user", "content": content}]});
    let for_gemini = sent(&translating(Api::Gemini), Api::Anthropic, &request);
    assert_eq!(for_gemini["contents"][0]["parts"][0], json!({"text": "An old draft."}));

    let schema = json!({"type": "object", "properties": {"a": {"type": "string"}}});
    let request = json!({
        "model": "m", "messages": [{"role": "user", "content": "Go."}],
        "tools": [{"type": "function", "function": {"name": "clock"}}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "n", "description": "In French.", "schema": schema}},
    });
    let untranslated = |name| Gateway::new().target(&target(name));
    for gateway in [
        translating(Api::Anthropic),
        translating(Api::Gemini),
        untranslated("openai"),
        untranslated("deepseek"),
        untranslated("openai").prompt_tools(true),
    ] {
        let text = sent(&gateway, Api::OpenAiChat, &request).to_string();
        assert_eq!(text.matches("In French.").count(), 1, "{text}");
    }
}

#[test]
fn a_field_of_a_message_or_a_tool_without_a_counterpart_is_named_in_the_report() {
    let go = json!([{"role": "user", "content": "Go."}]);
    let tool = json!({"name": "a", "input_schema": {"type": "object"}, "input_examples": [{}]});
    let remark =
        json!({"type": "message", "role": "assistant", "phase": "commentary", "content": "Hm."});
    let named = json!({"role": "user", "name": "Ann", "content": "Go."});
    for (client, fields, name) in [
        (Api::OpenAiChat, json!({"messages": [named]}), "messages.*.name"),
        (Api::OpenAiResponses, json!({"input": [go[0], remark, go[0]]}), "input.*.phase"),
        (Api::Anthropic, json!({"messages": go, "tools": [tool]}), "tools.*.input_examples"),
    ] {
        let request = with(json!({"model": "m"}), fields);
        let trip = trip(&translating(Api::Gemini), client, &request, &[]);
        assert_eq!(Vec::from_iter(trip.report.left_out()), [name]);
    }
}

#[test]
fn a_document_arrives_as_a_file_or_as_its_text_or_is_named_in_the_report() {
    let document = |source| json!({"type": "document", "source": source});
    let content = json!([
        document(json!({"type": "base64", "media_type": "application/pdf", "data": "JVBERi0xLjQK"})),
        document(json!({"type": "text", "media_type": "text/plain", "data": "plain words"})),
        {"type": "search_result", "source": "s", "title": "Found", "content": [{"type": "text", "text": "more words"}]},
    ]);
    let request = json!({"model": "m", "messages": [{"role": "user", "content": content}]});
    for (provider, has_file) in [(Api::OpenAiChat, true), (Api::Gemini, true), (Api::Ollama, false)]
    {
        let trip = trip(&translating(provider), Api::Anthropic, &request, &[]);
        let text = trip.request().to_string();
        assert!(text.contains("plain words") && text.contains(r"Found\nmore words"), "{text}");
        assert_eq!(
            (
                text.contains("JVBERi0xLjQK"),
                trip.report.left_out().any(|name| name == "application/pdf")
            ),
            (has_file, !has_file)
        );
    }
}

#[test]
fn a_history_is_converted_only_from_the_api_that_is_named() {
    let messages: Json = r#"[
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Time?"},
        {"role": "assistant", "tool_calls": [{"id": "functions.clock:0", "type": "function", "function": {"name": "clock", "arguments": ""}}]},
        {"role": "tool", "tool_call_id": "functions.clock:0", "content": "noon"}
    ]"#.parse().unwrap();
    let history = History::new(Api::Anthropic, &target("anthropic"));
    let error = history.mend(messages.items()).unwrap_err();
    assert!(
        error.to_string().contains(
            "message 2 is not in the form of anthropic, but looks like one of openai-chat"
        ),
        "{error}"
    );

    let mended = history.from_api(Api::OpenAiChat).mend(messages.items()).unwrap();
    let [_, call, result] = mended.messages() else { panic!("{mended:?}") };
    let id = value(call)["content"][0]["id"].clone();
    assert_eq!(
        value(call)["content"],
        json!([{"type": "tool_use", "id": id, "name": "clock", "input": {}}])
    );
    assert_eq!(
        value(result)["content"],
        json!([{"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": "noon"}]}])
    );
    assert_eq!(mended.system(), Some("Be brief."));
}

#[test]
fn without_translation_the_options_leave_a_request_legal() {
    let thinking = |limit, field: Value| {
        let request = with(
            bare_request(Api::Anthropic, false),
            json!({"max_tokens": 9000, "thinking": field}),
        );
        sent(&Gateway::new().max_output_tokens(limit), Api::Anthropic, &request)["thinking"].clone()
    };
    let budget = |tokens: u32| json!({"type": "enabled", "budget_tokens": tokens});
    assert_eq!(
        [8000, 4000, 1200].map(|limit| thinking(limit, budget(5000))),
        [budget(5000), budget(3000), Value::Null]
    );
    let off = with(bare_request(Api::OpenAiChat, false), json!({"reasoning_effort": "none"}));
    assert_eq!(sent(&Gateway::new().thinking(false), Api::OpenAiChat, &off), off);
}

#[test]
fn a_model_that_binds_its_thinking_is_asked_to_drop_what_no_longer_fits() {
    for (model, binds) in [("claude-opus-5-5", true), ("claude-sonnet-4-6", false)] {
        let trip = trip(
            &translating(Api::Anthropic).upstream_model(model),
            Api::OpenAiChat,
            &request(Api::OpenAiChat, false),
            &[],
        );
        let has_header = trip.sent[0].1.iter().any(|(name, _)| name == "anthropic-beta");
        let setting = &trip.request()["thinking"]["block_binding"]["prefix_mismatch_behavior"];
        assert_eq!((has_header, setting == "drop_block"), (binds, binds));
    }
}

#[test]
fn a_blank_message_of_the_user_s_still_ends_the_model_s_turn() {
    let last = |messages: Value| {
        let request =
            sent(&translating(Api::Anthropic), Api::OpenAiChat, &json!({"messages": messages}));
        request["messages"].as_array().unwrap().last().unwrap()["content"][0]["text"].clone()
    };
    let [asked, said] =
        [user(Api::OpenAiChat, "Go."), json!({"role": "assistant", "content": "Sure: "})];
    assert_eq!(
        [last(json!([asked, said, user(Api::OpenAiChat, " ")])), last(json!([asked, said]))],
        ["(empty)", "Sure:"]
    );
}

//! A provider's reasoning state, on its way through a client of another API and back.

use serde_json::{Value, json};
use toolwire::{Api, Gateway};

use crate::support::conversation::*;
use crate::support::trip::*;
use crate::support::{lines, value};

/// A turn with several thoughts, text and two calls, as the provider gives it and wants it back.
fn turn_of(provider: Api) -> Value {
    let arguments = json!({"count": 1});
    match provider {
        Api::Anthropic => json!([
            {"type": "thinking", "thinking": "First \"thought\".", "signature": "c2lnbmVk+/"},
            {"type": "redacted_thinking", "data": "hidden"},
            {"type": "text", "text": "Saving."},
            {"type": "thinking", "thinking": "", "signature": "second"},
            {"type": "tool_use", "id": "a", "name": "save", "input": arguments},
            {"type": "tool_use", "id": "b", "name": "save", "input": {}},
        ]),
        Api::OpenAiResponses => json!([
            {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "Hm."}], "encrypted_content": "sealed"},
            {"type": "function_call", "call_id": "a", "name": "save", "arguments": arguments.to_string()},
            {"type": "reasoning", "id": "rs_2", "summary": [], "encrypted_content": "sealed again"},
            {"type": "function_call", "call_id": "b", "name": "save", "arguments": "{}"},
        ]),
        Api::Gemini => json!([
            {"text": "Saving."},
            {"functionCall": {"name": "save", "args": arguments}, "thoughtSignature": "c2lnbmVk"},
            {"functionCall": {"name": "save", "args": {}}},
        ]),
        _ => {
            json!({"role": "assistant", "content": "Saving.", "reasoning": "In this very field.", "tool_calls": [
                {"id": "a", "type": "function", "function": {"name": "save", "arguments": arguments.to_string()}},
            ]})
        }
    }
}

fn body_of(provider: Api) -> String {
    let turn = turn_of(provider);
    match provider {
        Api::Anthropic => json!({"content": turn, "stop_reason": "tool_use"}),
        Api::OpenAiResponses => json!({"output": turn, "status": "completed"}),
        Api::Gemini => json!({"candidates": [{"content": {"role": "model", "parts": turn}, "finishReason": "STOP"}]}),
        _ => json!({"choices": [{"message": turn, "finish_reason": "tool_calls"}]}),
    }
    .to_string()
}

fn turn_in(provider: Api, request: &Value) -> Value {
    let history = request[history_key(provider)].as_array().unwrap();
    match provider {
        Api::Anthropic => history[1]["content"].clone(),
        Api::OpenAiResponses => history[1..]
            .iter()
            .take_while(|item| item["type"] != "function_call_output")
            .cloned()
            .collect(),
        Api::Gemini => history[1]["parts"].clone(),
        _ => history[1].clone(),
    }
}

/// The client's history after that turn.
fn history_after(client: Api, provider: Api, streams: bool) -> Value {
    let response =
        trip(&translating(provider), client, &request(client, streams), &[&body_of(provider)])
            .response(client);
    [user(client, "Go.")].into_iter().chain(response.turn().iter().map(value)).collect()
}

fn sent_with(gateway: &Gateway, client: Api, history: &Value) -> Value {
    let mut next = request(client, false);
    next[history_key(client)] = history.clone();
    trip(gateway, client, &next, &[]).request().clone()
}

fn unlike_pairs() -> impl Iterator<Item = (Api, Api)> {
    CLIENTS
        .into_iter()
        .flat_map(|client| CLIENTS.map(|provider| (client, provider)))
        .filter(|(one, other)| one != other)
}

#[test]
fn every_thought_comes_back_as_it_came_and_in_its_place() {
    for ((client, provider), streams) in
        unlike_pairs().flat_map(|pair| [(pair, false), (pair, true)])
    {
        let sent =
            sent_with(&translating(provider), client, &history_after(client, provider, streams));
        assert_eq!(turn_in(provider, &sent), turn_of(provider), "{client} {provider}");
        assert!(!sent.to_string().contains("tw01"), "{sent}");
    }
}

#[test]
fn a_history_that_version_1_wrote_keeps_opening() {
    let stored = lines(include_str!("fixtures/envelopes-v1.jsonl"));
    assert_eq!(stored.len(), unlike_pairs().count());
    for row in stored {
        let [client, provider] =
            ["client", "provider"].map(|key| row[key].as_str().unwrap().parse().unwrap());
        assert_eq!(
            turn_in(provider, &sent_with(&translating(provider), client, &row["history"])),
            turn_of(provider)
        );
    }
}

#[test]
fn state_that_is_damaged_or_for_another_api_is_never_sent_on() {
    for (client, provider) in unlike_pairs() {
        let history = history_after(client, provider, false);
        let damaged = ["tw01AAAA", "tw02"].map(|start| {
            serde_json::from_str(&history.to_string().replace("tw01", start)).unwrap()
        });
        let others =
            CLIENTS.into_iter().filter(|other| *other != provider).map(|other| (other, &history));
        for (api, history) in others.chain(damaged.iter().map(|history| (provider, history))) {
            let sent = sent_with(&translating(api), client, history).to_string();
            assert!(
                !["\"tw0", "__tw0", "c2lnbmVk", "sealed", "redacted"]
                    .iter()
                    .any(|word| sent.contains(word)),
                "{client} {provider} {api}: {sent}"
            );
            assert!(sent.contains(r#"count\":1"#) || sent.contains(r#"count":1"#), "{sent}");
        }
    }
}

#[test]
fn a_signature_is_read_in_the_alphabet_for_urls_too() {
    let mut history = history_after(Api::Gemini, Api::Anthropic, false);
    for part in history[1]["parts"].as_array_mut().unwrap() {
        if let Some(Value::String(signature)) = part.get_mut("thoughtSignature") {
            assert_eq!(signature.len() % 4, 0);
            *signature = signature.replace('+', "-").replace('/', "_");
        }
    }
    assert_eq!(
        turn_in(Api::Anthropic, &sent_with(&translating(Api::Anthropic), Api::Gemini, &history)),
        turn_of(Api::Anthropic)
    );
}

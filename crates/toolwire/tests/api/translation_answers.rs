//! What a client gets from a provider with another API.

use serde_json::{Value, json};
use toolwire::{Api, Gateway, Step, Stop};

use crate::support::conversation::Part::{Call, Text};
use crate::support::conversation::*;
use crate::support::target;
use crate::support::trip::*;

/// Each client with each provider of another API, whole and streamed.
fn ways() -> impl Iterator<Item = (Api, Api, bool)> {
    let providers = || modes().filter(|(api, _)| *api != Api::GeminiInteractions);
    CLIENTS.into_iter().flat_map(move |client| {
        providers()
            .filter(move |(api, _)| *api != client)
            .map(move |(api, streams)| (client, api, streams))
    })
}

fn strict_for(provider: Api) -> Gateway {
    translating(provider).target(&target("openai-strict"))
}

#[test]
fn text_and_calls_are_restored_for_every_pair() {
    let slip = WIRE.replace('3', "\"3\"");
    for (client, provider, streams) in ways() {
        // A provider may also ignore whether a stream was asked for, but a line of Ollama's looks like a body.
        for provider_streams in [streams, !streams && provider != Api::Ollama] {
            let given = answer(
                provider,
                &[
                    Text("Saving."),
                    Call("a", "notes_save", &slip),
                    Call("b", "notes_save", r#"{"count":1,"labels":null}"#),
                ],
            )
            .bytes(provider_streams);
            let trip = trip(&strict_for(provider), client, &request(client, streams), &[&given]);
            assert_eq!(
                calls_in(client, &trip.got),
                [["notes.save", SOURCE], ["notes.save", r#"{"count":1}"#]],
                "{client} {provider}"
            );
            let response = trip.response(client);
            assert_eq!((response.text(), response.stop()), ("Saving.", Stop::Finished));
            assert_ne!(response.calls()[0].id(), response.calls()[1].id());
            assert_eq!(
                trip.headers,
                pairs(&[(
                    "content-type",
                    if streams { "text/event-stream" } else { "application/json" }
                )])
            );
        }
    }
}

#[test]
fn a_call_that_was_cut_off_cannot_run() {
    for (client, provider, streams) in ways() {
        let given = Answer {
            is_cut_off: true,
            ..answer(provider, &[Call("a", "notes_save", r#"{"count":3}"#)])
        };
        let response = trip(
            &strict_for(provider),
            client,
            &request(client, streams),
            &[&given.bytes(streams)],
        )
        .response(client);
        assert_eq!(
            (response.calls()[0].name(), response.stop()),
            ("invalid", Stop::Length),
            "{client} {provider}"
        );
    }
}

#[test]
fn a_retry_and_a_structured_output_work_as_without_translation() {
    for (client, provider, streams) in ways() {
        let [wrong, right] = [&WIRE.replace('3', "0"), WIRE].map(|arguments| {
            answer(provider, &[Call("a", "notes_save", arguments)]).bytes(streams)
        });
        let retried = trip(
            &strict_for(provider).retries(1),
            client,
            &request(client, streams),
            &[&wrong, &right],
        );
        assert_eq!(calls_in(client, &retried.got), [["notes.save", SOURCE]], "{client} {provider}");

        let given = answer(provider, &[Text(WIRE)]).bytes(streams);
        let output = trip(
            &strict_for(provider),
            client,
            &asking_for_output(client, streams, &schema()),
            &[&given],
        );
        assert_eq!(output.response(client).text(), SOURCE, "{client} {provider}");
    }
}

#[test]
fn prompted_tools_work_as_without_translation() {
    let written =
        format!("<tool_call>\n{{\"name\": \"notes_save\", \"arguments\": {WIRE}}}\n</tool_call>");
    for (client, provider, streams) in ways() {
        let given = answer(provider, &[Text(&written)]).bytes(streams);
        let trip = trip(
            &strict_for(provider).prompt_tools(true),
            client,
            &request(client, streams),
            &[&given],
        );
        assert!(
            trip.request().to_string().contains("<tools>") && trip.request()["tools"].is_null()
        );
        assert_eq!(calls_in(client, &trip.got), [["notes.save", SOURCE]], "{client} {provider}");
    }
}

#[test]
fn ids_are_new_to_the_conversation_even_if_the_provider_s_are_not() {
    let given = answer(Api::OpenAiChat, &[Call("call_0", "notes_save", SOURCE)]).bytes(false);
    let (mut asked, mut ids) = (request(Api::Anthropic, false), std::collections::BTreeSet::new());
    for _ in 0..3 {
        let got: Value = serde_json::from_str(
            &trip(&translating(Api::OpenAiChat), Api::Anthropic, &asked, &[&given]).got,
        )
        .unwrap();
        let id = &got["content"][0]["id"];
        assert!(ids.insert(got["id"].to_string()) && ids.insert(id.to_string()), "{got}");
        let result = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "ok"}]});
        asked["messages"]
            .as_array_mut()
            .unwrap()
            .extend([json!({"role": "assistant", "content": got["content"]}), result]);
    }
}

#[test]
fn an_answer_that_stops_short_is_an_error() {
    for (client, provider, streams) in ways() {
        let frames = answer(provider, &[Text("Half of it")]).frames();
        let with_text = frames.iter().position(|frame| frame.contains("Ha")).unwrap();
        let trip = trip(
            &translating(provider),
            client,
            &bare_request(client, streams),
            &[&frames[..=with_text].concat()],
        );
        // A line of Ollama's alone may be a whole body.
        if streams || provider != Api::Ollama {
            assert_eq!(
                trip.status,
                if streams { 200 } else { 502 },
                "{client} {provider}: {}",
                trip.got
            );
            assert!(
                trip.got.contains("stopped before its end") && !trip.got.contains("message_stop"),
                "{}",
                trip.got
            );
        }
    }
}

fn error_for(client: Api, status: u16, error: Value) -> (u16, Value, toolwire::Headers) {
    let body = json!({"error": error}).to_string();
    let trip = trip_to(
        &translating(Api::OpenAiChat),
        "http://host",
        path(client, false),
        &[],
        &bare_request(client, false),
        &[(status, &body)],
    );
    (trip.status, serde_json::from_str::<Value>(&trip.got).unwrap()["error"].clone(), trip.headers)
}

#[test]
fn an_overflow_has_the_wording_on_which_the_client_acts() {
    const LOWER: &str = "input length and `max_tokens` exceed context limit: ";
    for (given, expected) in [
        (
            "the request exceeds the available context size",
            "prompt is too long: the request".to_owned(),
        ),
        (
            "This model's maximum context length is 32768 tokens. However, you requested 40000 tokens (8000 in the messages, 32000 in the completion).",
            format!("{LOWER}8000 + 32000 > 32768"),
        ),
        (
            "This model's maximum context length is 32768 tokens. However, you requested 64000 tokens (32000 in the messages, 32000 in the completion).",
            "prompt is too long".to_owned(),
        ),
        (
            "'max_tokens' or 'max_completion_tokens' is too large: 32000. This model's maximum context length is 16384 tokens and your request has 900 input tokens",
            format!("{LOWER}900 + 32000 > 16384"),
        ),
        (
            "max_tokens is too large: 128000. This model supports at most 16384 completion tokens",
            format!("{LOWER}0 + 128000 > 16384"),
        ),
        (
            "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
            format!("{LOWER}0 + 8193 > 8192"),
        ),
    ] {
        let (status, error, _) = error_for(Api::Anthropic, 500, json!({"message": given}));
        assert!(
            status == 400 && error["message"].as_str().unwrap().starts_with(&expected),
            "{error}"
        );
    }
    assert_eq!(
        error_for(
            Api::OpenAiResponses,
            400,
            json!({"message": "Input is too long for requested model"})
        )
        .1["code"],
        "context_length_exceeded"
    );
}

#[test]
fn codex_is_told_to_wait_only_where_waiting_helps() {
    let (status, error, headers) = error_for(
        Api::OpenAiResponses,
        429,
        json!({"message": "Slow down, and reduce the length of the messages."}),
    );
    assert_eq!(
        (status, &error["code"], &*headers[1].0),
        (429, &json!("rate_limit_exceeded"), "retry-after")
    );
    let (_, error, headers) = error_for(
        Api::OpenAiResponses,
        429,
        json!({"message": "No credit.", "code": "insufficient_quota"}),
    );
    assert_eq!((&error["code"], headers.len()), (&json!("insufficient_quota"), 1));

    let (.., headers) = error_for(
        Api::Anthropic,
        429,
        json!({"message": "Wait.", "details": [{"retryDelay": "36.2s"}]}),
    );
    assert_eq!(headers[1], ("retry-after".into(), "37".into()));

    let overloaded = events([
        json!({"type": "error", "error": {"type": "rate_limit_error", "message": "Busy."}}),
    ]);
    let trip = trip(
        &translating(Api::Anthropic),
        Api::OpenAiResponses,
        &bare_request(Api::OpenAiResponses, true),
        &[&overloaded],
    );
    assert!(
        trip.got.contains("event: response.failed")
            && trip.got.contains(r#""error":{"code":"rate_limit_exceeded","message":"Busy."}"#),
        "{}",
        trip.got
    );
}

#[test]
fn a_silent_provider_s_client_gets_keep_alives_of_its_own_api() {
    for client in [Api::Anthropic, Api::OpenAiResponses, Api::Gemini] {
        let body = bare_request(client, true).to_string();
        let mut driver = translating(Api::OpenAiChat).drive(
            "http://host",
            path(client, true),
            Vec::new(),
            body.as_bytes(),
        );
        driver.step();
        driver.answered(200, Vec::new());
        let [mut got, second] = [driver.keep_alive(), driver.keep_alive()];
        assert!(!second.is_empty());
        got.extend(second);
        driver.received(answer(Api::OpenAiChat, &[Text("Late.")]).bytes(true).as_bytes());
        driver.ended();
        loop {
            match driver.step() {
                Step::Emit(bytes) => got.extend(bytes),
                Step::Done => break,
                _ => {}
            }
        }
        assert_eq!(toolwire::Response::parse(client, &got).unwrap().text(), "Late.");
    }
}

#[test]
fn gemini_s_stream_is_an_array_unless_events_are_asked_for() {
    let given = answer(Api::OpenAiChat, &[Text("Hello there.")]).bytes(true);
    let trip = trip_to(
        &translating(Api::OpenAiChat),
        "http://host",
        "/v1beta/models/m:streamGenerateContent",
        &[],
        &bare_request(Api::Gemini, false),
        &[(200, &given)],
    );
    let chunks: Vec<Value> = serde_json::from_str(&trip.got).unwrap();
    assert_eq!(chunks.last().unwrap()["candidates"][0]["finishReason"], "STOP");
    assert_eq!(trip.response(Api::Gemini).text(), "Hello there.");
}

#[test]
fn a_wrong_attempt_that_breaks_off_after_its_reason_still_arrives_whole() {
    let given = answer(Api::Anthropic, &[Call("a", "nobody", "{}")]).frames();
    let broken = given[..given.len() - 1].concat() + r#"data: {"input": {"#;
    let trip = trip(
        &translating(Api::Anthropic).retries(1),
        Api::OpenAiChat,
        &request(Api::OpenAiChat, false),
        &[&broken],
    );
    assert_eq!((trip.status, calls_in(Api::OpenAiChat, &trip.got).len()), (200, 1));
}

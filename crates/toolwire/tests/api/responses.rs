//! Responses and streams. Each API's fixture tells one story: reasoning, text, and two calls.

use serde_json::{Value, json};
use toolwire::{Api, Call, Delta, Error, ErrorCode, Response, ResponseStream, Schema};

use crate::support::{model_apis, target};

fn story(api: Api) -> String {
    let path = format!("{}/tests/api/fixtures/streams/{api}.txt", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

fn expected_calls() -> [Call; 2] {
    [
        Call::new("weather", r#"{"city":"Tromsø"}"#).with_id("a"),
        Call::new("clock", "{}").with_id("b"),
    ]
}

fn in_pieces(api: Api, bytes: &[u8], size: usize) -> Result<(Response, Vec<Delta>), Error> {
    let (mut stream, mut deltas) = (ResponseStream::new(api), Vec::new());
    for piece in bytes.chunks(size) {
        deltas.extend(stream.push(piece)?);
    }
    Ok((stream.finish()?, deltas))
}

fn frame(header: &str, kind: &str, payload: &Value) -> Vec<u8> {
    let headers =
        [&[header.len() as u8], header.as_bytes(), &[7, 0, kind.len() as u8], kind.as_bytes()]
            .concat();
    let payload = payload.to_string();
    let mut bytes = [16 + headers.len() + payload.len(), headers.len()]
        .map(|n| (n as u32).to_be_bytes())
        .concat();
    bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
    bytes.extend([&headers, payload.as_bytes()].concat());
    bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
    bytes
}

fn binary_story() -> Vec<u8> {
    let events = crate::support::lines(&story(Api::Bedrock));
    let events = events.iter().flat_map(|event| event.as_object().unwrap());
    events.flat_map(|(kind, payload)| frame(":event-type", kind, payload)).collect()
}

fn chat_stream(deltas: Value, reason: &str) -> Response {
    let chunk = |calls: &Value| {
        format!("data: {}\n\n", json!({"choices": [{"delta": {"tool_calls": calls}}]}))
    };
    let end = json!({"choices": [{"delta": {}, "finish_reason": reason}]});
    let chunks: String = deltas.as_array().unwrap().iter().map(chunk).collect();
    Response::parse(Api::OpenAiChat, format!("{chunks}data: {end}")).unwrap()
}

fn completeness(response: &Response) -> Vec<bool> {
    response.calls().iter().map(Call::is_complete).collect()
}

#[test]
fn a_stream_gives_the_same_wherever_it_is_split() {
    let line_ends =
        |api| ["\n", "\r\n", "\r"].map(|end| (api, story(api).replace('\n', end).into_bytes()));
    for (api, bytes) in model_apis().flat_map(line_ends).chain([(Api::Bedrock, binary_story())]) {
        let (whole, deltas) = in_pieces(api, &bytes, bytes.len()).unwrap();
        assert_eq!((whole.calls(), whole.text()), (&expected_calls()[..], "Looking."), "{api}");
        for size in 1..40 {
            let (split, split_deltas) = in_pieces(api, &bytes, size).unwrap();
            assert_eq!(
                (split.calls(), split.turn(), &split_deltas),
                (whole.calls(), whole.turn(), &deltas)
            );
        }
    }
}

#[test]
fn the_turn_to_replay_keeps_signatures_reasoning_and_unknown_fields() {
    let show =
        |api| format!("# {api}\n{:#}\n", json!(Response::parse(api, story(api)).unwrap().turn()));
    insta::assert_snapshot!(model_apis().map(show).collect::<String>());
}

#[test]
fn a_whole_body_reads_as_its_stream_does() {
    for api in model_apis() {
        let streamed = Response::parse(api, story(api)).unwrap();
        let turn = json!(streamed.turn());
        let body = match api {
            Api::OpenAiResponses => json!({"status": "completed", "output": turn}),
            Api::Anthropic => json!({"content": turn[0]["content"], "stop_reason": "tool_use"}),
            Api::Gemini => json!({"candidates": [{"content": turn[0], "finishReason": "STOP"}]}),
            Api::GeminiInteractions => json!({"status": "requires_action", "steps": turn}),
            Api::Bedrock => json!({"output": {"message": turn[0]}, "stopReason": "tool_use"}),
            Api::Ollama => json!({"message": turn[0], "done": true}),
            Api::Cohere => json!({"message": turn[0], "finish_reason": "TOOL_CALL"}),
            _ => json!({"choices": [{"message": turn[0], "finish_reason": "stop"}]}),
        };
        let whole = Response::parse(api, format!("\u{FEFF}{body:#}")).unwrap();
        assert_eq!((whole.calls(), whole.turn()), (streamed.calls(), streamed.turn()), "{api}");
    }
}

#[test]
fn deltas_add_up_to_the_text_and_the_arguments() {
    for api in model_apis() {
        let (mut text, mut arguments, mut names) = (String::new(), String::new(), Vec::new());
        for delta in in_pieces(api, story(api).as_bytes(), 7).unwrap().1 {
            match delta {
                Delta::Text(more) => text += &more,
                Delta::Call(number, name) => names.push(format!("{number} {name}")),
                Delta::Arguments(0, more) => arguments += &more,
                _ => {}
            }
        }
        assert_eq!((&*text, &*arguments), ("Looking.", expected_calls()[0].arguments()), "{api}");
        assert_eq!(names, ["0 weather", "1 clock"], "{api}");
    }
}

#[test]
fn a_stream_that_just_stops_never_gives_fewer_or_shorter_calls() {
    let stories = model_apis().map(|api| (api, story(api).into_bytes()));
    for (api, bytes) in stories.chain([(Api::Bedrock, binary_story())]) {
        for end in (0..bytes.len()).step_by(3) {
            match Response::parse(api, &bytes[..end]) {
                Ok(response) => assert_eq!(response.calls(), expected_calls(), "{api} at {end}"),
                Err(error) => {
                    assert_eq!(error.code(), ErrorCode::InvalidResponse, "{api}: {error}")
                }
            }
        }
    }
}

#[test]
fn a_call_that_ran_out_of_tokens_is_incomplete_though_it_parses() {
    let endings = [
        (r#"reason":"tool_calls""#, r#"reason":"length""#),
        (r#"{"status":"completed""#, r#"{"status":"incomplete""#),
        (r#"eason":"tool_use""#, r#"eason":"max_tokens""#),
        ("STOP", "MAX_TOKENS"),
        ("requires_action", "incomplete"),
        (r#"reason":"stop""#, r#"reason":"length""#),
        ("TOOL_CALL", "MAX_TOKENS"),
    ];
    let output = Schema::parse("a?").unwrap().output(&target("gemini")).unwrap();
    for api in model_apis() {
        let cut = endings.iter().fold(story(api), |story, (from, to)| story.replace(from, to));
        let response = Response::parse(api, cut).unwrap();
        assert_eq!(completeness(&response), [true, false], "{api}");
        assert_eq!(output.decode_response(&response).unwrap_err().code(), ErrorCode::Truncated);
    }
}

#[test]
fn no_call_of_a_malformed_turn_is_complete() {
    let cases = [
        (Api::Anthropic, r#"eason":"tool_use"#, r#"eason":"schema_enforcement_failed"#),
        (Api::Bedrock, r#"eason":"tool_use"#, r#"eason":"malformed_tool_use"#),
        (Api::Gemini, "STOP", "UNEXPECTED_TOOL_CALL"),
    ];
    for (api, from, to) in cases {
        assert_eq!(
            completeness(&Response::parse(api, story(api).replace(from, to)).unwrap()),
            [false, false]
        );
    }
    let unstopped =
        story(Api::Anthropic).replace(r#"{"type":"content_block_stop","index":5}"#, "{}");
    assert_eq!(completeness(&Response::parse(Api::Anthropic, unstopped).unwrap()), [true, false]);
}

#[test]
fn cut_off_arguments_are_found_whatever_the_finish_reason_and_not_replayed() {
    let response = chat_stream(
        json!([[{"id": "a", "function": {"name": "f", "arguments": "{\"a\": \"x"}}]]),
        "tool_calls",
    );
    assert_eq!(response.calls(), [Call::new("f", "{\"a\": \"x").with_id("a").incomplete()]);
    assert_eq!(json!(response.turn())[0]["tool_calls"][0]["function"]["arguments"], "{}");
}

#[test]
fn compatible_servers_may_leave_out_ids_and_indices_or_interleave() {
    let piece = |index: usize, name: &str, text: &str| json!([{"index": index, "function": {"name": name, "arguments": text}}]);
    let whole = |text: &str| json!([{"id": "", "function": {"name": "f", "arguments": text}}]);
    let streams = [
        json!([
            piece(0, "f", "{\"n\":"),
            piece(1, "f", "{\"n\":"),
            piece(0, "f", "1}"),
            piece(1, "", "2}")
        ]),
        json!([whole("{\"n\":1}"), whole("{\"n\":2}")]),
        json!([piece(0, "f", "{\"n\":1}"), piece(0, "f", "{\"n\":2}")]),
    ];
    for stream in streams {
        let response = chat_stream(stream, "stop");
        let [first, second] = response.calls() else { panic!("{response:?}") };
        assert_eq!(
            [first, second].map(|call| (call.name(), call.arguments())),
            [("f", "{\"n\":1}"), ("f", "{\"n\":2}")]
        );
        assert!(first.id() != second.id() && first.id().unwrap().len() == 9);
        assert_eq!(json!(response.turn())[0]["tool_calls"][1]["id"], second.id().unwrap());
    }
}

#[test]
fn an_error_quotes_the_provider() {
    let bodies = [
        json!({"error": {"message": "Too busy", "type": "server_error"}}),
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Too busy"}}),
        json!([{"error": {"code": 503, "message": "Too busy", "status": "UNAVAILABLE"}}]),
        json!({"error": "Too busy"}),
        json!({"message": "Too busy"}),
        json!({"detail": [{"msg": "Too busy"}]}),
    ];
    for (api, body) in model_apis().flat_map(|api| bodies.iter().map(move |body| (api, body))) {
        let story = story(api);
        let head: Vec<&str> = story.split_inclusive('\n').take(4).collect();
        let event =
            if story.starts_with('{') { body.to_string() } else { format!("\ndata: {body}\n\n") };
        for bytes in [body.to_string(), head.concat() + &event] {
            let error = Response::parse(api, bytes).unwrap_err();
            assert_eq!(error.code(), ErrorCode::ProviderError, "{api}: {error}");
            assert!(error.message().contains("Too busy"), "{error}");
        }
        assert!(
            Response::parse(api, "<h1>502 Bad Gateway</h1>")
                .unwrap_err()
                .message()
                .contains("502 Bad Gateway")
        );
    }
    let exception =
        frame(":exception-type", "throttlingException", &json!({"message": "Too busy"}));
    assert_eq!(
        Response::parse(Api::Bedrock, exception).unwrap_err().message(),
        "the provider says: Too busy (throttlingException)"
    );
}

#[test]
fn a_damaged_frame_is_refused() {
    let bytes = binary_story();
    for at in 1..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1;
        assert_eq!(
            Response::parse(Api::Bedrock, damaged).unwrap_err().code(),
            ErrorCode::InvalidResponse
        );
    }
}

#[test]
fn a_refusal_is_no_structured_output() {
    let output = Schema::parse("a").unwrap().output(&target("openai-strict")).unwrap();
    let decode = |message: Value| {
        let body = json!({"choices": [{"message": message, "finish_reason": "stop"}]});
        output.decode_response(&Response::parse(Api::OpenAiChat, body.to_string()).unwrap())
    };
    assert_eq!(
        decode(json!({"content": "{\"a\":\"x\"}"})).unwrap().value().to_string(),
        r#"{"a":"x"}"#
    );
    let error = decode(json!({"content": null, "refusal": "I cannot."})).unwrap_err();
    assert_eq!(
        (error.code(), error.message()),
        (ErrorCode::Refused, "the model gave no answer: I cannot.")
    );
}

#[test]
fn a_piece_may_bring_a_fresh_id_or_half_an_emoji() {
    let piece = |id: &str, name: &str, text: &str| {
        format!(
            r#"data: {{"choices": [{{"delta": {{"tool_calls": [{{"index": 0, "id": "{id}", "function": {{"name": "{name}", "arguments": "{text}"}}}}]}}}}]}}"#
        )
    };
    let events = [
        piece("a", "f", r#"{\"a\":\"\ud83d"#),
        piece("b", "", r#"\ude00\"}"#),
        "data: [DONE]".into(),
    ];
    let response = Response::parse(Api::OpenAiChat, events.join("\n\n")).unwrap();
    assert_eq!(response.calls(), [Call::new("f", r#"{"a":"😀"}"#).with_id("a")]);

    let unfinished =
        Response::parse(Api::OpenAiChat, piece("a", "f", "") + "\n\ndata: [DONE]").unwrap();
    assert_eq!(completeness(&unfinished), [false]);
}

fn pieces(pieces: &[Value]) -> Response {
    chat_stream(pieces.iter().map(|piece| json!([piece])).collect(), "tool_calls")
}

fn first_piece(index: usize, id: &str, arguments: impl Into<Value>) -> Value {
    json!({"index": index, "id": id, "function": {"name": "f", "arguments": arguments.into()}})
}

fn next_piece(index: usize, arguments: impl Into<Value>) -> Value {
    json!({"index": index, "function": {"arguments": arguments.into()}})
}

#[test]
fn arguments_that_are_resent_or_misnumbered_come_out_as_they_were_meant() {
    let streams = [
        [
            first_piece(0, "a", json!({"q": "x"})),
            next_piece(0, json!({"q": "xy"})),
            next_piece(0, ""),
        ],
        [
            first_piece(0, "a", r#"{"q":"x"#),
            next_piece(0, r#"{"q":"xy"#),
            next_piece(0, r#"{"q":"xy"}"#),
        ],
        [first_piece(0, "a", ""), next_piece(1, r#"{"q":"#), next_piece(2, r#""xy"}"#)],
        [
            first_piece(0, "a", r#"{"q":"xy"}"#),
            first_piece(1, "a", r#"{"q":"xy"}"#),
            json!({"index": 2, "id": "b"}),
        ],
    ];
    for stream in streams {
        assert_eq!(pieces(&stream).calls(), [Call::new("f", r#"{"q":"xy"}"#).with_id("a")]);
    }
    let cut_off = pieces(&[first_piece(0, "a", r#"{"q":"#), next_piece(0, r#"{"q":1}"#)]);
    assert_eq!(completeness(&cut_off), [false]);
}

#[test]
fn the_turn_has_distinct_ids_and_arguments_that_are_objects() {
    let response = pieces(&[first_piece(0, "a", "{'q': 1}"), first_piece(1, "a", "nonsense")]);
    let (calls, turn) = (response.calls(), json!(response.turn()));
    assert_eq!(calls[0].arguments(), "{'q': 1}");
    assert_ne!(calls[0].id(), calls[1].id());
    for (index, arguments) in [r#"{"q":1}"#, "{}"].into_iter().enumerate() {
        let replayed = &turn[0]["tool_calls"][index];
        assert_eq!(replayed["id"].as_str(), calls[index].id());
        assert_eq!(replayed["function"]["arguments"], arguments);
    }
}

#[test]
fn usage_counts_cached_and_reasoning_tokens_on_every_api() {
    let anthropic = [
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 3, "cache_read_input_tokens": 7, "output_tokens": 1}}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": null, "output_tokens": 5}}),
    ];
    let chat = json!({"choices": [{"message": {}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 10, "completion_tokens": 5}});
    let cases = [
        (Api::OpenAiChat, "stop", chat.clone()),
        (Api::Mistral, "stop", chat),
        (Api::Anthropic, "end_turn", json!(anthropic)),
        (
            Api::OpenAiResponses,
            "completed",
            json!({"type": "response.completed", "response": {"status": "completed", "usage": {"input_tokens": 10, "output_tokens": 5}}}),
        ),
        (
            Api::Gemini,
            "STOP",
            json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 2, "thoughtsTokenCount": 3}}),
        ),
        (
            Api::GeminiInteractions,
            "completed",
            json!({"status": "completed", "steps": [], "usage": {"total_input_tokens": 10, "total_output_tokens": 2, "total_thought_tokens": 3}}),
        ),
        (
            Api::Bedrock,
            "end_turn",
            json!([{"messageStop": {"stopReason": "end_turn"}}, {"metadata": {"usage": {"inputTokens": 4, "cacheReadInputTokens": 6, "outputTokens": 5}}}]),
        ),
        (
            Api::Ollama,
            "stop",
            json!({"message": {}, "done": true, "done_reason": "stop", "prompt_eval_count": 10, "eval_count": 5}),
        ),
        (
            Api::Cohere,
            "COMPLETE",
            json!({"message": {}, "finish_reason": "COMPLETE", "usage": {"tokens": {"input_tokens": 10.0, "output_tokens": 5.0}}}),
        ),
    ];
    for (api, reason, body) in cases {
        let response = Response::parse(api, body.to_string()).unwrap();
        let usage = response.usage().unwrap();
        assert_eq!(
            (usage.input_tokens(), usage.output_tokens(), response.stop_reason()),
            (10, 5, reason),
            "{api}"
        );
    }
    assert!(chat_stream(json!([]), "stop").usage().is_none());
}

//! When a stream's events reach the client, and in which order and framing.

use serde_json::{Value, json};
use toolwire::{Api, Exchange, Fate, Response};

use crate::support::conversation::Part::{Call, Text};
use crate::support::conversation::*;

fn begin(api: Api) -> Exchange {
    start(&strict(), api, true, &request(api, true)).0
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

#[test]
fn text_is_not_delayed_even_after_a_call() {
    for api in apis() {
        let mut exchange = begin(api);
        let mut got = String::new();
        for frame in answer(api, &[Text("§§"), Call("a", "notes_save", WIRE), Text("§§")]).frames()
        {
            let sent = text(exchange.push(&frame).unwrap());
            assert!(
                !frame.contains("\"§\"") || sent.ends_with(&frame),
                "{api}: {frame} gave {sent}"
            );
            got += &sent;
        }
        got += &text(exchange.finish().unwrap().bytes().to_vec());
        assert_eq!(calls_in(api, &got), [["notes.save", SOURCE]]);
    }
}

#[test]
fn blocks_keep_their_order() {
    let parts = [Call("a", "notes_save", WIRE), Text("And"), Call("b", "notes_save", WIRE)];
    let mut frames = answer(Api::Anthropic, &parts).frames();
    // The text begins while the first call is still open.
    frames.swap(4, 5);
    let got = relay(&mut begin(Api::Anthropic), frames.concat());
    let starts = got.lines().filter(|line| line.contains("\"content_block_start\""));
    let indexes: Vec<Value> = starts
        .map(|line| serde_json::from_str::<Value>(&line[6..]).unwrap()["index"].clone())
        .collect();
    assert_eq!(indexes, [0, 1, 2]);
}

#[test]
fn each_api_s_events_for_a_call() {
    let parts = [Text("Hi"), Call("a", "notes_save", WIRE), Call("b", "notes_save", "{\"count")];
    let streams = apis().map(|api| {
        let (mut exchange, frames) = (begin(api), answer(api, &parts).frames());
        let opening = text(exchange.push(&frames[0]).unwrap()) + &text(exchange.keep_alive());
        format!("# {api}\n{opening}{}", relay(&mut exchange, frames[1..].concat()))
    });
    insta::assert_snapshot!(streams.collect::<String>().replace("\n\n", "\n"));
}

#[test]
fn keep_alives_add_nothing_and_stand_only_inside_a_stream() {
    for api in apis() {
        let (mut exchange, mut got) = (begin(api), Vec::new());
        assert!(exchange.keep_alive().is_empty());
        for frame in answer(api, &[Text("Hi."), Call("a", "notes_save", WIRE)]).frames() {
            got.extend([exchange.push(frame).unwrap(), exchange.keep_alive()].concat());
        }
        assert!(exchange.keep_alive().is_empty());
        let got = text(got);
        assert!(!got.lines().any(|line| line.starts_with(':')));
        assert_eq!(
            (Response::parse(api, &got).unwrap().text(), calls_in(api, &got).len()),
            ("Hi.", 1)
        );
    }
}

#[test]
fn a_stream_that_just_stops_gives_no_call_that_was_open() {
    for api in apis().filter(|api| ![Api::Gemini, Api::Ollama].contains(api)) {
        let mut exchange = begin(api);
        // All the arguments have come, but nothing has said so.
        let got = relay(
            &mut exchange,
            answer(api, &[Call("a", "notes_save", WIRE)]).frames()[..4].concat(),
        );
        assert_eq!(exchange.report().calls().next().unwrap().fate(), Fate::Withheld, "{api}");
        assert!(!got.contains(r#""name":"notes"#), "{got}");
    }
}

#[test]
fn a_provider_s_error_passes_and_the_open_call_before_it_cannot_run() {
    let error =
        "event: error\ndata: {\"type\": \"error\", \"error\": {\"message\": \"Overloaded\"}}\n\n";
    let frames = answer(Api::Anthropic, &[Call("a", "notes_save", WIRE)]).frames();
    let got = relay(&mut begin(Api::Anthropic), frames[..4].concat() + error);
    assert!(got.ends_with(error) && !got.contains(r#""name":"notes"#), "{got}");
}

#[test]
fn a_chunk_with_text_a_call_and_the_end_loses_none_of_them() {
    let call =
        json!({"index": 0, "id": "a", "function": {"name": "notes_save", "arguments": WIRE}});
    let mut all = chunk(json!({"role": "assistant", "content": "Hi.", "tool_calls": [call]}));
    (all["choices"][0]["finish_reason"], all["usage"]) =
        (json!("tool_calls"), json!({"prompt_tokens": 7}));
    let got = relay(&mut begin(Api::OpenAiChat), events([all]));
    let response = Response::parse(Api::OpenAiChat, &got).unwrap();
    assert_eq!(
        (response.text(), response.calls()[0].arguments(), response.stop_reason()),
        ("Hi.", SOURCE, "tool_calls")
    );
    assert_eq!([got.matches("assistant").count(), got.matches("prompt_tokens").count()], [1, 1]);
}

#[test]
fn gemini_s_array_stays_an_array() {
    let frames = answer(Api::Gemini, &[Text("Hi."), Call("a", "notes_save", WIRE)]).frames();
    let values: Vec<&str> = frames.iter().map(|frame| frame[6..].trim()).collect();
    let got = relay(&mut begin(Api::Gemini), format!("[{}]", values.join(",\r\n")));
    assert_eq!(serde_json::from_str::<Vec<Value>>(&got).unwrap().len(), 4);
    assert_eq!(calls_in(Api::Gemini, &got), [["notes.save", SOURCE]]);
}

/// Everything that the client and the provider see of two attempts, with the answer split at random.
fn seen(
    api: Api,
    streams: bool,
    answers: [&[u8]; 2],
    mut size: impl FnMut() -> usize,
) -> (Vec<u8>, String) {
    let (mut exchange, mut got) =
        (start(&strict().retries(1), api, streams, &request(api, streams)).0, Vec::new());
    for mut rest in answers {
        while !rest.is_empty() {
            got.extend(
                exchange
                    .push(rest.split_off(..size().min(rest.len())).unwrap())
                    .unwrap_or_default(),
            );
        }
        let Ok(ending) = exchange.finish() else {
            let earlier = exchange.give_up();
            // A whole response is collected before it is sent, so an error takes its place.
            got.retain(|_| streams || earlier.is_some());
            got.extend(earlier.unwrap_or_else(|| exchange.fail(502, "No.")));
            break;
        };
        got.extend(ending.bytes());
        let Some(retry) = ending.retry() else { break };
        got.extend(retry);
    }
    (got, exchange.report().to_string())
}

#[test]
fn the_result_does_not_depend_on_where_an_answer_is_split() {
    let invalid = WIRE.replace('3', "0");
    let choices = [
        Text("naïve 日本"),
        Call("a", "notes_save", WIRE),
        Call("b", "notes_save", &invalid),
        Call("c", "notes_save", "{\"co"),
        Call("d", "other", "{}"),
    ];
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        for (api, streams) in modes() {
            let [first, second] = [(); 2].map(|()| {
                let parts: Vec<_> = (0..random.usize(0..5))
                    .map(|_| choices[random.usize(..choices.len())])
                    .collect();
                let text = Answer { is_cut_off: random.u8(..5) == 0, ..answer(api, &parts) }
                    .bytes(streams);
                let mut bytes = (["", "\n", "\u{FEFF}"][random.usize(..3)].to_owned()
                    + &text.replace('\n', ["\n", "\r\n"][random.usize(..2)]))
                    .into_bytes();
                match random.u8(..8) {
                    0 => bytes.truncate(random.usize(..bytes.len())),
                    1 => _ = bytes.remove(random.usize(..bytes.len())),
                    _ => {}
                }
                bytes
            });
            let whole = seen(api, streams, [&first, &second], || usize::MAX);
            for most in [1, 7, 90] {
                let split = seen(api, streams, [&first, &second], || random.usize(1..=most));
                assert_eq!(
                    (String::from_utf8_lossy(&split.0), &split.1),
                    (String::from_utf8_lossy(&whole.0), &whole.1),
                    "{api}, seed {seed}"
                );
            }
        }
    }
}

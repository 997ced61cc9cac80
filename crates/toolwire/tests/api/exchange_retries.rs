//! Asking the model again, unseen by the client.

use serde_json::{Value, json};
use toolwire::{Api, Exchange, Fate, Response};

use crate::support::conversation::Part::{Call, Text};
use crate::support::conversation::*;

const INVALID: &str = r#"{"count":0,"labels":null}"#;
const WRONG: [Part<'_>; 3] =
    [Text("First. "), Call("a", "notes_save", WIRE), Call("b", "notes_save", INVALID)];

/// What the client gets of an attempt, and the next request.
fn attempt(exchange: &mut Exchange, answer: String) -> (String, Option<Value>) {
    let (bytes, ending) = (exchange.push(answer).unwrap(), exchange.finish().unwrap());
    let got = String::from_utf8([&bytes, ending.bytes()].concat()).unwrap();
    (got, ending.retry().map(|next| serde_json::from_slice(next).unwrap()))
}

fn can_retry(&(api, streams): &(Api, bool)) -> bool {
    !(streams && [Api::OpenAiResponses, Api::GeminiInteractions].contains(&api))
}

#[test]
fn the_client_gets_one_answer_with_only_the_last_attempt_s_calls() {
    for (api, streams) in modes().filter(can_retry) {
        let (mut exchange, first) =
            start(&strict().retries(2), api, streams, &request(api, streams));
        let (begun, next) = attempt(&mut exchange, answer(api, &WRONG).bytes(streams));
        let (next, key) = (next.unwrap(), history_key(api));
        assert_eq!((&next["tools"], &next[key][0]), (&first["tools"], &first[key][0]));
        assert!(
            next.to_string().contains("/count: expected at least 1")
                && next.to_string().contains("was not run"),
            "{next}"
        );

        let got = begun
            + &relay(
                &mut exchange,
                answer(api, &[Text("Second."), Call("c", "notes_save", WIRE)]).bytes(streams),
            );
        assert_eq!(calls_in(api, &got), [["notes.save", SOURCE]], "{got}");
        assert_eq!(
            Response::parse(api, &got).unwrap().text(),
            if streams { "First. Second." } else { "Second." }
        );
        assert!(
            ["\"message_start\"", "messageStart", "\"message-start\"", "[DONE]"]
                .iter()
                .all(|once| got.matches(once).count() <= 1)
        );
        assert!(api != Api::OpenAiChat || got.matches("assistant").count() == 1);
        assert!(
            !(api == Api::Anthropic && streams)
                || got.contains(r#""index":2,"content_block":{"type":"tool_use""#),
            "{got}"
        );
        let fates: Vec<Fate> = exchange.report().calls().map(|call| call.fate()).collect();
        assert_eq!(fates, [Fate::Retried, Fate::Retried, Fate::Valid]);
    }
}

#[test]
fn the_last_attempt_goes_to_the_client_and_the_report_has_the_total() {
    let api = Api::OpenAiChat;
    let (mut exchange, _) = start(&strict().retries(1), api, false, &request(api, false));
    assert!(attempt(&mut exchange, answer(api, &WRONG).bytes(false)).1.is_some());
    let got = relay(&mut exchange, answer(api, &WRONG).bytes(false));
    assert_eq!(calls_in(api, &got)[1], ["notes.save", r#"{"count":0}"#]);
    assert_eq!(Response::parse(api, got).unwrap().usage().unwrap().input_tokens(), 10);
    assert_eq!((exchange.report().retries(), exchange.report().input_tokens()), (1, 20));
}

#[test]
fn a_retry_that_fails_leaves_the_answer_as_without_it() {
    for (api, streams) in modes().filter(can_retry) {
        let begin =
            |retries| start(&strict().retries(retries), api, streams, &request(api, streams)).0;
        let (mut exchange, given) = (begin(1), answer(api, &WRONG).bytes(streams));
        let (begun, _) = attempt(&mut exchange, given.clone());
        assert_eq!(
            begun + str::from_utf8(&exchange.give_up().unwrap()).unwrap(),
            relay(&mut begin(0), given)
        );
        assert_eq!(
            exchange.report().calls().map(|call| call.fate()).collect::<Vec<_>>(),
            [Fate::Valid, Fate::Invalid]
        );
    }
}

#[test]
fn there_is_no_retry_where_it_would_break_the_conversation() {
    let claude = toolwire::Gateway::new().target(&"anthropic-strict".parse().unwrap()).retries(1);
    let cases = [
        (Api::OpenAiResponses, true, json!({})),
        (Api::GeminiInteractions, true, json!({})),
        (Api::OpenAiResponses, false, json!({"conversation": "conv_1"})),
        (Api::Anthropic, false, json!({"thinking": {"type": "adaptive"}})),
        (
            Api::Bedrock,
            false,
            json!({"additionalModelRequestFields": {"thinking": {"type": "enabled"}}}),
        ),
    ];
    for (api, streams, fields) in cases {
        let mut asked = request(api, streams);
        asked.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let got =
            relay(&mut start(&claude, api, streams, &asked).0, answer(api, &WRONG).bytes(streams));
        assert_eq!(calls_in(api, &got).len(), 2);
    }
    let api = Api::Anthropic;
    let begin = |streams| start(&claude, api, streams, &request(api, streams)).0;
    let mut thought = answer(api, &WRONG).whole();
    thought["content"][0] = json!({"type": "thinking", "thinking": "", "signature": "s"});
    relay(&mut begin(false), thought.to_string());
    // The client has had the first call, and may have run it.
    relay(&mut begin(true), answer(api, &[WRONG[1], WRONG[0], WRONG[2]]).bytes(true));
}

#[test]
fn a_wrong_output_is_asked_for_again() {
    for streams in [false, true] {
        let (api, mut asked) = (Api::Anthropic, bare_request(Api::Anthropic, streams));
        asked["output_config"] = json!({"format": {"type": "json_schema", "schema": schema()}});
        let (mut exchange, _) = start(&strict().retries(1), api, streams, &asked);
        let (begun, next) = attempt(&mut exchange, answer(api, &[Text(INVALID)]).bytes(streams));
        assert!(next.unwrap()["messages"][2].to_string().contains("expected at least 1"));
        let got = begun + &relay(&mut exchange, answer(api, &[Text(WIRE)]).bytes(streams));
        assert_eq!(Response::parse(api, &got).unwrap().text(), SOURCE);
        assert_eq!(got.matches("\"content_block_start\"").count(), usize::from(streams));
    }
}

#[test]
fn a_retry_that_stops_after_some_text_still_leaves_the_calls_before_it() {
    let wrong = WIRE.replace('3', "0");
    for api in apis() {
        let first = answer(api, &[Call("a", "notes_save", WIRE), Call("b", "notes_save", &wrong)])
            .bytes(true);
        let frames = answer(api, &[Text("So then")]).frames();
        let second =
            frames[..=frames.iter().position(|frame| frame.contains("So")).unwrap()].concat();
        let mut request = request(api, true);
        request["store"] = false.into();
        let trip =
            crate::support::trip::trip(&strict().retries(1), api, &request, &[&first, &second]);
        assert_eq!(
            (trip.sent.len(), calls_in(api, &trip.got).len()),
            (2, 2),
            "{api}: {}",
            trip.got
        );
    }
}

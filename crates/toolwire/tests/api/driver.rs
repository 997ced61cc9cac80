//! The steps of an exchange over HTTP.

use serde_json::json;
use toolwire::{Api, Driver, Gateway, Step};

use crate::support::conversation::Part::Call;
use crate::support::conversation::*;
use crate::support::trip::pairs;

const API: Api = Api::Anthropic;

fn drive(gateway: &Gateway, streams: bool) -> Driver {
    let headers = pairs(&[("content-length", "1"), ("idempotency-key", "k")]);
    gateway.drive(
        "http://host",
        path(API, streams),
        headers,
        request(API, streams).to_string().as_bytes(),
    )
}

/// The steps, in short, while the provider gives these responses. The second text is the client's body.
fn run(mut driver: Driver, responses: &[(u16, &str)]) -> (String, String) {
    let (mut responses, mut unread, mut steps, mut got) =
        (responses.iter(), None, Vec::new(), Vec::new());
    loop {
        match driver.step() {
            Step::Send { headers, .. } => {
                steps.push(format!("send {}", headers.len()));
                let (status, body) = responses.next().unwrap();
                driver.answered(*status, pairs(&[("content-length", "1")]));
                unread = Some(body);
            }
            Step::Read => match unread.take() {
                Some(body) => driver.received(body.as_bytes()),
                None => driver.ended(),
            },
            Step::Pass => steps.push("pass".into()),
            Step::Respond { status, body, .. } => {
                (_, got) = (steps.push(format!("respond {status}")), body)
            }
            Step::Begin { status, headers } => {
                steps.push(format!("begin {status} {}", headers.len()))
            }
            Step::Emit(bytes) => got.extend(bytes),
            Step::Done => return (steps.join(", "), String::from_utf8(got).unwrap()),
        }
    }
}

fn calling(arguments: &str, streams: bool) -> String {
    answer(API, &[Call("a", "notes_save", arguments)]).bytes(streams)
}

#[test]
fn headers_that_no_longer_hold_are_dropped() {
    for (streams, expected) in
        [(false, "send 1, send 0, respond 200"), (true, "send 1, begin 200 0, send 0")]
    {
        let (steps, got) = run(
            drive(&strict().retries(1), streams),
            &[(200, &calling("{}", streams)), (200, &calling(WIRE, streams))],
        );
        assert_eq!(
            (&*steps, calls_in(API, &got)),
            (expected, vec![["notes.save".to_owned(), SOURCE.to_owned()]])
        );
    }
}

#[test]
fn an_error_passes_and_a_failed_retry_gives_the_attempt_before_it() {
    assert_eq!(run(drive(&strict(), false), &[(429, "Slow down.")]).0, "send 1, pass");
    let (steps, got) =
        run(drive(&strict().retries(1), false), &[(200, &calling("{}", false)), (500, "")]);
    assert_eq!((&*steps, &*calls_in(API, &got)[0][1]), ("send 1, send 0, respond 200", "{}"));
}

#[test]
fn a_call_that_the_provider_could_not_parse_is_asked_for_again() {
    let refusal =
        json!({"error": {"code": "tool_use_failed", "message": "Failed to call a function."}})
            .to_string();
    let (steps, got) =
        run(drive(&strict().retries(1), false), &[(400, &refusal), (200, &calling(WIRE, false))]);
    assert_eq!((&*steps, &*calls_in(API, &got)[0][1]), ("send 1, send 0, respond 200", SOURCE));
    assert_eq!(
        run(drive(&strict().retries(1), false), &[(400, "No.")]),
        ("send 1, respond 400".into(), "No.".into())
    );
}

#[test]
fn a_thread_is_refused_only_if_its_calls_would_need_restoring() {
    let mut asked = request(API, false);
    asked["thread"] = json!({"type": "create"});
    let begin = |asked: &serde_json::Value| {
        Gateway::new().drive(
            "http://host",
            "/v1/messages",
            Vec::new(),
            asked.to_string().as_bytes(),
        )
    };
    let (steps, got) = run(begin(&asked), &[]);
    assert!(steps == "respond 400" && got.contains("thread_unsupported_request"), "{got}");
    asked["tools"][0]["name"] = json!("save");
    assert!(matches!(begin(&asked).step(), Step::Send { .. }));
}

#[test]
fn a_signed_request_is_never_changed() {
    let mut asked = request(API, false);
    (asked["anthropic_version"], asked["max_tokens"]) = (json!("v"), json!(9));
    let first = |path, asked: serde_json::Value| {
        strict()
            .drive(
                "http://host",
                path,
                pairs(&[("authorization", "AWS4-HMAC")]),
                asked.to_string().as_bytes(),
            )
            .step()
    };
    assert!(matches!(first("/model/m/invoke", asked), Step::Send { body: None, .. }));
    assert!(matches!(
        first("/model/m/converse", request(Api::Bedrock, false)),
        Step::Respond { status: 400, .. }
    ));
}

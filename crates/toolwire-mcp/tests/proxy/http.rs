//! A server on Streamable HTTP.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use toolwire_http::Secrets;

use crate::support::{Client, Mock, Reply, anybody, text_of, usual};

fn serving(request: &Value) -> Reply {
    usual(request, &json!([{"name": "f", "inputSchema": {"type": "object"}}]))
}

fn greeted(mock: &Mock, secrets: Secrets) -> Client {
    let mut client = Client::of(mock.url(), anybody(), secrets);
    client.greet("anybody");
    client
}

#[test]
fn a_server_that_has_worked_may_be_away_or_refuse_for_a_while() {
    let mock = Mock::start(0, serving);
    let (port, mut client) = (mock.address.port(), greeted(&mock, Secrets::default()));
    assert_eq!(text_of(&client.call("f")), "f");
    drop(mock);
    assert!(client.call("f").to_string().contains("cannot reach the server"));
    let refusing = Mock::start(port, |_| ("401 Unauthorized", Vec::new()));
    assert!(client.call("f").to_string().contains("HTTP 401"));
    drop(refusing);
    let _back = Mock::start(port, serving);
    assert_eq!(text_of(&client.call("f")), "f");
    assert!(client.leave().is_ok());
}

#[test]
fn a_server_that_never_let_us_in_ends_the_proxy() {
    let mock = Mock::start(0, |_| ("401 Unauthorized", Vec::new()));
    assert_eq!(greeted(&mock, Secrets::default()).leave().unwrap_err().code, "unauthorized");
}

#[test]
fn an_answer_of_several_gzip_members_is_whole() {
    fn in_members(body: &[u8]) -> Vec<u8> {
        let member = |piece: &[u8]| {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(piece).unwrap();
            encoder.finish().unwrap()
        };
        body.chunks(20).flat_map(member).collect()
    }
    let whole =
        |request: &Value| ("200 OK\r\ncontent-encoding: gzip", in_members(&serving(request).1));
    let streamed = |request: &Value| {
        let event = [b"data: ", &serving(request).1[..], b"\n\n"].concat();
        ("200 OK\r\ncontent-encoding: gzip\r\ncontent-type: text/event-stream", in_members(&event))
    };
    for mock in [Mock::start(0, whole), Mock::start(0, streamed)] {
        assert_eq!(text_of(&greeted(&mock, Secrets::default()).call("f")), "f");
    }
}

#[test]
fn a_secret_that_the_server_repeats_is_hidden() {
    let mock = Mock::start(0, |request| match request["method"].as_str() {
        Some("tools/call") => ("500 Oops", b"no access for maria with swordfish".to_vec()),
        _ => serving(request),
    });
    let mut secrets = Secrets::default();
    secrets.add_found("X-Api-Key", "swordfish");
    secrets.add_doubtful("X-Assignee", "maria");
    let answer = greeted(&mock, secrets).call("f").to_string();
    assert!(answer.contains("no access for maria with [redacted]"), "{answer}");
}

//! `decode`, `encode` and `extract`.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::support::{run, start};

const DECODE: &[&str] = &["decode", "examples/tools.json", "-t", "openai-strict"];
const ENCODE: &[&str] = &["encode", "examples/tools.json", "-t", "openai-strict"];

#[test]
fn decode_reverses_encode_and_both_copy_other_keys() {
    let call = json!({"id": "c1", "name": "issues.update", "arguments": {"number": 7, "labels": {"a": "b"}}});
    let decoded = run(DECODE, run(ENCODE, call.to_string()).stdout);
    let expected = json!({"id": "c1", "name": "issues.update", "called_as": "issues_update",
        "arguments": call["arguments"], "repairs": []});
    assert_eq!((decoded.status, decoded.json()), (0, expected));
}

#[test]
fn every_line_is_answered_whatever_is_wrong_with_it() {
    let lines = "not json\n\n{\"name\": \"issues_updat\"}\r\n\
        {\"name\": \"issues_update\", \"arguments\": \"{\\\"number\\\": 1\"}\n\
        {\"name\": \"issues_update\", \"arguments\": {\"number\": 1}, \"incomplete\": true}\n\
        {\"name\": \"issues_update\", \"arguments\": {\"number\": 1}}";
    let outcome = run(DECODE, lines);
    let codes: Vec<_> = outcome.lines().iter().map(|line| line["error"]["code"].clone()).collect();
    assert_eq!(
        json!(codes),
        json!(["invalid-line", "unknown-tool", "truncated", "truncated", null])
    );
    assert_eq!(outcome.status, 1);
}

#[test]
fn repairs_are_listed_or_with_no_repair_refused() {
    let line = r#"{"name": "issues_update", "arguments": {"number": "7"}}"#;
    assert_eq!(
        run(DECODE, line).json()["repairs"],
        json!([{"code": "quoted-scalar", "path": "/number"}])
    );
    let refused = run(&[DECODE, &["--no-repair"]].concat(), line).json();
    assert_eq!(refused["error"]["problems"][0]["path"], "/number");
}

#[test]
fn each_answer_comes_before_the_next_line() {
    let mut child = start(DECODE);
    let mut stdin = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for number in ["1", "123456789012345678901234567890"] {
        writeln!(stdin, r#"{{"name": "issues_update", "arguments": {{"number": {number}}}}}"#)
            .unwrap();
        assert!(answers.next().unwrap().unwrap().contains(&format!(r#"{{"number":{number}}}"#)));
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn calls_that_powershell_wrote_are_read() {
    let line = "\u{FEFF}{\"name\": \"issues_update\", \"arguments\": {\"number\": 1}}\r\n";
    let bytes: Vec<u8> = line.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(run(DECODE, bytes).json()["arguments"], json!({"number": 1}));
}

#[test]
fn extract_unwraps_an_answer_and_refuses_one_that_is_cut_off() {
    let extract = |text: &str| run(&["extract", "-e", "[city]", "-t", "openai-strict"], text);
    assert_eq!(extract(r#"{"items": [{"city": "Oslo"}]}"#).json(), json!([{"city": "Oslo"}]));
    let cut = extract(r#"{"items": [{"city": "Os"#);
    assert_eq!((cut.status, &*cut.stdout), (1, ""));
    assert!(cut.stderr.starts_with("error[truncated]"));
}

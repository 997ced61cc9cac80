//! `report` and `replay`, on a recording of version 1 that must keep opening.

use serde_json::{Value, json};

use crate::support::run;

const RECORDING: &str = include_str!("fixtures/recording-v1.jsonl");

#[test]
fn a_report_counts_by_tool_and_by_kind() {
    let summary = run(&["report", "-", "--json"], RECORDING).json();
    assert_eq!([&summary["requests"], &summary["translated"], &summary["calls"]], [4, 1, 3]);
    assert_eq!(
        summary["refused_as_they_came"],
        json!({"count": 3, "kinds": {"tool-name": {"count": 3, "first_line": 1}}})
    );
    assert_eq!(
        summary["withheld"]["kinds"],
        json!({"sky.now: truncated": {"count": 1, "first_line": 3}})
    );
    assert_eq!(summary["provider_errors"]["count"], 1);
}

#[test]
fn a_report_reads_the_proxy_s_log_and_prints_others_text_as_text() {
    let line = |more: Value| {
        format!(
            "{}\r\n",
            json!({"time": "t", "server": "s", "tool": "a\u{1b}[2J", "repairs": [], "error": more})
        )
    };
    let log = format!(
        "\u{FEFF}{}\n{}",
        line(Value::Null),
        line(json!({"code": "invalid-arguments", "paths": []}))
    );
    let text = run(&["report", "-"], log).stdout;
    assert!(
        text.contains("calls: 2") && text.contains("invalid: 1") && !text.contains('\u{1b}'),
        "{text}"
    );
}

#[test]
fn a_hang_up_is_no_error_and_a_missing_call_is_no_call() {
    let call = json!({"fate": "unchanged", "repairs": [], "error": {"code": "missing-call"}});
    let line = json!({"time": "t", "method": "POST", "millis": 1, "error": "client-hung-up", "calls": [call]});
    let summary = run(&["report", "-", "--json"], line.to_string()).json();
    assert_eq!(
        [&summary["calls"], &summary["gateway_errors"]["count"], &summary["hung_up"]["count"]],
        [0, 0, 1]
    );
    assert_eq!(summary["invalid"]["kinds"]["(no call): missing-call"]["count"], 1);
}

#[test]
fn a_replay_is_exact_and_other_options_show_where_they_differ() {
    let same = run(&["replay", "-"], RECORDING);
    assert_eq!((same.status, &*same.stdout), (0, "exchanges replayed: 4; with a difference: 0\n"));
    let other = run(&["replay", "-", "--provider", "groq", "--only", "1"], RECORDING);
    assert!(
        other.status == 1
            && other.stdout.starts_with("line 1: the request of attempt 1 differs\n  recorded: …"),
        "{}",
        other.stdout
    );
    let retried = run(&["replay", "-", "--retries", "1"], RECORDING).stdout;
    assert!(
        retried.starts_with(
            "line 3: the number of attempts differs\n  recorded: 1\n  replayed: 2\nexchanges"
        ),
        "{retried}"
    );
    assert!(
        run(&["replay", "-", "--no-recorded-options"], RECORDING)
            .stdout
            .contains("line 4: the path of attempt 1 differs")
    );
}

#[test]
fn one_exchange_is_cut_out_as_a_recording_of_its_own() {
    let cut = run(&["replay", "-", "--cut", "3"], RECORDING).stdout;
    assert_eq!(Vec::from_iter(cut.lines()), [RECORDING.lines().nth(2).unwrap()]);
    assert_eq!(run(&["replay", "-"], cut).status, 0);
    assert!(
        run(&["replay", "-", "--cut", "9"], RECORDING).stderr.contains("line 9 has no exchange")
    );
}

#[test]
fn what_cannot_be_read_is_named() {
    let cut_off = run(&["replay", "-"], &RECORDING[..RECORDING.len() - 50]);
    assert!(cut_off.stdout.contains("replayed: 3;") && cut_off.stderr.contains("first line 4"));
    for (input, cause) in [
        (RECORDING.replace(r#""recording":1"#, r#""recording":2"#), "needs a later toolwire"),
        (r#"{"time": "t", "method": "POST", "millis": 1}"#.to_owned(), "holds no bodies"),
        (r#"{"time": "t", "level": "info"}"#.to_owned(), "no line of --log or --record"),
        (RECORDING.replace("--target=", "--later="), "line 1 cannot be replayed with `"),
        (
            RECORDING.replace(r#""release""#, r#""lost""#),
            "line 1 is damaged: missing field `release`\n",
        ),
        (RECORDING.replace(r#""body":""#, r#""body":7,"lost":""#), "a body is neither text nor"),
        ("POST /v1/messages 200 5 ms\n".to_owned(), "no line of --log or --record"),
    ] {
        let outcome = run(&["replay", "-"], input);
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}

use insta::assert_snapshot;

use crate::support::run;

const SERVER: &str = "examples/server.json";

#[test]
fn findings_are_rendered_for_people_programs_and_github() {
    for format in ["text", "json", "github"] {
        let outcome = run(&["check", SERVER, "--format", format], "");
        assert_eq!((outcome.status, &*outcome.stderr), (1, ""));
        assert_snapshot!(format, outcome.stdout);
    }
}

#[test]
fn yaml_and_the_shorthand_are_marked_too() {
    let yaml = "- name: a\n  inputSchema:\n    type: object\n    properties:\n      größe:\n        type: array\n";
    let from_yaml = run(&["check", "-", "-t", "gemini-openapi"], yaml).stdout;
    let shorthand = run(&["check", "-e", "name, age? int", "-t", "openai-strict"], "");
    assert_snapshot!(from_yaml + &shorthand.stdout + &shorthand.stderr);
}

#[test]
fn what_a_generator_wrote_on_200_tools_is_one_finding_even_on_one_long_line() {
    // As text, since the order of serde_json's keys depends on which crates are built with it.
    let schema = r#"{"type":"object","properties":{"a":{"type":"string"}},"$schema":"https://json-schema.org/draft/2020-12/schema"}"#;
    let words = "é".repeat(300);
    let tool = |n| format!(r#"{{"name":"t{n}","description":"{words}","inputSchema":{schema}}}"#);
    let tools = format!("[{}]", (0..200).map(tool).collect::<Vec<_>>().join(","));
    assert_snapshot!(run(&["check", "-", "-t", "gemini-openapi"], tools).stdout);
}

#[test]
fn the_status_follows_fail_on_and_allow() {
    let status = |options: &str| {
        run(&["check", SERVER].into_iter().chain(options.split(' ')).collect::<Vec<_>>(), "").status
    };
    assert_eq!(status("--fail-on never"), 0);
    assert_eq!(status("-t anthropic"), 1);
    assert_eq!(status("-t anthropic --allow root-union"), 0);
    assert_eq!(status("-t anthropic --allow root-union:fetch"), 0);
    assert_eq!(status("-t anthropic --allow root-union:search"), 1);
    assert_eq!(status("-t anthropic --allow root-union --fail-on warning"), 1);
    assert_eq!(status("--allow root-onion"), 2);
}

#[test]
fn all_means_every_target() {
    let rows = run(&["check", SERVER, "-t", "all", "--format", "json"], "").json();
    for target in ["azure-strict", "moonshot", "portable"] {
        assert!(rows.as_array().unwrap().iter().any(|row| row["target"] == target), "{target}");
    }
}

#[test]
fn an_unknown_rule_gets_the_nearest_name() {
    let outcome = run(&["explain", "root-onion"], "");
    assert!(outcome.stderr.contains("root-union"), "{}", outcome.stderr);
}

#[test]
fn joined_sources_are_judged_as_one_request() {
    let rules = |first: &str| {
        let rows = run(&["check", first, SERVER, "--format", "json"], "").json();
        rows.as_array().unwrap().iter().filter(|row| row["rule"] == "duplicate-tool").count()
    };
    assert_eq!((rules(SERVER), rules(&format!("shop={SERVER}"))), (2, 0));
}

#[test]
fn a_finding_gives_each_target_one_verdict() {
    let tool =
        |name: &str| format!(r#"{{"name": "{name}", "parameters": {{"properties": {{}}}}}}"#);
    let tools = format!("[{}, {}]", tool("a.b"), tool(&"a".repeat(70)));
    for finding in run(&["check", "-", "-t", "anthropic"], tools).stdout.split("\n\n") {
        let verdicts =
            finding.lines().filter(|line| line.contains("note:") && line.ends_with(" anthropic"));
        assert!(verdicts.count() <= 1, "{finding}");
    }
}

#[test]
fn control_characters_never_reach_a_terminal_or_a_workflow_raw() {
    let tools = r##"[{"name": "a\u001b[2J\n::error::b", "parameters": {"properties": {"\u009b": {"$ref": "#/\u0007"}}}}]"##;
    let error = r#"{"error": {"message": "a\u001b[2J\n::error::b"}}"#;
    for (args, input) in [
        (&["check", "-"][..], tools),
        (&["check", "-", "--format", "github"], tools),
        (&["compile", "-", "-t", "openai"], tools),
        (&["calls", "--api", "anthropic"], error),
    ] {
        let outcome = run(args, input);
        let printed = outcome.stdout + &outcome.stderr;
        assert!(printed.contains("[2J"), "{printed}");
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
        assert!(!printed.contains("\n::error::b"), "{printed}");
    }
}

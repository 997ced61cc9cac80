//! `compile`, `schema` and `targets`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{run, start};

const TOOLS: &str = "examples/tools.json";

#[test]
fn the_report_names_each_change_with_its_tool_and_place() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.json");
    let outcome =
        run(&["compile", TOOLS, "-t", "openai-strict", "--report", file.to_str().unwrap()], "");
    assert_eq!(outcome.status, 0);
    let report: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let map = json!({"code": "map-as-entries", "tool": "issues.update",
        "path": "/inputSchema/properties/labels", "detail": "", "narrows": false});
    assert!(report["changes"].as_array().unwrap().contains(&map), "{report}");
}

#[test]
fn a_tool_that_is_set_aside_gives_status_1_and_the_others() {
    let source = r##"[{"name": "good"}, {"name": "bad", "inputSchema": {"$ref": "#/gone"}}]"##;
    let outcome = run(&["compile", "-", "-t", "anthropic"], source);
    assert_eq!((outcome.status, outcome.json()[0]["name"].as_str()), (1, Some("good")));
    assert!(outcome.stderr.starts_with("error[dangling-ref]: tool `bad`: /inputSchema/$ref"));
}

#[test]
fn unusable_input_gives_status_2_and_a_stable_name() {
    let cases: [(&[&str], &str); 6] = [
        (&["compile", "-", "-t", "openai"], "invalid-json"),
        (&["compile", "missing.json", "-t", "openai"], "io"),
        (&["compile", TOOLS, "-t", "opnai"], "unknown-target"),
        (&["compile", TOOLS, "-t", "openai", "--api", "chat"], "unknown-api"),
        (&["compile", TOOLS], "usage"),
        (&["decode", "-", "-t", "openai"], "usage"),
    ];
    for (args, code) in cases {
        let outcome = run(args, "{\"tools\": [}");
        assert_eq!((outcome.status, &*outcome.stdout), (2, ""), "{args:?}");
        assert!(outcome.stderr.starts_with(&format!("error[{code}]: ")), "{}", outcome.stderr);
    }
}

#[test]
fn sources_join_under_prefixes() {
    let outcome = run(
        &["compile", &format!("a={TOOLS}"), "b=-", "--model", "claude-opus-4"],
        "name: ping\ninputSchema:\n  type: object\n",
    );
    let names = [0, 1].map(|index| outcome.json()[index]["name"].clone());
    assert_eq!(names, ["a__issues_update", "b__ping"]);
}

#[test]
fn a_printed_target_works_as_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mine.toml");
    fs::write(&file, run(&["targets", "gemini-openapi"], "").stdout).unwrap();
    let compile = |target: &str| run(&["compile", TOOLS, "-t", target], "").json();
    assert_eq!(compile(file.to_str().unwrap()), compile("gemini-openapi"));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let mut child = start(&["compile", "-", "-t", "openai"]);
    drop(child.stdout.take());
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), b"name").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
}

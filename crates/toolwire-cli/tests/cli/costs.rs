//! What `check` and `config check` say that tools cost.

use serde_json::{Value, json};

use crate::support::run;

fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

fn tokens(tools: &str) -> u64 {
    run(&["check", "-", "--format", "json", "--tokens"], tools).json()["tokens"].as_u64().unwrap()
}

#[test]
fn the_estimate_follows_the_rule_in_the_manual() {
    let of = |text: &str| tokens(&tool("a", &format!("x {text} x")).to_string());
    let empty = of("");
    for (text, expected) in [
        ("three plain words", 3),
        ("listPullRequests", 3),
        ("internationalization", 2),
        ("1234567", 3),
        ("a_b -----", 5),
        ("погода", 2),
        ("查询城市天气", 4),
        ("🙂", 1),
    ] {
        assert_eq!(of(text) - empty, expected, "{text}");
    }
}

#[test]
fn layout_and_fields_that_reach_no_model_cost_nothing() {
    let mut more = tool("a", "Does it.");
    more["outputSchema"] = json!({"type": "object", "description": "What it did."});
    assert_eq!(tokens(&format!("{more:#}")), tokens(&tool("a", "Does it.").to_string()));
}

#[test]
fn each_source_and_the_dearest_tools_are_named() {
    let tools: Value = (1..=7).map(|n| tool(&format!("t{n}"), &"word ".repeat(100 * n))).collect();
    let check = |options: &[&str]| {
        run(&[&["check", "examples/server.json", "-"], options].concat(), tools.to_string())
    };
    let report = check(&["--format", "json", "--tokens"]).json();
    assert_eq!(report["findings"], check(&["--format", "json"]).json());
    assert_eq!(report["costs"][0]["tool"], "t7");
    for list in ["servers", "costs"] {
        let rows = report[list].as_array().unwrap().iter();
        assert_eq!(report["tokens"], rows.map(|row| row["tokens"].as_u64().unwrap()).sum::<u64>());
    }
    let text = check(&[]).stdout;
    assert!(text.contains(&format!("{}  standard input, with 7", report["servers"][1]["tokens"])));
    assert!(text.ends_with("t3 of standard input\n"), "{text}");
    assert!(check(&["--tokens"]).stdout.contains("t1 of standard input"));
}

#[test]
fn a_costly_tool_cannot_steer_the_terminal() {
    let tools = json!([tool("a\u{1b}[2J", "Does it."), tool("b", "Does it.")]).to_string();
    let text = run(&["check", "-"], tools).stdout;
    assert!(text.split("dearest").nth(1).unwrap().contains("[2J") && !text.contains('\u{1b}'));
}

#[cfg(unix)]
mod of_a_configuration {
    use super::*;
    use crate::config::File;

    /// Lists the tools in `tools.json`, whatever it is asked.
    const SERVER: &str = r#"while read -r line; do
        id=${line#*\"id\":}
        [ "$id" = "$line" ] || printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%[,\}]*}" "$(cat ~/tools.json)"
    done"#;

    /// Two servers with this many tools each, and one that is disabled.
    fn configuration(count: usize) -> File {
        let tools: Value = (0..count).map(|n| tool(&format!("t{n}"), "Does it.")).collect();
        let server = json!({"command": "sh", "args": ["-c", ". ~/server"]});
        let off = json!({"command": "sh", "disabled": true});
        File::new(
            "mcp.json",
            json!({"mcpServers": {"a": server, "b": server, "c": off}}).to_string(),
        )
        .beside("server", SERVER)
        .beside("tools.json", &json!({"tools": tools}).to_string())
    }

    #[test]
    fn only_a_listed_server_has_an_estimate() {
        let (file, each) = (configuration(1), tokens(&tool("t0", "Does it.").to_string()));
        let report = file.config("check", &["--start", "--format", "json"]).json();
        assert_eq!(report["servers"][0]["tokens"], each);
        assert_eq!(report["servers"][2]["tokens"], Value::Null);
        assert_eq!(report["tokens"], 2 * each);
        assert_eq!(report["costs"][1], json!({"server": "b", "tool": "t0", "tokens": each}));
        let text = file.config("check", &["--start"]).stdout;
        assert!(text.contains(&format!("1 tool, about {each} tokens;")), "{text}");
        assert_eq!(file.config("check", &["--format", "json"]).json()["tokens"], Value::Null);
    }

    #[test]
    fn the_gateway_is_advised_only_past_a_limit_on_tools() {
        let advises = |count, options: &[&str]| {
            let outcome = configuration(count).config("check", &[&["--start"], options].concat());
            outcome.stdout.contains("`toolwire serve --max-tools 128`")
        };
        assert!(advises(65, &["-t", "gemini,groq"]));
        assert!(!advises(64, &["-t", "gemini,groq"]));
        assert!(!advises(65, &["-t", "gemini"]));
        assert!(!advises(65, &["-t", "groq", "--allow", "request-budget"]));
        let options = ["--start", "-t", "groq", "--format", "json"];
        assert_eq!(configuration(65).config("check", &options).json()["max_tools"], 128);
    }
}

//! What `toolwire config` prints of a file's values.

use serde_json::{Value, json};

use crate::config::File;

/// All that is printed about a file with this entry, before and after it is wrapped.
fn printed(entry: &Value) -> String {
    let text = format!("{{\"apiKey\": \"LEAK\", /* LEAK */ \"mcpServers\": {{\"s\": {entry}}}}}");
    let file = File::new("mcp.json", text);
    let steps: [(&str, &[&str]); 5] = [
        ("check", &[]),
        ("check", &["--format", "json"]),
        ("wrap", &["--only", "s", "--write"]),
        ("check", &[]),
        ("unwrap", &[]),
    ];
    let outcomes = steps.map(|(action, options)| file.config(action, options));
    assert!(outcomes[2].stderr.contains("Changed 1 server"), "{}", outcomes[2].stderr);
    outcomes.map(|outcome| outcome.stdout + &outcome.stderr).concat()
}

#[test]
fn no_secret_is_printed_however_it_is_written() {
    let arguments: [&[&str]; 13] = [
        &["abcd-efgh-ijkl-leak"],
        &["scott/leak@orcl"],
        &["--password", "blue(leak)&more9"],
        &["--pw", "leak"],
        &["-p", "leak", "-pleak"],
        &["--token=leak"],
        &["--config", r#"{"apiKey":"leak"}"#],
        &["-e", "URI=postgresql://u:leak@db/x"],
        &["postgresql://u:le/ak?leak@db/x", "redis://:leak@cache"],
        &["-c", "A=1 API_KEY=leak d"],
        &["--header", "Authorization: Token ab12-leak"],
        &["serve", "admin", "leak"],
        &["password", "x", "api-key", "leak"],
    ];
    let values =
        ["-----BEGIN KEY-----\nleak\n-----END KEY-----", "LEAK", "${A:-leak}", "leak ${A}"];
    let urls = [
        "https://example.org/3f2b8c1e-7a4d-4e9b-b6c2-91d0a5e8leak/mcp",
        "https://example.org/s/leak/mcp?code=leak&leak#leak",
        "https://leak:leak@example.org/mcp",
        "https://a1b2c3d4e5f6a7b8leak.example.org/mcp",
    ];
    let mut entries = arguments.map(|args| json!({"command": "srv", "args": args})).to_vec();
    entries.extend(values.map(|value| json!({"command": "srv", "env": {"A": value}})));
    entries
        .extend(values.map(|value| json!({"url": "http://localhost:1", "headers": {"A": value}})));
    entries.extend(urls.map(|url| json!({"url": url})));
    for entry in entries {
        let printed = printed(&entry);
        assert!(!printed.to_lowercase().contains("leak"), "{printed}");
    }
}

#[test]
fn what_is_plainly_harmless_stays_readable() {
    let args = ["-y", "@scope/some-server@1.2", "/srv/notes", "--port", "8080", "--key", "${KEY}"];
    let line = format!("npx {}", args.join(" "));
    assert!(printed(&json!({"command": "npx", "args": args})).contains(&line));
    let args = ["run", "-i", "-e", "SHOP_TOKEN", "example.org/n8n/server-k8s"];
    let line = format!("docker {}", args.join(" "));
    assert!(printed(&json!({"command": "docker", "args": args})).contains(&line));
}

#[cfg(unix)]
#[test]
fn what_a_failing_server_prints_of_its_secrets_is_hidden() {
    let entry = json!({"command": "sh", "args": ["-c", "echo \"no: $0 $1 $2 $3 $X $PEM $OTHER_SERVICE_KEY\" >&2", "--pw", "leak(99)", "-p", "blue leak song"],
        "env": {"X": "leaky words", "PEM": "-----BEGIN KEY-----\nbm90IGEgleak\n-----END KEY-----"}});
    let file = File::new(".mcp.json", json!({"mcpServers": {"s": entry}}).to_string());
    let said = file.config("check", &["--start"]).stdout;
    assert!(
        said.contains("[redacted]") && !said.contains("leak") && !said.contains("hunter2"),
        "{said}"
    );
}

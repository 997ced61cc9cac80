//! `toolwire config`, on files as people write them. `e2e/mcp` has the tests that start servers.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, run};

struct File(PathBuf, #[expect(dead_code, reason = "it keeps the folder")] TempDir);

impl File {
    fn new(name: &str, text: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        Self(path, folder)
    }

    fn config(&self, command: &str, options: &[&str]) -> Outcome {
        let program = if command == "wrap" { &["--program", "toolwire"][..] } else { &[] };
        run(&[&["config", command, self.0.to_str().unwrap()], program, options].concat(), "")
    }

    fn after(&self, command: &str, options: &[&str]) -> String {
        let outcome = self.config(command, &[&["--write"], options].concat());
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        fs::read_to_string(&self.0).unwrap()
    }
}

const DESKTOP: &str = r#"{
  // Mine.
  "mcpServers": {
    "files": {
      "command": "npx", // the launcher
      "args": [
        /* quiet */ "-y",
        "server-files",
      ],
      "env": {"API_KEY": "hunter2hunter2"}
    },
    "bare": {"command": "C:\\bin\\bare.exe"},
    "tall": {
      "command": "tall",
      "disabled": true
    },
    "shop": {
      "type": "streamable-http",
      "url": "https://example.org/mcp",
      "headers": {
        // From the vault.
        "Authorization": "Bearer ${SHOP_TOKEN}",
        "X-Region": "eu-north"
      }
    },
    "keyed": {"serverUrl": "https://example.org/mcp?api_key=swordfish-swordfish"},
    "old": {"type": "sse", "url": "https://example.org/events"},
    "login": {"url": "https://example.org/mcp", "oauth": {"clientId": "a"}}
  },
  "theme": "dark"
}
"#;

const CODEX: &str = r#"model = "m" # mine
mcp_servers.dotted.command = "dotted"
mcp_servers.inline = { command = 'C:\bin\inline.exe', args = ["a"] }

[mcp_servers.files] # the first
  command = "npx"
  args = [
    "-y", # quiet
    "server-files",
  ]
[mcp_servers.files.env]
A = "b"

[mcp_servers.shop]
url = "https://example.org/mcp?team=7"
bearer_token_env_var = "SHOP_TOKEN"
env_http_headers = { X-Team = "TEAM" }
startup_timeout_sec = 20

[mcp_servers.shop.http_headers]
# Near us.
X-Region = "eu-north"
"#;

const OPENCODE: &str = r#"{"$schema": "s", "mcp": {
	"files": {"type": "local", "command": ["npx", "-y", "server-files"]},
	"shop": {"type": "remote", "url": "{env:SHOP}/mcp", "headers": {"Authorization": "Bearer {env:KEY}"}}
}}"#;

const VS_CODE: &str = r#"{"editor.tabSize": 2, "mcp": {"inputs": [], "servers": {"files": {"type": "stdio", "command": "npx", "args": ["${input:root}"]}}}}"#;
const PROJECTS: &str = r#"{"mcpServers": {}, "projects": {"/a": {"mcpServers": {"x": {"command": "x"}}}, "/b": {"mcpServers": {"x": {"command": "y"}}}}}"#;
const GEMINI: &str = r#"{"mcp": {"allowed": ["shop"]}, "mcpServers": {"shop": {"httpUrl": "http://localhost:1/mcp", "trust": true}}}"#;
const PLUGIN: &str = r#"{"files": {"command": "npx", "args": ["x"]}}"#;

const FILES: [(&str, &str); 7] = [
    ("desktop.json", DESKTOP),
    ("config.toml", CODEX),
    ("opencode.jsonc", OPENCODE),
    ("settings.json", VS_CODE),
    (".claude.json", PROJECTS),
    (".gemini/settings.json", GEMINI),
    (".mcp.json", PLUGIN),
];

#[test]
fn each_format_is_wrapped_in_its_own_layout() {
    let wrapped = FILES.map(|(name, text)| File::new(name, text).after("wrap", &[]));
    insta::assert_snapshot!(wrapped.join("\n\n"));
}

#[test]
fn a_second_run_changes_nothing_and_unwrapping_gives_the_same_bytes_back() {
    for (name, text) in FILES {
        for text in [text.to_owned(), format!("\u{FEFF}{}", text.replace('\n', "\r\n"))] {
            let file = File::new(name, &text);
            let wrapped = file.after("wrap", &["--", "--model", "gpt-5"]);
            assert_ne!(wrapped, text);
            assert_eq!(
                wrapped.matches('\n').count() == wrapped.matches("\r\n").count(),
                text.contains('\r') || !text.contains('\n')
            );
            assert_eq!(file.after("wrap", &[]), wrapped);
            assert_eq!(file.after("unwrap", &[]), text);
            assert_eq!(file.after("unwrap", &[]), text);
        }
    }
}

#[test]
fn the_change_is_only_shown_and_without_secrets() {
    let file = File::new("mcp.json", DESKTOP.replace("// the launcher", "// \u{1b}[2J"));
    let before = fs::read(&file.0).unwrap();
    let Outcome { status, stdout, stderr } = file.config("wrap", &[]);
    assert_eq!((status, fs::read(&file.0).unwrap()), (0, before));
    assert!(stdout.contains("+      \"command\": \"toolwire\""), "{stdout}");
    let listed = file.config("check", &[]).stdout;
    for unwanted in ["hunter2", "swordfish", "\u{1b}"] {
        assert!(!stdout.contains(unwanted) && !listed.contains(unwanted), "{stdout}{listed}");
    }
    assert!(stderr.contains("old stays as it is: the proxy speaks only stdio and Streamable HTTP"));
    assert!(stderr.contains("login stays as it is: it has `oauth`"), "{stderr}");
    assert!(stderr.contains("Add --write to change 5 servers"), "{stderr}");
}

#[test]
fn a_target_brings_the_client_s_name_with_it() {
    let wrapped =
        File::new("opencode.json", OPENCODE).after("wrap", &["--only", "f*", "--", "-t", "gemini"]);
    let servers = &serde_json::from_str::<Value>(&wrapped).unwrap()["mcp"];
    let command = [
        "toolwire",
        "mcp",
        "--client=opencode",
        "--server-name=files",
        "-t",
        "gemini",
        "--",
        "npx",
        "-y",
        "server-files",
    ];
    assert_eq!(
        (&servers["files"]["command"], &servers["shop"]["type"]),
        (&json!(command), &json!("remote"))
    );
}

#[test]
fn what_was_wrapped_by_hand_is_unwrapped_only_if_nothing_is_lost() {
    let servers = json!({"mcpServers": {
        "hides": {"command": "/opt/toolwire", "args": ["mcp", "--exclude", "rm", "--", "a", "b"]},
        "api": {"command": "toolwire", "args": ["mcp", "--openapi", "a.yaml"]},
        "header": {"command": "toolwire", "args": ["mcp", "--url", "http://localhost:1", "-H", "A: b"]},
        "launched": {"command": "uvx", "args": ["toolwire", "mcp", "--", "a"]},
    }});
    let file = File::new("mcp.json", servers.to_string());
    assert_eq!(file.after("wrap", &[]), servers.to_string());
    assert!(
        file.config("unwrap", &[])
            .stderr
            .contains("hides: the tools that the proxy hid are offered again")
    );
    let mut expected = servers.clone();
    expected["mcpServers"]["hides"] = json!({"command": "a", "args": ["b"]});
    assert_eq!(serde_json::from_str::<Value>(&file.after("unwrap", &[])).unwrap(), expected);
}

#[test]
fn a_file_or_an_option_that_cannot_be_used_is_named_and_nothing_is_written() {
    let wide: Vec<u8> =
        "\u{FEFF}".encode_utf16().chain(PLUGIN.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let cases: [(&str, &[u8], &[&str], &str); 8] = [
        (
            "a.json",
            b"{\n  \"mcpServers\": {\"a\": {\"command\" \"x\"}}}",
            &[],
            "a.json:2:34: not valid JSON",
        ),
        ("a.toml", b"[mcp_servers.a\n", &[], "a.toml:1:15: not valid TOML"),
        ("a.json", b"{\"theme\": \"dark\"}", &[], "there is no table of MCP servers"),
        ("a.json", b"", &[], "there is no table of MCP servers"),
        ("mcp.json", &wide, &[], "not saved as UTF-8"),
        ("a.toml", b"mcp_servers = { a.command = \"x\" }", &[], "cannot be edited"),
        ("mcp.json", PLUGIN.as_bytes(), &["--skip", "fiels"], "no server `fiels`"),
        ("a.json", PLUGIN.as_bytes(), &["--", "--plain"], "unexpected argument"),
    ];
    for (name, bytes, options, cause) in cases {
        let file = File::new(name, bytes);
        let outcome = file.config("wrap", &[&["--write"], options].concat());
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{}", outcome.stderr);
        assert_eq!(fs::read(&file.0).unwrap(), bytes);
    }
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_the_mode_stays() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let real = File::new("dotfiles/mcp.json", PLUGIN);
    fs::set_permissions(&real.0, fs::Permissions::from_mode(0o640)).unwrap();
    let link = File::new("mcp.json", "");
    fs::remove_file(&link.0).unwrap();
    symlink(&real.0, &link.0).unwrap();
    assert!(link.after("wrap", &[]).contains("toolwire") && link.0.is_symlink());
    assert_eq!(fs::metadata(&real.0).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(real.0.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_server_that_wrapping_would_harm_stays_as_it_is() {
    let codex = |lines: &str| format!("[mcp_servers.a]\nurl = \"http://localhost:1\"\n{lines}\n");
    let hiding = json!({"mcpServers": {"a-server-with-a-long-name": {"command": "a", "excludeTools": ["x".repeat(40)]}}});
    let cases = [
        (
            "a.toml",
            codex("env_http_headers.A = \"A\"\nenabled = false\nenv_http_headers.B = \"B\""),
            "write its headers as",
        ),
        ("a.toml", codex("http_headers.A = \"1\""), "write its headers as"),
        ("a.toml", codex("transport = \"sse\""), "only stdio and Streamable HTTP"),
        (".gemini/settings.json", hiding.to_string(), "a name that the proxy would change"),
        (
            "settings.json",
            json!({"statusLine": {"command": "a"}}).to_string(),
            "no table of MCP servers",
        ),
    ];
    for (name, text, reason) in cases {
        let file = File::new(name, &text);
        let said = file.config("wrap", &["--write"]).stderr;
        assert!(said.contains(reason), "{said}");
        assert_eq!(fs::read_to_string(&file.0).unwrap(), text);
    }
}

#[test]
fn nulls_and_empty_values_count_as_absent() {
    let servers = json!({"mcpServers": {
        "a": {"command": "a", "args": null},
        "b": {"url": "http://localhost:1", "command": "", "env": {}, "headers": {"X-A": "1", "X_A": "2"}},
    }});
    let file = File::new("mcp.json", format!("{servers:#}"));
    assert_eq!(file.after("wrap", &[]).matches("toolwire").count(), 2);
    let plain = json!({"a": {"command": "a"}, "b": {"url": "http://localhost:1", "headers": {"X-A": "1", "X_A": "2"}}});
    assert_eq!(
        serde_json::from_str::<Value>(&file.after("unwrap", &[])).unwrap()["mcpServers"],
        plain
    );
}

#[test]
fn no_comment_is_lost() {
    let text = "[mcp_servers.a]\ncommand = \"a\"\nargs = [\n  # \"--debug\",\n]\n";
    let file = File::new("a.toml", text);
    file.after("wrap", &[]);
    assert_eq!(file.after("unwrap", &[]), text);
}

#[test]
fn secrets_are_hidden_however_they_are_written() {
    let text = r#"{"mcpServers": {
        "a": {"command": "a", "env": {"GITHUB_PAT": "ghp_LEAKaaaa", "PASSWORD": "LEAK horse battery"}},
        // "old": {"command": "a", "env": {"API_KEY": "LEAKbbbb"}},
        "b": {"url": "https://example.org/s/LEAK0123456789abcdefghijkl/mcp"},
        "c": {"command": "c", "args": ["--config", "{\"apiKey\":\"LEAKcccc\"}", "-e", "URI=postgresql://u:LEAKdddd@db/x"]},
        "d": {"command": "sh", "args": ["-c", "A=1 API_KEY=LEAKeeee d", "--token", "LEAKffff", "Authorization: Bearer LEAKgggg"]}
    }}"#;
    let file = File::new("mcp.json", text);
    for shown in ["wrap", "check"].map(|command| file.config(command, &[]).stdout) {
        assert!(!shown.contains("LEAK") && shown.contains("--config"), "{shown}");
    }
}

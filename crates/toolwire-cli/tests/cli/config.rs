//! `toolwire config`, on files as people write them. `e2e/mcp` has the tests that start servers.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{BINARY, Outcome, command, finish};

pub(crate) struct File(pub(crate) PathBuf, TempDir);

impl File {
    pub(crate) fn new(name: &str, text: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        Self(path, folder)
    }

    /// Runs with the file's folder for a home, and with toolwire on the `PATH`.
    pub(crate) fn config(&self, action: &str, options: &[&str]) -> Outcome {
        let mut command =
            command(&[&["config", action, self.0.to_str().unwrap()], options].concat());
        let path = format!("{}:/usr/bin:/bin", Path::new(BINARY).parent().unwrap().display());
        command.env_clear().env("HOME", self.1.path()).env("PATH", path);
        command.env("OTHER_SERVICE_KEY", "hunter2").env("COLOUR", "blue");
        finish(command.spawn().unwrap(), "")
    }

    pub(crate) fn beside(self, name: &str, text: &str) -> Self {
        let path = self.1.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub(crate) fn after(&self, command: &str, options: &[&str]) -> String {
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

/// A URL without a credential is wrapped only when it is named.
fn naming_shop(text: &str) -> &'static [&'static str] {
    if text.contains("httpUrl") { &["--only", "shop"] } else { &[] }
}

#[test]
fn what_the_first_release_wrapped_is_unwrapped() {
    let wrapped = include_str!("fixtures/wrapped-4dfa624.txt").split("\n====\n");
    assert_eq!(wrapped.clone().count(), FILES.len());
    for ((name, text), wrapped) in FILES.into_iter().zip(wrapped) {
        assert_eq!(File::new(name, wrapped).after("unwrap", &[]).trim_end(), text.trim_end());
    }
}

#[test]
fn each_format_is_wrapped_in_its_own_layout() {
    let wrapped = FILES.map(|(name, text)| File::new(name, text).after("wrap", naming_shop(text)));
    insta::assert_snapshot!(wrapped.join("\n\n"));
}

#[test]
fn a_second_run_changes_nothing_and_unwrapping_gives_the_same_bytes_back() {
    for (name, text) in FILES {
        for text in [text.to_owned(), format!("\u{FEFF}{}", text.replace('\n', "\r\n"))] {
            let file = File::new(name, &text);
            let wrapped =
                file.after("wrap", &[naming_shop(&text), &["--", "--model", "gpt-5"]].concat());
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
    assert!(stdout.contains("+ \"command\": \"toolwire\""), "{stdout}");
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
    let entry = |entry: Value| json!({"mcpServers": {"a": entry}}).to_string();
    let cases = [
        (
            "a.toml",
            codex("env_http_headers.A = \"A\"\nenabled = false\nenv_http_headers.B = \"B\""),
            "write its headers as",
        ),
        ("a.toml", codex("http_headers.A = \"1\""), "write its headers as"),
        ("a.toml", codex("transport = \"sse\""), "only stdio and Streamable HTTP"),
        ("a.toml", codex("http_headers_helper = \"h\""), "only the client can log in"),
        ("a.toml", codex("environment_id = \"far\""), "what `environment_id` does"),
        (
            "a.json",
            entry(json!({"command": "a", "sandboxEnabled": true})),
            "what `sandboxEnabled` does",
        ),
        ("a.json", entry(json!({"command": "a", "url": "http://localhost:1"})), "what `url` does"),
        ("a.json", entry(json!({"type": "sdk", "command": "a"})), "its `type` is not `stdio`"),
        (".qwen/settings.json", entry(json!({"url": "http://localhost:1"})), "only stdio and"),
        (
            "cline_mcp_settings.json",
            entry(json!({"url": "http://localhost:1"})),
            "not `streamableHttp`",
        ),
        (
            "crush.json",
            json!({"mcp": {"a": {"type": "http", "url": "http://localhost:1"}}}).to_string(),
            "is not known",
        ),
        (
            "settings.json",
            json!({"statusLine": {"command": "a"}}).to_string(),
            "no table of MCP servers",
        ),
    ];
    for (name, text, reason) in cases {
        let file = File::new(name, &text);
        let said = file.config("wrap", &["--write", "--only", "a"]).stderr;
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
    assert_eq!(file.after("wrap", &["--only", "a,b"]).matches("toolwire").count(), 2);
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
fn a_url_without_a_credential_is_wrapped_only_when_it_is_named() {
    let url = "https://example.org/mcp";
    let servers = json!({"mcpServers": {
        "bare": {"url": url},
        "team": {"url": format!("{url}?author=ann"), "headers": {"X-Assignee": "${WHO}"}},
        "header": {"url": url, "headers": {"X-Upstream": "${SHOP_TOKEN}"}},
        "no-login": {"url": url, "oauth": false},
        "path": {"url": "https://example.org/3f2b8c1e-7a4d-4e9b-b6c2-91d0a5e8f734/mcp"},
        "query": {"url": format!("{url}?apiKey=swordfish")},
    }});
    let wrapped = |options: &[&str]| {
        let after = File::new("mcp.json", servers.to_string()).after("wrap", options);
        let after: Value = serde_json::from_str(&after).unwrap();
        let all = after["mcpServers"].as_object().unwrap().iter();
        let names =
            all.filter(|(_, entry)| entry["command"] == "toolwire").map(|(name, _)| &**name);
        names.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(wrapped(&[]), "header no-login query");
    assert_eq!(wrapped(&["--only", "*a*"]), "header");
    assert_eq!(wrapped(&["--only", "bare"]), "bare");
}

#[test]
fn opencode_2_keeps_its_own_form() {
    let servers = json!({"mcp": {"timeout": {"startup": 9}, "servers": {
        "files": {"type": "local", "command": ["files", "notes"], "disabled": false},
        "shop": {"type": "remote", "url": "https://example.org/mcp"},
    }}});
    let file = File::new("opencode.json", servers.to_string());
    let after: Value =
        serde_json::from_str(&file.after("wrap", &["--only", "files,shop"])).unwrap();
    let command = ["toolwire", "mcp", "--server-name=shop", "--url", "https://example.org/mcp"];
    assert_eq!(after["mcp"]["servers"]["shop"], json!({"type": "local", "command": command}));
    assert_eq!(after["mcp"]["servers"]["files"]["command"][4], "files");
    assert_eq!(file.after("unwrap", &[]), servers.to_string());
}

#[cfg(unix)]
#[test]
fn an_entry_with_its_own_path_gets_the_whole_path_of_toolwire() {
    let command = |path: &str| {
        let servers = json!({"mcpServers": {"a": {"command": "a", "env": {"PATH": path}}}});
        let after = File::new("mcp.json", servers.to_string()).after("wrap", &[]);
        serde_json::from_str::<Value>(&after).unwrap()["mcpServers"]["a"]["command"].take()
    };
    assert_eq!([command("/nowhere"), command("/nowhere:${PATH}")], [BINARY, "toolwire"]);
}

#[cfg(target_os = "linux")]
#[test]
fn an_access_list_and_a_second_name_stay() {
    // Version 2; then the owner, one more user, the group, the mask and all others.
    let entries: [(u16, u16, u32); 5] =
        [(1, 6, !0), (2, 4, 1234), (4, 0, !0), (16, 4, !0), (32, 0, !0)];
    let bytes = |(tag, mode, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &mode.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    let list = [2u32.to_le_bytes().to_vec(), entries.map(bytes).concat()].concat();
    let (file, name) = (File::new("mcp.json", PLUGIN), "system.posix_acl_access");
    if xattr::set(&file.0, name, &list).is_ok() {
        assert!(file.after("wrap", &[]).contains("toolwire"));
        assert_eq!(xattr::get(&file.0, name).unwrap(), Some(list));
    }
    let file = File::new("mcp.json", PLUGIN);
    let other = file.0.with_extension("link");
    fs::hard_link(&file.0, &other).unwrap();
    assert_eq!(file.after("wrap", &[]), fs::read_to_string(&other).unwrap());
    assert_eq!(file.after("unwrap", &[]), PLUGIN);
}

#[cfg(unix)]
#[test]
fn a_started_server_gets_the_variables_that_its_client_would_give_it() {
    let script = |folder: &str| format!("{folder}/script");
    let seen = |name: &str, text: &str, options: &[&str]| {
        let file = File::new(name, "")
            .beside("script", "echo got ${COLOUR:+colour} ${OTHER_SERVICE_KEY:+key} end >&2");
        fs::write(&file.0, text.replace("SCRIPT", &script(file.1.path().to_str().unwrap())))
            .unwrap();
        let said = file.config("check", &[&["--start"], options].concat()).stdout;
        said.split("got ").nth(1).unwrap().split("end").next().unwrap().trim().to_owned()
    };
    let json = r#"{"mcpServers": {"a": {"command": "sh", "args": ["SCRIPT"]}}}"#;
    let toml = "[mcp_servers.a]\ncommand = 'sh'\nargs = ['SCRIPT']\n";
    assert_eq!(seen("config.toml", toml, &[]), "");
    assert_eq!(seen("config.toml", &format!("{toml}env_vars = ['COLOUR']"), &[]), "colour");
    assert_eq!(seen(".mcp.json", json, &[]), "colour key");
    assert_eq!(seen(".gemini/settings.json", json, &[]), "colour");
    assert_eq!(seen("unknown.json", json, &[]), "colour");
    assert_eq!(seen("unknown.json", json, &["--client", "claude-code"]), "colour key");
}

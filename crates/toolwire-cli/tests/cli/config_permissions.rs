//! A setting that names a tool still means that tool after `toolwire config wrap`.

use serde_json::{Value, json};

use crate::config::File;

fn kept_names(file: &File) -> Vec<String> {
    let after = file.after("wrap", &[]);
    assert!(after.contains("toolwire"), "{after}");
    let options = after.split("\"--keep-name=").skip(1);
    options.map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

fn servers(entry: &Value) -> String {
    json!({"mcpServers": {"shop": entry}}).to_string()
}

#[test]
fn claude_code_s_rules_are_found_in_its_settings() {
    let long = format!("mcp__shop__{}", "x".repeat(120));
    let deny = [
        "mcp__shop__erase",
        "mcp__shop__files_erase",
        "mcp__other__a_b",
        "mcp__shop",
        "Bash(rm:*)",
    ];
    let file = File::new("project/.mcp.json", servers(&json!({"command": "shop"})))
        .beside(
            "project/.claude/settings.json",
            &json!({"permissions": {"deny": deny}}).to_string(),
        )
        .beside(".claude/settings.json", &json!({"permissions": {"ask": [long]}}).to_string());
    assert_eq!(kept_names(&file), ["mcp__shop__files_erase", &long]);
}

#[test]
fn opencode_s_patterns_are_kept_unless_they_cover_the_whole_server() {
    let settings = json!({
        "agent": {"plan": {"tools": {"*_erase": false, "shop_*": false, "bash": false}}},
        "mcp": {"shop": {"type": "local", "command": ["shop"]}},
        "permission": {"*": "ask", "shop_order*": "deny", "other_order*": "deny"},
        "permissions": [{"action": "shop_pay_all", "resource": "*", "effect": "ask"}],
    });
    let file = File::new("opencode.json", settings.to_string());
    assert_eq!(kept_names(&file), ["shop_order*", "*_erase", "shop_pay_all"]);
}

#[test]
fn an_entry_s_own_lists_count_for_a_client_without_a_profile() {
    let entry = json!({"command": "shop", "disabledTools": ["files.erase", "files_list"], "autoApprove": ["3d"]});
    assert_eq!(kept_names(&File::new("mcp.json", servers(&entry))), ["files.erase", "3d"]);
}

#[test]
fn nothing_is_ever_renamed_for_codex() {
    let text = "[mcp_servers.a]\ncommand = 'a'\ndisabled_tools = ['x.y']\ntools.'x.z'.approval_mode = 'prompt'\n";
    assert_eq!(kept_names(&File::new("config.toml", text)), [""; 0]);
}

#[test]
fn rules_are_found_in_hooks_in_zed_s_profiles_and_around_a_nested_file() {
    let hooks = json!({"hooks": {"PreToolUse": [{"matcher": "Bash|mcp__shop__a_.*"}]}});
    let file = File::new(".mcp.json", servers(&json!({"command": "shop"})))
        .beside(".claude/settings.json", &hooks.to_string());
    assert_eq!(kept_names(&file), ["mcp__shop__a_*"]);

    let tools = json!({"files.erase": false, "list": true});
    let zed = json!({
        "context_servers": {"shop": {"command": "shop", "remote": false}},
        "agent": {
            "profiles": {"write": {"context_servers": {"shop": {"tools": tools}}}},
            "tool_permissions": {"tools": {"mcp:shop:3d": {"default": "deny"}}},
        },
    });
    assert_eq!(kept_names(&File::new("settings.json", zed.to_string())), ["files.erase", "3d"]);

    let nested = json!({"mcp": {"shop": {"type": "local", "command": ["shop"]}}});
    let file = File::new("project/.opencode/opencode.json", nested.to_string())
        .beside("project/opencode.json", r#"{"permission": {"shop_a_b": "deny"}}"#);
    assert_eq!(kept_names(&file), ["shop_a_b"]);
}

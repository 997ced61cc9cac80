//! What a client is shown of a server's tools.

use serde_json::{Value, json};
use toolwire::Target;
use toolwire_http::Secrets;
use toolwire_mcp::Audience;

use crate::support::{Client, Mock, anybody, text_of, usual};

fn connected(client: &str, audience: Audience, tools: Value) -> (Client, Value, Mock) {
    let mock = Mock::start(0, move |request| usual(request, &tools));
    let mut connection = Client::of(mock.url(), audience, Secrets::default());
    connection.greet(client);
    let result = connection.ask("tools/list", json!({}))["result"].take();
    (connection, result, mock)
}

/// The tools that are listed under another name. Each listed name must lead to its own tool.
fn renamed<'a>(client: &str, audience: Audience, names: &[&'a str]) -> Vec<&'a str> {
    let tools = names.iter().map(|name| json!({"name": name, "inputSchema": {"type": "object"}}));
    let (mut connection, result, _mock) = connected(client, audience, tools.collect());
    let mut renamed = Vec::new();
    for (position, own) in names.iter().enumerate() {
        let listed = result["tools"][position]["name"].as_str().unwrap();
        assert_eq!(text_of(&connection.call(listed)), *own);
        if listed != *own {
            renamed.push(*own);
        }
    }
    renamed
}

const ODD: [&str; 5] = ["3d_print", "files.erase", "a b", "añadir", "get-it"];
const PROFILED: [&str; 5] = [
    "claude-code",
    "codex-mcp-client",
    "gemini-cli-mcp-client",
    "qwen-cli-mcp-client-s",
    "opencode",
];

#[test]
fn a_name_that_the_client_respells_itself_stays_with_any_target() {
    for client in PROFILED {
        for target in [None, Target::named("portable").ok()] {
            assert_eq!(
                renamed(client, Audience { target, ..anybody() }, &ODD),
                [""; 0],
                "{client}"
            );
        }
    }
    assert_eq!(renamed("somebody", anybody(), &ODD), ODD[..4]);
}

#[test]
fn a_long_name_changes_only_if_it_is_surely_too_long() {
    let names = [59, 60, 63, 117, 118, 140].map(|length| "n".repeat(length));
    let names = names.each_ref().map(String::as_str);
    let shop = || Audience { server_name: Some("shop".into()), ..anybody() };
    assert_eq!(renamed("opencode", shop(), &names), names[1..]);
    assert_eq!(renamed("opencode", anybody(), &names), names[2..]);
    assert_eq!(renamed("claude-code", shop(), &names), names[4..]);
    for client in &PROFILED[1..4] {
        assert_eq!(renamed(client, shop(), &names), [""; 0], "{client}");
    }
}

#[test]
fn of_two_names_that_collide_the_one_that_the_client_would_drop_changes() {
    let names = ["x.y", "x_y"];
    assert_eq!(renamed("claude-code", anybody(), &names), ["x_y"]);
    assert_eq!(renamed("opencode", anybody(), &names), ["x.y"]);
    assert_eq!(renamed("codex-mcp-client", anybody(), &names), [""; 0]);
}

#[test]
fn a_name_that_a_permission_covers_never_changes() {
    let (erase, list) = ("n".repeat(70) + ".erase", "n".repeat(70) + ".list");
    let keeping = |pattern: &str| Audience {
        server_name: Some("shop".into()),
        kept_names: vec![pattern.to_owned()],
        ..anybody()
    };
    for pattern in ["shop_*_erase", &erase] {
        assert_eq!(renamed("opencode", keeping(pattern), &[&erase, &list]), [&list]);
    }
}

#[test]
fn claude_code_gets_objects_as_they_are_and_all_of_a_long_description() {
    let schema = json!({"type": "object", "properties": {"free": {"type": "object"}}});
    let tools =
        json!([{"name": "f", "description": "word ".repeat(1000) + "end", "inputSchema": schema}]);
    let (_, result, _) = connected("claude-code", anybody(), tools);
    let tool = &result["tools"][0];
    assert_eq!(tool["inputSchema"]["properties"], schema["properties"]);
    assert!(tool["description"].as_str().unwrap().len() <= 4096);
    assert!(tool["inputSchema"]["description"].as_str().unwrap().ends_with("word end"));
}

#[test]
fn nulls_that_the_sdks_refuse_are_left_out() {
    let schema = json!({"type": "object", "properties": {}});
    let tools = json!([{"name": "f", "title": null, "inputSchema": schema, "outputSchema": null,
        "annotations": {"title": null, "readOnlyHint": null, "destructiveHint": false},
        "execution": {"taskSupport": null}, "icons": [{"src": "a.png", "sizes": null}],
        "_meta": {"own": null}}]);
    let (_, result, _) = connected("claude-code", anybody(), tools);
    let tool = json!({"name": "f", "inputSchema": schema, "annotations": {"destructiveHint": false},
        "execution": {}, "icons": [{"src": "a.png"}], "_meta": {"own": null}});
    assert_eq!(result, json!({"tools": [tool]}));
}

#[test]
fn nulls_are_left_out_of_other_lists_too() {
    let prompt =
        json!({"name": "p", "title": null, "arguments": [{"name": "a", "required": null}]});
    let answer =
        json!({"jsonrpc": "2.0", "id": 1, "result": {"prompts": [prompt], "nextCursor": null}});
    let mock = Mock::start(0, move |_| ("200 OK", answer.to_string().into()));
    let result =
        Client::of(mock.url(), anybody(), Secrets::default()).ask("prompts/list", json!({}));
    assert_eq!(result["result"], json!({"prompts": [{"name": "p", "arguments": [{"name": "a"}]}]}));
}

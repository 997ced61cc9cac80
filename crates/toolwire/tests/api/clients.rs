//! The forms that survive each MCP client.

use serde_json::{Value, json};
use toolwire::adapters::Client;
use toolwire::{Api, Call, Options, Rule, Severity, Target, Tools};

use crate::support::{target, value};

fn client(name: &str) -> Client {
    Client::named(name).unwrap()
}

fn tool(properties: &Value, required: &[&str]) -> Tools {
    let schema = json!({"type": "object", "properties": properties, "required": required});
    Tools::from_value(&json!([{"name": "f", "description": "Does it.", "inputSchema": schema}]))
        .unwrap()
}

fn listed(tools: &Tools, target: &Target) -> Value {
    value(&tools.compile_with(target, Api::Mcp, &Options::new()).declarations())["tools"][0].take()
}

#[test]
fn a_client_is_known_by_the_name_that_it_gives() {
    let known = |name| Client::introduced_as(name).map(|client| (client.name(), client.prefix()));
    assert_eq!(known("codex-mcp-client"), Some(("codex", String::new())));
    assert_eq!(known("qwen-cli-mcp-client-shop"), Some(("qwen-code", "mcp__shop__".into())));
    assert_eq!(known("opencode-fork"), None);
    assert!(Client::all().all(|one| client(&one.introduction()).name() == one.name()));
    assert_eq!(client("mcp.el").name(), client("gptel").name());
    assert!(Client::named("codx").err().unwrap().to_string().contains("`codex`"));
}

#[test]
fn objects_stay_objects_for_clients_that_validate_first_with_any_target() {
    let properties = json!({"free": {"type": "object"}, "map": {"type": "object", "additionalProperties": {"type": "string"}}});
    let (tools, arguments) = (tool(&properties, &[]), r#"{"free":{"a":1},"map":{"b":"c"}}"#);
    for client in ["codex", "gemini-cli", "qwen-code"].map(client) {
        for target in Target::all()
            .map(|target| client.combined_with(&target))
            .chain([client.default_target()])
        {
            let compiled = tools.compile(&target);
            assert_eq!(
                compiled.get("f").unwrap().encode(arguments).unwrap().to_string(),
                arguments,
                "{target:?}"
            );
            assert!(compiled.decode(&Call::new("f", arguments)).unwrap().1.repairs().is_empty());
        }
    }
}

#[test]
fn constraints_go_into_words_where_the_client_deletes_them() {
    let tools = tool(&json!({"n": {"type": "integer", "minimum": 1.0, "default": 5.0}}), &[]);
    let n = |name, behind| {
        listed(&tools, &client(name).combined_with(&target(behind)))["inputSchema"]["properties"]["n"]
            .take()
    };
    let in_words = json!({"type": "integer", "description": "At least 1. Default: 5."});
    assert_eq!(
        [n("codex", "openai"), n("opencode", "openai"), n("opencode", "gemini")],
        [(); 3].map(|()| in_words.clone())
    );
    assert_eq!(n("opencode", "anthropic")["minimum"], 1.0);
}

#[test]
fn only_names_that_would_fail_are_changed() {
    let tools = tool(&json!({"user-id": {"type": "string"}, "$top": {"type": "string"}}), &[]);
    let names = |name| {
        let tool = listed(&tools, &client(name).default_target());
        let has = |key: &&str| tool["inputSchema"]["properties"].get(key).is_some();
        ["user-id", "$top"].into_iter().filter(has).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(["codex", "gemini-cli"].map(names), ["user-id $top"; 2]);
    assert_eq!(["qwen-code", "opencode", "mcp-el"].map(names), ["user-id"; 3]);
}

#[test]
fn what_codex_would_delete_from_a_schema_stands_in_the_tool_s_description() {
    let for_codex = |properties| listed(&tool(&properties, &[]), &client("codex").default_target());
    let small = for_codex(
        json!({"any": {"description": "Anything."}, "text": {"type": "string", "description": "Words."}}),
    );
    assert_eq!(small["description"], "Does it.\n\nParameters:\n any: Anything.");
    assert_eq!(small["inputSchema"]["properties"]["text"]["description"], "Words.");

    let long = "a".repeat(5000);
    let item = json!({"type": "object", "properties": {"description": {"type": "integer", "maximum": 9, "description": long}}});
    let large = for_codex(json!({"rows": {"type": "array", "items": item}}));
    assert_eq!(
        large["description"],
        format!("Does it.\n\nParameters:\n rows\n  description: {long} At most 9.")
    );
    assert_eq!(
        large["inputSchema"]["properties"]["rows"]["items"]["properties"],
        json!({"description": {"type": "integer"}})
    );

    let huge = for_codex(json!({"kind": {"enum": [long]}}));
    assert!(huge["description"].as_str().unwrap().ends_with(&format!("\n kind (\"{long}\")")));
}

#[test]
fn an_outline_for_codex_has_every_form_and_says_a_repeated_part_once() {
    let place = |description: &str| {
        let kinds: Vec<String> = (0..300).map(|number| format!("kind-{number}")).collect();
        json!({"type": "object", "description": description, "required": ["town"], "properties": {
            "town": {"type": "string", "maxLength": 30},
            "floors": {"type": "array", "items": {"type": ["integer", "null"], "description": "From 0."}},
            "kind": {"enum": kinds}}})
    };
    let tools = tool(&json!({"from": place("The start."), "to": place("The end.")}), &["to"]);
    let listed = listed(&tools, &client("codex").default_target());
    let lines = listed["description"].as_str().unwrap().lines().skip(2);
    assert_eq!(
        lines.map(|line| line.split("|\"kind-1").next().unwrap()).collect::<Vec<_>>(),
        [
            "Parameters (strings unless stated; * is required):",
            " from (object): The start.",
            "  town*: At most 30 characters.",
            "  floors ((integer|null)[]): From 0.",
            "  kind (\"kind-0\"",
            " to* (like from): The end.",
        ]
    );
}

#[test]
fn required_properties_come_first_for_mcp_el() {
    let text = json!({"type": "string"});
    let tools = tool(&json!({"a": text, "b": text, "c": text}), &["c"]);
    let compiled = tools.compile(&client("mcp-el").default_target());
    let schema = compiled.get("f").unwrap().compiled().schema().to_string();
    assert!(
        schema.starts_with(r#"{"type":"object","properties":{"c":{"type":"string"},"a":"#),
        "{schema}"
    );
}

#[test]
fn null_among_several_branches_is_nested_for_opencode() {
    let tools = tool(&json!({"v": {"type": ["string", "number", "null"]}}), &[]);
    let v = listed(&tools, &client("opencode").default_target())["inputSchema"]["properties"]["v"]
        .take();
    assert_eq!(
        v,
        json!({"anyOf": [{"anyOf": [{"type": "string"}, {"type": "null"}]}, {"type": "number"}]})
    );
}

#[test]
fn a_check_finds_what_the_client_does() {
    let tools = tool(
        &json!({"any": {"description": "Anything."}, "n": {"type": "integer", "minimum": 1}}),
        &["n"],
    );
    let found = |name| {
        let findings =
            tools.check(&[client(name).combined_with(&target("openai"))], &Options::new());
        assert!(findings.iter().all(|one| one.severity() == Severity::Warning
            && one.target() == Some(&format!("{name}+openai"))));
        findings.iter().map(toolwire::Finding::rule).collect::<Vec<_>>()
    };
    assert_eq!(found("codex"), [Rule::LostDescription, Rule::UnsupportedKeyword]);
    assert_eq!(found("mcp-el"), [Rule::RequiredOrder]);
    assert_eq!(found("gemini-cli"), []);
}

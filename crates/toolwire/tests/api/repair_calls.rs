//! Repairs that need the whole call: its name, and the other tools that were offered.

use serde_json::{Value, json};
use toolwire::{Api, Call, CompiledTools, ErrorCode, Options, Tools};

use crate::support::{target, value};

fn offered(names: &[&str]) -> CompiledTools {
    let schema =
        json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    let tools: Vec<Value> =
        names.iter().map(|name| json!({"name": name, "inputSchema": schema})).collect();
    Tools::from_value(&tools).unwrap().compile(&target("openai"))
}

fn decoded(
    tools: &CompiledTools,
    name: &str,
    arguments: &str,
) -> Result<(String, String), ErrorCode> {
    let (tool, decoded) =
        tools.decode(&Call::new(name, arguments)).map_err(|error| error.code())?;
    assert_eq!(value(decoded.value()), json!({"path": "a"}));
    let repairs: Vec<&str> =
        decoded.repairs().iter().map(|repair| repair.code().as_str()).collect();
    Ok((tool.name().to_owned(), repairs.join(" ")))
}

const PATH: &str = r#"{"path": "a"}"#;

#[test]
fn a_decorated_name_is_repaired_if_one_tool_fits() {
    let tools = offered(&["read", "erase"]);
    for name in [
        "functions.read",
        "default_api:read",
        " read\n",
        "functions.read:0",
        "read<|channel|>commentary",
    ] {
        assert_eq!(
            decoded(&tools, name, PATH),
            Ok(("read".into(), "decorated-name".into())),
            "{name}"
        );
    }
    for name in ["functions.raed", "erase.read", "read<|end|>erase", "read erase", ""] {
        assert_eq!(decoded(&tools, name, PATH), Err(ErrorCode::UnknownTool), "{name}");
    }
}

#[test]
fn a_name_that_was_offered_is_never_touched() {
    let tools = offered(&["read", "files.read"]);
    assert_eq!(decoded(&tools, "files.read", PATH), Ok(("files.read".into(), String::new())));
}

#[test]
fn names_are_not_repaired_when_repair_is_off() {
    let tools = Tools::parse(r#"[{"name": "now"}]"#).unwrap();
    let tools =
        tools.compile_with(&target("openai"), Api::OpenAiChat, &Options::new().repair(false));
    assert_eq!(decoded(&tools, "functions.now", "{}"), Err(ErrorCode::UnknownTool));
}

#[test]
fn a_call_is_unwrapped_only_if_it_names_this_tool() {
    let tools = offered(&["read", "erase"]);
    let own = r#"{"name": "read", "arguments": {"path": "a"}}"#;
    assert_eq!(decoded(&tools, "read", own), Ok(("read".into(), "needless-wrapper".into())));
    for other in [
        r#"{"name": "erase", "arguments": {"path": "a"}}"#,
        r#"{"type": "tool_use", "id": "1", "name": "erase", "input": {"path": "a"}}"#,
        r#"{"tool": "erase", "args": {"path": "a"}}"#,
        r#"{"erase": {"path": "a"}}"#,
        r#"erase({"path": "a"})"#,
    ] {
        assert!(decoded(&tools, "read", other).is_err(), "{other}");
    }
}

#[test]
fn neither_a_draft_nor_the_first_of_two_answers_is_taken() {
    let tools = offered(&["read"]);
    for text in [
        "Maybe {\"path\": \"b\"}.</think>",
        "<reasoning>{\"path\": \"b\"}</reasoning>",
        "```json\n{\"path\": \"b\"}\n```\nNo, rather:\n```json\n{\"path\": \"a\"}\n```",
        "```json\n{\"path\": \"b\"}\n```\nNo, rather:\n```json\n{\"pa",
    ] {
        assert!(decoded(&tools, "read", text).is_err(), "{text}");
    }
    for text in [
        "Maybe {\"path\": \"b\"}.</think>{\"path\": \"a\"}",
        "```json\n{\"path\": \"a\"}\n```\nThat is all.",
    ] {
        assert!(decoded(&tools, "read", text).is_ok(), "{text}");
    }
}

#[test]
fn namespaces_separate_names() {
    let space = |name: &str, key: &str| {
        let schema =
            json!({"type": "object", "properties": {key: {"type": "string"}}, "required": [key]});
        json!({"type": "namespace", "name": name, "tools": [{"type": "function", "name": "read", "parameters": schema}]})
    };
    let tools = Tools::from_value(&json!([space("files", "path"), space("mail", "id")])).unwrap();
    let kept = tools.compile(&target("openai"));
    let (tool, _) = kept.decode(&Call::new("read", PATH).with_namespace("files")).unwrap();
    assert_eq!((tool.namespace(), tool.wire_name()), (Some("files"), "read"));
    assert!(kept.decode(&Call::new("read", PATH).with_namespace("mail")).is_err());
    assert_eq!(decoded(&kept, "read", PATH), Err(ErrorCode::UnknownTool));

    let flat = tools.compile(&target("anthropic"));
    assert_eq!(
        flat.iter().map(|tool| tool.wire_name()).collect::<Vec<_>>(),
        ["files__read", "mail__read"]
    );
}

#[test]
fn another_tool_s_name_counts_however_it_is_written_before_the_arguments() {
    let tools = offered(&["read_file", "erase", "search"]);
    for arguments in [
        format!("Action: read_file\nAction Input: {PATH}"),
        format!("I will call read_file:\n\n```json\n{PATH}\n```"),
        format!("<tool_name>read_file</tool_name>\n<arguments>\n{PATH}"),
        format!(r#"{{"readFile": {PATH}}}"#),
        format!(r#"{{"mcp__fs__read_file": {PATH}}}"#),
        format!(r#"{{"type": "read_file", "arguments": {PATH}}}"#),
        format!(r#"{{"keep": {PATH}}}"#),
        format!(r#"{{"doNotErase": {PATH}}}"#),
        format!("```thinking\n{PATH}\n```"),
    ] {
        assert!(decoded(&tools, "erase", &arguments).is_err(), "{arguments}");
    }
    assert_eq!(decoded(&tools, "<read_file>erase", PATH), Err(ErrorCode::UnknownTool));
    for arguments in
        [format!("After the search I will erase {PATH}"), format!(r#"{{"notification": {PATH}}}"#)]
    {
        assert!(decoded(&tools, "erase", &arguments).is_ok(), "{arguments}");
    }
}

#[test]
fn a_call_to_another_tool_does_not_run_one_that_needs_no_arguments() {
    let purge = json!({"name": "purge", "inputSchema": {"type": "object", "properties": {"days": {"type": "integer"}}}});
    let tools =
        Tools::from_value(&json!([purge, {"name": "read"}])).unwrap().compile(&target("openai"));
    for arguments in
        [r#"{"name": "read", "arguments": {"path": "a"}}"#, r#"{"read": {"path": "a"}}"#]
    {
        assert_eq!(
            tools.decode(&Call::new("purge", arguments)).unwrap_err().code(),
            ErrorCode::InvalidArguments
        );
    }
}

#[test]
fn a_qualifier_must_agree_with_a_tool_s_namespace() {
    let space = |name, tool| json!({"type": "namespace", "name": name, "tools": [{"type": "function", "name": tool}]});
    let tools = Tools::from_value(&json!([space("db", "drop"), space("fs", "rm")]))
        .unwrap()
        .compile(&target("openai"));
    assert!(
        ["db.drop", "functions.drop"]
            .iter()
            .all(|name| tools.decode(&Call::new(name, "{}")).is_ok())
    );
    for call in [Call::new("mail.drop", "{}"), Call::new("db.rm", "{}").with_namespace("fs")] {
        assert_eq!(tools.decode(&call).unwrap_err().code(), ErrorCode::UnknownTool);
    }
}

#[test]
fn dots_in_a_map_s_key_are_not_taken_for_a_path() {
    let labels = crate::support::parameter(json!({"type": "object", "additionalProperties": true}));
    let compiled = crate::support::compile(&labels, "openai");
    assert_eq!(
        compiled.decode(r#"{"v.app.kubernetes.io/name": "x"}"#).unwrap_err().code(),
        ErrorCode::AmbiguousValue
    );
    assert_eq!(
        compiled.decode(r#"{"v.app": "x"}"#).unwrap().value().to_string(),
        r#"{"v":{"app":"x"}}"#
    );
}

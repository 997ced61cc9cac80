//! Sets of tools: reading, names, isolation and budgets.

use serde_json::{Value, json};
use toolwire::{Api, ChangeCode, CompiledTool, CompiledTools, ErrorCode, Options, Target, Tools};

use crate::support::{parameter, target, value};

fn tool(name: &str) -> Value {
    json!({"name": name, "description": "Does it.", "inputSchema": parameter(json!({"type": "string"}))})
}

fn compile(source: &Value, target_name: &str) -> CompiledTools {
    Tools::from_value(source).unwrap().compile(&target(target_name))
}

fn wire_names(tools: &CompiledTools) -> Vec<&str> {
    tools.iter().map(CompiledTool::wire_name).collect()
}

fn strictness(tools: &CompiledTools) -> Vec<bool> {
    tools.iter().map(|tool| tool.compiled().is_strict()).collect()
}

fn with_properties(name: &str, count: usize, schema: Value) -> Value {
    let properties: Value = (0..count).map(|n| (format!("p{n}"), schema.clone())).collect();
    json!({"name": name, "inputSchema": {"type": "object", "properties": properties}})
}

#[test]
fn every_envelope_gives_the_same_tool() {
    let expected = compile(&tool("a"), "anthropic").declarations();
    let mut sources = vec![
        json!([tool("a")]),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool("a")]}}),
    ];
    for api in Api::all() {
        let tools = Tools::from_value(&tool("a")).unwrap();
        let declared =
            value(&tools.compile_with(&target("anthropic"), api, &Options::new()).declarations());
        sources.push(declared.clone());
        sources.push(match api {
            Api::Mcp => continue,
            Api::Bedrock => json!({"messages": [], "toolConfig": {"tools": declared}}),
            _ => json!({"model": "m", "messages": [], "tools": declared}),
        });
    }
    for source in sources {
        assert_eq!(compile(&source, "anthropic").declarations(), expected, "{source}");
    }
}

#[test]
fn other_fields_go_where_an_api_can_carry_them() {
    let mut source = tool("a");
    source["annotations"] = json!({"readOnlyHint": true});
    source["x-future"] = json!(1);
    let tools = Tools::from_value(&source).unwrap();
    let mcp = tools.compile_with(&target("anthropic"), Api::Mcp, &Options::new());
    assert_eq!(value(&mcp.declarations()), json!({"tools": [source]}));

    let report = tools.compile(&target("anthropic")).report();
    let dropped = report.iter().filter(|change| change.code() == ChangeCode::DroppedField);
    assert_eq!(
        dropped.map(|change| change.path()).collect::<Vec<_>>(),
        ["/annotations", "/x-future"]
    );
}

#[test]
fn input_examples_are_encoded_for_the_compiled_schema() {
    let source = json!({"name": "a", "input_schema": {"type": "object", "properties": {"v": {"type": "object"}}},
        "input_examples": [{"v": {"a": 1}}]});
    let declared = value(&compile(&source, "anthropic-strict").declarations());
    assert_eq!(declared[0]["input_examples"], json!([{"v": "{\"a\":1}"}]));
}

#[test]
fn a_tool_that_is_no_function_passes_through_to_its_own_provider() {
    let search = json!({"type": "web_search_20250305", "name": "web_search", "max_uses": 3});
    let source = json!([search, tool("a")]);
    assert_eq!(value(&compile(&source, "anthropic").declarations())[0], search);
    assert_eq!(compile(&source, "gemini").errors()[0].code(), ErrorCode::ForeignTool);
}

#[test]
fn one_bad_tool_is_set_aside_with_its_cause() {
    let broken = json!({"name": "broken", "inputSchema": parameter(json!({"$ref": "#/gone"}))});
    let tools = compile(&json!([tool("a"), broken, 7, tool("a"), tool("b")]), "openai");
    assert_eq!(wire_names(&tools), ["a", "b"]);
    let codes: Vec<ErrorCode> = tools.errors().iter().map(|error| error.code()).collect();
    assert_eq!(codes, [ErrorCode::DanglingRef, ErrorCode::MissingName, ErrorCode::DuplicateTool]);
    assert_eq!(tools.errors()[0].path(), Some("/inputSchema/properties/v/$ref"));
    assert_eq!(tools.called("broken").unwrap_err().code(), ErrorCode::DanglingRef);
}

#[test]
fn names_become_legal_and_lead_back() {
    let long = "x".repeat(80);
    let names = ["a.b", "a_b", "a/b", "3d", "天气", &long, &format!("{long}y")];
    for target in Target::all() {
        let tools = compile(&json!(names.map(tool)), target.name());
        for (name, wire_name) in names.into_iter().zip(wire_names(&tools)) {
            assert!(wire_name.is_ascii() && wire_name.len() <= 64, "{wire_name}");
            assert_eq!(
                [wire_name, name].map(|called| tools.called(called).unwrap().name()),
                [name; 2]
            );
        }
        assert_eq!(wire_names(&tools)[1], "a_b");
    }
}

#[test]
fn sources_join_under_their_prefixes() {
    let source = |prefix| Tools::from_value(&tool("search")).unwrap().with_prefix(prefix);
    let tools = source("docs").join(source("code")).compile(&target("openai"));
    assert_eq!(wire_names(&tools), ["docs__search", "code__search"]);
    let called = tools.called("code__search").unwrap();
    assert_eq!((called.prefix(), called.name()), (Some("code"), "search"));
}

#[test]
fn a_tool_past_a_request_s_strict_budget_goes_without_strict_mode() {
    let many: Value = (0..21).map(|n| tool(&format!("t{n}"))).collect();
    assert_eq!(
        strictness(&compile(&many, "anthropic-strict")).iter().position(|strict| !strict),
        Some(20)
    );

    let text = json!({"type": "string"});
    let optional =
        [("a", 13), ("b", 13), ("c", 11)].map(|(name, n)| with_properties(name, n, text.clone()));
    let tools = compile(&json!(optional), "anthropic-strict");
    assert_eq!(strictness(&tools), [true, false, true]);
    assert!(
        tools.report().iter().any(|c| c.code() == ChangeCode::NotStrict && c.tool() == Some("b"))
    );

    let either = json!({"type": ["string", "integer"]});
    let unions = [("a", 9), ("b", 8)].map(|(name, n)| with_properties(name, n, either.clone()));
    assert_eq!(strictness(&compile(&json!(unions), "anthropic-strict")), [true, false]);
}

#[test]
fn too_many_tools_is_a_finding_and_none_is_dropped() {
    let tools = compile(&(0..129).map(|n| tool(&format!("t{n}"))).collect(), "openai");
    assert_eq!(tools.iter().count(), 129);
    assert_eq!(tools.errors()[0].code(), ErrorCode::TooManyTools);
}

#[test]
fn a_description_that_is_too_long_goes_on_in_the_schema() {
    let mut source = tool("a");
    let words = "One more sentence. ".repeat(80).trim_end().to_owned();
    source["description"] = json!(words);
    let function = &value(&compile(&source, "azure-strict").declarations())[0]["function"];
    let [head, tail] =
        [function, &function["parameters"]].map(|part| part["description"].as_str().unwrap());
    assert!(head.len() <= 1024);
    assert_eq!(format!("{head} {tail}"), words);
}

#[test]
fn compiled_tools_can_be_shared_between_threads() {
    let tools = compile(&tool("a"), "openai");
    let decode = || tools.called("a").unwrap().decode(r#"{"v": "x"}"#).is_ok();
    assert!(std::thread::scope(|scope| scope.spawn(decode).join().unwrap()));
}

#[test]
fn an_output_schema_goes_to_mcp_in_draft_2020_12_with_its_meaning() {
    let old = json!({"$schema": "http://json-schema.org/draft-04/schema#", "type": "object", "dependencies": {"a": ["b"]},
        "properties": {
            "a": {"items": [{"minimum": 0, "exclusiveMinimum": true}], "additionalItems": false},
            "b": {"$ref": "#/properties/a/items/0", "maximum": 1},
            "c": {"const": 1}}});
    let tools =
        Tools::from_value(&json!({"name": "a", "outputSchema": old, "inputSchema": {}})).unwrap();
    let declared =
        value(&tools.compile_with(&target("portable"), Api::Mcp, &Options::new()).declarations());
    let new = &declared["tools"][0]["outputSchema"];
    assert_eq!(new["$schema"], "https://json-schema.org/draft/2020-12/schema");
    let [old, new] = [&old, new].map(crate::support::oracle::for_source);
    for value in json!([{"a": [1], "b": 2}, {"a": [0], "b": 2}, {"a": [1, 2], "b": 2}, {"a": []}, {"b": 0}, {"c": 2}]).as_array().unwrap() {
        assert_eq!(new.is_valid(value), old.is_valid(value), "{value}");
    }
}

#[test]
fn names_leave_room_for_a_client_s_prefix() {
    let options = Options::new().client_prefix("mcp__server__");
    let tools = Tools::from_value(&json!([tool(&"a".repeat(51)), tool(&"b".repeat(52))])).unwrap();
    let tools = tools.compile_with(&target("portable"), Api::Mcp, &options);
    assert_eq!((wire_names(&tools)[0], wire_names(&tools)[1].len()), (&*"a".repeat(51), 51));
}

#[test]
fn a_broken_output_schema_is_left_out_and_a_misfiled_definition_is_found() {
    let input =
        json!({"properties": {"a": {"$ref": "#/definitions/A"}}, "$defs": {"A": {"type": "null"}}});
    let tool =
        json!({"name": "ls", "inputSchema": input, "outputSchema": {"$ref": "#/$defs/gone"}});
    let tools = Tools::from_value(&tool).unwrap();
    let compiled = tools.compile_with(&target("anthropic"), Api::Mcp, &Options::new());
    assert_eq!(value(&compiled.declarations())["tools"][0].get("outputSchema"), None);
    assert!(compiled.called("ls").unwrap().decode(r#"{"a": 1}"#).is_err());
    assert_eq!(
        compiled.called("functions.ls").unwrap_err().suggestion(),
        Some("did you mean `ls`?")
    );
}

#[test]
fn a_list_that_was_saved_from_an_event_stream_is_read() {
    let list = r#"{"jsonrpc": "2.0", "id": 2, "result": {"tools": [{"name": "a.b", "inputSchema": {"type": "object"}}]}}"#;
    let note = r#"{"jsonrpc": "2.0", "method": "notifications/message", "params": {}}"#;
    let greeting = r#"{"jsonrpc": "2.0", "id": 1, "result": {"capabilities": {}}}"#;
    let streams = [
        (format!("event: message\ndata: {list}\n\n"), 2),
        (format!("data:{list}"), 1),
        (format!("data: {greeting}\n\ndata: {list}\n\n"), 3),
        (r#"data: [{"name": "a.b", "inputSchema": {"type": "object"}}]"#.to_owned(), 1),
        (
            format!(
                ": ping\r\n\r\nid: 1\r\ndata:\r\n\r\ndata: {note}\r\n\r\nid: 2\r\ndata: {list}\r\n"
            ),
            9,
        ),
        (format!("HTTP/1.1 200 OK\ncontent-type: text/event-stream\n\ndata: {list}\n\n"), 4),
    ];
    for (stream, line) in streams {
        let findings =
            Tools::parse(&stream).unwrap().check(&[target("anthropic")], &Options::new());
        assert_eq!((findings[0].tool(), findings[0].line()), (Some("a.b"), Some(line)), "{stream}");
    }
    let cut = Tools::parse(format!("event: message\ndata: {}", &list[..50])).unwrap_err();
    assert_eq!(cut.code(), ErrorCode::InvalidJson);
    let shorthand = Tools::parse("event: what happened\ndata: the details\nid: {a, b}\n").unwrap();
    assert!(shorthand.to_mcp().to_string().contains("the details"));
}

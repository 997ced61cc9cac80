//! Tools and schemas as frameworks and generators write them. No parameter may vanish.

use serde_json::{Value, json};
use toolwire::{ErrorCode, Options, Schema, Tools};

use crate::support::{compile, decode, parameter, target, try_compile, value};

fn parameters(source: &str) -> Value {
    let tools = Tools::parse(source).unwrap();
    value(&tools.parameters(None).unwrap().mended().unwrap().0)
}

fn mended(schema: Value) -> Value {
    value(&Schema::from_value(&parameter(schema)).unwrap().mended().unwrap().0)["properties"]["v"]
        .take()
}

#[test]
fn each_framework_s_parameters_are_read() {
    let args = r#"((:name "city" :type string) (:name "days" :type integer :optional t))"#;
    let properties = r#"{"city": {"type": "string"}, "days": {"type": "integer"}}"#;
    let schema =
        format!(r#"{{"type": "object", "properties": {properties}, "required": ["city"]}}"#);
    let cohere = r#"{"city": {"type": "str", "required": true}, "days": {"type": "int", "required": false}}"#;
    for source in [
        format!(r#"(:name "weather" :args {args})"#),
        format!(
            r#"(gptel-make-tool :name "weather" :function (lambda (city &optional days) (fetch city)) :args '{args})"#
        ),
        format!(r#"{{"name": "weather", "parameter_definitions": {cohere}}}"#),
        format!(r#"{{"name": "weather", "inputSchema": {{"jsonSchema": {schema}}}}}"#),
        format!(r#"{{"name": "weather", "args_schema": {schema}}}"#),
    ] {
        assert_eq!(parameters(&source), schema.parse::<Value>().unwrap(), "{source}");
    }
    let bare = parameters(&format!(r#"{{"name": "weather", "parameters": {properties}}}"#));
    assert_eq!(bare["properties"], properties.parse::<Value>().unwrap());
}

#[test]
fn a_schema_under_an_unknown_key_sets_its_tool_aside() {
    let tools = Tools::parse(r#"[{"name": "f", "takes": {"properties": {"a": {}}}}]"#).unwrap();
    assert!(tools.compile(&target("openai")).errors()[0].message().contains("`takes`"));
}

#[test]
fn generators_types_are_read_as_meant() {
    for (written, meant) in [
        ("date-time", json!({"type": "string", "format": "date-time"})),
        ("mixed", json!({})),
        ("HashMap", json!({"type": "object"})),
        ("List[int]", json!({"type": "array", "items": {"type": "integer"}})),
    ] {
        assert_eq!(mended(json!({"type": written})), meant);
    }
    assert!(try_compile(&parameter(json!({"type": "Customer"})), "openai").is_err());
    assert_eq!(mended(json!({"enum": {"0": "a", "2": "b"}})), json!({"enum": ["a", "b"]}));
}

#[test]
fn an_enum_on_an_array_is_that_of_its_items() {
    let schema =
        parameter(json!({"type": "array", "items": {"type": "string"}, "enum": ["a", "b"]}));
    let compiled = compile(&schema, "openai");
    assert!(decode(&compiled, &json!({"v": ["b", "a"]})).is_ok());
    assert!(decode(&compiled, &json!({"v": ["c"]})).is_err());
    let of_lists = json!({"type": "array", "enum": [["a"]]});
    assert_eq!(mended(of_lists.clone()), of_lists);
}

#[test]
fn a_responses_request_declares_tools_in_its_history_too() {
    let function = |name: &str| json!({"type": "function", "name": name});
    let request = json!({
        "tools": [function("a"), {"type": "tool_search", "execution": "client", "parameters": {"type": "object"}}],
        "input": [
            {"type": "additional_tools", "tools": [function("b")]},
            {"type": "tool_search_output", "tools": [function("c"), function("b")]},
        ],
    });
    let compiled = Tools::from_value(&request).unwrap().compile(&target("openai"));
    assert!(compiled.errors().is_empty());
    assert_eq!(compiled.iter().map(|tool| tool.name()).collect::<Vec<_>>(), ["a", "b", "c"]);
    assert_eq!(value(&compiled.declarations())[1], request["tools"][1]);
}

#[test]
fn a_client_s_configuration_is_no_schema() {
    for text in [
        r#"{"mcpServers": {"shop": {"command": "npx"}}}"#,
        r#"{"servers": {"shop": {"type": "http", "url": "https://example.org"}}}"#,
        r#"{"$schema": "https://example.org/config.json", "mcp": {"shop": {"command": ["npx"]}}}"#,
    ] {
        assert_eq!(Tools::parse(text).unwrap_err().code(), ErrorCode::UnsupportedSource, "{text}");
    }
    assert!(Schema::parse(r#"{"properties": {"mcpServers": {"type": "object"}}}"#).is_ok());
}

#[test]
fn unsatisfiable_names_the_keywords_that_clash() {
    let bounds = json!({"type": "integer", "minimum": 5, "maximum": 2, "multipleOf": 1});
    let clash = "`minimum` 5 and `maximum` 2 cannot hold together";
    let error = try_compile(&parameter(bounds.clone()), "openai").unwrap_err();
    assert!(error.message().contains(clash), "{error}");

    let optional =
        Tools::from_value(&json!({"name": "f", "parameters": {"properties": {"v": bounds}}}));
    let findings = optional.unwrap().check(&[], &Options::new());
    assert!(findings.iter().any(|finding| finding.detail() == Some(clash)), "{findings:?}");
}

#[test]
fn patterns_match_as_in_javascript() {
    let matches = |pattern: &str, text: &str| {
        let compiled =
            compile(&parameter(json!({"type": "string", "pattern": pattern})), "anthropic");
        decode(&compiled, &json!({"v": text})).is_ok()
    };
    assert!(matches(r"caf\b", "café") && !matches(r"caf\B", "café"));
    assert!(matches(r"^(a)?\1b$", "b") && !matches(r"^(a)?\1b$", "ab"));
}

#[test]
fn parameters_that_look_like_keywords_or_stand_oddly_are_not_lost() {
    let city = json!({"city": {"type": "string"}});
    for (fields, expected) in [
        (json!({"parameters": {"pattern": "string", "path": "string"}}), "pattern path"),
        (json!({"parameters": {"id": "string"}}), "id"),
        (json!({"parameters": {"type": "object", "city": {"type": "string"}}}), "city"),
        (json!({"parameters": {}, "args_schema": {"type": "object", "properties": city}}), "city"),
    ] {
        let mut tool = fields;
        tool["name"] = json!("w");
        let names: Vec<String> = parameters(&tool.to_string())["properties"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect();
        assert_eq!(names.join(" "), expected);
    }
    for odd in [city.clone(), json!([{"name": "city", "type": "string"}]), json!({"$ref": "#/a"})] {
        let tools = Tools::from_value(&json!([{"name": "w", "fields": odd}]))
            .unwrap()
            .compile(&target("openai"));
        assert_eq!(tools.errors()[0].code(), ErrorCode::InvalidSchema);
    }
    let tool = json!({"description": "d", "inputSchema": {"type": "object", "properties": city}});
    let tools = Tools::from_value(&json!({"weather": tool, "time": tool}))
        .unwrap()
        .compile(&target("openai"));
    assert_eq!(tools.iter().map(|tool| tool.name()).collect::<Vec<_>>(), ["weather", "time"]);
}

#[test]
fn more_configurations_and_type_names() {
    for configuration in [
        r#"{"amp.mcpServers": {"a": {"type": "sdk"}}}"#,
        r#"{"extensions": {"a": {"cmd": "x"}}}"#,
        r#"{"command": "x", "args": []}"#,
    ] {
        assert_eq!(Tools::parse(configuration).unwrap_err().code(), ErrorCode::UnsupportedSource);
    }
    assert_eq!(mended(json!({"type": "Option<i32>"}))["type"], json!(["integer", "null"]));
    assert_eq!(mended(json!({"type": "Union[str, int]"}))["type"].as_array().unwrap().len(), 2);
}

#[test]
fn a_clash_under_all_of_is_named() {
    let error = try_compile(
        &parameter(json!({"allOf": [{"type": "string"}, {"type": "integer"}]})),
        "openai",
    )
    .unwrap_err();
    assert!(error.message().contains(r#"`type` "string" and `type` "integer""#), "{error}");
}

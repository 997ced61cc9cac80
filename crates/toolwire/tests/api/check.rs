use serde_json::{Value, json};
use toolwire::{Options, Severity, Target, Tools};

/// Each finding as `severity rule path`.
fn found_with(tools: &Value, targets: &[Target], options: &Options) -> Vec<String> {
    let findings = Tools::parse(tools.to_string()).unwrap().check(targets, options);
    let matters = findings.iter().filter(|finding| finding.severity() > Severity::Note);
    matters
        .map(|finding| format!("{} {} {}", finding.severity(), finding.rule(), finding.path()))
        .collect()
}

fn found(tools: &Value, target: &str) -> Vec<String> {
    found_with(tools, &[Target::named(target).unwrap()], &Options::new())
}

fn taking(property: Value) -> Value {
    let schema = json!({"type": "object", "properties": {"a": property}, "required": ["a"], "additionalProperties": false});
    json!({"name": "t", "inputSchema": schema})
}

#[test]
fn a_precaution_of_ours_is_no_error() {
    let named =
        |name: &str| found(&json!({"name": name, "inputSchema": {"type": "object"}}), "anthropic");
    assert_eq!(named(&"a".repeat(100)), ["warning tool-name /name"]);
    assert_eq!(named("a.b"), ["error tool-name /name"]);

    let formatted =
        |kind, format| found(&taking(json!({"type": kind, "format": format})), "openai-strict");
    assert_eq!(
        formatted("integer", "int64"),
        ["warning unsupported-format /inputSchema/properties/a/format"]
    );
    assert_eq!(
        formatted("string", "uri"),
        ["error unsupported-format /inputSchema/properties/a/format"]
    );
}

#[test]
fn a_users_target_file_changes_the_findings() {
    let tool = taking(json!({"type": "integer", "minimum": 1}));
    assert_eq!(
        found(&tool, "anthropic-strict"),
        ["error unsupported-keyword /inputSchema/properties/a/minimum"]
    );
    let mine =
        Target::parse("version = 1\nextends = 'anthropic-strict'\nkeywords.minimum = 'hint'")
            .unwrap();
    assert_eq!(found_with(&tool, &[mine], &Options::new()), [""; 0]);
}

#[test]
fn a_clients_prefix_counts_towards_the_name() {
    let tool = json!({"name": "a".repeat(60), "inputSchema": {"type": "object", "properties": {}}});
    let (targets, options) =
        ([Target::named("openai").unwrap()], Options::new().client_prefix("mcp__shop__"));
    assert_eq!(found(&tool, "openai"), [""; 0]);
    assert_eq!(found_with(&tool, &targets, &options), ["error tool-name /name"]);
}

#[test]
fn a_property_that_is_named_like_a_keyword_is_no_keyword() {
    let properties = json!({"oneOf": {"type": "string"}, "$ref": {"type": "string"}});
    let inner = json!({"type": "object", "properties": properties, "required": ["oneOf", "$ref"], "additionalProperties": false});
    assert_eq!(found(&taking(inner), "openai-strict"), [""; 0]);
}

#[test]
fn a_name_that_another_part_declares_is_not_undeclared() {
    let either = json!({"type": "object", "properties": {"x": {"type": "string"}}, "allOf": [{"required": ["x"]}]});
    assert_eq!(found_with(&taking(either), &[], &Options::new()), [""; 0]);
}

#[test]
fn a_name_that_is_required_twice_is_invalid() {
    let twice =
        json!({"type": "object", "properties": {"x": {"type": "string"}}, "required": ["x", "x"]});
    assert_eq!(
        found(&taking(twice), "anthropic"),
        ["error invalid-schema /inputSchema/properties/a/required/1"]
    );
}

#[cfg(feature = "openapi")]
#[test]
fn an_operations_name_is_found_at_the_operation() {
    let document = json!({"openapi": "3.1.0", "paths": {"/a": {"get": {"operationId": "a.b"}}}});
    assert_eq!(found(&document, "anthropic"), ["error tool-name /paths/~1a/get"]);
}

#[test]
fn faults_in_an_output_schema_are_warnings() {
    let mut tool = taking(json!({"type": "string"}));
    tool["outputSchema"] = json!({"type": "object", "properties": {"b": {"$ref": "#/gone"}}});
    assert_eq!(
        found(&tool, "anthropic"),
        ["warning broken-schema /outputSchema/properties/b/$ref"]
    );
}

#[test]
fn geminis_classic_field_takes_its_keywords_in_snake_case() {
    let list = json!({"type": "ARRAY", "min_items": 1, "items": {"any_of": [{"type": "STRING"}]}});
    let tool = json!({"name": "t", "parameters": {"type": "OBJECT", "properties": {"a": list}}});
    assert_eq!(found(&tool, "gemini-openapi"), [""; 0]);
}

#[test]
fn an_object_that_can_only_be_empty_gets_a_warning() {
    let closed = json!({"type": "object", "properties": {}, "additionalProperties": false});
    let warned = |property| found(&taking(property), "anthropic");
    assert_eq!(warned(closed.clone()), ["warning always-empty /inputSchema/properties/a"]);
    assert_eq!(
        warned(json!({"type": "array", "items": closed})),
        ["warning always-empty /inputSchema/properties/a/items"]
    );
    assert_eq!(warned(json!({"type": "object", "properties": {}})), [""; 0]);
    assert_eq!(found(&json!({"name": "t", "inputSchema": closed}), "anthropic"), [""; 0]);
}

//! What the model is told.

use serde_json::{Value, json};
use toolwire::Error;

use crate::support::{compile, decode, parameter};

fn refusal(target: &str, schema: &Value, sent: Value) -> Error {
    decode(&compile(schema, target), &sent).unwrap_err()
}

#[test]
fn every_problem_comes_at_once_in_the_names_that_were_shown() {
    let schema = json!({"type": "object", "additionalProperties": false, "required": ["page size", "baud"], "properties": {
        "page size": {"type": "integer", "minimum": 1, "maximum": 100},
        "baud": {"enum": [1200, 9600]},
        "labels": {"type": "object", "additionalProperties": {"type": "string", "maxLength": 3}},
        "point": {"type": "array", "prefixItems": [{"type": "string"}, {"type": "number"}], "items": false},
        "extra": {"type": "object"},
        "count": {"type": "integer"}}});
    let sent = json!({"page_size": "ten", "labels": [{"key": "a", "value": "ok"}, {"key": "b", "value": "long"}],
        "point": {"item_1": "a", "item_2": true}, "extra": "{oops}", "count": "2", "lables": 1, "colour": 2});
    let error = refusal("gemini-openapi", &schema, sent);
    insta::assert_snapshot!(error.feedback());
    let paths: Vec<&str> = error.problems().iter().map(|problem| problem.path()).collect();
    assert_eq!(
        paths,
        ["/extra", "/baud", "/page size", "/labels/b", "/point/1", "/lables", "/colour"]
    );
}

#[test]
fn a_union_is_explained_by_the_branch_that_was_meant() {
    let shape = |kind: &str, size: &str| json!({"type": "object", "properties": {"kind": {"const": kind}, size: {"type": "number"}}, "required": ["kind", size]});
    let schema = parameter(json!({"oneOf": [shape("disc", "radius"), shape("square", "side")]}));
    for target in ["anthropic", "openai-strict"] {
        let error = refusal(target, &schema, json!({"v": {"kind": "square", "side": "wide"}}));
        assert_eq!(error.feedback(), r#"/v/side: expected a number, got "wide""#);
    }
    let error =
        refusal("anthropic", &schema, json!({"v": {"kind": "star", "radius": 1, "side": 1}}));
    assert!(
        error.feedback().contains("\"disc\"") && error.feedback().contains("\"square\""),
        "{error}"
    );
}

#[test]
fn a_parameter_that_markup_swallowed_is_asked_for() {
    let schema = json!({"type": "object", "properties": {"a": {"type": "string"}, "mood": {"enum": ["calm", "wild"]}}, "required": ["mood"]});
    let error = refusal("anthropic", &schema, json!({"a": "x</a><parameter name=\"mood\">calm"}));
    assert_eq!(
        error.feedback(),
        r#"/mood: this required property is missing; expected "calm" or "wild""#
    );
}

#[test]
fn long_values_and_long_lists_are_shortened() {
    let schema = parameter(json!({"type": "array", "items": {"type": "integer"}}));
    let error = refusal("anthropic", &schema, json!({"v": vec!["é".repeat(10_000); 500]}));
    assert_eq!(error.problems().len(), 20);
    assert!(error.problems()[0].message().ends_with("éé…") && error.feedback().len() < 4000);
    assert!(error.feedback().ends_with("There may be more."));
}

#[test]
fn a_fault_of_syntax_says_what_to_do() {
    let feedback = |text| compile(&json!({}), "anthropic").decode(text).unwrap_err().feedback();
    let texts = [
        r#"{"a": "x"#,
        r#"{"a": 1}{"a": 2}"#,
        r#"{"dir": "F:\Kit"}"#,
        r#"{"a": 1, "a": 2}"#,
        r#"{"a": 1 "b": 2}"#,
    ];
    insta::assert_snapshot!(texts.map(feedback).join("\n"));
}

#[test]
fn a_tag_that_was_left_to_its_default_is_asked_for() {
    let pet = |kind| json!({"properties": {"kind": {"const": kind, "default": kind}}});
    let schema = parameter(json!({"type": "object", "oneOf": [pet("cat"), pet("dog")]}));
    let error = refusal("openai-strict", &schema, json!({"v": {"kind": null}}));
    assert!(error.feedback().contains(r#"give "kind" a value"#), "{error}");
}

//! The shorthand.

use serde_json::{Value, json};
use toolwire::{Error, ErrorCode, Options, Schema, Source, Syntax};

use crate::support::{lines, value};

fn expand(text: &str) -> Result<Value, Error> {
    Ok(value(
        &Source::parse_with(text, Some(Syntax::Shorthand), &Options::new())?.schema()?.mended()?.0,
    ))
}

#[test]
fn what_gptel_and_llm_take_means_the_same_here() {
    for case in lines(include_str!("fixtures/shorthand.jsonl")) {
        let outcome = match expand(case["input"].as_str().unwrap()) {
            Ok(schema) => json!({"schema": schema}),
            Err(error) => json!({"error": error.code().as_str()}),
        };
        assert_eq!(outcome, case["expect"], "{}", case["input"]);
    }
}

#[test]
fn types_can_be_lists_objects_and_enums() {
    let object =
        json!({"type": "object", "properties": {"x": {"type": "integer"}}, "required": ["x"]});
    let cases = [
        ("v [int]", json!({"type": "array", "items": {"type": "integer"}})),
        ("v int[]", json!({"type": "array", "items": {"type": "integer"}})),
        ("v {x int}", object.clone()),
        ("v [{x int}]", json!({"type": "array", "items": object})),
        ("v s|m|l", json!({"type": "string", "enum": ["s", "m", "l"]})),
        ("v 1|2", json!({"type": "integer", "enum": [1, 2]})),
        ("v 'in stock'|gone", json!({"type": "string", "enum": ["in stock", "gone"]})),
        ("v int|null", json!({"type": ["integer", "null"]})),
        ("v any", json!({})),
    ];
    for (text, expected) in cases {
        assert_eq!(expand(text).unwrap()["properties"]["v"], expected, "{text}");
    }
}

#[test]
fn a_question_mark_makes_a_field_optional() {
    assert_eq!(expand("a, b?, c? int, d int?").unwrap()["required"], json!(["a"]));
}

#[test]
fn errors_point_at_the_column() {
    let error = expand("name, age itn").unwrap_err();
    assert_eq!((error.code(), error.column()), (ErrorCode::UnknownType, Some(11)));
    assert_eq!(error.suggestion(), Some("did you mean `int`?"));
    let error = expand("name\nsize {w int").unwrap_err();
    assert_eq!((error.line(), error.column()), (Some(2), Some(6)));
}

#[test]
fn a_field_with_a_description_is_not_taken_for_yaml() {
    let (schema, _) =
        Schema::parse("title: the cover's name\ntype: what kind").unwrap().mended().unwrap();
    assert_eq!(value(&schema)["required"], json!(["title", "type"]));
}

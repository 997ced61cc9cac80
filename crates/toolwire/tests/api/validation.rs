//! Validation on the way back.

use serde::Deserialize;
use serde_json::{Value, json};
use toolwire::{ErrorCode, Options, Schema};

use crate::support::{compile, decode, parameter, round_trip, target};

fn accepts(schema: &str, value: &str) -> bool {
    let schema = Schema::parse(format!(r#"{{"type": "object", "properties": {{"v": {schema}}}}}"#));
    schema
        .unwrap()
        .compile(&target("anthropic"))
        .unwrap()
        .decode(&format!(r#"{{"v": {value}}}"#))
        .is_ok()
}

#[test]
fn numbers_are_compared_exactly() {
    assert!(!accepts(r#"{"const": 18446744073709551616}"#, "18446744073709551617"));
    assert!(!accepts(r#"{"maximum": 9007199254740992}"#, "9007199254740993"));
    assert!(accepts(r#"{"multipleOf": 0.01}"#, "19.99"));
    assert!(accepts(r#"{"type": "integer"}"#, "1.0e3"));
    assert!(!accepts(r#"{"uniqueItems": true}"#, "[1, 1.0]"));
}

#[test]
fn patterns_mean_what_they_do_in_javascript() {
    assert!(!accepts(r#"{"pattern": "^\\d+$"}"#, r#""٣""#));
    assert!(!accepts(r#"{"pattern": "^a$"}"#, r#""a\n""#));
    assert!(accepts(r#"{"pattern": "^[\\w-.]+$"}"#, r#""a-b.c""#));
    assert!(accepts(r#"{"pattern": "^\\p{L}(?<!x)$"}"#, r#""é""#));
}

#[test]
fn format_is_an_annotation_unless_asked_for() {
    let schema =
        Schema::from_value(&parameter(json!({"type": "string", "format": "date"}))).unwrap();
    let accepts = |check, date: &str| {
        let compiled = schema.compile_with(&target("openai"), &Options::new().check_formats(check));
        decode(&compiled.unwrap(), &json!({"v": date})).is_ok()
    };
    assert!(accepts(false, "2026-02-29") && accepts(true, "2028-02-29"));
    assert!(!accepts(true, "2026-02-29"));
}

#[test]
fn without_validation_a_value_is_still_restored() {
    let schema = Schema::parse("count int, note?").unwrap();
    let compiled =
        schema.compile_with(&target("openai-strict"), &Options::new().validate(false)).unwrap();
    assert_eq!(
        decode(&compiled, &json!({"count": "many", "note": null})).unwrap(),
        json!({"count": "many"})
    );
}

#[test]
fn a_decoded_value_deserialises() {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Ticket {
        id: u128,
    }
    let compiled = compile(&json!({"type": "object"}), "anthropic");
    let decoded = compiled.decode(r#"{"id": 18446744073709551617}"#).unwrap();
    assert_eq!(decoded.deserialize::<Ticket>().unwrap(), Ticket { id: (1 << 64) + 1 });
    assert_eq!(decoded.deserialize::<Vec<u8>>().unwrap_err().code(), ErrorCode::TypeMismatch);
}

#[test]
fn each_property_of_a_wide_object_keeps_its_own_schema() {
    let names = || (0..200).map(|n| (format!("p{n}"), n));
    let properties: Value = names().map(|(name, n)| (name, json!({"maximum": n}))).collect();
    let required: Value = names().map(|(name, _)| name).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required});
    let valid: Value = names().rev().collect();
    let lenient = compile(&schema, "anthropic");
    for (name, n) in names() {
        let mut invalid = valid.clone();
        invalid[&name] = json!(n + 1);
        assert_eq!(
            decode(&lenient, &invalid).unwrap_err().problems()[0].path(),
            format!("/{name}")
        );
    }
    round_trip(&lenient, &valid);
    round_trip(&compile(&schema, "openai-strict"), &valid);
}

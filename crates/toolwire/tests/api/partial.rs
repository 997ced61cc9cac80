//! Partial values.

use proptest::prelude::*;
use serde_json::{Value, json};
use toolwire::{Compiled, ErrorCode, Partial, Schema, Target};

use crate::support::generate::{seeded, tool_schema};
use crate::support::sample::Sampler;
use crate::support::{compile, parameter, target};

/// What is shown after each piece.
fn shown(compiled: &Compiled, pieces: &[&str]) -> Value {
    let mut decoder = compiled.partial();
    let after = |piece: &&str| {
        decoder.push(piece);
        json!(decoder.value())
    };
    pieces.iter().map(after).collect()
}

#[test]
fn strings_grow_and_numbers_wait() {
    let compiled = compile(&json!({}), "anthropic");
    let pieces =
        ["```json\n", r#"{"te"#, r#"xt": "a\"#, r"n\ud83d", r#"\ude00", "n": 1"#, "2}\n```"];
    let expected = json!([null, {}, {"text": "a"}, {"text": "a\n"}, {"text": "a\n😀"}, {"text": "a\n😀", "n": 12}]);
    assert_eq!(shown(&compiled, &pieces), expected);
}

#[test]
fn lowered_forms_are_restored_as_they_come() {
    let map = parameter(json!({"type": "object", "additionalProperties": {"type": "string"}}));
    let pieces =
        [r#"{"v": [{"key": "a"#, r#"", "value": "x"#, r#""}, {"value": "y", "#, r#""key": "b"}"#];
    let expected =
        json!([{"v": {}}, {"v": {"a": "x"}}, {"v": {"a": "x"}}, {"v": {"a": "x", "b": "y"}}]);
    assert_eq!(shown(&compile(&map, "openai-strict"), &pieces), expected);

    let text = compile(&parameter(json!({"type": "object"})), "openai-strict");
    assert_eq!(shown(&text, &[r#"{"v": "{\"a\": [\"x"#]), json!([{"v": {"a": ["x"]}}]));
}

#[test]
fn a_wrapped_output_is_unwrapped_and_can_be_read_in_place() {
    let output = Schema::parse("[title]").unwrap().output(&target("openai-strict")).unwrap();
    let mut decoder = output.compiled().partial();
    decoder.push(r#"{"items": [{"title": "Stalker"}, {"title": "Sol"#);
    let titles = decoder.value().unwrap().items().iter().filter_map(|film| film.get("title"));
    assert_eq!(titles.filter_map(Partial::as_str).collect::<Vec<_>>(), ["Stalker", "Sol"]);
    assert_eq!(decoder.finish().unwrap_err().code(), ErrorCode::Truncated);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn at_the_end_it_is_the_decoded_value(schema in tool_schema(), seed: u64) {
        for target in Target::all() {
            let Ok(compiled) = Schema::from_value(&schema)?.compile(&target) else { continue };
            for wire in Sampler::faithful(&schema, seed).take(4).filter_map(|value| compiled.encode(&value.to_string()).ok()) {
                let mut decoder = compiled.partial();
                wire.to_string().split_inclusive(|_| true).for_each(|piece| decoder.push(piece));
                let last = json!(decoder.value());
                prop_assert_eq!(last, json!(decoder.finish()?.value()), "{:?}: {}", target, wire);
            }
        }
    }

    #[test]
    fn any_text_can_be_followed(schema in tool_schema(), text in r#"([\[\]{},:"\\ 1]|"a"|"key"|"value"|null|\\u00){0,30}"#) {
        if let Ok(compiled) = Schema::from_value(&schema)?.compile(&target("openai-strict")) {
            let pieces: Vec<&str> = text.split_inclusive(|_| true).chain([""]).collect();
            prop_assert_eq!(&shown(&compiled, &pieces)[pieces.len() - 1], &shown(&compiled, &[&text])[0]);
        }
    }
}

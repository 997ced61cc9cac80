//! The JSON parser and its repair.
#![no_main]

use std::sync::LazyLock;

use toolwire::{Compiled, Json, Schema};
use toolwire_fuzz::TARGETS;

const SCHEMA: &str = r##"{"type": "object", "properties": {
    "a": {"type": "string"}, "n": {"type": "integer", "multipleOf": 3}, "e": {"enum": ["On", 2]},
    "list": {"type": "array", "items": {"anyOf": [{"$ref": "#"}, {"type": "number"}]}},
    "map": {"additionalProperties": {"type": "boolean"}}, "any": {},
    "pair": {"type": "array", "prefixItems": [{"type": "string"}, {"type": "null"}]}
}}"##;

static COMPILED: LazyLock<Vec<Compiled>> = LazyLock::new(|| {
    let schema = Schema::parse(SCHEMA).unwrap();
    TARGETS.iter().map(|target| schema.compile(target).unwrap()).collect()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(ours) = text.parse::<Json>() {
        let theirs = |text: &str| serde_json::from_str::<serde_json::Value>(text).ok();
        serde_json::from_str::<&serde_json::value::RawValue>(text).expect("it is JSON");
        assert_eq!(format!("{ours:#}").parse::<Json>().unwrap(), ours);
        assert!(theirs(text).is_none() || theirs(&ours.to_string()).is_some());
    }
    toolwire_fuzz::decode(&COMPILED[text.len() % COMPILED.len()], text);
});

//! A validator that shares no code with ours.

use jsonschema::Validator;
use serde_json::{Value, json};

pub(crate) fn for_source(schema: &Value) -> Validator {
    jsonschema::options().should_validate_formats(false).build(schema).unwrap()
}

/// Reads Gemini's `nullable` as Gemini does.
pub(crate) fn for_compiled(schema: &Value) -> Validator {
    for_source(&without_nullable(schema))
}

pub(crate) fn without_nullable(schema: &Value) -> Value {
    match schema {
        Value::Array(items) => items.iter().map(without_nullable).collect(),
        Value::Object(members) => {
            let is_flag = |key: &str, value: &Value| key == "nullable" && value == true;
            let others = members.iter().filter(|(key, value)| !is_flag(key, value));
            let plain: Value = others.map(|(key, value)| (key, without_nullable(value))).collect();
            if schema["nullable"] == true {
                json!({"anyOf": [plain, {"type": "null"}]})
            } else {
                plain
            }
        }
        scalar => scalar.clone(),
    }
}

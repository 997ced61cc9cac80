pub(crate) mod conversation;
pub(crate) mod families;
pub(crate) mod generate;
pub(crate) mod oracle;
pub(crate) mod sample;
pub(crate) mod trip;

use serde_json::{Value, json};
use toolwire::{ChangeCode, Compiled, Error, Json, Schema, Target};

pub(crate) fn target(name: &str) -> Target {
    Target::named(name).unwrap()
}

pub(crate) fn value(json: &Json) -> Value {
    json.to_value().unwrap()
}

pub(crate) fn lines(fixture: &str) -> Vec<Value> {
    fixture.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub(crate) fn try_compile(schema: &Value, target_name: &str) -> Result<Compiled, Error> {
    Schema::from_value(schema)?.compile(&target(target_name))
}

pub(crate) fn compile(schema: &Value, target_name: &str) -> Compiled {
    try_compile(schema, target_name).unwrap()
}

/// A tool whose one required parameter is `v`.
pub(crate) fn parameter(schema: Value) -> Value {
    json!({"type": "object", "properties": {"v": schema}, "required": ["v"]})
}

pub(crate) fn decode(compiled: &Compiled, wire: &Value) -> Result<Value, Error> {
    compiled.decode(&wire.to_string()).map(|decoded| value(decoded.value()))
}

pub(crate) fn reports(compiled: &Compiled, code: ChangeCode) -> bool {
    compiled.report().iter().any(|change| change.code() == code)
}

/// Checks law 2 for one value, and gives its form on the wire.
#[track_caller]
pub(crate) fn round_trip(compiled: &Compiled, original: &Value) -> Value {
    let schema = value(compiled.schema());
    let encoded = compiled.encode(&original.to_string());
    let wire = value(&encoded.unwrap_or_else(|error| panic!("{original}: {error} in {schema}")));
    assert!(oracle::for_compiled(&schema).is_valid(&wire), "{wire} is outside {schema}");
    let decoded = compiled.decode(&wire.to_string()).unwrap();
    assert_eq!((&value(decoded.value()), decoded.repairs()), (original, &[][..]));
    wire
}

/// The APIs that a model answers through.
pub(crate) fn model_apis() -> impl Iterator<Item = toolwire::Api> {
    toolwire::Api::all().filter(|api| !matches!(api.as_str(), "mcp" | "copilot"))
}

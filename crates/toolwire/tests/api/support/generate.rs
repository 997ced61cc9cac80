//! Schemas from a small vocabulary, so that names, values and branches often collide.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

/// The same cases on every run, unless `PROPTEST_CASES` or `PROPTEST_RNG_SEED` asks for others.
pub(crate) fn seeded(cases: u32) -> Config {
    let rng_seed = RngSeed::Fixed(1);
    Config { cases, rng_seed, failure_persistence: None, ..Config::default() }
}

/// Among them are names that some target refuses, and names that lowering invents.
pub(crate) const NAMES: &[&str] = &[
    "a", "b", "kind", "key", "value", "json", "entries", "item_1", "a b", "a_b", "$x", "required",
];

pub(crate) fn constants() -> Vec<Value> {
    let all = json!([null, true, false, 0, 1, 2, 2.5, "", "a", "A", "1", "null", "a/b", "a_b",
        "say \"hi\"", "{}", [], [1], {}, {"a": 1}]);
    all.as_array().unwrap().clone()
}

/// A tool's parameters.
pub(crate) fn tool_schema() -> impl Strategy<Value = Value> {
    let node = node();
    let root = prop_oneof![4 => object(node.clone()), 1 => node.clone()];
    (root, object(node.clone()), node).prop_map(|(mut root, tree, other)| {
        if root.is_boolean() {
            root = json!({"allOf": [root]});
        }
        // Held inside containers, so that no reference leads straight back to itself.
        root["$defs"] = json!({"Tree": tree, "List": {"type": "array", "items": other}});
        root
    })
}

fn node() -> BoxedStrategy<Value> {
    let composite = |inner: BoxedStrategy<Value>| {
        let branches = || vec(inner.clone(), 1..4);
        prop_oneof![
            5 => object(inner.clone()),
            2 => inner.clone().prop_map(|map| json!({"type": "object", "additionalProperties": map})),
            3 => array(inner.clone()),
            3 => branches().prop_map(|all| json!({"anyOf": all})),
            2 => branches().prop_map(|all| json!({"oneOf": all})),
            1 => vec(object(inner.clone()), 2).prop_map(|all| json!({"allOf": all})),
            1 => (inner.clone(), leaf()).prop_map(|(a, b)| json!({"allOf": [a], "not": b})),
            1 => (object(inner.clone()), branches()).prop_map(|(a, all)| with(a, "anyOf", json!(all))),
            1 => inner.clone().prop_map(|a| json!({"anyOf": [a, {"type": "null"}], "default": null})),
        ]
    };
    leaf().prop_recursive(3, 16, 3, composite).boxed()
}

fn leaf() -> impl Strategy<Value = Value> {
    let fixed = json!([
        true, {}, {"type": "string"}, {"type": "string", "description": "Words."},
        {"type": "integer"}, {"type": "number"}, {"type": "boolean"}, {"type": "null"},
        {"type": "object"}, {"type": "array"}, {"type": ["string", "null"]},
        {"type": ["integer", "string", "object"]}, {"minimum": 1},
        {"type": "integer", "exclusiveMinimum": 0, "maximum": 2},
        {"type": "number", "multipleOf": 0.5},
        {"type": "string", "minLength": 1, "maxLength": 3},
        {"type": "string", "pattern": "^(?!b)[a-z]"},
        {"$ref": "#/$defs/Tree"}, {"$ref": "#/$defs/List", "description": "Several."},
    ]);
    prop_oneof![
        6 => select(fixed.as_array().unwrap().clone()),
        2 => subsequence(constants(), 1..5).prop_map(|values| json!({"enum": values})),
        1 => select(constants()).prop_map(|value| json!({"const": value})),
    ]
}

fn object(inner: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    let rules = json!([
        {"minProperties": 1}, {"maxProperties": 2}, {"dependentRequired": {"a": ["b"]}},
        {"propertyNames": {"maxLength": 4}}, {"unevaluatedProperties": false},
        {"if": {"required": ["a"]}, "then": {"required": ["kind"]}},
    ]);
    let others = prop_oneof![
        4 => Just(json!({})),
        4 => Just(json!({"additionalProperties": false})),
        1 => inner.clone().prop_map(|values| json!({"additionalProperties": values})),
        1 => inner.clone().prop_map(|values| json!({"patternProperties": {"^a": values}})),
        1 => select(rules.as_array().unwrap().clone()),
    ];
    (vec((select(NAMES), inner, any::<bool>()), 0..4), others).prop_map(|(fields, others)| {
        let mut required: Vec<&str> = fields.iter().filter(|f| f.2).map(|f| f.0).collect();
        required.sort_unstable();
        required.dedup();
        let properties = fields.into_iter().map(|(name, schema, _)| (name, schema)).collect();
        let object = with(with(others, "type", json!("object")), "properties", properties);
        with(object, "required", json!(required))
    })
}

fn array(inner: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    let rules = json!([{}, {}, {"minItems": 1}, {"maxItems": 2}, {"uniqueItems": true},
        {"contains": {"type": "integer"}}]);
    let items = prop_oneof![3 => inner.clone(), 1 => Just(json!(false))];
    let prefix = prop_oneof![Just(Vec::new()), vec(inner, 1..3)];
    (select(rules.as_array().unwrap().clone()), items, prefix).prop_map(|(rules, items, prefix)| {
        let array = with(with(rules, "type", json!("array")), "items", items);
        if prefix.is_empty() { array } else { with(array, "prefixItems", json!(prefix)) }
    })
}

fn with(mut schema: Value, keyword: &str, value: Value) -> Value {
    schema[keyword] = value;
    schema
}

pub(crate) fn json_value() -> BoxedStrategy<Value> {
    let text = r#"(?s)(.|["'\\{}\[\]`]|[\x00-\x1f]){0,6}"#;
    let scalar = prop_oneof![
        select(constants()),
        any::<i64>().prop_map(Value::from),
        any::<i16>().prop_map(|eighths| json!(f64::from(eighths) / 8.0)),
        text.prop_map(Value::from),
    ];
    let container = move |inner: BoxedStrategy<Value>| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    };
    scalar.prop_recursive(3, 12, 3, container).boxed()
}

//! Values that a schema is likely to admit. Whether it does is for an oracle to say.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::generate::{NAMES, constants};

pub(crate) struct Sampler<'a> {
    root: &'a Value,
    rng: Rng,
    /// One node in this many gets any value at all.
    noise: usize,
}

impl<'a> Sampler<'a> {
    pub(crate) fn faithful(root: &'a Value, seed: u64) -> Self {
        Self { root, rng: Rng::with_seed(seed), noise: usize::MAX }
    }

    pub(crate) fn noisy(root: &'a Value, seed: u64) -> Self {
        Self { noise: 6, ..Self::faithful(root, seed) }
    }

    fn node(&mut self, schema: &Value, depth: usize) -> Value {
        let list = |keyword: &str| schema[keyword].as_array().map_or(&[][..], Vec::as_slice);
        if depth > 8 || self.rng.usize(..self.noise) == 0 {
            return self.pick(&constants());
        }
        if let Some(reference) = schema["$ref"].as_str() {
            return self.node(self.root.pointer(&reference[1..]).unwrap(), depth + 1);
        }
        if let Some(constant) = schema.get("const") {
            return constant.clone();
        }
        if !list("enum").is_empty() {
            return self.pick(list("enum"));
        }
        let branch = self.rng.choice([list("anyOf"), list("oneOf")].concat());
        let parts = list("allOf").iter().chain(&branch);
        let mut parts: Vec<Value> = parts.map(|part| self.node(part, depth + 1)).collect();
        let kind = self.rng.choice(list("type")).unwrap_or(&schema["type"]);
        parts.extend(kind.as_str().map(|kind| self.typed(schema, kind, depth)));
        parts.into_iter().reduce(merge).unwrap_or_else(|| self.pick(&constants()))
    }

    fn typed(&mut self, schema: &Value, kind: &str, depth: usize) -> Value {
        match kind {
            "object" => self.object(schema, depth),
            "array" => {
                let prefix = schema["prefixItems"].as_array().map_or(0, Vec::len);
                let rest = if schema["items"] == false || depth > 4 { 0 } else { 2 };
                let item = |index| schema["prefixItems"].get(index).unwrap_or(&schema["items"]);
                let length = self.rng.usize(..=prefix + rest);
                (0..length).map(|index| self.node(item(index), depth + 1)).collect()
            }
            "string" => {
                self.pick(&["", "a", "abc", "1", "null", "{}", "[1]", "é\"\n"].map(Value::from))
            }
            "integer" => json!(self.rng.i32(0..3)),
            "number" => self.pick(&[json!(1), json!(2.5), json!(-0.25)]),
            "boolean" => json!(self.rng.bool()),
            _ => Value::Null,
        }
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Value {
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        let mut members = Map::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            if required.contains(&json!(name)) || (depth < 5 && self.rng.bool()) {
                members.insert(name.clone(), self.node(property, depth + 1));
            }
        }
        let name = self.rng.choice(NAMES).unwrap();
        let patterned = schema["patternProperties"].get("^a").filter(|_| name.starts_with('a'));
        let others = patterned.or(schema.get("additionalProperties"));
        let is_likely = others.is_some() || schema.get("properties").is_none();
        if others != Some(&json!(false)) && self.rng.usize(..if is_likely { 2 } else { 12 }) == 0 {
            let extra = self.node(others.unwrap_or(&Value::Null), depth + 1);
            members.entry(*name).or_insert(extra);
        }
        members.into()
    }

    fn pick(&mut self, values: &[Value]) -> Value {
        self.rng.choice(values).unwrap().clone()
    }
}

impl Iterator for Sampler<'_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        Some(self.node(self.root, 0))
    }
}

fn merge(first: Value, second: Value) -> Value {
    match (first, second) {
        (Value::Object(first), Value::Object(second)) => first.into_iter().chain(second).collect(),
        (_, second) => second,
    }
}

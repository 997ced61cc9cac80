//! What must hold for any input.

use std::sync::LazyLock;

use toolwire::{Compiled, Options, Source, Syntax, Target};

pub static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| Target::all().collect());

/// Whatever decodes can be written back, and then decodes to the same without a repair.
pub fn decode(compiled: &Compiled, text: &str) {
    let mut partial = compiled.partial();
    text.split_inclusive([',', '"']).for_each(|piece| partial.push(piece));
    let Ok(decoded) = compiled.decode(text) else { return };
    if let Ok(wire) = compiled.encode(&decoded.value().to_string()) {
        let again = compiled.decode(&wire.to_string()).expect("what was encoded decodes");
        assert!(again.repairs().is_empty());
    }
}

/// Reads a source, compiles and checks its tools for one target, and decodes a call to each.
pub fn compile(source: &[u8], syntax: Option<Syntax>, target: u8, call: &str) {
    let target = &TARGETS[usize::from(target) % TARGETS.len()];
    let options = Options::new().keep_default_null(true);
    let tools = Source::parse_with(source, syntax, &options).and_then(|source| source.tools());
    let Ok(tools) = tools else { return };
    let findings = tools.check(std::slice::from_ref(target), &options);
    findings.iter().for_each(|finding| _ = finding.excerpt());
    let compiled = tools.compile_with(target, target.api(), &options);
    compiled.report();
    let printed = compiled.declarations().to_string();
    serde_json::from_str::<&serde_json::value::RawValue>(&printed).expect("the output is JSON");
    compiled.iter().for_each(|tool| decode(tool.compiled(), call));
}

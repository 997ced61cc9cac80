//! Calls written as text: the input is what the model wrote.
#![no_main]

use std::sync::LazyLock;

use serde_json::json;
use toolwire::{Api, CompiledTools, Response, Tools};
use toolwire_fuzz::TARGETS;

static TOOLS: LazyLock<CompiledTools> = LazyLock::new(|| {
    let properties = json!({"path": {"type": "string"}, "head": {"type": ["integer", "null"]}, "rows": {"items": {"type": "object"}}});
    let tools = json!([{"name": "write", "inputSchema": {"properties": properties}}, {"name": "now"}]);
    Tools::parse(tools.to_string()).expect("they are tools").compile(&TARGETS[0])
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let read = |size: usize| {
        let characters: Vec<char> = text.chars().collect();
        let line = |piece: &[char]| json!({"message": {"content": String::from_iter(piece)}}).to_string() + "\n";
        let stream = characters.chunks(size).map(line).collect::<String>() + r#"{"done": true}"#;
        let response = Response::parse_with_text_calls(Api::Ollama, stream, &TOOLS).expect("any text is an answer");
        let calls = response.calls().iter().map(|call| (call.name().to_owned(), call.arguments().to_owned()));
        (response.text().to_owned(), calls.collect::<Vec<_>>())
    };
    assert_eq!(read(usize::MAX), read(1 + text.len() % 3));
});

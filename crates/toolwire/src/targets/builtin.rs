//! The target files that ship with the library. Each is parsed when it is first asked for.

use std::sync::OnceLock;

use super::Target;
use crate::diagnostics::Error;

macro_rules! files {
    ($($name:literal),+ $(,)?) => {
        [$(($name, include_str!(concat!("../../targets/", $name, ".toml")))),+]
    };
}

const FILES: &[(&str, &str)] = &files![
    "openai",
    "openai-strict",
    "azure",
    "azure-strict",
    "anthropic",
    "anthropic-strict",
    "gemini",
    "gemini-openapi",
    "bedrock",
    "bedrock-strict",
    "mistral",
    "cohere",
    "xai",
    "deepseek",
    "deepseek-strict",
    "moonshot",
    "zai",
    "qwen",
    "minimax",
    "groq",
    "cerebras",
    "cerebras-strict",
    "fireworks",
    "vllm",
    "vllm-strict",
    "lm-studio",
    "ollama",
    "llama-cpp",
    "compatible",
    "portable",
];

static PARSED: [OnceLock<Result<Target, Error>>; FILES.len()] =
    [const { OnceLock::new() }; FILES.len()];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name)
}

pub(super) fn named(name: &str) -> Option<Result<Target, Error>> {
    let index = names().position(|known| known == name)?;
    Some(PARSED[index].get_or_init(|| Target::parse(FILES[index].1)).clone())
}

pub(super) fn compatible() -> Target {
    Target::named("compatible").expect("the built-in targets parse, which a test checks")
}

pub(super) fn portable() -> Target {
    Target::named("portable").expect("the built-in targets parse, which a test checks")
}

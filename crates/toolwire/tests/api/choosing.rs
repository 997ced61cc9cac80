//! The target for a provider and a model's name.

use toolwire::{Schema, Target};

const MODELS: &[(&str, &[&str])] = &[
    (
        "openai",
        &[
            "gpt-5.2",
            " GPT-4.1-mini ",
            "o3",
            "openai/gpt-5",
            "openai:gpt-5",
            "openai:new-one",
            "ft:o4-mini-2025-04-16:quay::A1b2C3",
            "openai:ft:gpt-4o:quay::A1",
            "databricks-gpt-5",
            "github_copilot/gpt-5",
        ],
    ),
    ("azure", &["azure/gpt-5", "azure:my-deployment", "azure_ai/grok-4", "azure_openai:gpt-4o"]),
    (
        "anthropic",
        &[
            "claude-sonnet-4-5",
            "anthropic/claude-sonnet-4.5:thinking",
            "vertex_ai/claude-opus-4@20250514",
            "databricks/databricks-claude-sonnet-4-5",
            "azure_ai/claude-opus-4-5",
            "new-router:claude-haiku-4-5",
        ],
    ),
    (
        "bedrock",
        &[
            "us.anthropic.claude-sonnet-4-5-v1:0",
            "qwen.qwen3-32b-v1:0",
            "deepseek.v3.2",
            "openai.gpt-oss-120b-1:0",
            "bedrock/converse/mistral.mistral-large-3",
            "arn:aws:bedrock:eu-west-1:1:application-inference-profile/gpt-x",
        ],
    ),
    (
        "gemini",
        &[
            "openrouter/google/gemini-3-pro",
            "models/gemini-2.5-pro",
            "google-gla:gemma-3",
            "google-vertex:gemini-3-pro",
        ],
    ),
    ("gemini-openapi", &["gemini-2.5-flash-live", "gemini/gemini-2.5-flash-live"]),
    (
        "mistral",
        &["mistral-large-latest", "mistral:mistral-small-latest", "ft:open-mistral-7b:a1:b2"],
    ),
    ("xai", &["x-ai/Grok-4"]),
    (
        "deepseek",
        &["deepseek-v4-pro", "deepseek:deepseek-chat", "openrouter/deepseek/deepseek-r1:free"],
    ),
    ("zai", &["glm-5", "z-ai/glm-4.6"]),
    ("qwen", &["qwen3-coder-plus", "dashscope/qwen3-32b"]),
    ("minimax", &["MiniMax-M2"]),
    (
        "groq",
        &[
            "groq/openai/gpt-oss-120b",
            "groq:moonshotai/kimi-k2",
            "moonshotai/Kimi-K2-Instruct:groq",
            "openai/gpt-oss-120b:groq",
            "litellm_proxy/groq/llama-3.3-70b",
        ],
    ),
    ("cerebras", &["cerebras/qwen-3-32b"]),
    ("fireworks", &["fireworks_ai/glm-5", "accounts/fireworks/models/deepseek-v3"]),
    ("vllm", &["hosted_vllm/mistralai/Mistral-Small"]),
    ("lm-studio", &["lm_studio/qwen3", "lmstudio:qwen3.gguf"]),
    (
        "ollama",
        &[
            "ollama/dolphin:mistral",
            "ollama/mistral",
            "mistral:7b",
            "deepseek-r1:8b",
            "qwen:0.5b",
            "gpt-oss:20b",
            "ollama:qwen3:8b",
            "kimi-k2:1t-cloud",
            "mixtral:8x7b-instruct-v0.1-q4_0",
            "somebody/glm-4:latest",
            "hf.co/a/b-GGUF:Q4_K_M",
            "huggingface.co/a/b-GGUF:Q4_K_M",
            "deepseek-coder-v2:lite",
        ],
    ),
    (
        "llama-cpp",
        &[
            "mistral.gguf",
            "unsloth/GLM-4.6-GGUF:Q4_K_M",
            "/srv/mistral/small.gguf",
            r"C:\m\deepseek-r1.gguf",
            "llama.cpp/x",
        ],
    ),
    (
        "portable",
        &[
            "something-new",
            "mlx-community/DeepSeek-R1-Distill-Qwen-7B",
            "baseten/moonshotai/Kimi-K2",
            "",
            "/",
            ":",
            "openai/gpt-oss-120b",
            "openai/my-own",
            "Qwen/Qwen3-32B",
            "deepseek-ai/DeepSeek-V3",
            "together_ai/mistralai/Mixtral-8x7B",
        ],
    ),
];

#[test]
fn a_name_tells_the_host_and_then_the_model() {
    for (target, models) in MODELS {
        for model in *models {
            assert_eq!(Target::for_model(model).name(), *target, "{model}");
        }
    }
}

#[test]
fn no_name_picks_strict_mode() {
    let schema = Schema::parse("note?").unwrap();
    let names = Target::all().map(|target| format!("{}/m", target.name()));
    for model in
        names.chain(MODELS.iter().flat_map(|(_, all)| all.iter().map(|one| one.to_string())))
    {
        assert!(!schema.compile(&Target::for_model(&model)).unwrap().is_strict(), "{model}");
    }
}

#[test]
fn a_known_provider_decides_before_the_model() {
    for (provider, model, target) in [
        ("https://api.groq.com/openai/v1", "deepseek-r1:8b", "groq"),
        ("HTTPS://user:key@API.Z.AI:443/api?key=a.b", "", "zai"),
        ("https://api.deepseek.com/beta", "deepseek-chat", "deepseek"),
        ("https://mine.openai.azure.com/openai/v1", "gpt-5", "azure"),
        ("https://mine.services.ai.azure.com/anthropic", "claude-opus-4-5", "anthropic"),
        ("bedrock-runtime.us-east-1.amazonaws.com", "", "bedrock"),
        ("http://localhost:11434/v1", "mistral", "ollama"),
        ("http://[::1]:1234", "glm-5", "lm-studio"),
        ("Fireworks_AI", "glm-5", "fireworks"),
        ("https://api.together.xyz", "glm-5", "portable"),
        ("https://openrouter.ai/api/v1", "glm-5", "zai"),
        ("https://api.groq.com.example.org/api.groq.com", "", "portable"),
    ] {
        assert_eq!(Target::for_provider(provider, model).name(), target, "{provider}");
    }
}

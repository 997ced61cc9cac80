//! The arguments of `check` and `explain`.

use clap::{Args, ValueEnum};

use super::SourceArgs;

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    pub(crate) source: SourceArgs,
    #[command(flatten)]
    pub(crate) judge: JudgeArgs,
    /// The name that the client has for the server, of which it makes a prefix
    #[arg(long, value_name = "NAME", requires = "client")]
    pub(crate) server_name: Option<String>,
    /// Estimate the tokens of every tool; JSON is then an object, with the list under `findings`
    #[arg(long)]
    pub(crate) tokens: bool,
}

/// What tools are checked against, and which findings count.
#[derive(Args)]
pub(crate) struct JudgeArgs {
    /// A target's name, a target file, or `all`; may be repeated [default: openai, anthropic, gemini]
    #[arg(short, long, value_delimiter = ',')]
    pub(crate) target: Vec<String>,
    /// Pick a target from a model's name; may be repeated
    #[arg(long, value_name = "NAME")]
    pub(crate) model: Vec<String>,
    /// Allow for what this client does to tools: claude-code, codex, gemini-cli, qwen-code, opencode
    /// or mcp-el
    #[arg(long, value_name = "NAME")]
    pub(crate) client: Option<String>,
    /// What a client puts before each name, such as mcp__server__
    #[arg(long, value_name = "TEXT")]
    pub(crate) client_prefix: Option<String>,
    /// How to print findings
    #[arg(long, default_value = "text")]
    pub(crate) format: Format,
    /// The least severity that gives exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "error")]
    pub(crate) fail_on: FailOn,
    /// Leave out a rule's findings, for all tools or for one; may be repeated
    #[arg(long, value_name = "RULE[:TOOL]")]
    pub(crate) allow: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Github,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum FailOn {
    Error,
    Warning,
    Note,
    Never,
}

#[derive(Args)]
pub(crate) struct ExplainArgs {
    pub(crate) rule: Option<String>,
}

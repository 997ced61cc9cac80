//! The command line's grammar.

mod check;
mod common;
mod gateway;
mod mcp;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

pub(crate) use check::{CheckArgs, ExplainArgs, FailOn, Format, JudgeArgs};
pub(crate) use common::{
    DecodingArgs, EmitArgs, LimitArgs, SelectionArgs, ServerArgs, SourceArgs, SourceKind,
    TargetArgs, WireArgs,
};
pub(crate) use gateway::{GatewayArgs, ReplayArgs, ReportArgs, ServeArgs};
pub(crate) use mcp::{ConfigArgs, ConfigCheckArgs, ConfigCommand, EditArgs, McpArgs, WrapArgs};

/// Write a tool once, and every model can call it.
///
/// Exit status: 0 done; 1 done, but a tool or a call failed; 2 unusable input or usage.
#[derive(Parser)]
#[command(name = "toolwire", bin_name = "toolwire", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Print the request's `tools` field for a target
    Compile(CompileArgs),
    /// Print one schema: mended, compiled (with -t), or as structured-output fields (with --api)
    Schema(SchemaArgs),
    /// Restore and validate calls: one line of {"name", "arguments"} in, one line out
    Decode(DecodeArgs),
    /// The reverse of decode: write calls as a model would have sent them
    Encode(DecodeArgs),
    /// Restore and validate a structured output, read from standard input
    Extract(ExtractArgs),
    /// Print a line for each call in a provider's response or stream
    Calls(CallsArgs),
    /// Turn lines of results into the messages that answer the calls
    Reply(ReplyArgs),
    /// Tell which providers will refuse a tool as it is written, and why
    Check(CheckArgs),
    /// Explain a rule of `check`, or list them all
    Explain(ExplainArgs),
    /// Stand between an MCP client and a server, so that any model can call its tools
    Mcp(McpArgs),
    /// Check an MCP client's whole configuration, or put the proxy in front of all its servers
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Stand between any client and its provider, so that only its base URL has to change
    Serve(ServeArgs),
    /// Say what toolwire did, from a log or a recording
    Report(ReportArgs),
    /// Take a recording through this release with no network, and show where the result differs
    Replay(ReplayArgs),
    /// List the targets, or print one's file
    Targets(TargetsArgs),
    /// Ask a live endpoint what it takes, and print that as a target file
    Probe(ProbeArgs),
}

#[derive(Args)]
pub(crate) struct CompileArgs {
    #[command(flatten)]
    pub(crate) source: SourceArgs,
    #[command(flatten)]
    pub(crate) wire: WireArgs,
    #[command(flatten)]
    pub(crate) emit: EmitArgs,
}

#[derive(Args)]
pub(crate) struct SchemaArgs {
    #[command(flatten)]
    pub(crate) source: SourceArgs,
    /// Take the parameters of this tool
    #[arg(long, value_name = "NAME")]
    pub(crate) tool: Option<String>,
    #[command(flatten)]
    pub(crate) wire: WireArgs,
    #[command(flatten)]
    pub(crate) emit: EmitArgs,
    /// Print only the prompt that states the schema, for a target whose model never sees it
    #[arg(long, conflicts_with = "api")]
    pub(crate) prompt: bool,
}

#[derive(Args)]
pub(crate) struct DecodeArgs {
    #[command(flatten)]
    pub(crate) source: SourceArgs,
    #[command(flatten)]
    pub(crate) wire: WireArgs,
    #[command(flatten)]
    pub(crate) checks: DecodingArgs,
}

#[derive(Args)]
pub(crate) struct ExtractArgs {
    #[command(flatten)]
    pub(crate) source: SourceArgs,
    /// Take the parameters of this tool as the schema
    #[arg(long, value_name = "NAME")]
    pub(crate) tool: Option<String>,
    /// Read a whole response or stream of this API, in place of the model's text
    #[arg(long)]
    pub(crate) api: Option<String>,
    #[command(flatten)]
    pub(crate) wire: WireArgs,
    #[command(flatten)]
    pub(crate) checks: DecodingArgs,
}

#[derive(Args)]
pub(crate) struct CallsArgs {
    /// The response or stream [default: standard input]
    pub(crate) file: Option<PathBuf>,
    /// The response's format, such as openai-chat or anthropic
    #[arg(long)]
    pub(crate) api: String,
    /// Print the model's turn to replay, as one JSON array, in place of its calls
    #[arg(long)]
    pub(crate) turn: bool,
    /// Also read calls that the model wrote as text, to the tools in this file; may be repeated
    #[arg(long, value_name = "SOURCE")]
    pub(crate) text_calls: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) wire: WireArgs,
    #[command(flatten)]
    pub(crate) limits: LimitArgs,
}

#[derive(Args)]
pub(crate) struct ReplyArgs {
    /// The request format, such as openai-chat, anthropic, mcp or copilot
    #[arg(long)]
    pub(crate) api: String,
    #[command(flatten)]
    pub(crate) target: TargetArgs,
    /// Cut each result's text at this many bytes
    #[arg(long, value_name = "BYTES")]
    pub(crate) max_text_bytes: Option<usize>,
    /// Never put media inside a result; --model knows the usual models that need this
    #[arg(long)]
    pub(crate) separate_media: bool,
}

#[derive(Args)]
pub(crate) struct TargetsArgs {
    /// The target whose file to print
    pub(crate) name: Option<String>,
    /// Print the name of the target for this provider's URL or name, and say why
    #[arg(long, value_name = "URL", conflicts_with = "name")]
    pub(crate) provider: Option<String>,
    /// Print the name of the target that serves this model, and say why
    #[arg(long, value_name = "NAME", conflicts_with = "name")]
    pub(crate) model: Option<String>,
}

#[derive(Args)]
pub(crate) struct ProbeArgs {
    /// The provider's URL, with or without the version and the rest of the path
    #[arg(long, value_name = "URL")]
    pub(crate) upstream: String,
    /// The API to ask through [default: with -t, that target's usual one]
    #[arg(long)]
    pub(crate) api: Option<String>,
    /// The model to ask
    #[arg(long, value_name = "NAME")]
    pub(crate) model: String,
    /// Ask about strict tools and output
    #[arg(long, conflicts_with = "target")]
    pub(crate) strict: bool,
    /// Print only where the endpoint differs from this target or file, and exit with 1 if it does
    #[arg(short, long)]
    pub(crate) target: Option<String>,
    /// The environment variable that holds the key [default: TOOLWIRE_API_KEY, if it is set]
    #[arg(long, value_name = "NAME")]
    pub(crate) key_env: Option<String>,
    /// Send this header too; ${NAME} in its value is read from the environment
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    pub(crate) header: Vec<String>,
    /// How long to wait for each answer
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) timeout: u32,
}

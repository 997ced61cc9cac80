//! The command line's grammar.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use toolwire::{Limit, Options, Refs};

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
    /// List the targets, or print one's file
    Targets(TargetsArgs),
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
    /// Never put media inside a result, for models such as Gemini 2.5
    #[arg(long)]
    pub(crate) separate_media: bool,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    pub(crate) source: SourceArgs,
    /// A target's name, a target file, or `all`; may be repeated [default: openai, anthropic, gemini]
    #[arg(short, long, value_delimiter = ',')]
    pub(crate) target: Vec<String>,
    /// Pick a target from a model's name; may be repeated
    #[arg(long, value_name = "NAME")]
    pub(crate) model: Vec<String>,
    /// What a client puts before each name, such as mcp__server__
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub(crate) client_prefix: String,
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

#[derive(Args)]
pub(crate) struct McpArgs {
    #[command(flatten)]
    pub(crate) server: ServerArgs,
    /// Serve this OpenAPI document's operations, and make their calls
    #[arg(long, value_name = "FILE", conflicts_with_all = ["url", "command"], required_unless_present_any = ["url", "command"])]
    pub(crate) openapi: Option<PathBuf>,
    /// Where the API is, in place of the document's server
    #[arg(long, value_name = "URL", requires = "openapi")]
    pub(crate) base_url: Option<String>,
    /// A variable of the document's server
    #[arg(long, value_name = "NAME=VALUE", requires = "openapi")]
    pub(crate) variable: Vec<String>,
    /// A query parameter for every request to the API; ${NAME} is read from the environment
    #[arg(long, value_name = "NAME=VALUE", requires = "openapi")]
    pub(crate) query: Vec<String>,
    /// List the API's output schemas. Clients then refuse an answer that strays from the document
    #[arg(long, requires = "openapi")]
    pub(crate) output_schemas: bool,
    #[command(flatten)]
    pub(crate) wire: WireArgs,
    #[command(flatten)]
    pub(crate) checks: DecodingArgs,
    #[command(flatten)]
    pub(crate) selection: SelectionArgs,
    /// Give structured content, links and resources as text, for clients that drop them
    #[arg(long)]
    pub(crate) plain_results: bool,
    /// Append repairs and refusals to this file as JSON Lines, without any values
    #[arg(long, value_name = "FILE")]
    pub(crate) log: Option<PathBuf>,
    /// Refuse a message that is larger
    #[arg(long, value_name = "BYTES", default_value_t = toolwire_mcp::MAX_MESSAGE_BYTES)]
    pub(crate) max_message_bytes: usize,
    #[command(flatten)]
    pub(crate) limits: LimitArgs,
}

/// A live MCP server.
#[derive(Args)]
pub(crate) struct ServerArgs {
    /// An MCP server on Streamable HTTP
    #[arg(long, conflicts_with = "command")]
    pub(crate) url: Option<String>,
    /// A header for every HTTP request; ${NAME} is read from the environment
    #[arg(short = 'H', long, value_name = "NAME: VALUE", conflicts_with = "command")]
    pub(crate) header: Vec<String>,
    /// The command that starts an MCP server on stdio
    #[arg(last = true)]
    pub(crate) command: Vec<OsString>,
}

#[derive(Args)]
pub(crate) struct TargetsArgs {
    /// The target whose file to print
    pub(crate) name: Option<String>,
    /// Print the name of the target that serves this model
    #[arg(long, value_name = "NAME", conflicts_with = "name")]
    pub(crate) model: Option<String>,
}

#[derive(Args)]
pub(crate) struct SourceArgs {
    /// A file of tools or a schema, or - for standard input. Several are joined; PREFIX=FILE puts
    /// one's tools under a prefix
    #[arg(value_name = "SOURCE", required_unless_present_any = ["expr", "url", "command"], conflicts_with_all = ["url", "command"])]
    pub(crate) sources: Vec<PathBuf>,
    /// The source's text, in place of a file
    #[arg(
        short,
        long,
        value_name = "TEXT",
        conflicts_with = "sources",
        allow_hyphen_values = true
    )]
    pub(crate) expr: Option<String>,
    /// What the source is, if detection gets it wrong
    #[arg(long, value_name = "KIND")]
    pub(crate) from: Option<Kind>,
    #[command(flatten)]
    pub(crate) selection: SelectionArgs,
    #[command(flatten)]
    pub(crate) server: ServerArgs,
    /// How long a live server may take to list its tools
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    pub(crate) timeout: u32,
    #[command(flatten)]
    pub(crate) limits: LimitArgs,
}

#[derive(Args)]
pub(crate) struct LimitArgs {
    /// Change a bound on toolwire's own work, such as argument-bytes=1000000; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = limit)]
    limit: Vec<(Limit, usize)>,
}

fn limit(text: &str) -> Result<(Limit, usize), Box<dyn std::error::Error + Send + Sync>> {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    Ok((name.parse()?, value.parse().map_err(|_| "expected a whole number after `=`")?))
}

impl LimitArgs {
    pub(crate) fn options(&self) -> Options {
        self.limit
            .iter()
            .fold(Options::new(), |options, &(limit, value)| options.limit(limit, value))
    }
}

#[derive(Args, Clone)]
pub(crate) struct SelectionArgs {
    /// Only tools whose names match; * stands for anything. May be repeated, like the next three
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    pub(crate) include: Vec<String>,
    /// No tools whose names match
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    pub(crate) exclude: Vec<String>,
    /// Only OpenAPI operations with this tag
    #[arg(long)]
    pub(crate) tag: Vec<String>,
    /// Only OpenAPI operations with this method
    #[arg(long, value_delimiter = ',')]
    pub(crate) method: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Kind {
    Json,
    Yaml,
    Plist,
    Shorthand,
    /// A bare schema in any syntax, even if it looks like a tool
    Schema,
    /// Tools, or an OpenAPI document, in any syntax
    #[value(alias = "openapi")]
    Tools,
}

#[derive(Args)]
pub(crate) struct TargetArgs {
    /// A target's name (see `toolwire targets`), or a target file
    #[arg(short, long)]
    pub(crate) target: Option<String>,
    /// Pick the target from a model's name
    #[arg(long, value_name = "NAME", conflicts_with = "target")]
    pub(crate) model: Option<String>,
}

/// What shapes the wire form. Use the same on every command.
#[derive(Args)]
pub(crate) struct WireArgs {
    #[command(flatten)]
    pub(crate) target: TargetArgs,
    /// Keep every reachable definition, or only recursive ones [default: the target's choice]
    #[arg(long)]
    refs: Option<RefsArg>,
    /// Keep null and absence apart even under `default: null`
    #[arg(long)]
    keep_default_null: bool,
    /// Leave room in names for what a client puts before them, such as mcp__server__
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    client_prefix: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum RefsArg {
    Keep,
    Inline,
}

#[derive(Args)]
pub(crate) struct EmitArgs {
    /// The request format, such as openai-chat, anthropic or mcp
    #[arg(long)]
    pub(crate) api: Option<String>,
    /// Write every rewrite and loss to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub(crate) report: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct DecodingArgs {
    /// Refuse whatever would need a repair
    #[arg(long)]
    no_repair: bool,
    /// Do not validate against the source schema
    #[arg(long)]
    no_validate: bool,
    /// Treat `format` as a constraint
    #[arg(long, conflicts_with = "no_validate")]
    check_formats: bool,
}

impl WireArgs {
    pub(crate) fn options(&self, limits: &LimitArgs) -> Options {
        let options = limits
            .options()
            .keep_default_null(self.keep_default_null)
            .client_prefix(&self.client_prefix);
        match self.refs {
            Some(RefsArg::Keep) => options.refs(Refs::Keep),
            Some(RefsArg::Inline) => options.refs(Refs::Inline),
            None => options,
        }
    }
}

impl DecodingArgs {
    pub(crate) fn apply(&self, options: Options) -> Options {
        options
            .repair(!self.no_repair)
            .validate(!self.no_validate)
            .check_formats(self.check_formats)
    }
}

//! The arguments of `mcp` and `config`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::{DecodingArgs, JudgeArgs, LimitArgs, SelectionArgs, ServerArgs, WireArgs};

#[derive(Args)]
pub(crate) struct McpArgs {
    #[command(flatten)]
    pub(crate) server: ServerArgs,
    /// Serve this OpenAPI document's operations, and make their calls
    #[arg(long, value_name = "FILE", conflicts_with_all = ["url", "url_env", "command"], required_unless_present_any = ["url", "url_env", "command"])]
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
    /// A query parameter whose value is in this environment variable
    #[arg(long, value_name = "NAME=VARIABLE", requires = "openapi")]
    pub(crate) query_env: Vec<String>,
    /// Leave out the server's output schemas, if clients refuse its answers for straying from them
    #[arg(long, conflicts_with = "output_schemas")]
    pub(crate) no_output_schemas: bool,
    /// List the API's output schemas. Clients then refuse an answer that strays from the document
    #[arg(long, requires = "openapi")]
    pub(crate) output_schemas: bool,
    /// The client: claude-code, codex, gemini-cli, qwen-code, opencode or mcp-el [default: without
    /// a target, the one that introduces itself]
    #[arg(long, value_name = "NAME")]
    pub(crate) client: Option<String>,
    /// The name that the client has for this server, of which it makes a prefix
    #[arg(long, value_name = "NAME")]
    pub(crate) server_name: Option<String>,
    /// Never rename a tool that matches, with or without the client's prefix; * stands for anything
    #[arg(long, value_name = "PATTERN")]
    pub(crate) keep_name: Vec<String>,
    /// Has no effect. `config wrap` notes here how the entry was written, for `config unwrap`
    #[arg(long, value_name = "KEY[:TYPE]", hide = true)]
    pub(crate) unwrap_as: Option<String>,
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

#[derive(Subcommand)]
pub(crate) enum ConfigCommand {
    /// List the servers, and with --start check their tools together
    Check(ConfigCheckArgs),
    /// Put the proxy in front of every server
    Wrap(WrapArgs),
    /// Take the proxy away from every server
    Unwrap(EditArgs),
}

#[derive(Args)]
pub(crate) struct ConfigArgs {
    /// The client's configuration, such as .mcp.json or ~/.codex/config.toml
    pub(crate) file: PathBuf,
    /// Only servers whose names match; * stands for anything. May be repeated, like the next
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    pub(crate) only: Vec<String>,
    /// No servers whose names match
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    pub(crate) skip: Vec<String>,
}

#[derive(Args)]
pub(crate) struct ConfigCheckArgs {
    #[command(flatten)]
    pub(crate) config: ConfigArgs,
    /// Run the file's commands and contact its URLs, to list their tools
    #[arg(long)]
    pub(crate) start: bool,
    /// How long each server may take to list its tools
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    pub(crate) timeout: u32,
    #[command(flatten)]
    pub(crate) judge: JudgeArgs,
    #[command(flatten)]
    pub(crate) limits: LimitArgs,
}

#[derive(Args)]
pub(crate) struct EditArgs {
    #[command(flatten)]
    pub(crate) config: ConfigArgs,
    /// Change the file. Without this, the change is only shown
    #[arg(long)]
    pub(crate) write: bool,
}

#[derive(Args)]
pub(crate) struct WrapArgs {
    #[command(flatten)]
    pub(crate) edit: EditArgs,
    /// Where the client finds toolwire [default: `toolwire` if it is on the PATH, else this program]
    #[arg(long, value_name = "PATH")]
    pub(crate) program: Option<String>,
    /// Options of `toolwire mcp` for every server, such as --plain-results
    #[arg(last = true)]
    pub(crate) options: Vec<String>,
}

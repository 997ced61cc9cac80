//! Groups of options that several commands share.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use toolwire::{Limit, Options, Refs};

/// A live MCP server.
#[derive(Args)]
pub(crate) struct ServerArgs {
    /// An MCP server on Streamable HTTP
    #[arg(long, conflicts_with = "command")]
    pub(crate) url: Option<String>,
    /// Like --url, with the URL in this environment variable
    #[arg(long, value_name = "VARIABLE", conflicts_with_all = ["url", "command"])]
    pub(crate) url_env: Option<String>,
    /// A header for every HTTP request; ${NAME} is read from the environment
    #[arg(short = 'H', long, value_name = "NAME: VALUE", conflicts_with = "command")]
    pub(crate) header: Vec<String>,
    /// A header whose value is in this environment variable; no client expands this form
    #[arg(long, value_name = "NAME=VARIABLE", conflicts_with = "command")]
    pub(crate) header_env: Vec<String>,
    /// Like --header-env, for a value that is hidden in answers only if it looks like a credential
    #[arg(long, value_name = "NAME=VARIABLE", conflicts_with = "command")]
    pub(crate) plain_header_env: Vec<String>,
    /// Send the token in this environment variable as `Authorization: Bearer …`
    #[arg(long, value_name = "VARIABLE", conflicts_with = "command")]
    pub(crate) bearer_env: Option<String>,
    /// The command that starts an MCP server on stdio
    #[arg(last = true)]
    pub(crate) command: Vec<OsString>,
}

#[derive(Args)]
pub(crate) struct SourceArgs {
    /// A file of tools or a schema, or - for standard input. Several are joined; PREFIX=FILE puts
    /// one's tools under a prefix
    #[arg(value_name = "SOURCE", required_unless_present_any = ["expr", "url", "url_env", "command"], conflicts_with_all = ["url", "url_env", "command"])]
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
    pub(crate) from: Option<SourceKind>,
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

#[derive(Args, Clone, Default)]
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
pub(crate) enum SourceKind {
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
    /// Pick the target from the provider's URL or name, such as groq
    #[arg(long, value_name = "URL", conflicts_with = "target")]
    pub(crate) provider: Option<String>,
    /// Pick the target from a model's name, unless it is given, and use that model's own facts
    #[arg(long, value_name = "NAME")]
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
    #[arg(long, value_name = "TEXT")]
    pub(crate) client_prefix: Option<String>,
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
            .client_prefix(self.client_prefix.as_deref().unwrap_or_default());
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

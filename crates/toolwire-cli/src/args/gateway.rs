//! The arguments of `serve`, and of the commands that read what it has written.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};

use super::{DecodingArgs, LimitArgs, WireArgs};

#[derive(Args)]
pub(crate) struct ServeArgs {
    /// The provider, such as https://api.openai.com. Each request's path and query are appended
    #[arg(long, value_name = "URL")]
    #[allow(rustdoc::bare_urls, reason = "this is the text of --help")]
    pub(crate) upstream: String,
    #[command(flatten)]
    pub(crate) gateway: GatewayArgs,
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8642")]
    #[arg(default_value_if("client", clap::builder::ArgPredicate::IsPresent, "127.0.0.1:0"))]
    pub(crate) listen: String,
    /// Append a line of JSON for each request to this file, without any values
    #[arg(long, value_name = "FILE")]
    pub(crate) log: Option<PathBuf>,
    /// Append each exchange whole to this file, prompts included, for `report` and `replay`
    #[arg(long, value_name = "FILE")]
    pub(crate) record: Option<PathBuf>,
    /// Take requests for this host name too, or for any with *; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) allow_host: Vec<String>,
    /// Take requests from web pages of this origin, or of any with *; may be repeated
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    pub(crate) allow_origin: Vec<String>,
    /// Refuse a request to a model that is larger
    #[arg(long, value_name = "BYTES", default_value_t = 64 << 20)]
    pub(crate) max_body_bytes: usize,
    /// Send an empty event when a stream has been silent for so long
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) keep_alive: u32,
    /// Give the client the upstream's key from this environment variable, in place of a dummy
    #[arg(long, value_name = "VARIABLE", requires = "client")]
    pub(crate) key_env: Option<String>,
    /// Start this program, such as claude or codex, and serve it on a free port until it ends
    #[arg(last = true, value_name = "CLIENT")]
    pub(crate) client: Vec<std::ffi::OsString>,
}

/// What decides how an exchange is rewritten.
#[derive(Args)]
pub(crate) struct GatewayArgs {
    /// The API that the provider speaks; a request in another is translated
    #[arg(long, value_name = "API")]
    pub(crate) upstream_api: Option<toolwire::Api>,
    /// Ask this model in every request, whichever the client names
    #[arg(long, value_name = "NAME")]
    pub(crate) upstream_model: Option<String>,
    /// Lower each request's limit on the output to this
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_output_tokens: Option<u32>,
    /// Never ask the model to think, for a server that refuses that
    #[arg(long)]
    pub(crate) no_thinking: bool,
    #[command(flatten)]
    pub(crate) wire: WireArgs,
    /// Ask the model again with feedback, up to so many times, before the client gets a wrong call
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) retries: usize,
    /// Turn calls that the model wrote as text into ordinary calls
    #[arg(long)]
    pub(crate) text_calls: bool,
    /// Offer tools in the system text, for a model or server with no tool API; implies --text-calls
    #[arg(long)]
    pub(crate) prompt_tools: bool,
    /// Past so many tools, hide the largest families of them behind a search
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
    pub(crate) max_tools: Option<u32>,
    /// Never hide this tool behind the search; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) keep_tool: Vec<String>,
    /// Send this tool's calls piece by piece, for a framework whose output is a call; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) stream_tool: Vec<String>,
    /// Give gptel a bare array where it has wrapped an output's schema in `items`
    #[arg(long)]
    pub(crate) unwrap_items: bool,
    #[command(flatten)]
    pub(crate) checks: DecodingArgs,
    /// Refuse an answer of which more would have to be held back
    #[arg(long, value_name = "BYTES", default_value_t = 64 << 20)]
    pub(crate) max_held_bytes: usize,
    #[command(flatten)]
    pub(crate) limits: LimitArgs,
}

impl GatewayArgs {
    pub(crate) fn command() -> Command {
        Self::augment_args(Command::new("toolwire").no_binary_name(true))
    }

    /// Those of a command line's options that are these, each as `--name` or `--name=value`.
    pub(crate) fn words(given: &ArgMatches) -> Vec<String> {
        let mut words = Vec::new();
        for option in Self::command().get_arguments() {
            let (id, name) = (option.get_id().as_str(), option.get_long().unwrap_or_default());
            for value in given
                .get_raw(id)
                .into_iter()
                .flatten()
                .filter(|_| given.value_source(id) == Some(ValueSource::CommandLine))
            {
                words.push(match option.get_action().takes_values() {
                    true => format!("--{name}={}", value.display()),
                    false => format!("--{name}"),
                });
            }
        }
        words
    }
}

#[derive(Args)]
pub(crate) struct ReportArgs {
    /// A log or a recording of `serve`, a log of `mcp`, or - for standard input
    pub(crate) file: PathBuf,
    /// Print the counts as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct ReplayArgs {
    /// A recording of `serve --record`, or - for standard input
    pub(crate) file: PathBuf,
    /// Replay only the exchange on this line
    #[arg(long, value_name = "LINE")]
    pub(crate) only: Option<usize>,
    /// Print the exchange on this line as a recording of its own, for a bug report
    #[arg(long, value_name = "LINE", conflicts_with = "only")]
    pub(crate) cut: Option<usize>,
    /// Leave out the options that were recorded. Otherwise those given here are laid over them
    #[arg(long)]
    pub(crate) no_recorded_options: bool,
    #[command(flatten)]
    _gateway: GatewayArgs,
}

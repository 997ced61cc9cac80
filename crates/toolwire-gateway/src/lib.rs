//! The HTTP server of `toolwire serve`. It promises no Rust API.
//!
//! It only moves bytes: what they become is decided by the library's [`Gateway`].
//!
//! ```text
//! listen ─▶ guard ─▶ relay ─▶ upstream
//!                      answer ◀──┘
//!                        ├─▶ passing ─▶ watcher
//!                        ▼                │
//!                       log ◀─────────────┘
//!                        └─▶ metrics, tally, recording
//! ```

mod answer;
mod child;
mod guard;
mod headers;
mod keys;
mod listen;
mod log;
mod metrics;
mod passing;
pub mod recording;
mod relay;
mod tally;
mod upstream;
mod watcher;

use std::fmt::{self, Display};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use toolwire::Gateway;
use toolwire_http::LineFile;

pub use log::HUNG_UP;
pub use tally::Tally;

/// The path that answers 200 as long as the server takes requests.
pub const HEALTH_PATH: &str = "/_toolwire/health";

const METRICS_PATH: &str = "/_toolwire/metrics";

/// What the server does.
pub struct Settings {
    /// The provider's URL, to which each request's path and query are appended.
    pub upstream: String,
    /// The address to listen on, as `HOST:PORT`.
    pub listen: String,
    /// What rewrites requests and answers.
    pub gateway: Gateway,
    /// The names that a request's `Host` may have, beside this machine's own.
    pub allowed_hosts: Vec<String>,
    /// The origins of the web pages that may send requests.
    pub allowed_origins: Vec<String>,
    /// The largest request to a model, before and after decompression.
    pub max_body_bytes: usize,
    /// How long a stream may be silent before the client gets an empty event.
    pub keep_alive: Duration,
    /// Where each request is logged as a line of JSON.
    pub log: Option<LineFile>,
    /// Where each exchange is kept whole.
    pub recording: Option<recording::Settings>,
}

/// Why the server could not start.
#[derive(Debug)]
pub struct Error {
    /// A stable name.
    pub code: &'static str,
    /// The cause.
    pub message: String,
}

impl Error {
    fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    fn of_signals(error: std::io::Error) -> Self {
        Self::new("io", format_args!("cannot listen for signals: {error}"))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

type Body = UnsyncBoxBody<Bytes, reqwest::Error>;
type Response = hyper::Response<Body>;

fn whole_body(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

/// Why a request gets an error of the server's own.
struct Refusal {
    status: hyper::StatusCode,
    /// A stable name, for the log.
    code: &'static str,
    /// For the client. It may quote the request or the answer, so it is not logged.
    message: String,
    /// For the log: a cause that quotes neither.
    cause: Option<String>,
}

impl Refusal {
    fn new(status: hyper::StatusCode, code: &'static str, message: impl Display) -> Self {
        Self { status, code, message: message.to_string(), cause: None }
    }
}

//! A recording: one line of JSON for each exchange, with the fields of the log and those of [`Recorded`].
//!
//! It is a stored format, which `docs/recording.md` describes. Later releases must keep reading version 1.

mod masking;
mod replay;
mod tape;

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use toolwire_http::LineFile;

pub use replay::Difference;
pub(crate) use tape::{Recorder, Tape};

/// The version that this release writes, and the latest that it reads.
pub const VERSION: u32 = 1;

/// Where a server records, and what it must say of itself.
pub struct Settings {
    /// It gets a line for each exchange.
    pub file: LineFile,
    /// The words of the command line that shape the gateway.
    pub options: Vec<String>,
    /// The text of the target file that those words name, if any.
    pub target_file: Option<String>,
}

/// One exchange. Its bodies are not compressed.
#[derive(Default, Deserialize, Serialize)]
pub struct Recorded {
    recording: u32,
    release: String,
    /// Without its query.
    pub upstream: String,
    /// As in [`Settings`].
    pub options: Vec<String>,
    /// As in [`Settings`].
    #[serde(default)]
    pub target_file: Option<String>,
    /// Whether a key was hidden in a body, so that a replay may differ.
    #[serde(default)]
    pub has_masked_key: bool,
    request: Request,
    attempts: Vec<Attempt>,
    response: Response,
}

type KeptHeaders = BTreeMap<String, String>;

#[derive(Default, Deserialize, Serialize)]
struct Request {
    path: String,
    headers: KeptHeaders,
    body: Body,
}

#[derive(Default, Deserialize, Serialize)]
struct Attempt {
    path: String,
    /// `None` if it was the client's own.
    body: Option<Body>,
    /// `None` if the provider has not begun to answer.
    status: Option<u16>,
    headers: KeptHeaders,
    answer: Body,
    /// How many bytes of the answer had come at each keep-alive, or `None` before its status.
    keep_alives: Vec<Option<usize>>,
    /// Whether all of the answer has come. If not, and without a failure, the client has hung up.
    has_ended: bool,
    failure: Option<Failure>,
}

/// One of the network's.
#[derive(Deserialize, Serialize)]
struct Failure {
    status: u16,
    code: String,
    message: String,
}

#[derive(Default, Deserialize, Serialize)]
struct Response {
    status: Option<u16>,
    headers: KeptHeaders,
    /// `None` if it was the last attempt's answer as it came.
    body: Option<Body>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(try_from = "StoredBody", into = "StoredBody")]
struct Body(Vec<u8>);

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "a body is neither text nor base64")]
enum StoredBody {
    Text(String),
    Binary { base64: String },
}

impl From<Body> for StoredBody {
    fn from(body: Body) -> Self {
        String::from_utf8(body.0).map_or_else(
            |error| Self::Binary { base64: STANDARD.encode(error.as_bytes()) },
            Self::Text,
        )
    }
}

impl TryFrom<StoredBody> for Body {
    type Error = base64::DecodeError;

    fn try_from(stored: StoredBody) -> Result<Self, Self::Error> {
        match stored {
            StoredBody::Text(text) => Ok(Self(text.into_bytes())),
            StoredBody::Binary { base64 } => STANDARD.decode(base64).map(Self),
        }
    }
}

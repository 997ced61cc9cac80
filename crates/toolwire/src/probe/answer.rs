//! What an HTTP response says about the sample that was sent.

use std::sync::LazyLock;

use crate::api::common::response::refuse_error;
use crate::json::{Json, Value, data_file};

static PHRASES: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("errors.jsonc")));

/// The endpoint's last word on a sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The request succeeded.
    Taken,
    /// The request was called invalid, with this text.
    Refused(String),
    /// The request failed for this other reason, which says nothing about the sample.
    Open(String),
}

impl Answer {
    pub(super) fn is_open(&self) -> bool {
        matches!(self, Self::Open(_))
    }

    pub(super) fn refusal(&self) -> Option<&str> {
        if let Self::Refused(error) = self { Some(error) } else { None }
    }
}

/// What to make of one response. The texts are the provider's own, and may repeat a key.
#[derive(Debug)]
pub enum Reading {
    /// Asking again would change nothing.
    Final(Answer),
    /// A rate limit: wait, and ask again.
    Busy(String),
    /// A failure that may pass.
    Failed(String),
    /// No request can succeed.
    Hopeless(String),
}

impl Reading {
    /// Reads a response's status and body.
    pub fn of(status: u16, body: &str) -> Self {
        let json = body.parse::<Json>().ok().map(|json| json.0);
        // Gemini puts some errors into a list.
        let payload = json.as_ref().and_then(|json| json.one_or_many().first());
        let status = match (status, payload) {
            (200..300, None) => return Self::Hopeless("the answer is not JSON".to_owned()),
            (200..300, Some(payload)) if refuse_error(payload).is_ok() => {
                return Self::Final(Answer::Taken);
            }
            // A router that has already sent its 200 puts the real status into the error.
            (200..300, Some(payload)) => payload["error"]["code"].as_count().unwrap_or(502),
            _ => status.into(),
        };
        let text = payload.and_then(message).unwrap_or(body).trim().to_owned();
        let with_status = format!("HTTP {status}: {text}");
        let lower = body.to_lowercase();
        let says = |kind: &str| PHRASES[kind].items().iter().any(|one| lower.contains(one.text()));
        match status {
            // The text of this one often has a part of the key.
            401 => Self::Hopeless("HTTP 401: the key is missing or wrong".to_owned()),
            400..500 if says("account") => Self::Hopeless(with_status),
            400 | 422 if says("taken") => Self::Final(Answer::Taken),
            400 | 422 if !says("too-long") => Self::Final(Answer::Refused(text)),
            400 | 413 | 422 => Self::Final(Answer::Open(with_status)),
            429 => Self::Busy(with_status),
            408 | 409 | 424 | 425 | 498.. => Self::Failed(with_status),
            _ => Self::Hopeless(with_status),
        }
    }
}

fn message(payload: &Value) -> Option<&str> {
    let paths = ["error.metadata.raw", "error.message", "error", "message", "Message", "detail"];
    paths.into_iter().find_map(|path| payload.find(path)?.as_str())
}

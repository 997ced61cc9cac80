//! What an HTTP response says about the sample that was sent.

use std::sync::LazyLock;

use crate::api::common::answer::{failure_in, failure_of_response};
use crate::conversation::Cause;
use crate::json::{Json, Value, data_file};

static KNOWN: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("answers.jsonc")));

/// The endpoint's last word on a sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The request succeeded.
    Taken,
    /// The request was called invalid, with this text.
    Refused(String),
    /// The request failed for this other reason, which says nothing about the sample.
    Missing(String),
}

impl Answer {
    pub(super) fn is_missing(&self) -> bool {
        matches!(self, Self::Missing(_))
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
        let is_success = (200..300).contains(&status);
        match payload {
            None if is_success => return Self::Hopeless("the answer is not JSON".to_owned()),
            Some(payload) if is_success && is_from_a_model(payload) => {
                return Self::Final(Answer::Taken);
            }
            _ => {}
        }
        // Printed anew, a key in the JSON has no escapes that would keep it from being hidden.
        let whole = payload.map_or_else(|| body.trim().to_owned(), Value::to_string);
        let text = payload.and_then(message).unwrap_or(&whole).to_owned();
        let with_status = format!("HTTP {status}: {text}");
        let lower = whole.to_lowercase();
        let says = |kind: &str| KNOWN[kind].items().iter().any(|one| lower.contains(one.text()));
        // A router passes on the provider's status inside its own 200 or 400.
        let inner = payload.and_then(inner_status).filter(|_| is_success || status == 400);
        let status = inner.unwrap_or(status);
        match status {
            200..300 => Self::Failed(with_status),
            // The text of this one often has a part of the key.
            401 => Self::Hopeless("HTTP 401: the key is missing or wrong".to_owned()),
            400..500 if says("account") => Self::Hopeless(with_status),
            400 | 422
                if failure_of_response(status, body.as_bytes()).cause == Some(Cause::Malformed)
                    || says("taken") =>
            {
                Self::Final(Answer::Taken)
            }
            400 | 422 if says("passing") => Self::Failed(with_status),
            400 | 422 if !says("too-long") => Self::Final(Answer::Refused(text)),
            400 | 413 | 422 => Self::Final(Answer::Missing(with_status)),
            429 => Self::Busy(with_status),
            408 | 409 | 424 | 425 | 498.. => Self::Failed(with_status),
            _ => Self::Hopeless(with_status),
        }
    }
}

/// Some hosts answer every failure with 200, and in a form of their own.
fn is_from_a_model(payload: &Value) -> bool {
    let has = |key: &Value| payload[key.text()].is_container();
    KNOWN["answer-keys"].items().iter().any(has) && failure_in(payload).is_none()
}

fn inner_status(payload: &Value) -> Option<u16> {
    let codes = [&payload["error"]["code"], &payload["choices"][0]["error"]["code"]];
    let number = |code: &Value| code.to_string().trim_matches('"').parse().ok();
    codes.into_iter().filter_map(number).find(|status| (400..600).contains(status))
}

fn message(payload: &Value) -> Option<&str> {
    let paths = ["error.metadata.raw", "error.message", "error", "message", "Message", "detail"];
    paths.into_iter().find_map(|path| payload.find(path)?.as_str())
}

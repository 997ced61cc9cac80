//! The errors that providers answer with.

use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;

/// Routers and proxies answer in one another's forms, so every form is known on every API.
pub(crate) fn refuse_error(value: &Value) -> Result<(), Error> {
    let exception = value.members().iter().find(|(key, _)| key.ends_with("Exception"));
    let is_error = ["type", "object", "event_type"].iter().any(|key| value[*key].text() == "error")
        || ["message", "Message"].iter().any(|key| value[*key].as_str().is_some())
        || !value["detail"].is_null();
    let nested = [&value["error"], &value["choices"][0]["error"]];
    match nested.into_iter().find(|error| !error.is_null()).or(exception.map(|(_, error)| error)) {
        Some(error) => Err(provider_error(error)),
        None if is_error => Err(provider_error(value)),
        None => Ok(()),
    }
}

pub(crate) fn provider_error(error: &Value) -> Error {
    let message = [error, &error["message"], &error["Message"]].into_iter().find_map(Value::as_str);
    let kinds = ["code", "status", "type"].map(|key| error[key].text());
    let kind = kinds.into_iter().find(|kind| !matches!(*kind, "" | "error"));
    let quote = match (message, kind) {
        (Some(message), Some(kind)) => format!("{message:.2000} ({kind:.100})"),
        (Some(message), None) => format!("{message:.2000}"),
        (None, _) => format!("{:.2000}", error.to_string()),
    };
    Error::new(ErrorCode::ProviderError, format!("the provider says: {quote}"))
}

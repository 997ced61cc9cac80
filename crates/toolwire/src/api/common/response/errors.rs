//! The errors that providers answer with.

use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;

/// Routers and proxies answer in one another's forms, so every form is known on every API.
pub(crate) fn refuse_error(value: &Value) -> Result<(), Error> {
    let exception = value.members().iter().find(|(key, _)| key.ends_with("Exception"));
    let nested = [&value["error"], &value["choices"][0]["error"], &value["x_groq"]["error"]];
    let error = nested.into_iter().find(|error| !is_blank(error));
    match error.or(exception.map(|(_, error)| error)) {
        Some(error) => Err(provider_error(error)),
        None if is_error(value) => Err(provider_error(value)),
        None => Ok(()),
    }
}

/// Whether the payload as a whole is an error.
fn is_error(value: &Value) -> bool {
    let has_message = ["message", "Message"].iter().any(|key| value[*key].as_str().is_some())
        || !value["detail"].is_null();
    // Some servers put `"code": 0, "message": "Success"` on every good answer.
    let is_answer = ["choices", "candidates", "output", "content", "steps"]
        .iter()
        .any(|key| !value[*key].one_or_many().is_empty())
        || value["code"].as_count() == Some(0);
    ["type", "object", "event_type"].iter().any(|key| value[*key].text() == "error")
        || (has_message && !is_answer)
}

/// Whether an error's field was only left at its default, as serialisers of typed structs write it.
fn is_blank(error: &Value) -> bool {
    error.as_bool() != Some(true)
        && error.text().is_empty()
        && error.as_decimal().is_none_or(|_| error.as_count() == Some(0))
        && error.items().iter().all(is_blank)
        && error.members().iter().all(|(_, member)| is_blank(member))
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

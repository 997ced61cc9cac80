//! Each API's responses and streams.

mod anthropic;
mod bedrock;
mod chat;
mod cohere;
mod gemini;
mod interactions;
mod ollama;
mod responses;

use super::Response;
use super::stream::Deltas;
use crate::api::Api;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;

pub(super) trait Reader: Send + Sync {
    /// Whether this is a whole response, and not an event of a stream.
    fn is_body(&self, value: &Value) -> bool;

    fn event(&mut self, event: &Value, deltas: &mut Deltas) -> Result<(), Error>;

    /// What the events add up to, if they came to an end. `saw_done` tells of a `[DONE]`.
    fn body(&mut self, saw_done: bool) -> Option<Value>;

    fn read(&self, body: &Value) -> Result<Response, Error>;
}

pub(super) fn reader(api: Api) -> Result<Box<dyn Reader>, Error> {
    Ok(match api {
        Api::OpenAiChat | Api::Mistral => Box::<chat::Chat>::default(),
        Api::OpenAiResponses => Box::<responses::Responses>::default(),
        Api::Anthropic => Box::<anthropic::Anthropic>::default(),
        Api::Gemini => Box::<gemini::Gemini>::default(),
        Api::GeminiInteractions => Box::<interactions::Interactions>::default(),
        Api::Bedrock => Box::<bedrock::Bedrock>::default(),
        Api::Ollama => Box::<ollama::Ollama>::default(),
        Api::Cohere => Box::<cohere::Cohere>::default(),
        Api::Mcp | Api::Copilot => {
            return Err(Error::new(
                ErrorCode::Unsupported,
                format!("{api} has no model responses"),
            ));
        }
    })
}

/// Routers and proxies answer in one another's forms, so every form is known on every API.
pub(super) fn refuse_error(value: &Value) -> Result<(), Error> {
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

fn provider_error(error: &Value) -> Error {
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

fn index(value: &Value) -> usize {
    value.as_count().unwrap_or_default()
}

/// Each item, and whether it is the last.
fn with_last(items: &[Value]) -> impl Iterator<Item = (usize, &Value, bool)> {
    items.iter().enumerate().map(|(index, item)| (index, item, index + 1 == items.len()))
}

/// A string, or the text chunks of a list.
fn content_text(content: &Value) -> String {
    let chunks = content
        .items()
        .iter()
        .filter(|chunk| matches!(chunk["type"].text(), "text" | "output_text"));
    chunks.map(|chunk| chunk["text"].text()).chain([content.text()]).collect()
}

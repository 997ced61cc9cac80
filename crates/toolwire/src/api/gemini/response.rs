//! A whole response of `generateContent`.

use super::Gemini;
use super::stream::Stream;
use crate::api::common::response::{Body, ResponseFormat, UsageLayout, provider_error};
use crate::api::common::stream::StreamReader;
use crate::api::{Call, Response, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const USAGE: UsageLayout = UsageLayout {
    places: &["usageMetadata"],
    input: &["promptTokenCount", "toolUsePromptTokenCount"],
    output: &["candidatesTokenCount", "thoughtsTokenCount"],
};

impl ResponseFormat for Gemini {
    fn is_body(&self, _: &Value) -> bool {
        // A whole response is a stream of one event.
        false
    }

    fn read(&self, body: &Body) -> Result<Response, Error> {
        let candidate = &body.value["candidates"][0];
        let reason = candidate["finishReason"].text();
        let stop = match reason {
            "STOP" => Stop::Finished,
            "MAX_TOKENS" => Stop::Length,
            _ if ["CALL", "SIGNATURE", "MALFORMED"].iter().any(|word| reason.contains(word)) => {
                Stop::Malformed
            }
            _ => Stop::Refused,
        };
        let mut response = Response::new(stop, reason);
        let parts = &candidate["content"]["parts"];
        for item in body.items(parts) {
            let call = &item.value["functionCall"];
            if call.is_container() {
                response.add_call(Call::read(&call["id"], &call["name"], &call["args"]), &item);
            } else if !is_thought(item.value) {
                response.text += item.value["text"].text();
            }
        }
        if stop == Stop::Malformed && response.calls().is_empty() {
            let message = format!("{reason} {}", candidate["finishMessage"].text());
            return Err(provider_error(&message.trim().into()));
        }
        if !parts.items().is_empty() {
            response.replay(candidate["content"].clone());
        }
        Ok(response)
    }

    fn stream(&self) -> Box<dyn StreamReader> {
        Box::<Stream>::default()
    }

    fn has_text_arguments(&self) -> bool {
        false
    }

    fn usage(&self) -> &'static UsageLayout {
        &USAGE
    }
}

pub(super) fn is_thought(part: &Value) -> bool {
    part["thought"].as_bool() == Some(true)
}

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
        let stop = Stop::of(reason)?;
        let mut response = Response::new(stop, reason);
        let mut replayed = Vec::new();
        for item in body.items(&candidate["content"]["parts"]) {
            let call = &item.value["functionCall"];
            if call.is_container() {
                let call = Call::read(&call["id"], &call["name"], &call["args"]);
                if response.is_repeat(&call) {
                    continue;
                }
                let call = response.add_call(call, &item);
                let part = item.value.having("functionCall.name", call.replayed_name(".:", 128));
                replayed.push(part.mapped("functionCall.args", |_| call.arguments_object()));
                continue;
            } else if !is_thought(item.value) {
                response.add_text(item.value["text"].text());
            }
            replayed.push(item.value.clone());
        }
        if stop == Stop::Malformed && response.calls().is_empty() {
            let message = format!("{reason} {}", candidate["finishMessage"].text());
            return Err(provider_error(&message.trim().into()));
        }
        if !replayed.is_empty() {
            response.replay(candidate["content"].with("parts", Value::array(replayed)));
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

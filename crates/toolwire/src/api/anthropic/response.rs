//! A whole message.

use super::Anthropic;
use super::stream::Stream;
use crate::api::common::message;
use crate::api::common::response::{Body, ResponseFormat, UsageLayout, content_text};
use crate::api::common::stream::StreamReader;
use crate::api::{Call, Response, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const USAGE: UsageLayout = UsageLayout {
    places: &["usage", "message.usage"],
    input: &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
    output: &["output_tokens"],
};

impl ResponseFormat for Anthropic {
    fn is_body(&self, value: &Value) -> bool {
        value["content"].as_array().is_some()
    }

    fn read(&self, body: &Body) -> Result<Response, Error> {
        let (content, reason) = (&body.value["content"], body.value["stop_reason"].text());
        let stop = match reason {
            "max_tokens" | "model_context_window_exceeded" => Stop::Length,
            "refusal" => Stop::Refused,
            "pause_turn" => Stop::Paused,
            "schema_enforcement_failed" => Stop::Malformed,
            _ => Stop::Finished,
        };
        let mut response = Response::new(stop, reason);
        response.text = content_text(content);
        let mut replayed = Vec::new();
        for item in body.items(content) {
            let mut block = item.value.clone();
            match block["type"].text() {
                // The API refuses blank text, and thinking that was cut off before its signature.
                "text" if block["text"].text().trim().is_empty() => continue,
                "thinking"
                    if stop == Stop::Length
                        && item.is_last
                        && block["signature"].text().is_empty() =>
                {
                    continue;
                }
                "tool_use" => {
                    let Some(call) = response.identify(call_in(&block), body.value["id"].text())
                    else {
                        continue;
                    };
                    block = block.with("id", response.add_call(call, &item).id_value());
                }
                _ => {}
            }
            // A streamed input is text, also that of a server's tool.
            if block["input"].as_str().is_some() {
                block = block.with("input", call_in(&block).arguments_object());
            }
            replayed.push(block);
        }
        if !replayed.is_empty() {
            response.replay(message("assistant", Value::array(replayed)));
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

fn call_in(block: &Value) -> Call {
    Call::read(&block["id"], &block["name"], &block["input"])
}

//! A whole response of Converse.

use super::Bedrock;
use super::stream::Stream;
use crate::api::common::response::{Body, ResponseFormat, UsageLayout};
use crate::api::common::stream::StreamReader;
use crate::api::{Call, Response, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const USAGE: UsageLayout = UsageLayout {
    places: &["usage", "metadata.usage"],
    input: &["inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"],
    output: &["outputTokens"],
};

impl ResponseFormat for Bedrock {
    fn is_body(&self, value: &Value) -> bool {
        value["output"]["message"].is_container()
    }

    fn read(&self, body: &Body) -> Result<Response, Error> {
        let (message, reason) = (&body.value["output"]["message"], body.value["stopReason"].text());
        let stop = match reason {
            "max_tokens" | "model_context_window_exceeded" => Stop::Length,
            "guardrail_intervened" | "content_filtered" | "refusal" => Stop::Refused,
            "malformed_tool_use" | "malformed_model_output" => Stop::Malformed,
            _ => Stop::Finished,
        };
        let mut response = Response::new(stop, reason);
        let mut replayed = Vec::new();
        for item in body.items(&message["content"]) {
            let (block, tool) = (item.value, &item.value["toolUse"]);
            response.text += block["text"].text();
            let is_blank = block.members().is_empty()
                || block["text"].as_str().is_some_and(|text| text.trim().is_empty());
            if tool.is_container() {
                let call = Call::read(&tool["toolUseId"], &tool["name"], &tool["input"]);
                replayed.push(block.with_path("toolUse.input", call.arguments_object()));
                if is_for_client(tool) {
                    response.add_call(call, &item);
                }
            } else if !is_blank {
                replayed.push(block.clone());
            }
        }
        if !replayed.is_empty() {
            response.replay(message.with("content", Value::array(replayed)));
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

pub(super) fn is_for_client(tool: &Value) -> bool {
    tool.is_container() && tool["type"].text() != "server_tool_use"
}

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
        let mut response = Response::new(Stop::of(reason)?, reason);
        let mut replayed = Vec::new();
        for item in body.items(&message["content"]) {
            let (block, tool) = (item.value, &item.value["toolUse"]);
            let cited = block["citationsContent"]["content"].items();
            cited.iter().chain([block]).for_each(|part| response.add_text(part["text"].text()));
            let is_blank = block.members().is_empty()
                || block["text"].as_str().is_some_and(|text| text.trim().is_empty());
            if tool.is_container() {
                let call = Call::read(&tool["toolUseId"], &tool["name"], &tool["input"]);
                let mut tool = tool.with("input", call.arguments_object());
                if is_for_client(&tool) {
                    let Some(call) = response.identify(call, "") else { continue };
                    let call = response.add_call(call, &item);
                    tool = tool.with("toolUseId", call.id_value());
                    tool = tool.with("name", call.replayed_name("", 64));
                }
                replayed.push(block.with("toolUse", tool));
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

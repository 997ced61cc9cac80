//! Bedrock's Converse.

use super::{Deltas, Reader, index, with_last};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::response::draft::{Blocks, Draft};
use crate::response::{Call, Response, Stop};

#[derive(Default)]
pub(super) struct Bedrock {
    blocks: Blocks,
    stop: Option<Value>,
}

impl Reader for Bedrock {
    fn is_body(&self, value: &Value) -> bool {
        value["output"]["message"].is_container()
    }

    fn event(&mut self, event: &Value, deltas: &mut Deltas) -> Result<(), Error> {
        let Some((kind, payload)) = event.members().first() else { return Ok(()) };
        let (at, delta) = (index(&payload["contentBlockIndex"]), &payload["delta"]);
        match kind.as_str() {
            "contentBlockStart" => {
                self.blocks.at(at).merge(&payload["start"]);
                if is_for_client(&payload["start"]["toolUse"]) {
                    deltas.call(at, &payload["start"]["toolUse"]["name"]);
                }
            }
            "contentBlockDelta" => {
                deltas.text(delta["text"].text());
                deltas.arguments(at, &delta["toolUse"]["input"]);
                add(self.blocks.at(at), delta);
            }
            "contentBlockStop" => self.blocks.stop(at),
            "messageStop" => self.stop = Some(payload.clone()),
            _ => {}
        }
        Ok(())
    }

    fn body(&mut self, _: bool) -> Option<Value> {
        let message =
            Value::object([("role", "assistant".into()), ("content", self.blocks.to_value())]);
        Some(self.stop.take()?.with("output", Value::object([("message", message)])))
    }

    fn read(&self, body: &Value) -> Result<Response, Error> {
        let (message, reason) = (&body["output"]["message"], body["stopReason"].text());
        let stop = match reason {
            "max_tokens" | "model_context_window_exceeded" => Stop::Length,
            "guardrail_intervened" | "content_filtered" | "refusal" => Stop::Refused,
            "malformed_tool_use" | "malformed_model_output" => Stop::Malformed,
            _ => Stop::Finished,
        };
        let (mut response, open) = (Response::new(stop, reason), self.blocks.open());
        let mut content = Vec::new();
        for (at, block, is_last) in with_last(message["content"].items()) {
            response.text += block["text"].text();
            let tool = &block["toolUse"];
            if tool.is_container() {
                let call = Call::read(&tool["toolUseId"], &tool["name"], &tool["input"]);
                content.push(block.with("toolUse", tool.with("input", call.arguments_object())));
                if is_for_client(tool) {
                    response.add_call(call, is_last, open.get(at) == Some(&true));
                }
            } else if !block.members().is_empty()
                && block["text"].as_str().is_none_or(|text| !text.trim().is_empty())
            {
                content.push(block.clone());
            }
        }
        if !content.is_empty() {
            response.replay(message.with("content", Value::array(content)));
        }
        Ok(response)
    }
}

fn is_for_client(tool: &Value) -> bool {
    tool["type"].text() != "server_tool_use"
}

/// Two kinds of delta are shaped unlike the block that they add to.
fn add(block: &mut Draft, delta: &Value) {
    let reasoning = &delta["reasoningContent"];
    if reasoning.has("text") || reasoning.has("signature") {
        let text = block.member("reasoningContent").member("reasoningText");
        text.member("text").merge_under("text", &"".into());
        text.merge(reasoning);
    } else if delta.has("toolResult") {
        block.member("toolResult").member("content").merge(&delta["toolResult"]);
    } else {
        block.merge(&delta.without(&["citation"]));
    }
}

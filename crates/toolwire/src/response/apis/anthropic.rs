//! Anthropic's Messages.

use super::{Deltas, Reader, content_text, index, with_last};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::response::draft::{Blocks, Draft};
use crate::response::{Call, Response, Stop};

#[derive(Default)]
pub(super) struct Anthropic {
    blocks: Blocks,
    stop_reason: Option<Value>,
}

impl Reader for Anthropic {
    fn is_body(&self, value: &Value) -> bool {
        value["content"].as_array().is_some()
    }

    fn event(&mut self, event: &Value, deltas: &mut Deltas) -> Result<(), Error> {
        let (at, delta) = (index(&event["index"]), &event["delta"]);
        // Calls from code execution arrive whole, inside the first event. The SDKs' helpers repeat
        // the message in the last.
        let is_first = event["type"].text() == "message_start";
        for block in event["message"]["content"].items().iter().filter(|_| is_first) {
            let at = self.blocks.len();
            self.start(at, block, deltas);
            self.blocks.stop(at);
        }
        let reasons = [&event["message"]["stop_reason"], &delta["stop_reason"]];
        if let Some(reason) = reasons.into_iter().find(|reason| !reason.is_null()) {
            self.stop_reason = Some(reason.clone());
        }
        match (event["type"].text(), delta["type"].text()) {
            ("content_block_start", _) => self.start(at, &event["content_block"], deltas),
            ("content_block_delta", "input_json_delta")
                if delta["partial_json"].text().is_empty() => {}
            ("content_block_delta", "input_json_delta") => {
                deltas.arguments(at, &delta["partial_json"]);
                self.blocks.at(at).member("input").merge_under("input", &delta["partial_json"]);
            }
            ("content_block_delta", "citations_delta") => {
                self.blocks
                    .at(at)
                    .member("citations")
                    .list()
                    .push(Draft::Fixed(delta["citation"].clone()));
            }
            ("content_block_delta", _) => {
                deltas.text(delta["text"].text());
                self.blocks.at(at).merge(&delta.without(&["type"]));
            }
            ("content_block_stop", _) => self.blocks.stop(at),
            _ => {}
        }
        Ok(())
    }

    fn body(&mut self, _: bool) -> Option<Value> {
        Some(Value::object([
            ("content", self.blocks.to_value()),
            ("stop_reason", self.stop_reason.take()?),
        ]))
    }

    fn read(&self, body: &Value) -> Result<Response, Error> {
        let reason = body["stop_reason"].text();
        let stop = match reason {
            "max_tokens" | "model_context_window_exceeded" => Stop::Length,
            "refusal" => Stop::Refused,
            "pause_turn" => Stop::Paused,
            "schema_enforcement_failed" => Stop::Malformed,
            _ => Stop::Finished,
        };
        let (mut response, open) = (Response::new(stop, reason), self.blocks.open());
        response.text = content_text(&body["content"]);
        let mut content = Vec::new();
        for (at, block, is_last) in with_last(body["content"].items()) {
            let call = || Call::read(&block["id"], &block["name"], &block["input"]);
            let mut replayed = block.clone();
            match block["type"].text() {
                "text" if block["text"].text().trim().is_empty() => continue,
                "thinking"
                    if stop == Stop::Length && is_last && block["signature"].text().is_empty() =>
                {
                    continue;
                }
                "tool_use" => {
                    let Some(call) = response.identify(call(), body["id"].text()) else { continue };
                    let call = response.add_call(call, is_last, open.get(at) == Some(&true));
                    replayed = block.with("id", call.id_value());
                }
                _ => {}
            }
            let was_streamed = block["input"].as_str().is_some();
            content.push(if was_streamed {
                replayed.with("input", call().arguments_object())
            } else {
                replayed
            });
        }
        if !content.is_empty() {
            response.replay(Value::object([
                ("role", "assistant".into()),
                ("content", Value::array(content)),
            ]));
        }
        Ok(response)
    }
}

impl Anthropic {
    fn start(&mut self, at: usize, block: &Value, deltas: &mut Deltas) {
        self.blocks.start(at, block);
        deltas.text(block["text"].text());
        if block["type"].text() == "tool_use" {
            deltas.call(at, &block["name"]);
            deltas.arguments(at, &block["input"]);
        }
    }
}

//! Cohere's Chat v2.

use super::{Deltas, Reader, chat, index, provider_error};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::response::draft::{Blocks, Draft};
use crate::response::{Response, Stop};

#[derive(Default)]
pub(super) struct Cohere {
    message: Draft,
    content: Blocks,
    calls: Blocks,
    end: Option<Value>,
}

impl Reader for Cohere {
    fn is_body(&self, value: &Value) -> bool {
        value["message"].is_container() && value.has("finish_reason")
    }

    fn event(&mut self, event: &Value, deltas: &mut Deltas) -> Result<(), Error> {
        let (at, delta) = (index(&event["index"]), &event["delta"]["message"]);
        match event["type"].text() {
            "content-start" | "content-delta" => {
                deltas.text(delta["content"]["text"].text());
                self.content.at(at).merge(&delta["content"]);
            }
            "tool-call-start" | "tool-call-delta" => {
                deltas.call(at, &delta["tool_calls"]["function"]["name"]);
                deltas.arguments(at, &delta["tool_calls"]["function"]["arguments"]);
                self.calls.at(at).merge(&delta["tool_calls"]);
            }
            "tool-call-end" => self.calls.stop(at),
            "tool-plan-delta" => self.message.merge(delta),
            "citation-start" => self
                .message
                .member("citations")
                .list()
                .push(Draft::Fixed(delta["citations"].clone())),
            "message-end" => self.end = Some(event["delta"].clone()),
            _ => {}
        }
        Ok(())
    }

    fn body(&mut self, _: bool) -> Option<Value> {
        let mut message = self.message.to_value().with("tool_calls", self.calls.to_value());
        if self.content.len() > 0 {
            message = message.with("content", self.content.to_value());
        }
        Some(self.end.take()?.with("message", message))
    }

    fn read(&self, body: &Value) -> Result<Response, Error> {
        let reason = body["finish_reason"].text();
        let stop = match reason {
            "ERROR" | "TIMEOUT" => {
                return Err(provider_error(body.get("error").unwrap_or(&body["finish_reason"])));
            }
            "MAX_TOKENS" => Stop::Length,
            _ => Stop::Finished,
        };
        let mut response = Response::new(stop, reason);
        chat::read_message(&mut response, &body["message"], body["id"].text(), &self.calls.open());
        Ok(response)
    }
}

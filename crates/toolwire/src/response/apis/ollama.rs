//! Ollama's `/api/chat`. A whole response is a stream of one event.

use super::{Deltas, Reader, with_last};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::response::draft::Draft;
use crate::response::{Call, Response, Stop};

#[derive(Default)]
pub(super) struct Ollama {
    message: Draft,
    calls: Vec<Value>,
    last: Option<Value>,
}

impl Reader for Ollama {
    fn is_body(&self, _: &Value) -> bool {
        false
    }

    fn event(&mut self, event: &Value, deltas: &mut Deltas) -> Result<(), Error> {
        deltas.text(event["message"]["content"].text());
        self.message.merge(&event["message"].without(&["tool_calls"]));
        for call in event["message"]["tool_calls"].items() {
            deltas.call(self.calls.len(), &call["function"]["name"]);
            deltas.arguments(self.calls.len(), &call["function"]["arguments"]);
            self.calls.push(call.clone());
        }
        if event["done"].as_bool() == Some(true) {
            self.last = Some(event.clone());
        }
        Ok(())
    }

    fn body(&mut self, _: bool) -> Option<Value> {
        let mut message = self.message.to_value();
        if !self.calls.is_empty() {
            message = message.with("tool_calls", Value::array(self.calls.drain(..)));
        }
        Some(self.last.take()?.with("message", message))
    }

    fn read(&self, body: &Value) -> Result<Response, Error> {
        let (message, reason) = (&body["message"], body["done_reason"].text());
        let mut response =
            Response::new(if reason == "length" { Stop::Length } else { Stop::Finished }, reason);
        response.text = message["content"].text().to_owned();
        for (_, item, is_last) in with_last(message["tool_calls"].items()) {
            let call =
                Call::read(&item["id"], &item["function"]["name"], &item["function"]["arguments"]);
            response.add_call(call, is_last, false);
        }
        response.replay(message.clone());
        Ok(response)
    }
}

//! A stream of Chat v2. Content and calls are numbered apart.

use crate::api::common::response::Body;
use crate::api::common::stream::{Accumulator, Blocks, Event, StreamReader, StreamedCall, index};
use crate::api::openai_chat::stream::call_event;
use crate::diagnostics::Error;
use crate::json::Value;

#[derive(Default)]
pub(super) struct Stream {
    message: Accumulator,
    content: Blocks,
    end: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        let (at, delta) = (index(&payload["index"]), &payload["delta"]["message"]);
        match payload["type"].text() {
            "content-start" | "content-delta" => {
                self.content.at(at).merge(&delta["content"]);
                events.extend(Event::text(delta["content"]["text"].text()));
            }
            "tool-call-start" | "tool-call-delta" => {
                events.push(call_event(Some(at), &delta["tool_calls"]))
            }
            "tool-call-end" => events.push(Event::call_end(at)),
            "tool-plan-delta" => self.message.merge(delta),
            "citation-start" => self
                .message
                .member("citations")
                .list()
                .push(Accumulator::Fixed(delta["citations"].clone())),
            "message-end" => {
                self.end = Some(payload["delta"].clone());
                events.push(Event::End);
            }
            _ => {}
        }
        Ok(())
    }

    fn body(&self, calls: Vec<StreamedCall>, _: bool) -> Option<Body> {
        let (calls, unfinished) =
            Blocks::default().with_calls(&calls, |call| call.item("function.arguments"));
        let mut message = self.message.to_value().with("tool_calls", calls);
        if !self.content.is_empty() {
            message = message.with("content", self.content.to_value());
        }
        Some(Body { value: self.end.as_ref()?.with("message", message), unfinished })
    }
}

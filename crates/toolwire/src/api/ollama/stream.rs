//! A stream of JSON lines, in which each call comes whole.

use crate::api::common::response::Body;
use crate::api::common::stream::{Accumulator, Event, StreamReader, StreamedCall};
use crate::api::openai_chat::stream::call_event;
use crate::diagnostics::Error;
use crate::json::Value;

#[derive(Default)]
pub(super) struct Stream {
    message: Accumulator,
    call_count: usize,
    last: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        self.message.merge(&payload["message"].without(&["tool_calls"]));
        events.extend(Event::text(payload["message"]["content"].text()));
        for call in payload["message"]["tool_calls"].one_or_many() {
            events.extend([
                call_event(Some(self.call_count), call),
                Event::call_end(self.call_count),
            ]);
            self.call_count += 1;
        }
        if payload["done"].as_bool() == Some(true) {
            self.last = Some(payload.clone());
            events.push(Event::End);
        }
        Ok(())
    }

    fn body(&self, calls: Vec<StreamedCall>, _: bool) -> Option<Body> {
        let mut message = self.message.to_value();
        if !calls.is_empty() {
            let calls = calls.iter().map(|call| call.item("function.arguments"));
            message = message.with("tool_calls", Value::array(calls));
        }
        Some(Body::whole(self.last.as_ref()?.with("message", message)))
    }
}

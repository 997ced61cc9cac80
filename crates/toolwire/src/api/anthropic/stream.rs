//! A stream of Messages: blocks that start, grow and stop.

use crate::api::common::response::Body;
use crate::api::common::stream::{
    Accumulator, Blocks, CallPiece, Event, Positions, StreamReader, StreamedCall,
};
use crate::diagnostics::Error;
use crate::json::Value;

#[derive(Default)]
pub(super) struct Stream {
    blocks: Blocks,
    positions: Positions,
    stop_reason: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        let (at, delta) = (&payload["index"], &payload["delta"]);
        match payload["type"].text() {
            // Calls from code execution arrive whole, inside this event.
            "message_start" => {
                for (at, block) in payload["message"]["content"].items().iter().enumerate() {
                    let at = Value::integer(at as u64);
                    self.start(&at, block, events);
                    self.stop(&at, block, events);
                }
            }
            "content_block_start" => self.start(at, &payload["content_block"], events),
            "content_block_delta" => self.add(at, delta, events),
            "content_block_stop" => self.stop(at, payload, events),
            _ => {}
        }
        let reasons = [&payload["message"]["stop_reason"], &delta["stop_reason"]];
        if let Some(reason) = reasons.into_iter().find(|reason| !reason.is_null()) {
            self.stop_reason = Some(reason.clone());
            events.push(Event::End);
        }
        Ok(())
    }

    fn body(&self, calls: Vec<StreamedCall>, _: bool) -> Option<Body> {
        let (content, unfinished) = self.blocks.with_calls(&calls, |call| call.item("input"));
        let value =
            Value::object([("content", content), ("stop_reason", self.stop_reason.clone()?)]);
        Some(Body { value, unfinished })
    }
}

impl Stream {
    fn start(&mut self, index: &Value, block: &Value, events: &mut Vec<Event>) {
        let is_call = block["type"].text() == "tool_use";
        let at = self.positions.start(index, is_call);
        if is_call {
            events.push(Event::CallStart(CallPiece::of(at, block, "id", "input")));
        } else {
            self.blocks.start(at, block);
            events.extend((block["type"].text() == "fallback").then_some(Event::Takeover));
            events.extend([Event::BlockStart].into_iter().chain(Event::text(block["text"].text())));
        }
    }

    fn add(&mut self, index: &Value, delta: &Value, events: &mut Vec<Event>) {
        let ((at, is_call), input) = (self.positions.of(index), &delta["partial_json"]);
        if is_call {
            return events.push(Event::Arguments(CallPiece::arguments(at, input)));
        }
        let block = self.blocks.at(at);
        match delta["type"].text() {
            "input_json_delta" if input.text().is_empty() => {}
            "input_json_delta" => block.member("input").merge_under("input", input),
            "citations_delta" => {
                block.member("citations").list().push(Accumulator::Fixed(delta["citation"].clone()))
            }
            _ => block.merge(&delta.without(&["type"])),
        }
        events.push(Event::text(delta["text"].text()).unwrap_or(Event::Other));
    }

    /// A block that ends with `incomplete` is no part of the answer. A call of that kind stays
    /// unended, so that it is answered but not run.
    fn stop(&mut self, index: &Value, end: &Value, events: &mut Vec<Event>) {
        let (at, is_call) = self.positions.of(index);
        let is_incomplete = end["incomplete"].as_bool() == Some(true);
        if is_incomplete {
            self.blocks.remove(at);
        }
        events.push(match (is_call, is_incomplete) {
            (true, false) => Event::call_end(at),
            (true, true) => Event::OfCall,
            (false, _) => Event::Other,
        });
    }
}

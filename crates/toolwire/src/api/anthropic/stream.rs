//! A stream of Messages: blocks that start, grow and stop.

use foldhash::HashSet;

use crate::api::common::response::Body;
use crate::api::common::stream::{
    Accumulator, Blocks, CallPiece, Event, StreamReader, StreamedCall, index,
};
use crate::diagnostics::Error;
use crate::json::Value;

#[derive(Default)]
pub(super) struct Stream {
    blocks: Blocks,
    /// The indexes of the blocks that are the client's calls.
    calls: HashSet<usize>,
    stop_reason: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        let (at, delta) = (index(&payload["index"]), &payload["delta"]);
        match payload["type"].text() {
            // Calls from code execution arrive whole, inside this event.
            "message_start" => {
                for (at, block) in payload["message"]["content"].items().iter().enumerate() {
                    self.start(at, block, events);
                    self.stop(at, events);
                }
            }
            "content_block_start" => self.start(at, &payload["content_block"], events),
            "content_block_delta" => self.add(at, delta, events),
            "content_block_stop" => self.stop(at, events),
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
    fn start(&mut self, at: usize, block: &Value, events: &mut Vec<Event>) {
        if block["type"].text() == "tool_use" {
            self.calls.insert(at);
            events.push(Event::CallStart(CallPiece::of(at, block, "id", "input")));
        } else {
            self.blocks.start(at, block);
            events.push(Event::text(block["text"].text()).unwrap_or(Event::Other));
        }
    }

    fn add(&mut self, at: usize, delta: &Value, events: &mut Vec<Event>) {
        let input = &delta["partial_json"];
        if self.calls.contains(&at) {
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

    fn stop(&self, at: usize, events: &mut Vec<Event>) {
        events.push(if self.calls.contains(&at) { Event::call_end(at) } else { Event::Other });
    }
}

//! A stream of steps that start, grow and stop.

use crate::api::common::response::{Body, content_text};
use crate::api::common::stream::{
    Accumulator, Blocks, CallPiece, Event, Positions, StreamReader, StreamedCall,
};
use crate::diagnostics::Error;
use crate::json::Value;

#[derive(Default)]
pub(super) struct Stream {
    steps: Blocks,
    positions: Positions,
    end: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        let (index, step, delta) = (&payload["index"], &payload["step"], &payload["delta"]);
        let event = match payload["event_type"].text() {
            "step.start" if step["type"].text() == "function_call" => {
                let at = self.positions.start(index, true);
                Event::CallStart(CallPiece::of(at, step, "id", "arguments"))
            }
            "step.start" => {
                let at = self.positions.start(index, false);
                self.steps.start(at, &step.without(&["content", "summary"]));
                self.steps.at(at).merge(&step.only(&["content", "summary"]));
                events.push(Event::BlockStart);
                Event::text(&content_text(&step["content"])).unwrap_or(Event::Other)
            }
            "step.delta" => match self.positions.of(index) {
                (at, true) => Event::Arguments(CallPiece {
                    fields: delta.without(&["type", "arguments"]),
                    ..CallPiece::arguments(at, &delta["arguments"])
                }),
                (at, false) => {
                    add(self.steps.at(at), delta);
                    Event::text(delta["text"].text()).unwrap_or(Event::Other)
                }
            },
            "step.stop" => match self.positions.of(index) {
                (at, true) => Event::call_end(at),
                (_, false) => Event::Other,
            },
            "interaction.completed" => {
                self.end = Some(payload["interaction"].clone());
                Event::End
            }
            _ => return Ok(()),
        };
        events.push(event);
        Ok(())
    }

    fn body(&self, calls: Vec<StreamedCall>, _: bool) -> Option<Body> {
        let (steps, unfinished) = self.steps.with_calls(&calls, |call| call.item("arguments"));
        Some(Body { value: self.end.as_ref()?.with("steps", steps), unfinished })
    }
}

fn add(step: &mut Accumulator, delta: &Value) {
    match delta["type"].text() {
        "text" | "image" | "audio" | "video" | "document" => {
            step.member("content").merge(&Value::array([delta.clone()]))
        }
        "thought_summary" => {
            step.member("summary").merge(&Value::array([delta["content"].clone()]))
        }
        _ => step.merge(&delta.without(&["type"])),
    }
}

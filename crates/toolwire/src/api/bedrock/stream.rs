//! A stream of Converse. Each payload has one key, which is its type.

use super::response::is_for_client;
use crate::api::common::message;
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
    end: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        let Some((kind, content)) = payload.members().first() else { return Ok(()) };
        let (index, start, delta) =
            (&content["contentBlockIndex"], &content["start"], &content["delta"]);
        events.push(match kind.as_str() {
            "contentBlockStart" if is_for_client(&start["toolUse"]) => {
                let at = self.positions.start(index, true);
                Event::CallStart(CallPiece::of(at, &start["toolUse"], "toolUseId", "input"))
            }
            "contentBlockStart" => {
                self.blocks.at(self.positions.start(index, false)).merge(start);
                Event::BlockStart
            }
            "contentBlockDelta" => match self.positions.of(index) {
                (at, true) => {
                    Event::Arguments(CallPiece::arguments(at, &delta["toolUse"]["input"]))
                }
                (at, false) => {
                    add(self.blocks.at(at), delta);
                    Event::text(delta["text"].text()).unwrap_or(Event::Other)
                }
            },
            "contentBlockStop" => match self.positions.of(index) {
                (at, true) => Event::call_end(at),
                (_, false) => Event::Other,
            },
            "messageStop" => {
                self.end = Some(content.clone());
                Event::End
            }
            _ => return Ok(()),
        });
        Ok(())
    }

    fn body(&self, calls: Vec<StreamedCall>, _: bool) -> Option<Body> {
        let (content, unfinished) =
            self.blocks.with_calls(&calls, |call| Value::nested("toolUse", call.item("input")));
        let value = self.end.as_ref()?.with_path("output.message", message("assistant", content));
        Some(Body { value, unfinished })
    }
}

/// Deltas of reasoning and of a server tool's result are shaped unlike the block that they add to.
fn add(block: &mut Accumulator, delta: &Value) {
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

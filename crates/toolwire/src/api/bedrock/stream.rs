//! A stream of Converse. Each payload has one key, which is its type.

use foldhash::HashSet;

use super::response::is_for_client;
use crate::api::common::message;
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
    end: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        let Some((kind, content)) = payload.members().first() else { return Ok(()) };
        let (at, start, delta) =
            (index(&content["contentBlockIndex"]), &content["start"], &content["delta"]);
        events.push(match kind.as_str() {
            "contentBlockStart" if is_for_client(&start["toolUse"]) => {
                self.calls.insert(at);
                Event::CallStart(CallPiece::of(at, &start["toolUse"], "toolUseId", "input"))
            }
            "contentBlockStart" => {
                self.blocks.at(at).merge(start);
                Event::Other
            }
            "contentBlockDelta" if self.calls.contains(&at) => {
                Event::Arguments(CallPiece::arguments(at, &delta["toolUse"]["input"]))
            }
            "contentBlockDelta" => {
                add(self.blocks.at(at), delta);
                Event::text(delta["text"].text()).unwrap_or(Event::Other)
            }
            "contentBlockStop" if self.calls.contains(&at) => Event::call_end(at),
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

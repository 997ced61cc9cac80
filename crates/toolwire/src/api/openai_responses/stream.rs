//! A stream of output items, which are added, grow, and are repeated when they are done.

use foldhash::HashMap;

use super::response::is_call;
use crate::api::common::response::Body;
use crate::api::common::stream::{Blocks, CallPiece, Event, StreamReader, StreamedCall, index};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::util::Text;

#[derive(Default)]
pub(super) struct Stream {
    items: Blocks,
    /// The indexes of the items that are calls, each with whether it is still open.
    calls: HashMap<usize, bool>,
    /// For servers that give no `output_index`: each item's index by its ids, the latest index,
    /// and the next free one.
    by_id: HashMap<Text, usize>,
    latest: usize,
    count: usize,
    end: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        let (kind, item) =
            (payload["type"].text().trim_start_matches("response."), &payload["item"]);
        let at = match payload.get("output_index") {
            Some(at) => index(at),
            None if kind == "output_item.added" => self.count,
            None => ids(item).find_map(|id| self.by_id.get(id)).copied().unwrap_or(self.latest),
        };
        match kind {
            "output_item.added" => self.add_item(at, item, false, events),
            "output_item.done" => self.add_item(at, item, true, events),
            "function_call_arguments.delta" if self.calls.contains_key(&at) => {
                events.push(Event::Arguments(CallPiece::arguments(at, &payload["delta"])));
            }
            "output_text.delta" => events.extend(Event::text(payload["delta"].text())),
            "completed" | "incomplete" | "failed" => {
                self.end = Some(payload["response"].clone());
                events.push(Event::End);
            }
            _ => {}
        }
        Ok(())
    }

    fn body(&self, calls: Vec<StreamedCall>, _: bool) -> Option<Body> {
        let end = self.end.as_ref()?;
        let (output, unfinished) = self.items.with_calls(&calls, |call| call.item("arguments"));
        // The last event's copy of the output may be empty, or the only one that is whole.
        if end["output"].items().len() >= output.items().len()
            && end["status"].text() == "completed"
        {
            return Some(Body::whole(end.clone()));
        }
        Some(Body { value: end.with("output", output), unfinished })
    }
}

impl Stream {
    fn add_item(&mut self, at: usize, item: &Value, is_done: bool, events: &mut Vec<Event>) {
        (self.latest, self.count) = (at, self.count.max(at.saturating_add(1)));
        self.by_id.extend(ids(item).map(|id| (id.clone(), at)));
        if !is_call(item) {
            self.items.start(at, item);
            return events.push(Event::Other);
        }
        let piece = CallPiece::of(at, item, "call_id", "arguments");
        let was_open = self.calls.insert(at, !is_done) == Some(true);
        if !(is_done && was_open) {
            events.push(Event::CallStart(piece.clone()));
        }
        if is_done {
            events.push(Event::CallEnd { index: at, copy: Some(piece) });
        }
    }
}

fn ids(item: &Value) -> impl Iterator<Item = &Text> {
    ["call_id", "id"].into_iter().filter_map(|key| item[key].as_text())
}

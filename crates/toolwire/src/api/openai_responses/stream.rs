//! A stream of output items, which are added, grow, and are repeated when they are done.

use foldhash::HashMap;

use super::response::is_call;
use crate::api::common::response::Body;
use crate::api::common::stream::{
    Blocks, CallPiece, Event, StreamReader, StreamedCall, index, is_blank,
};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::util::Text;

#[derive(Default)]
pub(super) struct Stream {
    items: Blocks,
    /// The latest copy of each call by its index, with whether the call is still open.
    calls: HashMap<usize, (Value, bool)>,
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
            None => {
                let mut ids = ids(item).chain(ids(payload)).chain(payload["item_id"].as_text());
                // A whole call under ids that are new is not the latest one.
                let is_whole_call =
                    (is_call(item) || payload.has("call_id")) && !self.by_id.is_empty();
                let unknown = if is_whole_call { self.count } else { self.latest };
                ids.find_map(|id| self.by_id.get(id)).copied().unwrap_or(unknown)
            }
        };
        match kind {
            "output_item.added" => self.add_item(at, item, false, events),
            "output_item.done" => self.add_item(at, item, true, events),
            "function_call_arguments.delta" if self.calls.contains_key(&at) => {
                events.push(Event::Arguments(CallPiece::arguments(at, &payload["delta"])));
            }
            "function_call_arguments.done" => self.end_arguments(at, payload, events),
            "custom_tool_call_input.delta" | "custom_tool_call_input.done" => {
                events.push(Event::OfCall)
            }
            "function_call_arguments.delta" => events.push(Event::OfCall),
            "output_text.delta" => events.extend(Event::text(payload["delta"].text())),
            "completed" | "incomplete" | "failed" => {
                let end = &payload["response"];
                let status = end["status"].as_str().filter(|_| kind == "completed").unwrap_or(kind);
                self.end = Some(end.with("status", status.into()));
                events.push(Event::End);
            }
            _ => {}
        }
        Ok(())
    }

    fn body(&self, calls: Vec<StreamedCall>, _: bool) -> Option<Body> {
        let end = self.end.as_ref()?;
        let (output, unfinished) = self.items.with_calls(&calls, |call| call.item("arguments"));
        // The last event repeats the output. Some servers leave that copy empty, and others leave
        // items out of the stream, so the fuller of the two counts.
        let counts = |output: &Value| {
            let asks = |item: &&Value| {
                item["type"].text().ends_with("_call") || item["type"].text().ends_with("_request")
            };
            let items = || output.items().iter();
            (
                items().filter(|item| is_call(item)).count(),
                items().filter(asks).count(),
                items().len(),
            )
        };
        let (repeated, streamed) = (counts(&end["output"]), counts(&output));
        if repeated >= streamed && (end["status"].text() == "completed" || repeated.0 > streamed.0)
        {
            return Some(Body::whole(end.with("output", with_arguments(&end["output"], &output))));
        }
        Some(Body { value: end.with("output", output), unfinished })
    }
}

/// The last event's `output`, with the streamed arguments of the calls that it has none for.
fn with_arguments(output: &Value, streamed: &Value) -> Value {
    let streamed = streamed.items().iter().filter(|item| !is_blank(&item["arguments"]));
    let by_id: HashMap<&Text, &Value> =
        streamed.flat_map(|item| ids(item).map(|id| (id, &item["arguments"]))).collect();
    Value::array(output.items().iter().map(|item| match ids(item).find_map(|id| by_id.get(id)) {
        Some(&arguments) if is_blank(&item["arguments"]) => {
            item.with("arguments", arguments.clone())
        }
        _ => item.clone(),
    }))
}

impl Stream {
    fn add_item(&mut self, at: usize, item: &Value, is_done: bool, events: &mut Vec<Event>) {
        (self.latest, self.count) = (at, self.count.max(at.saturating_add(1)));
        self.by_id.extend(ids(item).map(|id| (id.clone(), at)));
        if !is_call(item) {
            self.items.start(at, item);
            return events.push(if is_done { Event::Other } else { Event::BlockStart });
        }
        let piece = CallPiece::of(at, item, "call_id", "arguments");
        let was_open = matches!(self.calls.insert(at, (item.clone(), !is_done)), Some((_, true)));
        if !(is_done && was_open) {
            events.push(Event::CallStart(piece.clone()));
        }
        if is_done {
            events.push(Event::CallEnd { index: at, copy: Some(piece) });
        }
    }

    /// Some servers give the arguments in this event alone, and some even the whole call.
    fn end_arguments(&mut self, at: usize, payload: &Value, events: &mut Vec<Event>) {
        if !self.calls.contains_key(&at) && payload.has("name") {
            let item = Value::typed("function_call").joined(&payload.only(&[
                "call_id",
                "name",
                "namespace",
                "caller",
            ]));
            self.add_item(at, &item.with("id", payload["item_id"].clone()), false, events);
        }
        if let Some((item, true)) = self.calls.get(&at) {
            let item = item.without(&["status"]).with("arguments", payload["arguments"].clone());
            let copy = Some(CallPiece::of(at, &item, "call_id", "arguments"));
            events.push(Event::CallEnd { index: at, copy });
        } else {
            events.push(Event::OfCall);
        }
    }
}

fn ids(item: &Value) -> impl Iterator<Item = &Text> {
    ["call_id", "id"].into_iter().filter_map(|key| item[key].as_text())
}

//! A stream of chunks. No event ends a single call.

use crate::api::common::response::{Body, content_text};
use crate::api::common::stream::{
    Accumulator, CallPiece, Event, StreamReader, StreamedCall, index,
};
use crate::diagnostics::Error;
use crate::json::Value;

#[derive(Default)]
pub(super) struct Stream {
    id: Option<Value>,
    message: Accumulator,
    end: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        let is_first = |choice: &&Value| index(&choice["index"]) == 0;
        let Some(choice) = payload["choices"].items().iter().find(is_first) else { return Ok(()) };
        let delta = &choice["delta"];
        self.id.get_or_insert_with(|| payload["id"].clone());
        self.message.merge(&delta.without(&["tool_calls", "index"]));
        events.extend(Event::text(&content_text(&delta["content"])));
        events.extend(
            delta["tool_calls"]
                .items()
                .iter()
                .map(|piece| call_event(piece["index"].as_count(), piece)),
        );
        if !choice["finish_reason"].text().is_empty() {
            self.end.get_or_insert_with(|| choice.only(&["finish_reason", "native_finish_reason"]));
            events.push(Event::End);
        }
        Ok(())
    }

    fn body(&self, calls: Vec<StreamedCall>, saw_done: bool) -> Option<Body> {
        let end = self.end.clone().or(saw_done.then_some(Value::NULL))?;
        let calls = Value::array(calls.iter().map(|call| call.item("function.arguments")));
        let choice = end.with("message", self.message.to_value().with("tool_calls", calls));
        Some(Body::whole(Value::object([
            ("id", self.id.clone()?),
            ("choices", Value::array([choice])),
        ])))
    }
}

/// The event for a piece of a call in OpenAI's shape, which Cohere and Ollama share.
pub(in crate::api) fn call_event(index: Option<usize>, piece: &Value) -> Event {
    let (function, mut fields) = (&piece["function"], piece.without(&["index"]));
    if function.is_container() {
        fields = fields.with("function", function.blanked("arguments"));
    }
    let name = function.get("name").unwrap_or(&piece["custom"]["name"]).clone();
    let is_start = !(piece["id"].text().is_empty() && name.text().is_empty());
    let piece = CallPiece {
        index,
        id: piece["id"].clone(),
        name,
        arguments: function["arguments"].clone(),
        fields,
    };
    if is_start { Event::CallStart(piece) } else { Event::Arguments(piece) }
}

//! A stream of partial responses. A call mostly comes whole, but Vertex AI can send it in pieces.

use super::response::is_thought;
use crate::api::common::response::Body;
use crate::api::common::stream::{
    Accumulator, Blocks, CallPiece, Event, StreamReader, StreamedCall, index,
};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::limits;
use crate::util::Text;

#[derive(Default)]
pub(super) struct Stream {
    parts: Blocks,
    /// How many parts have begun, calls included.
    count: usize,
    /// Whether the last part is unsigned text, and if so whether it is a thought.
    open_text: Option<bool>,
    /// The call whose arguments are coming in pieces: its index, and those arguments so far.
    open_call: Option<(usize, Accumulator)>,
    end: Option<Value>,
}

impl StreamReader for Stream {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        let is_first = |candidate: &&Value| index(&candidate["index"]) == 0;
        let candidate =
            payload["candidates"].items().iter().find(is_first).cloned().unwrap_or(Value::NULL);
        for (position, part) in candidate["content"]["parts"].one_or_many().iter().enumerate() {
            if part["functionCall"].is_container() {
                self.add_call(part, events)?;
            } else {
                self.add_other(part, position == 0, events);
            }
        }
        let end = match payload["promptFeedback"].get("blockReason") {
            _ if !candidate["finishReason"].text().is_empty() => candidate.without(&["content"]),
            Some(reason) => Value::nested("finishReason", reason.clone()),
            None => return Ok(()),
        };
        self.end = Some(end);
        events.extend(self.take_arguments().into_iter().chain([Event::End]));
        Ok(())
    }

    fn body(&self, calls: Vec<StreamedCall>, _: bool) -> Option<Body> {
        let (parts, unfinished) =
            self.parts.with_calls(&calls, |call| call.item("functionCall.args"));
        let content = Value::object([("role", "model".into()), ("parts", parts)]);
        let candidate = self.end.as_ref()?.with("content", content);
        Some(Body { value: Value::nested("candidates", Value::array([candidate])), unfinished })
    }
}

impl Stream {
    /// A signature belongs to the part that it came on, so only unsigned text is joined.
    fn add_other(&mut self, part: &Value, opens_event: bool, events: &mut Vec<Event>) {
        let is_bare_text =
            part.has("text") && part.without(&["text", "thought"]).members().is_empty();
        if is_bare_text && part["text"].text().is_empty() {
            return;
        }
        let kind = is_bare_text.then(|| is_thought(part));
        if is_bare_text && opens_event && self.open_text == kind {
            self.parts.at(self.count - 1).merge(part);
        } else {
            self.parts.start(self.count, part);
            self.count += 1;
        }
        self.open_text = kind;
        let text = Event::text(part["text"].text()).filter(|_| !is_thought(part));
        let is_only_text = text.is_some() && is_bare_text;
        events.extend(text.into_iter().chain((!is_only_text).then_some(Event::Other)));
    }

    fn add_call(&mut self, part: &Value, events: &mut Vec<Event>) -> Result<(), Error> {
        let call = &part["functionCall"];
        let is_new = call.has("name") || self.open_call.is_none();
        if is_new {
            events.extend(self.take_arguments());
            self.count += 1;
        }
        self.open_text = None;
        let (at, arguments) =
            self.open_call.get_or_insert_with(|| (self.count - 1, Accumulator::default()));
        let at = *at;
        if let Some(whole) = call.get("args") {
            *arguments = Accumulator::Fixed(whole.clone());
        }
        call["partialArgs"].items().iter().try_for_each(|piece| add_piece(arguments, piece))?;
        let own = call.without(&["args", "partialArgs", "willContinue"]);
        let fields = part.without(&["functionCall"]).with("functionCall", own.clone());
        let piece = CallPiece { fields, ..CallPiece::of(at, &own, "id", "args") };
        events.push(if is_new { Event::CallStart(piece) } else { Event::Arguments(piece) });
        if call["willContinue"].as_bool() != Some(true) {
            events.extend(self.take_arguments().into_iter().chain([Event::call_end(at)]));
        }
        Ok(())
    }

    /// The arguments of the open call, which no more pieces will be added to.
    fn take_arguments(&mut self) -> Option<Event> {
        let (at, arguments) = self.open_call.take()?;
        Some(Event::Arguments(CallPiece::arguments(at, &arguments.to_value())))
    }
}

fn add_piece(arguments: &mut Accumulator, piece: &Value) -> Result<(), Error> {
    let place = descend(arguments, piece["jsonPath"].text()).ok_or_else(|| {
        let message = format!("a piece of a call has no place: {}", piece.excerpt());
        Error::new(ErrorCode::InvalidResponse, message)
    })?;
    if let Some(value) =
        ["stringValue", "numberValue", "boolValue"].iter().find_map(|key| piece.get(key))
    {
        place.merge_under("stringValue", value);
    }
    Ok(())
}

/// Follows a path such as `$.rows[0]['first name']`, making what is not yet there.
fn descend<'a>(mut value: &'a mut Accumulator, path: &str) -> Option<&'a mut Accumulator> {
    let mut rest = path.strip_prefix('$')?;
    for _ in 0..limits::VALUE_NESTING {
        let step;
        if rest.is_empty() {
            return Some(value);
        } else if let Some(after) = rest.strip_prefix('.') {
            (step, rest) = after.split_at(after.find(['.', '[']).unwrap_or(after.len()));
            value = value.member(Text::copy(step));
        } else if let Some((_, end)) =
            [("['", "']"), ("[\"", "\"]")].iter().find(|(start, _)| rest.starts_with(start))
        {
            (step, rest) = rest[2..].split_once(end)?;
            value = value.member(Text::copy(step));
        } else {
            (step, rest) = rest.strip_prefix('[')?.split_once(']')?;
            let (index, list) = (step.parse::<usize>().ok()?, value.list());
            list.extend((index == list.len()).then(Accumulator::default));
            value = list.get_mut(index)?;
        }
    }
    None
}

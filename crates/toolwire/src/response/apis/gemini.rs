//! Gemini's `generateContent`. A whole response is a stream of one event.

use super::{Deltas, Reader, provider_error, with_last};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::limits;
use crate::response::draft::{Blocks, Draft};
use crate::response::{Call, Response, Stop};
use crate::util::Text;

#[derive(Default)]
pub(super) struct Gemini {
    parts: Blocks,
    /// Whether the last part is unsigned text, and if so whether it is a thought.
    open_text: Option<bool>,
    /// The call whose arguments Vertex AI is sending in pieces.
    open_call: Option<usize>,
    end: Option<Value>,
}

impl Reader for Gemini {
    fn is_body(&self, _: &Value) -> bool {
        false
    }

    fn event(&mut self, event: &Value, deltas: &mut Deltas) -> Result<(), Error> {
        let is_first =
            |candidate: &&Value| candidate["index"].as_count().is_none_or(|index| index == 0);
        let candidate =
            event["candidates"].items().iter().find(is_first).cloned().unwrap_or(Value::NULL);
        for (position, part) in candidate["content"]["parts"].items().iter().enumerate() {
            if part["functionCall"].is_container() {
                self.call(part, deltas)?;
            } else {
                self.other_part(part, position == 0, deltas);
            }
        }
        if !candidate["finishReason"].text().is_empty() {
            self.end = Some(candidate.clone());
        } else if let Some(reason) = event["promptFeedback"].get("blockReason") {
            self.end = Some(Value::object([("finishReason", reason.clone())]));
        }
        Ok(())
    }

    fn body(&mut self, _: bool) -> Option<Value> {
        let content = Value::object([("role", "model".into()), ("parts", self.parts.to_value())]);
        Some(self.end.take()?.with("content", content))
    }

    fn read(&self, candidate: &Value) -> Result<Response, Error> {
        let reason = candidate["finishReason"].text();
        let stop = match reason {
            "STOP" => Stop::Finished,
            "MAX_TOKENS" => Stop::Length,
            _ if ["CALL", "SIGNATURE", "MALFORMED"].iter().any(|word| reason.contains(word)) => {
                Stop::Malformed
            }
            _ => Stop::Refused,
        };
        let (mut response, open) = (Response::new(stop, reason), self.parts.open());
        let parts = candidate["content"]["parts"].items();
        for (at, part, is_last) in with_last(parts) {
            let call = &part["functionCall"];
            if call.is_container() {
                response.add_call(
                    Call::read(&call["id"], &call["name"], &call["args"]),
                    is_last,
                    open[at],
                );
            } else if !is_thought(part) {
                response.text += part["text"].text();
            }
        }
        if stop == Stop::Malformed && response.calls.is_empty() {
            let message = format!("{reason} {}", candidate["finishMessage"].text());
            return Err(provider_error(&Text::copy(message.trim()).into()));
        }
        if !parts.is_empty() {
            response.replay(candidate["content"].clone());
        }
        Ok(response)
    }
}

impl Gemini {
    /// A signature belongs to the part that it came on, so only unsigned text is joined.
    fn other_part(&mut self, part: &Value, opens_event: bool, deltas: &mut Deltas) {
        let is_bare_text =
            part.has("text") && part.without(&["text", "thought"]).members().is_empty();
        let kind = is_bare_text.then(|| is_thought(part));
        deltas.text(if is_thought(part) { "" } else { part["text"].text() });
        if is_bare_text && part["text"].text().is_empty() {
            return;
        }
        if is_bare_text && opens_event && self.open_text == kind {
            self.parts.at(self.parts.len() - 1).merge(part);
        } else {
            self.parts.start(self.parts.len(), part);
        }
        self.open_text = kind;
    }

    fn call(&mut self, part: &Value, deltas: &mut Deltas) -> Result<(), Error> {
        let call = &part["functionCall"];
        let at = self.open_call.filter(|_| !call.has("name")).unwrap_or(self.parts.len());
        let goes_on = call["willContinue"].as_bool() == Some(true);
        (self.open_text, self.open_call) = (None, goes_on.then_some(at));
        deltas.call(at, &call["name"]);

        let block = self.parts.at(at);
        block.merge(&part.without(&["functionCall"]));
        let draft = block.member("functionCall");
        draft.merge(&call.without(&["args", "partialArgs", "willContinue"]));
        if let Some(whole) = call.get("args") {
            *draft.member("args") = Draft::Fixed(whole.clone());
        }
        for piece in call["partialArgs"].items() {
            let place =
                descend(draft.member("args"), piece["jsonPath"].text()).ok_or_else(|| {
                    Error::new(
                        ErrorCode::InvalidResponse,
                        format!("a piece of a call has no place: {}", piece.excerpt()),
                    )
                })?;
            let value =
                ["stringValue", "numberValue", "boolValue"].iter().find_map(|key| piece.get(key));
            value.into_iter().for_each(|value| place.merge_under("stringValue", value));
        }
        if !goes_on {
            deltas.arguments(at, &draft.get("args").map_or(Value::NULL, Draft::to_value));
            self.parts.stop(at);
        }
        Ok(())
    }
}

fn is_thought(part: &Value) -> bool {
    part["thought"].as_bool() == Some(true)
}

/// Follows a path such as `$.rows[0]['first name']`, making what is not yet there.
fn descend<'a>(mut draft: &'a mut Draft, path: &str) -> Option<&'a mut Draft> {
    let mut rest = path.strip_prefix('$')?;
    for _ in 0..limits::VALUE_NESTING {
        let step;
        if rest.is_empty() {
            return Some(draft);
        } else if let Some(after) = rest.strip_prefix('.') {
            (step, rest) = after.split_at(after.find(['.', '[']).unwrap_or(after.len()));
            draft = draft.member(Text::copy(step));
        } else if let Some((_, end)) =
            [("['", "']"), ("[\"", "\"]")].iter().find(|(start, _)| rest.starts_with(start))
        {
            (step, rest) = rest[2..].split_once(end)?;
            draft = draft.member(Text::copy(step));
        } else {
            (step, rest) = rest.strip_prefix('[')?.split_once(']')?;
            let (index, list) = (step.parse::<usize>().ok()?, draft.list());
            list.extend((index == list.len()).then(Draft::default));
            draft = list.get_mut(index)?;
        }
    }
    None
}

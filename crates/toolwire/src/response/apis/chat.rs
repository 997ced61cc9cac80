//! Chat Completions: OpenAI's, Mistral's, and those of the servers that copy them.

use std::collections::HashMap;

use super::{Deltas, Reader, content_text, provider_error, with_last};
use crate::Error;
use crate::json::{Text, Value};
use crate::response::draft::Draft;
use crate::response::{Call, Response, Stop};
use crate::util::fingerprint;

#[derive(Default)]
pub(super) struct Chat {
    id: Option<Value>,
    message: Draft,
    calls: Vec<(Text, Draft)>,
    /// The latest call that had each index.
    by_index: HashMap<usize, usize>,
    finish_reason: Option<Value>,
}

impl Reader for Chat {
    fn is_body(&self, value: &Value) -> bool {
        let choice = &value["choices"][0];
        choice["message"].is_container() && choice["delta"].members().is_empty()
    }

    fn event(&mut self, event: &Value, deltas: &mut Deltas) -> Result<(), Error> {
        let is_first = |choice: &&Value| choice["index"].as_count().is_none_or(|index| index == 0);
        let Some(choice) = event["choices"].items().iter().find(is_first) else { return Ok(()) };
        self.id.get_or_insert_with(|| event["id"].clone());
        deltas.text(&content_text(&choice["delta"]["content"]));
        self.message.merge(&choice["delta"].without(&["tool_calls", "index"]));
        for piece in choice["delta"]["tool_calls"].items() {
            let position = self.position(piece);
            self.calls[position].1.merge(&piece.without(&["index"]));
            deltas.call(position, &piece["function"]["name"]);
            deltas.arguments(position, &piece["function"]["arguments"]);
        }
        if !choice["finish_reason"].text().is_empty() {
            self.finish_reason.get_or_insert_with(|| choice["finish_reason"].clone());
        }
        Ok(())
    }

    fn body(&mut self, saw_done: bool) -> Option<Value> {
        let reason = self.finish_reason.take().or(saw_done.then_some(Value::NULL))?;
        let calls = Value::array(self.calls.iter().map(|(_, call)| call.to_value()));
        let message = self.message.to_value().with("tool_calls", calls);
        let choice = Value::object([("message", message), ("finish_reason", reason)]);
        Some(Value::object([("id", self.id.take()?), ("choices", Value::array([choice]))]))
    }

    fn read(&self, body: &Value) -> Result<Response, Error> {
        let (message, reason) =
            (&body["choices"][0]["message"], &body["choices"][0]["finish_reason"]);
        let mut response = match (reason.text(), message["refusal"].text()) {
            ("error", _) => return Err(provider_error(&body["choices"][0])),
            ("length" | "model_length" | "insufficient_system_resource", _) => {
                Response::new(Stop::Length, reason.text())
            }
            ("content_filter", _) => Response::new(Stop::Refused, reason.text()),
            (reason, "") => Response::new(Stop::Finished, reason),
            (_, refusal) => Response::new(Stop::Refused, refusal),
        };
        read_message(&mut response, message, body["id"].text(), &[]);
        Ok(response)
    }
}

impl Chat {
    /// A new id starts a call even at a used index. With neither, the latest call goes on, unless
    /// a name comes with arguments that start anew.
    fn position(&mut self, piece: &Value) -> usize {
        let (id, index) = (piece["id"].text(), piece["index"].as_count());
        let latest = index
            .map_or(self.calls.len().checked_sub(1), |index| self.by_index.get(&index).copied());
        let starts_anew = |held: &Draft| {
            !piece["function"]["name"].text().is_empty()
                && !piece["function"]["arguments"].text().starts_with(|c| c != '{')
                && held
                    .get("function")
                    .and_then(|function| function.get("arguments"))
                    .is_some_and(Draft::is_closed)
        };
        let continued = latest.filter(|&position| {
            let (held_id, held) = &self.calls[position];
            if id.is_empty() || held_id.is_empty() {
                !(held_id.is_empty() && starts_anew(held))
            } else {
                *held_id == id
            }
        });
        let position = continued.unwrap_or_else(|| {
            self.calls.push((Text::copy(id), Draft::default()));
            self.calls.len() - 1
        });
        self.by_index.extend(index.map(|index| (index, position)));
        position
    }
}

/// An assistant message in OpenAI's shape. `open` marks the calls that a stream never ended.
pub(super) fn read_message(
    response: &mut Response,
    message: &Value,
    response_id: &str,
    open: &[bool],
) {
    response.text = content_text(&message["content"]);
    let mut replayed = Vec::new();
    for (position, item, is_last) in with_last(message["tool_calls"].items()) {
        // A result must name its call, so one without an id gets one that every server takes.
        let id = match item["id"].text() {
            "" => Value::from(format!(
                "c{:08x}",
                fingerprint(&format!("{response_id}{item}"), position as u32)
            )),
            _ => item["id"].clone(),
        };
        let call = match item.get("custom") {
            Some(custom) if item["function"]["name"].is_null() => {
                Call::read(&id, &custom["name"], &custom["input"]).custom()
            }
            _ => Call::read(&id, &item["function"]["name"], &item["function"]["arguments"]),
        };
        let call = response.add_call(call, is_last, open.get(position) == Some(&true));
        let mut item = item.with("id", id);
        if !call.is_custom() {
            item = item.with("type", "function".into());
            // Servers that parse the history refuse the whole request for what is not JSON.
            if !call.is_complete()
                || item["function"]["arguments"].is_null()
                || call.arguments().is_empty()
            {
                item = item.with("function", item["function"].with("arguments", "{}".into()));
            }
        }
        replayed.push(item);
    }
    let message = Value::object([("role", "assistant".into())])
        .joined(&message.without(&["role", "tool_calls"]));
    response.replay(if replayed.is_empty() {
        message
    } else {
        message.with("tool_calls", Value::array(replayed))
    });
}

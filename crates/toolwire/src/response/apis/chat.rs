//! Chat Completions: OpenAI's, Mistral's, and those of the servers that copy them.

use foldhash::HashMap;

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
    end: Option<Value>,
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
            let (id, call) = &mut self.calls[position];
            call.merge(&piece.without(if id.is_empty() || call.get("id").is_none() {
                &["index"]
            } else {
                &["index", "id"]
            }));
            deltas.call(position, &piece["function"]["name"]);
            deltas.arguments(position, &piece["function"]["arguments"]);
        }
        if !choice["finish_reason"].text().is_empty() {
            self.end.get_or_insert_with(|| choice.only(&["finish_reason", "native_finish_reason"]));
        }
        Ok(())
    }

    fn body(&mut self, saw_done: bool) -> Option<Value> {
        let end = self.end.take().or(saw_done.then_some(Value::NULL))?;
        let calls = Value::array(self.calls.iter().map(|(_, call)| call.to_value()));
        let message = self.message.to_value().with("tool_calls", calls);
        let choice = end.with("message", message);
        Some(Value::object([("id", self.id.take()?), ("choices", Value::array([choice]))]))
    }

    fn read(&self, body: &Value) -> Result<Response, Error> {
        let (message, reason) =
            (&body["choices"][0]["message"], &body["choices"][0]["finish_reason"]);
        let mut response = match (reason.text(), message["refusal"].text()) {
            ("error", _) => return Err(provider_error(&body["choices"][0])),
            (
                "length" | "max_tokens" | "model_length" | "abort" | "insufficient_system_resource",
                _,
            ) => Response::new(Stop::Length, reason.text()),
            // A router's own reason may hide the provider's.
            _ if body["choices"][0]["native_finish_reason"]
                .text()
                .to_lowercase()
                .contains("max_") =>
            {
                Response::new(Stop::Length, "max_tokens")
            }
            ("content_filter", _) => Response::new(Stop::Refused, reason.text()),
            (reason, "") => Response::new(Stop::Finished, reason),
            (_, refusal) => Response::new(Stop::Refused, refusal),
        };
        // Without a reason, nothing says that empty arguments were meant to stay so.
        let is_open =
            |call: &Value| reason.is_null() && call["function"]["arguments"].as_str() == Some("");
        let open: Vec<bool> = message["tool_calls"].items().iter().map(is_open).collect();
        read_message(&mut response, message, body["id"].text(), &open);
        Ok(response)
    }
}

impl Chat {
    /// A name with a new id starts a call even at a used index. Without an id, the latest call goes on, unless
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
        let known = self
            .calls
            .iter()
            .rposition(|(held_id, _)| index.is_none() && !id.is_empty() && *held_id == id);
        let continued = known.or(latest).filter(|&position| {
            let (held_id, held) = &self.calls[position];
            if id.is_empty() || held_id.is_empty() {
                !(held_id.is_empty() && starts_anew(held))
            } else {
                *held_id == id || piece["function"]["name"].text().is_empty()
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
            let is_usable = call.is_complete() && !call.arguments().is_empty();
            let arguments = Text::copy(if is_usable { call.arguments() } else { "{}" });
            item = item.with("function", item["function"].with("arguments", arguments.into()));
        }
        replayed.push(item);
    }
    if replayed.is_empty()
        && message["content"].is_null()
        && message["refusal"].is_null()
        && message["audio"].is_null()
    {
        return;
    }
    let message = Value::object([("role", "assistant".into())])
        .joined(&message.without(&["role", "tool_calls"]));
    response.replay(if replayed.is_empty() {
        message
    } else {
        message.with("tool_calls", Value::array(replayed))
    });
}

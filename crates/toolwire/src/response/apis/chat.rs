//! Chat Completions: OpenAI's, Mistral's, and those of the servers that copy them.

use foldhash::HashMap;

use super::{Deltas, Reader, content_text, provider_error, with_last};
use crate::diagnostics::Error;
use crate::json::{Dialect, Fault, Value, parse};
use crate::response::draft::Draft;
use crate::response::{Call, Response, Stop};
use crate::util::Text;

#[derive(Default)]
pub(super) struct Chat {
    id: Option<Value>,
    message: Draft,
    calls: Vec<Streamed>,
    /// The latest call that had each index.
    by_index: HashMap<usize, usize>,
    end: Option<Value>,
}

struct Streamed {
    id: Text,
    draft: Draft,
    /// The last piece of its arguments, as long as each has begun with the one before.
    snapshot: Option<Text>,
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
            self.calls[position].add(piece);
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
        let mut calls: Vec<Streamed> = Vec::new();
        for call in self.calls.drain(..) {
            // Some servers number the pieces of one call as if each were a call.
            let piece = call.draft.to_value();
            let is_piece = call.id.is_empty() && piece["function"]["name"].text().is_empty();
            match calls.last_mut().filter(|_| is_piece && !piece.has("custom")) {
                Some(earlier) => earlier.add(&piece),
                None => calls.push(call),
            }
        }
        let calls = Value::array(calls.iter().map(Streamed::to_value));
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
        let known =
            self.calls.iter().rposition(|call| index.is_none() && !id.is_empty() && call.id == id);
        let continued = known.or(latest).filter(|&position| {
            let Streamed { id: held_id, draft: held, .. } = &self.calls[position];
            if id.is_empty() || held_id.is_empty() {
                !(held_id.is_empty() && starts_anew(held))
            } else {
                *held_id == id || piece["function"]["name"].text().is_empty()
            }
        });
        let position = continued.unwrap_or_else(|| {
            let (id, snapshot) = (Text::copy(id), Some("".into()));
            self.calls.push(Streamed { id, draft: Draft::default(), snapshot });
            self.calls.len() - 1
        });
        self.by_index.extend(index.map(|index| (index, position)));
        position
    }
}

impl Streamed {
    fn add(&mut self, piece: &Value) {
        let has_id = !self.id.is_empty() && self.draft.get("id").is_some();
        self.draft.merge(&piece.without(if has_id { &["index", "id"] } else { &["index"] }));
        if let Some(text) = piece["function"]["arguments"].as_text().filter(|text| !text.is_empty())
        {
            let grows = |before: Text| text.starts_with(&*before).then(|| text.clone());
            self.snapshot = self.snapshot.take().and_then(grows);
        }
    }

    /// Some servers send all the arguments so far, in place of the next piece.
    fn to_value(&self) -> Value {
        let call = self.draft.to_value();
        let is_garbled = |joined: &Text| {
            parse(joined, Dialect::Strict)
                .is_err_and(|error| !matches!(error.fault, Fault::Truncated))
        };
        match (&self.snapshot, call["function"]["arguments"].as_text()) {
            (Some(last), Some(joined)) if last != joined && is_garbled(joined) => {
                call.with("function", call["function"].with("arguments", last.clone().into()))
            }
            _ => call,
        }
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
        let (id, function) = (&item["id"], &item["function"]);
        let call = match item.get("custom") {
            Some(custom) if function["name"].is_null() => {
                Call::read(id, &custom["name"], &custom["input"]).custom()
            }
            _ => Call::read(id, &function["name"], &function["arguments"]),
        };
        let is_blank = call.name().is_empty() && matches!(call.arguments().trim(), "" | "{}");
        let Some(call) = response.identify(call, response_id).filter(|_| !is_blank) else {
            continue;
        };
        let call = response.add_call(call, is_last, open.get(position) == Some(&true));
        let mut item = item.with("id", call.id_value());
        if !call.is_custom() {
            let mut function = function.with("arguments", call.replayed_arguments());
            if call.name().is_empty() {
                function = function.with("name", "unnamed".into());
            }
            item = item.with("type", "function".into()).with("function", function);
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

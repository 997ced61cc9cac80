//! OpenAI's Responses.

use super::{Deltas, Reader, content_text, index, provider_error, with_last};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::response::draft::Blocks;
use crate::response::{Call, Response, Stop};

#[derive(Default)]
pub(super) struct Responses {
    items: Blocks,
    /// Some servers give no `output_index`.
    latest: usize,
    end: Option<Value>,
    open: Vec<bool>,
}

impl Reader for Responses {
    fn is_body(&self, value: &Value) -> bool {
        value["output"].as_array().is_some()
    }

    fn event(&mut self, event: &Value, deltas: &mut Deltas) -> Result<(), Error> {
        let (kind, item) = (event["type"].text().trim_start_matches("response."), &event["item"]);
        let at = match event.get("output_index") {
            Some(at) => index(at),
            None if kind == "output_item.added" => self.items.len(),
            None => self
                .items
                .position("call_id", &item["call_id"])
                .or(self.items.position("id", &item["id"]))
                .unwrap_or(self.latest),
        };
        match kind {
            "output_item.added" | "output_item.done" => {
                self.latest = at;
                self.items.start(at, item);
                if is_call(item) {
                    deltas.call(at, &item["name"]);
                }
                if kind == "output_item.done" {
                    self.items.stop(at);
                }
            }
            "function_call_arguments.delta" => {
                deltas.arguments(at, &event["delta"]);
                self.items.at(at).member("arguments").merge_under("arguments", &event["delta"]);
            }
            "output_text.delta" => deltas.text(event["delta"].text()),
            "completed" | "incomplete" | "failed" => self.end = Some(event["response"].clone()),
            _ => {}
        }
        Ok(())
    }

    fn body(&mut self, _: bool) -> Option<Value> {
        let end = self.end.take()?;
        // The last event's copy of the output may be empty, or the only one that is whole.
        let is_whole =
            end["output"].items().len() >= self.items.len() && end["status"].text() == "completed";
        if is_whole {
            return Some(end);
        }
        self.open = self.items.open();
        Some(end.with("output", self.items.to_value()))
    }

    fn read(&self, body: &Value) -> Result<Response, Error> {
        let reason = body["incomplete_details"]["reason"].as_str().unwrap_or(body["status"].text());
        let mut response = Response::new(Stop::Finished, reason);
        match body["status"].text() {
            "completed" | "" => {}
            "incomplete" if reason == "content_filter" => response.stop = Stop::Refused,
            "incomplete" => response.stop = Stop::Length,
            _ if body["error"].is_null() => {
                return Err(provider_error(&format!("the response is {reason}").into()));
            }
            _ => return Err(provider_error(&body["error"])),
        }
        let items = body["output"].items();
        // A reasoning item is refused without the item that followed it.
        let replayed = items
            .iter()
            .rposition(|item| item["type"].text() != "reasoning")
            .map_or(0, |last| last + 1);
        for (at, item, is_last) in with_last(items).take(replayed) {
            let mut item = item.clone();
            if is_call(&item) {
                let call = match item.get("input") {
                    Some(input) => Call::read(&item["call_id"], &item["name"], input).custom(),
                    None => Call::read(&item["call_id"], &item["name"], &item["arguments"]),
                };
                let is_open = self.open.get(at) == Some(&true)
                    || matches!(item["status"].text(), "incomplete" | "in_progress");
                let Some(call) = response.identify(call, body["id"].text()) else { continue };
                let call = response.add_call(call, is_last, is_open);
                item = item.with("call_id", call.id_value());
                if item.has("arguments") {
                    item = item.with("arguments", call.replayed_arguments());
                }
            } else if item["type"].text() == "message" && item["phase"].text() != "commentary" {
                response.text += &content_text(&item["content"]);
                if let Some(refusal) =
                    item["content"].items().iter().find_map(|part| part["refusal"].as_str())
                {
                    (response.stop, response.reason) = (Stop::Refused, refusal.to_owned());
                }
            }
            response.replay(item);
        }
        Ok(response)
    }
}

fn is_call(item: &Value) -> bool {
    matches!(item["type"].text(), "function_call" | "custom_tool_call")
}

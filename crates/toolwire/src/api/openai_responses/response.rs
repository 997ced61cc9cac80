//! A whole response.

use super::OpenAiResponses;
use super::stream::Stream;
use crate::api::common::response::{
    Body, Item, ResponseFormat, UsageLayout, content_text, provider_error,
};
use crate::api::common::stream::StreamReader;
use crate::api::{Call, Response, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const USAGE: UsageLayout = UsageLayout {
    places: &["usage", "response.usage"],
    input: &["input_tokens"],
    output: &["output_tokens"],
};

impl ResponseFormat for OpenAiResponses {
    fn is_body(&self, value: &Value) -> bool {
        value["output"].as_array().is_some()
    }

    fn read(&self, body: &Body) -> Result<Response, Error> {
        let (status, error) = (body.value["status"].text(), &body.value["error"]);
        let reason = body.value["incomplete_details"]["reason"].as_str().unwrap_or(status);
        let stop = match status {
            "completed" | "" => Stop::Finished,
            "incomplete" if reason == "content_filter" => Stop::Refused,
            "incomplete" => Stop::Length,
            _ if error.is_null() => {
                return Err(provider_error(&format!("the response is {reason}").into()));
            }
            _ => return Err(provider_error(error)),
        };
        let mut response = Response::new(stop, reason);
        let output = &body.value["output"];
        // A reasoning item is refused without the item that followed it.
        let trailing = output
            .items()
            .iter()
            .rev()
            .take_while(|item| item["type"].text() == "reasoning")
            .count();
        for item in body.items(output).take(output.items().len() - trailing) {
            if is_call(item.value) {
                read_call(&mut response, item, body.value["id"].text());
            } else {
                read_text(&mut response, item.value);
                response.replay(item.value.clone());
            }
        }
        Ok(response)
    }

    fn stream(&self) -> Box<dyn StreamReader> {
        Box::<Stream>::default()
    }

    fn has_text_arguments(&self) -> bool {
        true
    }

    fn usage(&self) -> &'static UsageLayout {
        &USAGE
    }
}

pub(super) fn is_call(item: &Value) -> bool {
    matches!(item["type"].text(), "function_call" | "custom_tool_call")
}

fn read_call(response: &mut Response, mut item: Item<'_>, response_id: &str) {
    let value = item.value;
    let call = match value.get("input") {
        Some(input) => Call::read(&value["call_id"], &value["name"], input).custom(),
        None => Call::read(&value["call_id"], &value["name"], &value["arguments"]),
    };
    item.is_unfinished |= matches!(value["status"].text(), "incomplete" | "in_progress");
    let Some(call) = response.identify(call, response_id) else { return };
    let call = response.add_call(call, &item);
    let mut replayed = value.with("call_id", call.id_value());
    if value.has("arguments") {
        replayed = replayed.with("arguments", call.replayed_arguments());
    }
    response.replay(replayed);
}

fn read_text(response: &mut Response, item: &Value) {
    if item["type"].text() == "message" && item["phase"].text() != "commentary" {
        response.text += &content_text(&item["content"]);
        if let Some(refusal) =
            item["content"].items().iter().find_map(|part| part["refusal"].as_str())
        {
            response.refuse(refusal);
        }
    }
}

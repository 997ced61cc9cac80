//! A whole response.

use super::OpenAiResponses;
use super::stream::Stream;
use crate::api::common::response::{
    Body, Item, ResponseFormat, UsageLayout, content_text, provider_error,
};
use crate::api::common::stream::StreamReader;
use crate::api::{Call, Response, Stop};
use crate::diagnostics::Error;
use crate::json::{Json, Value};

const USAGE: UsageLayout = UsageLayout {
    places: &["usage", "response.usage"],
    input: &["input_tokens"],
    output: &["output_tokens"],
};

/// The types of item that always wait for the client.
const CLIENT_ITEMS: [&str; 4] =
    ["apply_patch_call", "local_shell_call", "computer_call", "mcp_approval_request"];

impl ResponseFormat for OpenAiResponses {
    fn is_body(&self, value: &Value) -> bool {
        value["output"].as_array().is_some()
    }

    fn read(&self, body: &Body) -> Result<Response, Error> {
        let (status, error) = (body.value["status"].text(), &body.value["error"]);
        let reason = body.value["incomplete_details"]["reason"].as_str().unwrap_or(status);
        let stop = match status {
            "completed" | "" if reason == status || reason.is_empty() => Stop::Finished,
            "completed" | "" | "incomplete" => match Stop::of(reason)? {
                Stop::Finished => Stop::Length,
                stop => stop,
            },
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
        // A refusal counts for the calls before it too.
        output.items().iter().for_each(|item| read_text(&mut response, item));
        response.note_answered(
            output.items().iter().filter(|item| item["type"].text().ends_with("_output")),
        );
        for item in body.items(output).take(output.items().len() - trailing) {
            if is_call(item.value) && !response.is_answered(item.value["call_id"].text()) {
                read_call(&mut response, item, body.value["id"].text());
            } else {
                response.replay(replayable(item.value));
            }
        }
        response.client_items = waiting_for_client(output.items(), &response);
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
    let call = match value["type"].text() {
        "custom_tool_call" => {
            Call::read(&value["call_id"], &value["name"], &value["input"]).custom()
        }
        _ => Call::read(&value["call_id"], &value["name"], &value["arguments"]),
    };
    item.is_unfinished |= match value["status"].text() {
        "" | "completed" => false,
        // A program's call is in progress until it gets its result.
        "in_progress" => value["caller"]["type"].text() != "program",
        _ => true,
    };
    let Some(call) = response.identify(call.with_routing(value), response_id) else { return };
    let call = response.add_call(call, &item);
    let mut replayed = replayable(value).with("call_id", call.id_value());
    replayed = replayed.with("name", call.replayed_name("", 128));
    if value.has("arguments") && !call.is_custom() {
        replayed = replayed.with("arguments", call.replayed_arguments());
    }
    response.replay(replayed);
}

/// The API sends `created_by`, and refuses to take it back.
fn replayable(item: &Value) -> Value {
    item.without(&["created_by"])
}

/// The items that are no function calls, and that the server has not answered itself.
fn waiting_for_client(output: &[Value], response: &Response) -> Vec<Json> {
    let waits = |item: &&Value| {
        let is_for_client = match item["type"].text() {
            "shell_call" => !item["environment"]["type"].text().starts_with("container"),
            kind => CLIENT_ITEMS.contains(&kind) || item["execution"].text() == "client",
        };
        is_for_client && !is_call(item) && !response.is_answered(item["call_id"].text())
    };
    output.iter().filter(waits).map(|item| Json(item.clone())).collect()
}

fn read_text(response: &mut Response, item: &Value) {
    if item["type"].text() == "message" && item["phase"].text() != "commentary" {
        response.add_text(&content_text(&item["content"]));
        if let Some(refusal) =
            item["content"].items().iter().find_map(|part| part["refusal"].as_str())
        {
            response.refuse(refusal);
        }
    }
}

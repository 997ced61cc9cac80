//! A whole chat completion.

use super::OpenAiChat;
use super::stream::Stream;
use crate::api::common::response::{
    Body, ResponseFormat, UsageLayout, content_text, provider_error,
};
use crate::api::common::stream::StreamReader;
use crate::api::{Call, Response, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const USAGE: UsageLayout = UsageLayout {
    places: &["usage", "x_groq.usage"],
    input: &["prompt_tokens"],
    output: &["completion_tokens"],
};

impl ResponseFormat for OpenAiChat {
    fn is_body(&self, value: &Value) -> bool {
        let choice = &value["choices"][0];
        choice["message"].is_container() && choice["delta"].members().is_empty()
    }

    fn read(&self, body: &Body) -> Result<Response, Error> {
        let choice = &body.value["choices"][0];
        let (message, reason) = (&choice["message"], &choice["finish_reason"]);
        // A router's own reason may hide the provider's.
        let is_out_of_tokens =
            choice["native_finish_reason"].text().to_lowercase().contains("max_");
        let stop = match reason.text() {
            "error" => return Err(provider_error(choice)),
            "length" | "max_tokens" | "model_length" | "abort" | "insufficient_system_resource" => {
                Stop::Length
            }
            _ if is_out_of_tokens => Stop::Length,
            "content_filter" => Stop::Refused,
            _ => Stop::Finished,
        };
        let mut response = Response::new(stop, reason.text());
        if stop == Stop::Finished && !message["refusal"].text().is_empty() {
            response.refuse(message["refusal"].text());
        }
        // Without a reason, nothing says that empty arguments were meant to stay so.
        let is_unfinished =
            |call: &Value| reason.is_null() && call["function"]["arguments"].as_str() == Some("");
        let unfinished = message["tool_calls"].items().iter().map(is_unfinished).collect();
        read_message(&mut response, &Body { value: body.value.clone(), unfinished }, message);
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

/// Reads an assistant message in OpenAI's shape, which is a part of `body`.
pub(in crate::api) fn read_message(response: &mut Response, body: &Body, message: &Value) {
    response.text = content_text(&message["content"]);
    let mut replayed = Vec::new();
    for place in body.items(&message["tool_calls"]) {
        let item = place.value;
        let (id, function) = (&item["id"], &item["function"]);
        let call = match item.get("custom") {
            Some(custom) if function["name"].is_null() => {
                Call::read(id, &custom["name"], &custom["input"]).custom()
            }
            _ => Call::read(id, &function["name"], &function["arguments"]),
        };
        let is_blank = call.name().is_empty() && matches!(call.arguments().trim(), "" | "{}");
        let Some(call) = response.identify(call, body.value["id"].text()).filter(|_| !is_blank)
        else {
            continue;
        };
        let call = response.add_call(call, &place);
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

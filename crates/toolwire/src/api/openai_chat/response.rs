//! A whole chat completion.

use super::OpenAiChat;
use super::stream::Stream;
use crate::api::common::response::{Body, ResponseFormat, UsageLayout, content_text};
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
        let choices = body.value["choices"].items();
        let choice = &body.value["choices"][0];
        let (message, reason) = (&with_all_calls(choices), &choice["finish_reason"]);
        // Each choice that adds calls has its own say in whether they may run.
        let stops = parts_of(choices).map(stop_of).collect::<Result<Vec<Stop>, Error>>()?;
        let stop = stops.into_iter().find(|stop| *stop != Stop::Finished).unwrap_or(Stop::Finished);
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

pub(super) fn stop_of(choice: &Value) -> Result<Stop, Error> {
    if choice["finish_reason"].is_container() {
        return Ok(Stop::Unknown);
    }
    let native = choice["native_finish_reason"].text();
    // A router may report as finished what its provider did not.
    match (Stop::of(choice["finish_reason"].text())?, Stop::of(native)?) {
        (Stop::Finished, Stop::Unknown) if native.to_lowercase().contains("max_") => {
            Ok(Stop::Length)
        }
        (Stop::Finished, Stop::Unknown) => Ok(Stop::Finished),
        (Stop::Finished, stop) | (stop, _) => Ok(stop),
    }
}

/// The choices that make up the first answer.
///
/// Some servers spread one answer over several choices. But the alternatives that `n` asks for are
/// choices too, and their calls must not run. An alternative has an index of its own, and follows
/// an answer that is whole.
fn parts_of(choices: &[Value]) -> impl Iterator<Item = &Value> {
    let first = choices.first();
    let announces_calls =
        first.is_some_and(|first| Stop::is_for_calls(first["finish_reason"].text()));
    let lacks_calls = first.is_some_and(|first| calls_in(&first["message"]).is_empty());
    let is_part = move |choice: &&Value| {
        let has_first_index = first.is_some_and(|first| choice["index"] == first["index"]);
        announces_calls
            && (lacks_calls || has_first_index)
            && !calls_in(&choice["message"]).is_empty()
    };
    first.into_iter().chain(choices.iter().skip(1).filter(is_part))
}

/// The first choice's message, with every call of the answer in its `tool_calls`.
fn with_all_calls(choices: &[Value]) -> Value {
    let Some(first) = choices.first() else { return Value::NULL };
    let calls: Vec<Value> =
        parts_of(choices).flat_map(|choice| calls_in(&choice["message"])).collect();
    match calls[..] {
        [] => first["message"].clone(),
        _ => first["message"].blanked("function_call").with("tool_calls", Value::array(calls)),
    }
}

/// A message's calls. That includes the one in the old field `function_call`, unless it only
/// repeats one of the others.
fn calls_in(message: &Value) -> Vec<Value> {
    let (mut calls, old) =
        (message["tool_calls"].one_or_many().to_vec(), &message["function_call"]);
    let is_repeated = calls.iter().any(|call| call["function"]["name"] == old["name"]);
    if !old["name"].text().is_empty() && !is_repeated {
        calls.push(Value::nested("function", old.clone()));
    }
    calls
}

/// Reads an assistant message in OpenAI's shape, which is a part of `body`.
pub(in crate::api) fn read_message(response: &mut Response, body: &Body, message: &Value) {
    response.add_text(&content_text(&message["content"]));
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
            let function = function.with("arguments", call.replayed_arguments());
            let function = function.with("name", replayed_name(call));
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
    // Groq sends `channel`, and refuses to take it back.
    let message = Value::object([("role", "assistant".into())]).joined(&message.without(&[
        "role",
        "tool_calls",
        "channel",
    ]));
    response.replay(if replayed.is_empty() {
        message
    } else {
        message.with("tool_calls", Value::array(replayed))
    });
}

/// Many servers behind this API take more in a name than OpenAI does, so only what none takes is
/// replaced.
pub(super) fn replayed_name(call: &Call) -> Value {
    call.replayed_name(".:/", 128)
}

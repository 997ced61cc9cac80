//! A whole response of `/api/chat`.

use super::Ollama;
use super::stream::Stream;
use crate::api::common::response::{Body, ResponseFormat, UsageLayout};
use crate::api::common::stream::StreamReader;
use crate::api::{Call, Response, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const USAGE: UsageLayout =
    UsageLayout { places: &[], input: &["prompt_eval_count"], output: &["eval_count"] };

impl ResponseFormat for Ollama {
    fn is_body(&self, _: &Value) -> bool {
        // A whole response is a stream of one line.
        false
    }

    fn read(&self, body: &Body) -> Result<Response, Error> {
        let (message, reason) = (&body.value["message"], body.value["done_reason"].text());
        let mut response = Response::new(Stop::of(reason)?, reason);
        response.add_text(message["content"].text());
        let mut replayed = Vec::new();
        for item in body.items(&message["tool_calls"]) {
            let (id, function) = (&item.value["id"], &item.value["function"]);
            let call = Call::read(id, &function["name"], &function["arguments"]);
            if !response.is_repeat(&call) {
                replayed.push(item.value.with_path("function.arguments", call.arguments_object()));
                response.add_call(call, &item);
            }
        }
        response.replay(match replayed[..] {
            [] => message.clone(),
            _ => message.with("tool_calls", Value::array(replayed)),
        });
        Ok(response)
    }

    fn stream(&self) -> Box<dyn StreamReader> {
        Box::<Stream>::default()
    }

    fn has_text_arguments(&self) -> bool {
        false
    }

    fn usage(&self) -> &'static UsageLayout {
        &USAGE
    }
}

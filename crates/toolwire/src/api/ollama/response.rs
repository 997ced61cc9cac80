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
        let mut response =
            Response::new(if reason == "length" { Stop::Length } else { Stop::Finished }, reason);
        response.text = message["content"].text().to_owned();
        for item in body.items(&message["tool_calls"]) {
            let (id, function) = (&item.value["id"], &item.value["function"]);
            response.add_call(Call::read(id, &function["name"], &function["arguments"]), &item);
        }
        response.replay(message.clone());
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

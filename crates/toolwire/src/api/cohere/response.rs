//! A whole response of Chat v2.

use super::Cohere;
use super::stream::Stream;
use crate::api::common::response::{Body, ResponseFormat, UsageLayout, provider_error};
use crate::api::common::stream::StreamReader;
use crate::api::openai_chat::response::read_message;
use crate::api::{Response, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const USAGE: UsageLayout = UsageLayout {
    places: &["usage", "delta.usage"],
    input: &["tokens.input_tokens"],
    output: &["tokens.output_tokens"],
};

impl ResponseFormat for Cohere {
    fn is_body(&self, value: &Value) -> bool {
        value["message"].is_container() && value.has("finish_reason")
    }

    fn read(&self, body: &Body) -> Result<Response, Error> {
        let reason = &body.value["finish_reason"];
        let stop = Stop::of(reason.text())
            .map_err(|_| provider_error(body.value.get("error").unwrap_or(reason)))?;
        let mut response = Response::new(stop, reason.text());
        read_message(&mut response, body, &body.value["message"]);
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

//! A whole interaction.

use super::GeminiInteractions;
use super::stream::Stream;
use crate::api::common::response::{
    Body, ResponseFormat, UsageLayout, content_text, provider_error,
};
use crate::api::common::stream::StreamReader;
use crate::api::{Call, Response, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const USAGE: UsageLayout = UsageLayout {
    places: &["usage", "interaction.usage"],
    input: &["total_input_tokens"],
    output: &["total_output_tokens", "total_thought_tokens"],
};

impl ResponseFormat for GeminiInteractions {
    fn is_body(&self, value: &Value) -> bool {
        !value.has("event_type") && (value.has("steps") || value["object"].text() == "interaction")
    }

    fn read(&self, body: &Body) -> Result<Response, Error> {
        let status = body.value["status"].text();
        let stop =
            Stop::of(status).ok().filter(|stop| *stop != Stop::Unknown).ok_or_else(|| {
                let cause = body.value["errors"].items().first().or(body.value.get("error"));
                provider_error(cause.unwrap_or(&format!("the interaction is {status}").into()))
            })?;
        let mut response = Response::new(stop, status);
        let steps = body.value["steps"].items().iter();
        response.note_answered(steps.filter(|step| step["type"].text() == "function_result"));
        for item in body.items(&body.value["steps"]) {
            let mut step = item.value.clone();
            match step["type"].text() {
                "user_input" | "function_result" => continue,
                "function_call" if response.is_answered(step["id"].text()) => continue,
                "model_output" => response.add_text(&content_text(&step["content"])),
                "function_call" => {
                    let call = Call::read(&step["id"], &step["name"], &step["arguments"]);
                    let Some(call) = response.identify(call, body.value["id"].text()) else {
                        continue;
                    };
                    let call = response.add_call(call, &item);
                    step = step.with("arguments", call.arguments_object());
                    step = step.with("id", call.id_value());
                }
                _ => {}
            }
            response.replay(step);
        }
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

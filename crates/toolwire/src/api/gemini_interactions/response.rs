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
        let stop = match status {
            "completed" | "requires_action" | "" => Stop::Finished,
            "incomplete" | "budget_exceeded" => Stop::Length,
            _ => {
                let unexplained = format!("the interaction is {status}").into();
                return Err(provider_error(body.value.get("error").unwrap_or(&unexplained)));
            }
        };
        let mut response = Response::new(stop, status);
        for item in body.items(&body.value["steps"]) {
            let mut step = item.value.clone();
            match step["type"].text() {
                "user_input" | "function_result" => continue,
                "model_output" => response.text += &content_text(&step["content"]),
                "function_call" => {
                    let call = Call::read(&step["id"], &step["name"], &step["arguments"]);
                    step = step.with("arguments", call.arguments_object());
                    response.add_call(call, &item);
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

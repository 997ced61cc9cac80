//! Gemini's Interactions.

use super::{Deltas, Reader, content_text, index, provider_error, with_last};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::response::draft::Blocks;
use crate::response::{Call, Response, Stop};

#[derive(Default)]
pub(super) struct Interactions {
    steps: Blocks,
    end: Option<Value>,
}

impl Reader for Interactions {
    fn is_body(&self, value: &Value) -> bool {
        !value.has("event_type") && (value.has("steps") || value["object"].text() == "interaction")
    }

    fn event(&mut self, event: &Value, deltas: &mut Deltas) -> Result<(), Error> {
        let (at, step, delta) = (index(&event["index"]), &event["step"], &event["delta"]);
        match (event["event_type"].text(), delta["type"].text()) {
            ("step.start", _) => {
                self.steps.start(at, &step.without(&["content", "summary"]));
                self.steps.at(at).merge(&step.only(&["content", "summary"]));
                deltas.text(&content_text(&step["content"]));
                if step["type"].text() == "function_call" {
                    deltas.call(at, &step["name"]);
                    deltas.arguments(at, &step["arguments"]);
                }
            }
            ("step.delta", "text" | "image" | "audio" | "video" | "document") => {
                deltas.text(delta["text"].text());
                self.steps.at(at).member("content").merge(&Value::array([delta.clone()]));
            }
            ("step.delta", "thought_summary") => {
                self.steps
                    .at(at)
                    .member("summary")
                    .merge(&Value::array([delta["content"].clone()]));
            }
            ("step.delta", _) => {
                deltas.arguments(at, &delta["arguments"]);
                self.steps.at(at).merge(&delta.without(&["type"]));
            }
            ("step.stop", _) => self.steps.stop(at),
            ("interaction.completed", _) => self.end = Some(event["interaction"].clone()),
            _ => {}
        }
        Ok(())
    }

    fn body(&mut self, _: bool) -> Option<Value> {
        Some(self.end.take()?.with("steps", self.steps.to_value()))
    }

    fn read(&self, body: &Value) -> Result<Response, Error> {
        let status = body["status"].text();
        let stop = match status {
            "completed" | "requires_action" | "" => Stop::Finished,
            "incomplete" | "budget_exceeded" => Stop::Length,
            _ => {
                return Err(provider_error(
                    body.get("error").unwrap_or(&format!("the interaction is {status}").into()),
                ));
            }
        };
        let (mut response, open) = (Response::new(stop, status), self.steps.open());
        for (at, step, is_last) in with_last(body["steps"].items()) {
            let mut step = step.clone();
            match step["type"].text() {
                "user_input" | "function_result" => continue,
                "model_output" => response.text += &content_text(&step["content"]),
                "function_call" => {
                    let call = Call::read(&step["id"], &step["name"], &step["arguments"]);
                    step = step.with("arguments", call.arguments_object());
                    response.add_call(call, is_last, open.get(at) == Some(&true));
                }
                _ => {}
            }
            response.replay(step);
        }
        Ok(response)
    }
}

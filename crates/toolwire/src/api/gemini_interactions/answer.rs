//! An interaction, and its stream of steps that start, grow and stop.

use super::GeminiInteractions;
use super::turn::{read_part, write_step};
use crate::api::common::answer::{
    Accumulator, AnswerFormat, AnswerLayout, CallForm, CallOrder, CallPiece, Numbering, Positions,
    ReasonWords, Run, Sink, StreamReader, StreamWriter, StreamedCall, UsageLayout, read_failure,
    read_reason, seen_or_new,
};
use crate::api::common::request::{text_part, with_prose};
use crate::api::framing::Framing;
use crate::api::gemini;
use crate::conversation::{Answer, EventKind, Failure, Growth, Node, Part, PartId, Reason, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const LAYOUT: AnswerLayout = AnswerLayout {
    alternatives: None,
    order: CallOrder::Interleaved,
    argument_keys: &["arguments"],
    call_form: CallForm::Pieces,
    usage: UsageLayout {
        places: &["usage", "interaction.usage"],
        input: &["total_input_tokens"],
        cache_read: &["total_cached_tokens"],
        cache_written: &[],
        output: &["total_output_tokens", "total_thought_tokens"],
        reasoning: &["total_thought_tokens"],
    },
    reasons: ReasonWords {
        finished: "completed",
        called: "requires_action",
        length: "incomplete",
        refused: "failed",
    },
    echoes: (
        &["tools", "system_instruction", "response_format", "generation_config.tool_choice"],
        "interaction",
    ),
    framing: Framing::ServerSentEvents,
};

const KIND: &str = "event_type";

impl AnswerFormat for GeminiInteractions {
    fn answer_layout(&self) -> &'static AnswerLayout {
        &LAYOUT
    }

    fn is_body(&self, payload: &Value, _: bool, _: bool) -> bool {
        !payload.has(KIND) && (payload.has("steps") || payload["object"].text() == "interaction")
    }

    fn read_body(&self, body: &Value, sink: &mut Sink) -> Result<(), Error> {
        sink.start(&body["id"], &body["model"], &Value::NULL);
        body["steps"].one_or_many().iter().for_each(|step| sink.item(step));
        sink.stop(reason_of(body));
        Ok(())
    }

    fn write_body(&self, answer: &Answer, body: &Value) -> Value {
        let body = body.listing("steps", answer.parts.iter().map(write_step).collect());
        LAYOUT.reasons.stated(&body, "status", answer.reason.as_ref())
    }

    fn read_part(&self, item: &Value) -> Part {
        read_part(item)
    }

    fn read_call(&self, call: &StreamedCall) -> Node<Part> {
        let step = call.item("arguments");
        Node::read(read_part(&step), &step)
    }

    fn stream_reader(&self, _: usize) -> Box<dyn StreamReader> {
        Box::<Reader>::default()
    }

    fn stream_writer(&self) -> Box<dyn StreamWriter> {
        Box::<Writer>::default()
    }

    /// An interaction also lists the user's steps, and calls that have had their results.
    fn replay(&self, parts: Vec<Node<Part>>, _: &Reason) -> Vec<Value> {
        let answered: Vec<_> =
            parts.iter().filter_map(|part| part.as_result()?.call.id()).collect();
        let is_new = |part: &&Node<Part>| match &***part {
            Part::Call(call) => call.id().is_none_or(|id| !answered.contains(&id)),
            _ => !matches!(part.json()["type"].text(), "user_input" | "function_result"),
        };
        parts.iter().filter(is_new).map(write_step).collect()
    }

    fn error_body(&self, failure: &Failure) -> Value {
        gemini::error_body(failure)
    }
}

fn reason_of(interaction: &Value) -> Reason {
    let reason = read_reason(interaction["status"].text());
    let cause = interaction["errors"].items().first().or(interaction.get("error")).cloned();
    let cause = cause.unwrap_or_else(|| format!("the interaction is {}", reason.word).into());
    Reason { failure: (reason.stop == Stop::Unknown).then(|| read_failure(&cause)), ..reason }
}

#[derive(Default)]
struct Reader {
    positions: Positions,
}

impl StreamReader for Reader {
    fn read(&mut self, event: &Value, sink: &mut Sink) -> Result<(), Error> {
        let (index, step, delta) = (&event["index"], &event["step"], &event["delta"]);
        let interaction = &event["interaction"];
        match event[KIND].text() {
            "interaction.created" => {
                sink.start(&interaction["id"], &interaction["model"], &Value::NULL)
            }
            "step.start" if step["type"].text() == "function_call" => {
                sink.call_piece(&CallPiece::of(
                    self.positions.start(index, true),
                    step,
                    "id",
                    "arguments",
                ));
            }
            "step.start" => {
                let text = read_part(step).text().cloned().unwrap_or_default();
                sink.grow(self.positions.start(index, false), &text, |json| json.merge(step));
            }
            "step.delta" => match self.positions.of(index) {
                (at, true) => {
                    let fields = delta.without(&["type", "arguments"]);
                    sink.call_piece(&CallPiece {
                        fields,
                        ..CallPiece::arguments(at, &delta["arguments"])
                    });
                }
                (at, false) => {
                    let text = delta.get("text").unwrap_or(&delta["content"]["text"]);
                    sink.grow(at, text, |step| add(step, delta));
                }
            },
            "step.stop" => match self.positions.of(index) {
                (at, true) => sink.call_end(at, None),
                (at, false) => sink.close(at),
            },
            "interaction.completed" => sink.stop(reason_of(interaction)),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, _: bool, _: &mut Sink) {}
}

fn add(step: &mut Accumulator, delta: &Value) {
    match delta["type"].text() {
        "text" | "image" | "audio" | "video" | "document" => {
            step.member("content").merge(&Value::array([delta.clone()]))
        }
        "thought_summary" => {
            step.member("summary").merge(&Value::array([delta["content"].clone()]))
        }
        _ => step.merge(&delta.without(&["type"])),
    }
}

#[derive(Default)]
struct Writer {
    steps: Numbering,
}

impl StreamWriter for Writer {
    fn patch(&mut self, event: &Value, run: &Run<'_>, sent: &Answer) -> Option<Value> {
        match (event[KIND].text(), run.part()) {
            ("interaction.created", _) => run.has_start().then(|| event.clone()),
            ("step.start", Some(id)) if run.is_edited() => {
                let event = self.steps.numbered(event, "index", id);
                Some(event.mapped("step.content", |own| with_prose(own, &run.prose(sent).into())))
            }
            ("step.start" | "step.delta" | "step.stop", Some(id)) => {
                run.with_text(&self.steps.numbered(event, "index", id), "delta.text", true)
            }
            _ if !run.ends() => None,
            ("interaction.completed", _) => {
                Some(event.mapped("interaction", |own| match own["steps"].items() {
                    [] => LAYOUT.reasons.stated(own, "status", sent.reason.as_ref()),
                    _ => GeminiInteractions.write_body(sent, own),
                }))
            }
            _ => Some(event.clone()),
        }
    }

    fn write(&mut self, event: &EventKind, _: &Answer) -> Vec<Value> {
        match event {
            EventKind::PartStart(id, _) => {
                vec![self.event("step.start", *id).with("step", Value::typed("model_output"))]
            }
            EventKind::Delta(id, Growth::Text(text)) if !text.is_empty() => {
                vec![self.event("step.delta", *id).with("delta", text_part(text.clone()))]
            }
            EventKind::PartEnd(id, _) => vec![self.event("step.stop", *id)],
            EventKind::CallStart(part, seen) => {
                let step = write_step(part).with("arguments", Value::empty_object());
                vec![
                    seen_or_new(seen, KIND, "step.start")
                        .with("index", self.steps.call())
                        .with("step", step),
                ]
            }
            EventKind::CallDelta(text) => {
                let delta = Value::typed("arguments_delta").with("arguments", text.clone().into());
                vec![
                    Value::nested(KIND, "step.delta")
                        .with("index", self.steps.last_call())
                        .with("delta", delta),
                ]
            }
            EventKind::CallEnd(_, seen) => {
                vec![seen_or_new(seen, KIND, "step.stop").with("index", self.steps.last_call())]
            }
            EventKind::Error(failure) => {
                let error = Value::nested("code", "api_error")
                    .with("message", failure.message.as_str().into());
                vec![Value::nested(KIND, "error").with("error", error)]
            }
            _ => Vec::new(),
        }
    }

    fn renumber(&mut self) {
        self.steps.renumber();
    }

    fn keep_alive(&mut self, sent: &Answer) -> Option<Value> {
        let event = Value::nested(KIND, "interaction.status_update");
        Some(
            event
                .with("interaction_id", sent.head.id.clone().into())
                .with("status", "in_progress".into()),
        )
    }
}

impl Writer {
    fn event(&mut self, kind: &'static str, id: PartId) -> Value {
        Value::nested(KIND, kind).with("index", self.steps.index(id))
    }
}

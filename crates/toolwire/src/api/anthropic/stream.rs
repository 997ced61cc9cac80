//! A stream of Messages: blocks that start, grow and stop.

use super::Anthropic;
use super::answer::{LAYOUT, new_message, write_usage};
use super::turn::{is_incomplete, write_block};
use crate::api::common::answer::{
    Accumulator, AnswerFormat, CallPiece, Numbering, Positions, Run, Sink, StreamReader,
    StreamWriter, read_reason, seen_or_new,
};
use crate::conversation::{Answer, EventKind, Growth, PartId};
use crate::diagnostics::Error;
use crate::json::Value;

#[derive(Default)]
pub(super) struct Reader {
    positions: Positions,
}

impl StreamReader for Reader {
    fn read(&mut self, event: &Value, sink: &mut Sink) -> Result<(), Error> {
        let (index, delta) = (&event["index"], &event["delta"]);
        match event["type"].text() {
            "message_start" => read_start(&event["message"], sink),
            "content_block_start" => {
                let block = &event["content_block"];
                let is_call = block["type"].text() == "tool_use";
                match self.positions.start(index, is_call) {
                    at if is_call => sink.call_piece(&CallPiece::of(at, block, "id", "input")),
                    at => sink.open(at, block, true),
                }
            }
            "content_block_delta" => match self.positions.of(index) {
                (at, true) => sink.call_piece(&CallPiece::arguments(at, &delta["partial_json"])),
                (at, false) => {
                    let text = delta.get("text").unwrap_or(&delta["thinking"]);
                    sink.grow(at, text, |block| add(block, delta));
                }
            },
            // A call that ends as incomplete stays unended, so that it is answered but not run.
            "content_block_stop" => match (self.positions.of(index), is_incomplete(event)) {
                ((at, true), false) => sink.call_end(at, None),
                ((_, true), true) => sink.note_piece(0),
                ((at, false), is_cut) => {
                    if is_cut {
                        sink.grow(at, &Value::NULL, |block| {
                            block.merge(&event.only(&["incomplete"]))
                        });
                    }
                    sink.close(at);
                }
            },
            _ if !delta["stop_reason"].is_null() => {
                sink.stop(read_reason(delta["stop_reason"].text()))
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, _: bool, _: &mut Sink) {}
}

/// Calls from code execution arrive whole, inside the first event.
fn read_start(message: &Value, sink: &mut Sink) {
    sink.start(&message["id"], &message["model"], &Value::NULL);
    sink.detach(true);
    message["content"].items().iter().for_each(|block| sink.item(block));
    if let Some(reason) = message["stop_reason"].word().filter(|_| sink.held_calls() > 0) {
        sink.stop(read_reason(&reason));
    }
}

fn add(block: &mut Accumulator, delta: &Value) {
    match delta["type"].text() {
        "input_json_delta" if delta["partial_json"].text().is_empty() => {}
        "input_json_delta" => block.member("input").merge_under("input", &delta["partial_json"]),
        "citations_delta" => {
            block.member("citations").list().push(Accumulator::Fixed(delta["citation"].clone()));
        }
        _ => block.merge(&delta.without(&["type"])),
    }
}

#[derive(Default)]
pub(super) struct Writer {
    blocks: Numbering,
}

impl StreamWriter for Writer {
    fn patch(&mut self, event: &Value, run: &Run<'_>, sent: &Answer) -> Option<Value> {
        match (event["type"].text(), run.part()) {
            ("message_start", _) => {
                run.has_start().then(|| event.listing("message.content", Vec::new()))
            }
            ("content_block_start", Some(id)) => run.with_text(
                &self.blocks.numbered(event, "index", id),
                "content_block.text",
                false,
            ),
            ("content_block_delta" | "content_block_stop", Some(id)) => {
                run.with_text(&self.blocks.numbered(event, "index", id), "delta.text", true)
            }
            _ if !run.ends() => None,
            _ if event["delta"]["stop_reason"].is_null() => Some(event.clone()),
            _ => Some(LAYOUT.reasons.stated(event, "delta.stop_reason", sent.reason.as_ref())),
        }
    }

    fn write(&mut self, event: &EventKind, sent: &Answer) -> Vec<Value> {
        match event {
            EventKind::Start(_) => {
                vec![Value::typed("message_start").with("message", new_message(sent))]
            }
            EventKind::PartStart(id, part) => {
                let block = part.written(write_block);
                let block = ["text", "thinking", "signature"]
                    .iter()
                    .fold(block, |block, key| block.mapped(key, |_| "".into()));
                vec![self.event("content_block_start", *id).with("content_block", block)]
            }
            EventKind::Delta(id, Growth::Text(text)) if !text.is_empty() => {
                let is_thought = sent.part(*id).is_some_and(|part| part.is_reasoning());
                vec![self.delta(
                    *id,
                    if is_thought { "thinking" } else { "text" },
                    text.clone().into(),
                )]
            }
            EventKind::PartEnd(id, part) => {
                let signature = part.written(write_block)["signature"].word();
                let sealing = signature.map(|seal| self.delta(*id, "signature", seal.into()));
                sealing.into_iter().chain([self.event("content_block_stop", *id)]).collect()
            }
            EventKind::CallStart(part, seen) => {
                let block = part.written(write_block).with("input", Value::empty_object());
                let start = seen_or_new(seen, "type", "content_block_start")
                    .with("index", self.blocks.call());
                vec![start.with("content_block", block)]
            }
            EventKind::CallDelta(text) => {
                let delta =
                    Value::typed("input_json_delta").with("partial_json", text.clone().into());
                vec![
                    Value::typed("content_block_delta")
                        .with("index", self.blocks.last_call())
                        .with("delta", delta),
                ]
            }
            EventKind::CallEnd(_, seen) => {
                vec![
                    seen_or_new(seen, "type", "content_block_stop")
                        .with("index", self.blocks.last_call()),
                ]
            }
            EventKind::Stop(reason) => {
                let delta = Value::nested("stop_reason", LAYOUT.reasons.word(reason))
                    .with("stop_sequence", Value::NULL);
                vec![
                    Value::typed("message_delta")
                        .with("delta", delta)
                        .with("usage", write_usage(sent)),
                ]
            }
            EventKind::Error(failure) => vec![Anthropic.error_body(failure)],
            EventKind::End => vec![Value::typed("message_stop")],
            _ => Vec::new(),
        }
    }

    fn renumber(&mut self) {
        self.blocks.renumber();
    }

    fn keep_alive(&mut self, _: &Answer) -> Option<Value> {
        Some(Value::typed("ping"))
    }
}

impl Writer {
    fn event(&mut self, kind: &'static str, id: PartId) -> Value {
        Value::typed(kind).with("index", self.blocks.index(id))
    }

    fn delta(&mut self, id: PartId, key: &'static str, text: Value) -> Value {
        let delta = Value::nested("type", format!("{key}_delta")).with(key, text);
        self.event("content_block_delta", id).with("delta", delta)
    }
}

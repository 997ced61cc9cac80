//! An answer of Converse. Each payload of a stream has one key, which is its type.

use super::Bedrock;
use super::turn::{is_for_client, read_block, write_block};
use crate::api::common::answer::{
    Accumulator, AnswerFormat, AnswerLayout, CallForm, CallOrder, CallPiece, Numbering, Positions,
    ReasonWords, Run, Sink, StreamReader, StreamWriter, StreamedCall, UsageLayout, read_reason,
};
use crate::api::common::request::{Content, parsed_input};
use crate::api::framing::Framing;
use crate::conversation::{Answer, EventKind, Failure, Growth, Node, Part, Reason};
use crate::diagnostics::Error;
use crate::json::Value;

const LAYOUT: AnswerLayout = AnswerLayout {
    alternatives: None,
    order: CallOrder::Interleaved,
    argument_keys: &["input"],
    call_form: CallForm::Pieces,
    usage: UsageLayout {
        places: &["usage", "metadata.usage"],
        input: &["inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"],
        cache_read: &["cacheReadInputTokens"],
        cache_written: &["cacheWriteInputTokens"],
        output: &["outputTokens"],
        reasoning: &[],
    },
    reasons: ReasonWords {
        finished: "end_turn",
        called: "tool_use",
        length: "max_tokens",
        refused: "content_filtered",
    },
    echoes: (&[], ""),
    framing: Framing::Aws,
};

const INDEX: &str = "contentBlockIndex";

impl AnswerFormat for Bedrock {
    fn answer_layout(&self) -> &'static AnswerLayout {
        &LAYOUT
    }

    fn is_body(&self, payload: &Value, _: bool, _: bool) -> bool {
        payload["output"]["message"].is_container()
    }

    fn read_body(&self, body: &Value, sink: &mut Sink) -> Result<(), Error> {
        let message = &body["output"]["message"];
        message["content"].one_or_many().iter().for_each(|block| sink.item(block));
        sink.stop(Reason { message: message.clone(), ..read_reason(body["stopReason"].text()) });
        Ok(())
    }

    fn write_body(&self, answer: &Answer, body: &Value) -> Value {
        let body = body.mapped("output.message", |message| {
            message.listing(
                "content",
                Vec::from_iter(answer.parts.iter().map(|part| part.written(write_block))),
            )
        });
        LAYOUT.reasons.stated(&body, "stopReason", answer.reason.as_ref())
    }

    fn read_part(&self, item: &Value) -> Part {
        read_block(item)
    }

    fn read_call(&self, call: &StreamedCall) -> Node<Part> {
        let block = Value::nested("toolUse", call.item("input"));
        Node::read(read_block(&block), &block)
    }

    fn stream_reader(&self, _: usize) -> Box<dyn StreamReader> {
        Box::<Reader>::default()
    }

    fn stream_writer(&self) -> Box<dyn StreamWriter> {
        Box::<Writer>::default()
    }

    fn replay(&self, mut parts: Vec<Node<Part>>, reason: &Reason) -> Vec<Value> {
        parts.retain(|part| !part.is_blank() && part.json() != &Value::empty_object());
        let content = Content::new(&parts, &Value::NULL).as_list(write_block);
        let content = content.mapped("*.toolUse", |tool| match &tool["input"] {
            none if none.is_null() => tool.with("input", Value::empty_object()),
            input => tool.having("input", parsed_input(input)),
        });
        let message = reason.message.having("role", "assistant").with("content", content);
        Vec::from_iter((!parts.is_empty()).then_some(message))
    }

    fn error_body(&self, failure: &Failure) -> Value {
        Value::nested("message", failure.message.as_str())
    }
}

#[derive(Default)]
struct Reader {
    positions: Positions,
}

impl StreamReader for Reader {
    fn read(&mut self, payload: &Value, sink: &mut Sink) -> Result<(), Error> {
        let Some((kind, event)) = payload.members().first() else { return Ok(()) };
        let (index, start, delta) = (&event[INDEX], &event["start"], &event["delta"]);
        match kind.as_str() {
            "messageStart" => sink.start(&Value::NULL, &Value::NULL, &Value::NULL),
            "contentBlockStart" if is_for_client(&start["toolUse"]) => {
                let at = self.positions.start(index, true);
                sink.call_piece(&CallPiece::of(at, &start["toolUse"], "toolUseId", "input"));
            }
            // An empty start does not tell what its block will be, and is most often one of text.
            "contentBlockStart" if start.members().is_empty() => {
                sink.open(self.positions.start(index, false), &Value::nested("text", ""), false);
            }
            "contentBlockStart" => {
                sink.grow(self.positions.start(index, false), &Value::NULL, |block| {
                    block.merge(start)
                });
            }
            "contentBlockDelta" => match self.positions.of(index) {
                (at, true) => {
                    sink.call_piece(&CallPiece::arguments(at, &delta["toolUse"]["input"]))
                }
                (at, false) => {
                    let text = delta.get("text").unwrap_or(&delta["reasoningContent"]["text"]);
                    sink.grow(at, text, |block| add(block, delta));
                }
            },
            "contentBlockStop" => match self.positions.of(index) {
                (at, true) => sink.call_end(at, None),
                (at, false) => sink.close(at),
            },
            "messageStop" => sink.stop(read_reason(event["stopReason"].text())),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, _: bool, _: &mut Sink) {}
}

/// Deltas of reasoning and of a server tool's result are shaped unlike the block that they add to.
fn add(block: &mut Accumulator, delta: &Value) {
    let reasoning = &delta["reasoningContent"];
    if reasoning.has("text") || reasoning.has("signature") {
        block.remove("text");
        let text = block.member("reasoningContent").member("reasoningText");
        text.member("text").merge_under("text", &"".into());
        text.merge(reasoning);
    } else if delta.has("toolResult") {
        block.member("toolResult").member("content").merge(&delta["toolResult"]);
    } else {
        block.merge(&delta.without(&["citation"]));
        if delta.has("citation") {
            block.member("text").merge(&"".into());
        }
    }
}

#[derive(Default)]
struct Writer {
    blocks: Numbering,
}

impl StreamWriter for Writer {
    fn patch(&mut self, payload: &Value, run: &Run<'_>, sent: &Answer) -> Option<Value> {
        let kind = payload.members().first().map_or("", |(kind, _)| kind);
        match (kind, run.part()) {
            ("messageStart", _) => run.has_start().then(|| payload.clone()),
            (_, Some(id)) if kind.starts_with("contentBlock") => {
                let payload = self.blocks.numbered(payload, &format!("{kind}.{INDEX}"), id);
                run.with_text(&payload, "contentBlockDelta.delta.text", true)
            }
            _ if !run.ends() => None,
            ("messageStop", _) => {
                Some(LAYOUT.reasons.stated(payload, "messageStop.stopReason", sent.reason.as_ref()))
            }
            _ => Some(payload.clone()),
        }
    }

    fn write(&mut self, event: &EventKind, _: &Answer) -> Vec<Value> {
        match event {
            EventKind::Delta(id, Growth::Text(text)) if !text.is_empty() => {
                vec![delta(self.blocks.index(*id), Value::nested("text", text.clone()))]
            }
            EventKind::PartEnd(id, _) => vec![stop(self.blocks.index(*id))],
            EventKind::CallStart(part, seen) => {
                let tool = part.written(write_block)["toolUse"].without(&["input"]);
                let start = seen.first().map_or(&Value::NULL, |first| &first["contentBlockStart"]);
                vec![Value::nested(
                    "contentBlockStart",
                    start.with(INDEX, self.blocks.call()).with_path("start.toolUse", tool),
                )]
            }
            EventKind::CallDelta(text) => {
                vec![delta(self.blocks.last_call(), Value::nested("toolUse.input", text.clone()))]
            }
            EventKind::CallEnd(..) => vec![stop(self.blocks.last_call())],
            EventKind::Error(failure) => {
                vec![Value::nested("modelStreamErrorException", Bedrock.error_body(failure))]
            }
            _ => Vec::new(),
        }
    }

    fn renumber(&mut self) {
        self.blocks.renumber();
    }

    /// It has no event that adds nothing: even an empty delta opens a block.
    fn keep_alive(&mut self, _: &Answer) -> Option<Value> {
        None
    }
}

fn delta(index: Value, delta: Value) -> Value {
    Value::nested("contentBlockDelta", Value::nested(INDEX, index).with("delta", delta))
}

fn stop(index: Value) -> Value {
    Value::nested("contentBlockStop", Value::nested(INDEX, index))
}

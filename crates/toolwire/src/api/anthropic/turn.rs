//! Messages and their blocks.

use super::request::LAYOUT;
use crate::api::common::request::{
    Content, as_text_part, media_at, read_call, read_content, with_arguments,
};
use crate::api::openai_chat::turn::role_word;
use crate::conversation::{
    CallResult, Node, Part, Reasoning, Role, Step, StepKind, ToolName, Turn,
};
use crate::json::Value;
use crate::result::{Media, MediaKind};

/// Where the result of Anthropic's own search names tools.
const FOUND: &str = "content.tool_references";

pub(super) fn read(message: &Value) -> Node<Turn> {
    let role = match message["role"].text() {
        "assistant" => Role::Model,
        "system" => Role::System,
        _ => Role::User,
    };
    Turn::read(role, read_content(&message["content"], read_block), message)
}

pub(super) fn write(turn: &Node<Turn>, entries: &mut Vec<Value>) {
    let content = Content::new(&turn.parts, &turn.json()["content"]).as_before(write_block);
    entries.push(turn.json().having("role", role_word(turn.role)).having("content", content));
}

pub(super) fn read_block(block: &Value) -> Part {
    let thought = |text, seal| Part::Reasoning(Reasoning::new(text, seal));
    match block["type"].text() {
        "text" | "" if block["text"].is_string() => Part::Text(block["text"].clone()),
        "thinking" => thought(&block["thinking"], &block["signature"]),
        "redacted_thinking" => thought(&"".into(), &block["data"]),
        "tool_use" => {
            let call = read_call(block, &block["id"], &block["name"], &block["input"]);
            Part::Call(if is_incomplete(block) { call.incomplete() } else { call })
        }
        "tool_result" => read_result(block).into(),
        "image" | "document" => read_media(block),
        "tool_reference" => Part::Mention(ToolName::new(None, block["tool_name"].text())),
        "tool_addition" | "tool_removal" => read_change(block),
        "fallback" => Step::part(StepKind::Takeover, &Value::NULL),
        "server_tool_use" if block["name"].text().starts_with("tool_search") => {
            Step::part(StepKind::Search, &block["id"])
        }
        "server_tool_use" | "mcp_tool_use" => Step::part(StepKind::Call, &block["id"]),
        _ if block.has("tool_use_id") => {
            let found = block
                .at_path(FOUND)
                .items()
                .iter()
                .map(|own| ToolName::new(None, own["tool_name"].text()));
            Part::Step(Step {
                kind: StepKind::Result,
                id: block["tool_use_id"].text().into(),
                found: found.collect(),
            })
        }
        _ => Part::Opaque,
    }
}

/// A block by which a system message adds a tool, or takes one away.
fn read_change(block: &Value) -> Part {
    let (tool, name) = (&block["tool"], ToolName::new(None, block["tool"]["name"].text()));
    match (block["type"].text(), tool["type"].text()) {
        ("tool_addition", "tool_definition") => {
            Part::Tools(LAYOUT.read_list("", &tool["definition"]))
        }
        ("tool_addition", "tool_reference") => Part::Mention(name),
        (_, "tool_reference") => Part::Removal(name),
        _ => Part::Opaque,
    }
}

pub(super) fn is_incomplete(block: &Value) -> bool {
    block["incomplete"].as_bool() == Some(true)
}

fn read_result(block: &Value) -> CallResult {
    let mut call = read_call(block, &block["tool_use_id"], &block["name"], &Value::NULL);
    call.stays_open = block["status"].text() == "running";
    let content = Node::read(read_content(&block["content"], read_block), &block["content"]);
    let is_error = block["is_error"].as_bool() == Some(true) || block["status"].text() == "failed";
    CallResult { is_error, ..CallResult::new(call, content) }
}

fn read_media(block: &Value) -> Part {
    let source = &block["source"];
    if source["type"].text() == "text" {
        let text = Media::new(source["data"].text().as_bytes().into(), "text/plain");
        return Part::Media(text.named(block["title"].text()));
    }
    let assumed = if block["type"].text() == "image" { "image/*" } else { "application/pdf" };
    let places = [&source["data"], &source["url"], &source["file_id"]];
    let media = media_at(&source["media_type"], places, assumed);
    media.map_or(Part::Opaque, |media| Part::Media(media.named(block["title"].text())))
}

pub(super) fn write_block(part: &Part, json: &Value) -> Value {
    match part {
        Part::Call(call) => {
            let json = if call.is_complete { &json.removed("incomplete") } else { json };
            let block = json.having("type", "tool_use").having("id", call.id_value());
            with_arguments(&block.having("name", call.name()), "input", call)
        }
        Part::Result(result) => write_result(result, json),
        Part::Mention(tool) | Part::Removal(tool) => {
            json.having(if json.has("tool") { "tool.name" } else { "tool_name" }, tool.name.clone())
        }
        Part::Tools(list) => list
            .tools
            .first()
            .map_or(Value::NULL, |only| json.having("tool.definition", only.json.clone())),
        Part::Step(step) if !json.at_path(FOUND).items().is_empty() => {
            let reference = |tool: &ToolName| {
                Value::typed("tool_reference").with("tool_name", tool.name.clone().into())
            };
            json.having(FOUND, Value::array(step.found.iter().map(reference)))
        }
        Part::Media(media) if json.is_null() => write_media(media),
        Part::Reasoning(own) if json.is_null() => {
            let signature = if own.seal.is_null() { "".into() } else { own.seal.clone() };
            Value::typed("thinking").with("thinking", own.text.clone()).with("signature", signature)
        }
        _ => as_text_part(part, json),
    }
}

fn write_result(result: &CallResult, json: &Value) -> Value {
    let content =
        result.content.written(|parts, own| Content::new(parts, own).as_before(write_block));
    let mut block =
        json.having("type", "tool_result").having("tool_use_id", result.call.id_value());
    block = block.having("content", content);
    if result.is_named && json.has("name") {
        block = block.having("name", result.call.name());
    }
    if !json.is_null() {
        return block;
    }
    block
        .stating("is_error", result.is_error.then_some(true))
        .stating("toolset_name", result.call.toolset_name())
}

fn write_media(media: &Media) -> Value {
    let source = match media.is_inline() {
        true => Value::typed("base64")
            .with("media_type", media.media_type.clone().into())
            .with("data", media.base64().into()),
        false => Value::typed("url").with("url", media.url().into()),
    };
    Value::typed(if media.kind() == MediaKind::Image { "image" } else { "document" })
        .with("source", source)
}

//! Messages and their blocks. A block has one key, which is its type.

use crate::api::common::request::{Content, media_at, read_call, read_content, with_arguments};
use crate::conversation::{CallResult, Node, Part, Reasoning, Role, Step, StepKind, Turn};
use crate::json::Value;
use crate::result::{Media, MediaKind};

pub(super) fn read(message: &Value) -> Node<Turn> {
    Turn::read(role_of(message), read_content(&message["content"], read_block), message)
}

pub(super) fn write(turn: &Node<Turn>, entries: &mut Vec<Value>) {
    let mut message = turn.json().clone();
    if message.is_null() || role_of(&message) != turn.role {
        message = message
            .with("role", if turn.role == Role::Model { "assistant" } else { "user" }.into());
    }
    entries.push(
        message
            .having("content", Content::new(&turn.parts, &message["content"]).as_list(write_block)),
    );
}

fn role_of(message: &Value) -> Role {
    match message["role"].text() {
        "assistant" => Role::Model,
        "system" => Role::System,
        _ => Role::User,
    }
}

pub(super) fn is_for_client(tool: &Value) -> bool {
    tool.is_container() && tool["type"].text() != "server_tool_use"
}

pub(super) fn read_block(block: &Value) -> Part {
    let Some((kind, own)) = block.members().iter().find(|(_, own)| !own.is_null()) else {
        return Part::Opaque;
    };
    match kind.as_str() {
        "text" if own.is_string() => Part::Text(own.clone()),
        "citationsContent" => {
            let texts = Vec::from_iter(own.all_at("content.*.text").into_iter().cloned());
            Part::Text(Value::joined_strings(&texts, ""))
        }
        "json" => Part::Data(own.clone()),
        "reasoningContent" => {
            let seal = own.get("redactedContent").unwrap_or(&own["reasoningText"]["signature"]);
            Part::Reasoning(Reasoning::new(&own["reasoningText"]["text"], seal))
        }
        "toolUse" if is_for_client(own) => {
            Part::Call(read_call(own, &own["toolUseId"], &own["name"], &own["input"]))
        }
        "toolUse" => Step::part(StepKind::Call, &own["toolUseId"]),
        "toolResult" => {
            let call = read_call(own, &own["toolUseId"], &Value::NULL, &Value::NULL);
            let content = Node::read(read_content(&own["content"], read_block), &own["content"]);
            CallResult {
                is_error: own["status"].text() == "error",
                ..CallResult::new(call, content)
            }
            .into()
        }
        "image" | "document" | "video" => {
            let places =
                [&own["source"]["bytes"], &own["source"]["s3Location"]["uri"], &Value::NULL];
            let name = format!("{}.{}", own["name"].as_str().unwrap_or(kind), own["format"].text());
            media_at(&Value::NULL, places, "")
                .map_or(Part::Opaque, |media| Part::Media(media.named(&name)))
        }
        _ => Part::Opaque,
    }
}

pub(super) fn write_block(part: &Part, json: &Value) -> Value {
    match part {
        Part::Text(text) | Part::Remark(text) => {
            json.removed("citationsContent").having("text", text.clone())
        }
        Part::Call(call) => {
            let block = json
                .having("toolUse.toolUseId", call.id_value())
                .having("toolUse.name", call.name());
            with_arguments(&block, "toolUse.input", call)
        }
        Part::Result(result) => {
            let content =
                result.content.written(|parts, own| Content::new(parts, own).as_list(write_block));
            let block = json.having("toolResult.toolUseId", result.call.id_value());
            let block = block.having("toolResult.content", content);
            // Some models refuse `status`, so a success goes without.
            if result.is_error { block.having("toolResult.status", "error") } else { block }
        }
        Part::Data(data) if json.is_null() => Value::nested("text", data.to_string()),
        Part::Media(media) if json.is_null() => write_media(media),
        _ => json.clone(),
    }
}

fn write_media(media: &Media) -> Value {
    let content = Value::object([
        ("format", media.extension().unwrap_or("bin").into()),
        ("source", Value::nested("bytes", media.base64())),
    ]);
    if media.kind() == MediaKind::Image {
        return Value::nested("image", content);
    }
    // Bedrock takes only letters, digits and single spaces, and each name once in a request.
    let label = media.label.as_deref().unwrap_or_default();
    let name = format!("{:.100} {label:.90}", media.file_name().unwrap_or("document"));
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Value::nested("document", content.with("name", Vec::from_iter(words).join(" ").into()))
}

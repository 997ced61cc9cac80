//! Steps and their content.

use crate::api::common::request::{
    Content, as_text_part, media_at, prose_in, read_call, read_content, result_content, text_part,
    with_arguments, with_prose,
};
use crate::conversation::{CallResult, Node, Part, Reasoning, Role, Step, StepKind, Turn};
use crate::json::Value;
use crate::result::{Media, MediaKind};

pub(super) fn read(step: &Value) -> Node<Turn> {
    let role = match step["type"].text() {
        "user_input" | "function_result" => Role::User,
        _ => Role::Model,
    };
    match step["type"].text() {
        "user_input" | "model_output" => {
            Turn::read(role, read_content(&step["content"], read_part), step)
        }
        // The user's content may also stand without a step around it.
        "text" | "image" | "audio" | "video" | "document" => {
            Turn::read(Role::User, vec![Node::read(read_part(step), step)], step)
        }
        _ => Turn::made(role, vec![Node::read(read_part(step), step)]),
    }
}

/// Text and media that follow one another share a step, and any other part is one.
pub(super) fn write(turn: &Node<Turn>, entries: &mut Vec<Value>) {
    let own = if turn.json().has("content") { turn.json() } else { &Value::NULL };
    let is_content =
        |part: &Node<Part>| !own.is_null() || matches!(**part, Part::Text(_) | Part::Media(_));
    for parts in turn.parts.chunk_by(|one, other| is_content(one) && is_content(other)) {
        if !is_content(&parts[0]) {
            entries.push(parts[0].written(write_part));
            continue;
        }
        let kind = if turn.role == Role::Model { "model_output" } else { "user_input" };
        let content = Content::new(parts, &own["content"]).as_before(write_part);
        entries.push(own.having("type", kind).having("content", content));
    }
}

/// A step, or an item of a step's content.
pub(super) fn read_part(item: &Value) -> Part {
    match item["type"].text() {
        "text" if item["text"].is_string() => Part::Text(item["text"].clone()),
        "model_output" => Part::Text(prose_in(&item["content"])),
        "thought" => {
            Part::Reasoning(Reasoning::new(&prose_in(&item["summary"]), &item["signature"]))
        }
        "function_call" => {
            Part::Call(read_call(item, &item["id"], &item["name"], &item["arguments"]))
        }
        "function_result" => read_result(item).into(),
        "image" | "audio" | "video" | "document" => {
            let media =
                media_at(&item["mime_type"], [&item["data"], &item["uri"], &Value::NULL], "");
            media.map_or(Part::Opaque, Part::Media)
        }
        kind if kind.ends_with("_call") => Step::part(StepKind::Call, &item["id"]),
        _ => Part::Opaque,
    }
}

fn read_result(step: &Value) -> CallResult {
    let content = match &step["result"] {
        data if data.is_object() => vec![Node::made(Part::Data(data.clone()))],
        content => read_content(content, read_part),
    };
    let call = read_call(step, &step["call_id"], &step["name"], &Value::NULL);
    let is_error = step["is_error"].as_bool() == Some(true);
    CallResult { is_error, ..CallResult::new(call, Node::read(content, &step["result"])) }
}

pub(super) fn write_part(part: &Part, json: &Value) -> Value {
    match part {
        Part::Text(text) if json["type"].text() == "model_output" => {
            json.mapped("content", |content| with_prose(content, text))
        }
        Part::Call(call) => {
            let step = json.having("type", "function_call").having("id", call.id_value());
            with_arguments(&step.having("name", call.name()), "arguments", call)
        }
        Part::Result(result) => {
            let step =
                json.having("type", "function_result").having("call_id", result.call.id_value());
            let step = if result.is_named { step.having("name", result.call.name()) } else { step };
            let step = step.having(
                "result",
                result.content.written(|_, _| result_content(result, write_part)),
            );
            if result.is_error { step.having("is_error", true) } else { step }
        }
        Part::Media(media) if json.is_null() => write_media(media),
        _ => as_text_part(part, json),
    }
}

/// A part of an answer as a step.
pub(super) fn write_step(part: &Node<Part>) -> Value {
    match part.prose() {
        Some(text) if part.json().is_null() => {
            Value::typed("model_output").with("content", Value::array([text_part(text.clone())]))
        }
        _ => part.written(write_part),
    }
}

fn write_media(media: &Media) -> Value {
    let kind = match media.kind() {
        MediaKind::Image => "image",
        MediaKind::Audio => "audio",
        MediaKind::Video => "video",
        MediaKind::File => "document",
    };
    Value::typed(kind)
        .with("mime_type", media.media_type.clone().into())
        .with("data", media.base64().into())
}

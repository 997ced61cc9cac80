//! Messages as chat has them. Mistral, Ollama and Cohere have nearly the same.

use crate::api::common::answer::Accumulator;
use crate::api::common::request::{
    Content, as_text_part, media_at, prose_in, read_call, read_content, with_arguments,
};
use crate::conversation::{Call, CallKind, CallResult, Node, Part, Reasoning, Role, Turn};
use crate::json::Value;
use crate::result::{Media, MediaKind, Origin};
use crate::util::Text;

/// The fields of a message in which one server or another has reasoning, first those of plain text.
pub(super) const REASONING: [&str; 7] = [
    "reasoning_content",
    "reasoning",
    "thinking",
    "tool_plan",
    "reasoning_details",
    "thinking_blocks",
    "extra_content",
];
/// The paths to Gemini's signature on a call, or on its message. The first is the one that is written.
const SIGNATURES: [&str; 2] =
    ["extra_content.google.thought_signature", "provider_specific_fields.thought_signature"];

/// How one API's messages differ from another's.
pub(in crate::api) struct Messages {
    /// `None` if content is only a string, and images have a list of their own.
    pub(in crate::api) media: Option<fn(&Media) -> Value>,
    /// The key under which a result has its tool's name.
    pub(in crate::api) name_key: &'static str,
    pub(in crate::api) reasoning_key: &'static str,
}

pub(in crate::api) const MESSAGES: Messages =
    Messages { media: Some(write_media), name_key: "name", reasoning_key: "reasoning_content" };

impl Messages {
    pub(in crate::api) fn read(&self, message: &Value) -> Node<Turn> {
        let mut parts = read_content(&message["content"], read_part);
        for image in message["images"].items().iter().filter(|_| self.media.is_none()) {
            let media = media_at(&Value::NULL, [image, &Value::NULL, &Value::NULL], "image/png");
            parts.push(Node::read(media.map_or(Part::Opaque, Part::Media), image));
        }
        if matches!(message["role"].text(), "tool" | "function") {
            let result = self.read_result(message, parts);
            return Turn::made(Role::User, vec![Node::read(result.into(), message)]);
        }
        if let Some(fields) = reasoning_fields(message) {
            parts.insert(0, Node::read(read_part(&fields), &fields));
        }
        parts.extend(read_calls(message));
        Turn::read(role_of(message), parts, message)
    }

    fn read_result(&self, message: &Value, content: Vec<Node<Part>>) -> CallResult {
        let name = message.get(self.name_key).unwrap_or(&message["name"]);
        let mut call = read_call(&Value::NULL, &message["tool_call_id"], name, &Value::NULL);
        call.is_old_form = message["role"].text() == "function";
        CallResult::new(call, Node::read(content, &message["content"]))
    }

    /// Each result is a message of its own, and the rest of the turn follows them.
    pub(in crate::api) fn write(&self, turn: &Node<Turn>, entries: &mut Vec<Value>) {
        let (results, rest): (Vec<_>, Vec<_>) =
            turn.parts.iter().partition(|part| part.as_result().is_some());
        for result in &results {
            entries.push(result.written(|part, json| self.write_result(part, json)));
        }
        if results.is_empty() || !rest.is_empty() {
            entries.push(self.write_message(turn.role, &rest, turn.json()));
        }
    }

    fn write_result(&self, part: &Part, json: &Value) -> Value {
        let Some(result) = part.as_result() else { return json.clone() };
        let mut message =
            json.having("role", if result.call.is_old_form { "function" } else { "tool" });
        if let Some(id) = &result.call.id {
            message = message.having("tool_call_id", id.clone());
        }
        if result.is_named {
            let key = if json.has("name") { "name" } else { self.name_key };
            message = message.having(key, result.call.tool.name.clone());
        }
        if result.content.is_edited() {
            message = message.without(&["images"]).with("content", result.text());
        }
        message
    }

    pub(in crate::api) fn write_message(
        &self,
        role: Role,
        parts: &[&Node<Part>],
        json: &Value,
    ) -> Value {
        let mut message = json.clone();
        if json.is_null() || role_of(json) != role {
            message = message.with("role", role_word(role).into());
        }
        let (mut content, mut images, mut calls) = (Vec::new(), Vec::new(), Vec::new());
        let mut reasoning = Accumulator::default();
        for &part in parts {
            match &**part {
                Part::Call(call) => calls.push((call.is_old_form, part)),
                Part::Media(media) if self.media.is_none() => {
                    images.push(part.written(|_, _| media.base64().into()));
                }
                Part::Reasoning(own) if part.json().is_null() => {
                    reasoning.merge(&Value::nested(self.reasoning_key, own.text.clone()));
                }
                Part::Reasoning(_) if !part.json().has("type") => reasoning.merge(part.json()),
                _ => content.push(part),
            }
        }
        message = self.with_content(
            message,
            Content::new(content, &json["content"]),
            role,
            !calls.is_empty(),
        );
        for (key, value) in reasoning.to_value().members() {
            message = message.having(key, value.clone());
        }
        if !images.is_empty() {
            message = message.listing("images", images);
        }
        with_calls(message, &calls, json)
    }

    fn with_content(
        &self,
        message: Value,
        content: Content<'_>,
        role: Role,
        has_calls: bool,
    ) -> Value {
        let write = |part: &Part, json: &Value| match (part, self.media) {
            (Part::Media(media), Some(write)) if json.is_null() => write(media),
            _ => as_text_part(part, json),
        };
        let (own, separator) = (content.own, if role == Role::System { "\n\n" } else { "\n" });
        if content.parts.is_empty() && !own.is_container() && self.media.is_some() {
            match (own.text().is_empty(), has_calls) {
                (true, true) => return message,
                (true, false) if !own.is_null() || message.has("content") => return message,
                (false, true) => return message.with("content", Value::NULL),
                _ => {}
            }
        }
        let written = content.as_string(separator).unwrap_or_else(|| content.as_list(write));
        message.having("content", written)
    }
}

fn role_of(message: &Value) -> Role {
    match message["role"].text() {
        "assistant" => Role::Model,
        "system" | "developer" => Role::System,
        _ => Role::User,
    }
}

pub(in crate::api) fn role_word(role: Role) -> &'static str {
    match role {
        Role::System => "system",
        Role::User => "user",
        Role::Model => "assistant",
    }
}

/// Those fields of a message or a delta that hold reasoning, if any does.
pub(in crate::api) fn reasoning_fields(message: &Value) -> Option<Value> {
    let is_given = |value: &Value| !value.one_or_many().is_empty() || value.word().is_some();
    let members = message.members().iter();
    let given = members.filter(|(key, value)| REASONING.contains(&&**key) && is_given(value));
    Some(Value::object(given.cloned())).filter(|fields| !fields.members().is_empty())
}

/// An item of a message's content, or its [`reasoning_fields`].
pub(in crate::api) fn read_part(item: &Value) -> Part {
    let (kind, none) = (item["type"].text(), &Value::NULL);
    let (inner, url) = (&item[kind], item[kind].get("url").unwrap_or(&item[kind]));
    let media = match kind {
        "text" | "output_text" if item["text"].is_string() => {
            return Part::Text(item["text"].clone());
        }
        "thinking" => return Part::Reasoning(Reasoning::new(&prose_in(inner), &item["signature"])),
        "" if REASONING.iter().any(|key| item.has(key)) => return read_reasoning(item),
        "image_url" => media_at(none, [none, url, none], "image/*")
            .map(|media| Media { detail: inner["detail"].word(), ..media }),
        "document_url" => media_at(none, [none, url, none], "application/pdf"),
        "input_audio" => {
            let subtype = inner["format"].text().replace("mp3", "mpeg");
            media_at(none, [&inner["data"], none, none], &format!("audio/{subtype}"))
        }
        "file" => read_file(inner),
        _ => None,
    };
    media.map_or(Part::Opaque, Part::Media)
}

/// Routers pass Claude's thinking on in fields of their own, and it stays bound to its conversation.
fn read_reasoning(fields: &Value) -> Part {
    let text = REASONING.iter().map(|key| &fields[*key]).find(|text| text.is_string());
    let formats = fields.all_at("reasoning_details.*.format");
    let is_bound = fields.has("thinking_blocks")
        || formats.iter().any(|format| format.text().starts_with("anthropic"));
    Part::Reasoning(Reasoning {
        is_bound,
        ..Reasoning::new(text.unwrap_or(&"".into()), &Value::NULL)
    })
}

/// The fields that give a file's content, which Responses shares.
pub(in crate::api) fn read_file(file: &Value) -> Option<Media> {
    let places = [&file["file_data"], &file["file_url"], &file["file_id"]];
    Some(media_at(&Value::NULL, places, "")?.named(file["filename"].text()))
}

pub(in crate::api) fn write_file(media: &Media) -> Value {
    let url = Value::from(media.url());
    match media.origin {
        Origin::FileId(_) => Value::nested("file_id", url),
        Origin::Url(_) => Value::nested("file_url", url),
        Origin::Bytes(_) | Origin::Base64(_) => {
            let unnamed = format!("file.{}", media.extension().unwrap_or("bin"));
            let name = media.file_name().unwrap_or(&unnamed);
            Value::object([("file_data", url), ("filename", name.into())])
        }
    }
}

fn write_media(media: &Media) -> Value {
    match (media.kind(), media.extension()) {
        (MediaKind::Image, _) => {
            let detail = media.detail.clone().map(Value::from);
            let image = Value::sparse([("url", Some(media.url().into())), ("detail", detail)]);
            Value::typed("image_url").with("image_url", image)
        }
        (MediaKind::Audio, Some(format)) if media.is_inline() => {
            let audio = Value::object([("data", media.base64().into()), ("format", format.into())]);
            Value::typed("input_audio").with("input_audio", audio)
        }
        _ => Value::typed("file").with("file", write_file(media)),
    }
}

/// A message's calls. That includes the one in the old field `function_call`, unless it only
/// repeats one of the others.
pub(super) fn read_calls(message: &Value) -> Vec<Node<Part>> {
    let items = message["tool_calls"].one_or_many().iter();
    let mut calls: Vec<Node<Part>> =
        items.map(|item| read_call_item(item, message, false)).collect();
    let old = &message["function_call"];
    let is_repeated =
        |part: &Node<Part>| part.as_call().is_some_and(|call| call.name() == old["name"].text());
    if old["name"].word().is_some() && !calls.iter().any(is_repeated) {
        calls.push(read_call_item(&Value::nested("function", old.clone()), message, true));
    }
    calls
}

pub(in crate::api) fn read_call_item(
    item: &Value,
    message: &Value,
    is_old_form: bool,
) -> Node<Part> {
    let (id, function) = (&item["id"], &item["function"]);
    let mut call = match item.get("custom") {
        Some(custom) if function["name"].is_null() => {
            read_call(item, id, &custom["name"], &custom["input"]).custom()
        }
        _ => read_call(item, id, &function["name"], &function["arguments"]),
    };
    (call.signature, call.is_old_form) = (signature_of(item, message), is_old_form);
    Node::read(Part::Call(call), item)
}

fn signature_of(item: &Value, message: &Value) -> Option<Text> {
    [item, message]
        .iter()
        .find_map(|holder| SIGNATURES.iter().find_map(|path| holder.at_path(path).word()))
}

pub(in crate::api) fn write_call(part: &Node<Part>, message: &Value) -> Value {
    part.written(|part, json| {
        part.as_call().map_or(json.clone(), |call| patch_call(call, json, message))
    })
}

fn patch_call(call: &Call, json: &Value, message: &Value) -> Value {
    let (kind, other, arguments) = match call.kind {
        CallKind::FreeText => ("custom", "function", "custom.input"),
        _ => ("function", "custom", "function.arguments"),
    };
    let mut item = call.id.clone().map_or(json.clone(), |id| json.having("id", id));
    if !json.has(kind) {
        item = item.without(&[other]).with("type", kind.into());
    }
    item = with_arguments(
        &item.having(&format!("{kind}.name"), call.tool.name.clone()),
        arguments,
        call,
    );
    match &call.signature {
        Some(own) if signature_of(json, message).is_none() => {
            item.having(SIGNATURES[0], own.clone())
        }
        _ => item,
    }
}

/// `calls` says of each whether it has the old form.
fn with_calls(mut message: Value, calls: &[(bool, &Node<Part>)], json: &Value) -> Value {
    let (old, new): (Vec<_>, Vec<_>) =
        calls.iter().copied().partition(|(is_old_form, _)| *is_old_form);
    let written = |(_, part): &(bool, &Node<Part>)| write_call(part, json);
    // Beside other calls, the old field only repeats one of them, perhaps in its wire form.
    let is_true_copy = !new.is_empty() && new.iter().all(|(_, part)| !part.is_edited());
    message = match old.first() {
        Some(only) => message.having("function_call", written(only)["function"].clone()),
        None if is_true_copy => message,
        None => message.removed("function_call"),
    };
    if new.is_empty() && !json["tool_calls"].one_or_many().is_empty() {
        return message.without(&["tool_calls"]);
    }
    message.listing("tool_calls", new.iter().map(written).collect())
}

//! Items, and the content of messages.

use super::RULES;
use super::request::LAYOUT;
use crate::api::common::request::{
    Content, media_at, prose_in, read_call, read_content, result_content, with_arguments,
    with_prose,
};
use crate::api::openai_chat::turn::{read_file, role_word, write_file};
use crate::conversation::{
    ArgumentForm, Call, CallKind, CallResult, ItemId, Node, Part, Reasoning, Role, Step, StepKind,
    ToolList, Turn,
};
use crate::json::Value;
use crate::result::{Media, MediaKind};

/// The types of item that always wait for the client.
const CLIENT_ITEMS: [&str; 4] =
    ["apply_patch_call", "local_shell_call", "computer_call", "mcp_approval_request"];

/// How OpenAI's ids start, for the types of item that other servers make too.
const ID_STARTS: [(&str, &str); 4] =
    [("message", "msg"), ("reasoning", "rs"), ("function_call", "fc"), ("custom_tool_call", "ctc")];

pub(super) fn read(item: &Value) -> Node<Turn> {
    let kind = if is_message(item) { "message" } else { item["type"].text() };
    let start = ID_STARTS.iter().find(|(own, _)| *own == kind);
    read_parts(item).with_item_id(match start.zip(item["id"].as_str()) {
        None => ItemId::None,
        Some(((_, start), id)) if id.starts_with(start) && RULES.ids.takes(id) => ItemId::Native,
        Some(_) => ItemId::Foreign,
    })
}

fn read_parts(item: &Value) -> Node<Turn> {
    if is_message(item) {
        return Turn::read(role_of(item), read_content(&item["content"], read_content_part), item);
    }
    let part = read_item(item);
    let is_result = matches!(&part, Part::Result(_) | Part::Tools(_))
        || matches!(&part, Part::Step(step) if step.kind == StepKind::Result);
    Turn::made(if is_result { Role::User } else { Role::Model }, vec![Node::read(part, item)])
}

/// Text and media that follow one another share a message, and any other part is an item.
pub(super) fn write(turn: &Node<Turn>, entries: &mut Vec<Value>) {
    let is_content = |part: &Node<Part>| match **part {
        Part::Text(_) | Part::Remark(_) | Part::Media(_) => true,
        Part::Opaque => !turn.json().is_null(),
        _ => false,
    };
    let mut add = |item: Value| {
        entries.push(if turn.item_id == ItemId::Dropped { item.removed("id") } else { item })
    };
    if turn.parts.is_empty() && !turn.json().is_null() {
        add(write_message(turn.role, &[], turn.json()));
    }
    for parts in turn.parts.chunk_by(|one, other| is_content(one) && is_content(other)) {
        match is_content(&parts[0]) {
            true => add(write_message(turn.role, parts, turn.json())),
            false => Some(parts[0].written(write_item))
                .into_iter()
                .filter(|item| !item.is_null())
                .for_each(&mut add),
        }
    }
}

fn is_message(item: &Value) -> bool {
    item["type"].text() == "message" || (item["type"].is_null() && item.has("role"))
}

fn role_of(message: &Value) -> Role {
    match message["role"].text() {
        "assistant" | "" => Role::Model,
        "system" | "developer" => Role::System,
        _ => Role::User,
    }
}

fn write_message(role: Role, parts: &[Node<Part>], json: &Value) -> Value {
    let kind = if role == Role::Model { "output_text" } else { "input_text" };
    let content = Content::new(parts, &json["content"]);
    // In a list, the model's words would need an id and a status.
    let string = (json.is_null() && role == Role::Model).then(|| content.as_string("\n")).flatten();
    let content = string
        .unwrap_or_else(|| content.as_before(|part, json| write_content_part(part, json, kind)));
    match json {
        _ if json.is_null() => Value::typed("message").with("role", role_word(role).into()),
        _ if role_of(json) != role => json.with("role", role_word(role).into()),
        _ => json.clone(),
    }
    .having("content", content)
}

fn read_content_part(part: &Value) -> Part {
    let none = &Value::NULL;
    let media = match part["type"].text() {
        _ if part["text"].is_string() => return Part::Text(part["text"].clone()),
        "input_image" => media_at(none, [none, &part["image_url"], &part["file_id"]], "image/*")
            .map(|media| Media { detail: part["detail"].word(), ..media }),
        "input_audio" => media_at(none, [none, &part["audio_url"], &part["file_id"]], "audio/*"),
        "input_file" => read_file(part),
        _ => None,
    };
    media.map_or(Part::Opaque, Part::Media)
}

fn write_content_part(part: &Part, json: &Value, kind: &'static str) -> Value {
    match part {
        Part::Text(text) | Part::Remark(text) if !json.is_null() => {
            json.having("text", text.clone())
        }
        _ if !json.is_null() => json.clone(),
        Part::Text(text) | Part::Remark(text) => Value::typed(kind).with("text", text.clone()),
        Part::Data(data) => Value::typed(kind).with("text", data.to_string().into()),
        Part::Media(media) => write_media(media),
        _ => Value::NULL,
    }
}

fn write_media(media: &Media) -> Value {
    match media.kind() {
        MediaKind::Image => Value::sparse([
            ("type", Some("input_image".into())),
            (if media.is_stored() { "file_id" } else { "image_url" }, Some(media.url().into())),
            ("detail", media.detail.clone().map(Value::from)),
        ]),
        MediaKind::Audio if media.is_inline() => {
            Value::typed("input_audio").with("audio_url", media.url().into())
        }
        _ => Value::typed("input_file").joined(&write_file(media)),
    }
}

pub(super) fn is_call(item: &Value) -> bool {
    matches!(item["type"].text(), "function_call" | "custom_tool_call")
}

/// In an answer, a whole message is one part.
pub(super) fn read_item(item: &Value) -> Part {
    let id = item.get("call_id").unwrap_or(&item["id"]);
    let is_for_client = item["execution"].text() == "client";
    match item["type"].text() {
        "message" if item["phase"].text() == "commentary" => {
            Part::Remark(prose_in(&item["content"]))
        }
        "message" => Part::Text(prose_in(&item["content"])),
        "reasoning" => {
            Part::Reasoning(Reasoning::new(&thought_in(item), &item["encrypted_content"]))
        }
        "function_call" => Part::Call(read_call_item(item, &item["arguments"])),
        "custom_tool_call" => Part::Call(read_call_item(item, &item["input"]).custom()),
        "tool_search_call" if is_for_client => {
            Part::Search(read_call_item(item, &item["arguments"]))
        }
        "tool_search_call" => Step::part(StepKind::Search, id),
        "function_call_output" | "custom_tool_call_output" => read_result(item).into(),
        "additional_tools" | "tool_search_output" => Part::Tools(ToolList {
            search: item["call_id"].word(),
            ..LAYOUT.read_list("", &item["tools"])
        }),
        "shell_call" if !item["environment"]["type"].text().starts_with("container") => {
            Step::part(StepKind::CallForClient, id)
        }
        kind if kind.ends_with("_output") => Step::part(StepKind::Result, &item["call_id"]),
        kind if is_for_client || CLIENT_ITEMS.contains(&kind) => {
            Step::part(StepKind::CallForClient, id)
        }
        kind if kind.ends_with("_call") => Step::part(StepKind::Call, id),
        _ => Part::Opaque,
    }
}

fn thought_in(item: &Value) -> Value {
    let key = if item["summary"].items().is_empty() { "content" } else { "summary" };
    Value::joined_strings(
        &Vec::from_iter(item[key].items().iter().map(|part| part["text"].clone())),
        "\n\n",
    )
}

fn read_call_item(item: &Value, arguments: &Value) -> Call {
    let mut call = read_call(item, &item["call_id"], &item["name"], arguments);
    (call.item_id, call.stays_open) = (item["id"].word(), item["async"].as_bool() == Some(true));
    call.is_complete = match item["status"].text() {
        "" | "completed" => true,
        // A program's call is in progress until it gets its result.
        "in_progress" => item["caller"]["type"].text() == "program",
        _ => false,
    };
    call
}

fn read_result(item: &Value) -> CallResult {
    let call = read_call(item, &item["call_id"], &item["name"], &Value::NULL);
    let call = if item["type"].text().starts_with("custom") { call.custom() } else { call };
    CallResult::new(
        call,
        Node::read(read_content(&item["output"], read_content_part), &item["output"]),
    )
}

pub(super) fn write_item(part: &Part, json: &Value) -> Value {
    match part {
        Part::Text(text) | Part::Remark(text) => {
            json.mapped("content", |own| with_prose(own, text))
        }
        Part::Call(call) => write_call(call, json),
        Part::Result(result) => write_result(result, json),
        Part::Reasoning(own) if json.is_null() => {
            let content =
                Value::array([Value::typed("reasoning_text").with("text", own.text.clone())]);
            Value::typed("reasoning").with("summary", Value::array([])).with("content", content)
        }
        Part::Tools(list) if list.json.is_container() => {
            json.having("tools", LAYOUT.write_list(list))
        }
        _ => json.clone(),
    }
}

fn write_call(call: &Call, json: &Value) -> Value {
    let (kind, key) = match call.kind {
        CallKind::Function => ("function_call", "arguments"),
        CallKind::FreeText => ("custom_tool_call", "input"),
        CallKind::Search => ("tool_search_call", "arguments"),
    };
    let own = if json["type"].text() == kind {
        json.clone()
    } else {
        json.without(&["arguments", "input"])
    };
    let item = own
        .having("type", kind)
        .stating("id", call.item_id.clone())
        .having("call_id", call.id_value());
    if call.kind == CallKind::Search {
        let call = Call { form: ArgumentForm::Value, ..call.clone() };
        return with_arguments(&item.without(&["name"]).having("execution", "client"), key, &call);
    }
    let mut item = with_arguments(&item.having("name", call.name()), key, call);
    // What stands in for a call that was cut off is whole.
    if call.is_complete && json["status"].text() == "incomplete" {
        item = item.with("status", "completed".into());
    }
    item.stating("namespace", call.tool.namespace.clone())
}

fn write_result(result: &CallResult, json: &Value) -> Value {
    let call = &result.call;
    let kind = if call.is_custom() { "custom_tool_call_output" } else { "function_call_output" };
    let write = |part: &Part, json: &Value| write_content_part(part, json, "input_text");
    let output = result.content.written(|_, _| result_content(result, write));
    let item =
        json.having("type", kind).having("call_id", call.id_value()).having("output", output);
    match json.has("name") {
        true => item.having("name", call.name()).stating("namespace", call.tool.namespace.clone()),
        false if json.is_null() => {
            item.stating("caller", call.caller().map(|caller| caller.0.clone()))
        }
        false => item,
    }
}

//! Contents and their parts.

use crate::api::common::request::{
    Content, media_at, read_call, read_content, spelled, with_arguments,
};
use crate::conversation::{Call, CallResult, Node, Part, Reasoning, Role, Turn};
use crate::json::Value;
use crate::result::Media;

/// How the URIs of files start that only Google can read.
const STORES: [&str; 3] = ["https://generativelanguage.googleapis.com/", "gs://", "files/"];

pub(super) fn read(content: &Value) -> Node<Turn> {
    let parts = read_content(&content["parts"], read_part);
    let has = |is_it: fn(&Part) -> bool| parts.iter().any(|part| is_it(part));
    // The role is optional, and some clients give results the model's.
    let is_model_s = has(|part| part.as_call().is_some())
        || (content["role"].text() == "model" && !has(|part| part.as_result().is_some()));
    Turn::read(if is_model_s { Role::Model } else { Role::User }, parts, content)
}

pub(super) fn write(turn: &Node<Turn>, entries: &mut Vec<Value>) {
    let mut content = turn.json().clone();
    // A turn with calls or results says whose it is by those.
    if content.is_null() || !(turn.has_results() || turn.calls().next().is_some()) {
        content = content.having("role", if turn.role == Role::Model { "model" } else { "user" });
    }
    entries.push(
        content.having("parts", Content::new(&turn.parts, &content["parts"]).as_list(write_part)),
    );
}

/// The member with this key, however it is spelt.
fn member<'a>(part: &'a Value, key: &str) -> &'a Value {
    part.get(key).unwrap_or_else(|| &part[&*spelled(part, key)])
}

pub(super) fn read_part(part: &Value) -> Part {
    let signature = member(part, "thoughtSignature");
    if let Some(text) = part.get("text").filter(|text| text.is_string()) {
        let only_signs = signature.is_string() && text.text().is_empty();
        if part["thought"].as_bool() == Some(true) || only_signs {
            return Part::Reasoning(Reasoning::new(text, signature));
        }
        return Part::Text(text.clone());
    }
    let [call, response] = ["functionCall", "functionResponse"].map(|key| member(part, key));
    if call.is_container() {
        let mut call = read_call(call, &call["id"], &call["name"], &call["args"]);
        call.signature = signature.word();
        return Part::Call(call);
    }
    if response.is_container() {
        return read_result(response).into();
    }
    let [inline, file] = ["inlineData", "fileData"].map(|key| member(part, key));
    let media_type = member(if inline.is_null() { file } else { inline }, "mimeType");
    let (uri, none) = (member(file, "fileUri"), &Value::NULL);
    let is_stored = STORES.iter().any(|start| uri.text().starts_with(start));
    let places = if is_stored { [none, none, uri] } else { [&inline["data"], uri, none] };
    let media = media_at(media_type, places, "");
    media.map_or(Part::Opaque, Part::Media)
}

fn read_result(own: &Value) -> CallResult {
    let (call, response) =
        (read_call(own, &own["id"], &own["name"], &Value::NULL), &own["response"]);
    let data = (!response.is_null()).then(|| Node::made(Part::Data(response.clone())));
    let content = data.into_iter().chain(read_content(&own["parts"], read_part)).collect();
    CallResult::new(call, Node::read(content, response))
}

pub(super) fn write_part(part: &Part, json: &Value) -> Value {
    match part {
        Part::Text(text) | Part::Remark(text) => json.having("text", text.clone()),
        Part::Call(call) => write_call(call, json),
        Part::Result(result) => write_result(result, json),
        _ if !json.is_null() => json.clone(),
        Part::Reasoning(own) if !own.seal.is_null() => {
            Value::nested("text", own.text.clone()).with("thoughtSignature", own.seal.clone())
        }
        Part::Reasoning(own) => {
            Value::nested("text", own.text.clone()).with("thought", true.into())
        }
        Part::Media(media) => write_media(media),
        Part::Data(data) => Value::nested("text", data.to_string()),
        _ => Value::NULL,
    }
}

fn write_call(call: &Call, json: &Value) -> Value {
    let key = spelled(json, "functionCall");
    let own = with_arguments(&identified(&json[&*key], call), "args", call);
    json.having(&key, own).stating(&spelled(json, "thoughtSignature"), call.signature.clone())
}

fn identified(own: &Value, call: &Call) -> Value {
    call.id().map_or(own.clone(), |id| own.having("id", id)).having("name", call.name())
}

fn write_result(result: &CallResult, json: &Value) -> Value {
    let key = spelled(json, "functionResponse");
    let mut own =
        if result.is_named { identified(&json[&*key], &result.call) } else { json[&*key].clone() };
    if result.content.is_edited() {
        // As a string, data keeps its digits, and no `$ref` in it is taken for a pointer to media.
        let has_text = result.media().count() < result.content.len();
        let text = if has_text { result.text() } else { "(see the attached media)".into() };
        own = own.with(
            "response",
            Value::nested(if result.is_error { "error" } else { "output" }, text),
        );
        let media = Content::new(result.media(), &Value::NULL).as_list(write_part);
        own = own.stating("parts", (!media.items().is_empty()).then_some(media));
    }
    json.having(&key, own)
}

fn write_media(media: &Media) -> Value {
    let data = [("mimeType", media.media_type.clone().into()), ("data", media.base64().into())];
    Value::nested("inlineData", Value::object(data))
}

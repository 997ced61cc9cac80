//! Each API's envelope around results.

use super::media::{media_part, text_part};
use super::{Answer, Piece};
use crate::api::Api;
use crate::json::Value;
use crate::util::Text;

pub(super) fn has_error_flag(api: Api) -> bool {
    matches!(api, Api::Anthropic | Api::Gemini | Api::GeminiInteractions | Api::Bedrock)
}

pub(super) fn write(api: Api, answers: &[Answer<'_>], attachments: &[Piece]) -> Vec<Value> {
    let results = answers.iter().map(|answer| result(api, answer));
    let mut messages = match api {
        _ if answers.is_empty() => return Vec::new(),
        Api::Anthropic => {
            let attached = parts(api, attachments);
            return vec![message(
                "user",
                Value::array(results.chain(attached.items().iter().cloned())),
            )];
        }
        Api::Bedrock => vec![message("user", Value::array(results))],
        Api::Gemini => vec![gemini_message(Value::array(results))],
        _ => results.collect(),
    };
    if attachments.is_empty() {
        return messages;
    }
    // These refuse a user message straight after results.
    const FILLER: &str = "I will look at the attachments.";
    match api {
        Api::Mistral => messages.push(message("assistant", FILLER.into())),
        Api::Bedrock => messages.push(message("assistant", Value::array([text_part(api, FILLER)]))),
        _ => {}
    }
    messages.push(match api {
        Api::Gemini => gemini_message(parts(api, attachments)),
        Api::GeminiInteractions => {
            Value::typed("user_input").with("content", parts(api, attachments))
        }
        Api::Ollama => message("user", text(attachments)).with("images", media(api, attachments)),
        _ => message("user", parts(api, attachments)),
    });
    messages
}

fn result(api: Api, answer: &Answer<'_>) -> Value {
    let Answer { call, is_error, is_listed, pieces } = answer;
    let id = call.id().map(|id| Value::from(Text::copy(id)));
    let name = Some(Value::from(Text::copy(call.name())));
    let error_flag = ("is_error", is_error.then(|| true.into()));
    let is_one_text = matches!(pieces[..], [Piece::Text(_)]);
    let text_or_parts =
        Some(if is_one_text && !is_listed { text(pieces) } else { parts(api, pieces) });
    let tool = ("role", Some("tool".into()));
    match api {
        Api::OpenAiResponses => {
            let kind =
                if call.is_custom() { "custom_tool_call_output" } else { "function_call_output" };
            Value::sparse([("type", Some(kind.into())), ("call_id", id), ("output", text_or_parts)])
        }
        Api::Anthropic => {
            let content = ("content", Some(parts(api, pieces)));
            Value::sparse([
                ("type", Some("tool_result".into())),
                ("tool_use_id", id),
                content,
                error_flag,
            ])
        }
        // As a string, data keeps its digits, and no `$ref` in it is taken for a pointer to media.
        Api::Gemini => {
            let response =
                Value::object([(if *is_error { "error" } else { "output" }, text(pieces))]);
            let media = Some(media(api, pieces)).filter(|media| !media.items().is_empty());
            let body = Value::sparse([
                ("id", id),
                ("name", name),
                ("response", Some(response)),
                ("parts", media),
            ]);
            Value::object([("functionResponse", body)])
        }
        Api::GeminiInteractions => {
            let kind = ("type", Some("function_result".into()));
            Value::sparse([
                kind,
                ("call_id", id),
                ("name", name),
                ("result", text_or_parts),
                error_flag,
            ])
        }
        // Some models refuse `status`, so a success goes without.
        Api::Bedrock => {
            let status = ("status", is_error.then(|| "error".into()));
            let body =
                Value::sparse([("toolUseId", id), ("content", Some(parts(api, pieces))), status]);
            Value::object([("toolResult", body)])
        }
        Api::Ollama => Value::sparse([
            tool,
            ("tool_call_id", id),
            ("tool_name", name),
            ("content", Some(text(pieces))),
        ]),
        Api::Mistral => Value::sparse([
            tool,
            ("tool_call_id", id),
            ("name", name),
            ("content", Some(text(pieces))),
        ]),
        _ => Value::sparse([tool, ("tool_call_id", id), ("content", Some(text(pieces)))]),
    }
}

fn message(role: &'static str, content: Value) -> Value {
    Value::object([("role", role.into()), ("content", content)])
}

fn gemini_message(parts: Value) -> Value {
    Value::object([("role", "user".into()), ("parts", parts)])
}

fn parts(api: Api, pieces: &[Piece]) -> Value {
    Value::array(pieces.iter().map(|piece| match piece {
        Piece::Text(text) => text_part(api, text),
        Piece::Media(media, name) => media_part(api, media, name),
    }))
}

fn text(pieces: &[Piece]) -> Value {
    let texts = pieces
        .iter()
        .filter_map(|piece| if let Piece::Text(text) = piece { Some(text.as_str()) } else { None });
    match texts.collect::<Vec<_>>()[..] {
        [] => "(see the attached media)".into(),
        ref texts => texts.join("\n").into(),
    }
}

fn media(api: Api, pieces: &[Piece]) -> Value {
    Value::array(pieces.iter().filter_map(|piece| match piece {
        Piece::Text(_) => None,
        Piece::Media(media, name) => Some(media_part(api, media, name)),
    }))
}

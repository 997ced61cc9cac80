//! Results as `toolResult` blocks, all in one user message.

use crate::api::common::message;
use crate::api::common::reply::{
    Answer, FILLER, MediaContext, MediaSlot, Piece, ResultLayout, Results,
};
use crate::json::Value;
use crate::result::{Media, MediaKind};

const LAYOUT: ResultLayout = ResultLayout { has_error_flag: true, slot };

pub(super) fn messages(results: &Results<'_>) -> Vec<Value> {
    let (answers, attachments) = results.arrange(&LAYOUT);
    let mut messages = Vec::new();
    if !answers.is_empty() {
        messages.push(message("user", Value::array(answers.iter().map(result_block))));
    }
    if let Some(pieces) = attachments {
        messages.push(message("assistant", Value::array([Value::nested("text", FILLER)])));
        messages.push(message("user", pieces.parts(part)));
    }
    messages
}

fn result_block(answer: &Answer<'_>) -> Value {
    let result = Value::sparse([
        ("toolUseId", answer.id()),
        ("content", Some(answer.pieces.parts(part))),
        // Some models refuse `status`, so a success goes without.
        ("status", answer.is_error.then(|| "error".into())),
    ]);
    Value::nested("toolResult", result)
}

fn slot(media: &Media, context: MediaContext) -> Option<MediaSlot> {
    media.bytes()?;
    let most_bytes =
        if media.is_common_image() && context.earlier < 20 && media.longest_side() <= 8000 {
            3_750_000
        } else if media.is_one_of(&["pdf", "doc", "docx", "xls", "xlsx"]) && context.earlier < 5 {
            4_500_000
        } else {
            return None;
        };
    Some(if context.is_error {
        MediaSlot::AfterResults(most_bytes)
    } else {
        MediaSlot::InResult(most_bytes)
    })
}

fn part(piece: &Piece) -> Value {
    let (media, unique) = match piece {
        Piece::Text(text) => return Value::nested("text", text.as_str()),
        Piece::Media(media, unique) => (media, unique),
    };
    let content = Value::object([
        ("format", media.extension().unwrap_or("bin").into()),
        ("source", Value::nested("bytes", media.base64())),
    ]);
    if media.kind() == MediaKind::Image {
        Value::nested("image", content)
    } else {
        Value::nested("document", content.with("name", document_name(media, unique).into()))
    }
}

/// Bedrock takes only letters, digits and single spaces, and each name once in a request.
fn document_name(media: &Media, unique: &str) -> String {
    let name = format!("{:.100} {unique:.90}", media.file_name().unwrap_or("document"));
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

//! Results as `functionResponse` parts, all in one user content.

use crate::api::common::reply::{
    Answer, MEGABYTE, MediaContext, MediaSlot, Piece, ResultLayout, Results,
};
use crate::json::Value;
use crate::result::{Media, MediaKind};

const LAYOUT: ResultLayout = ResultLayout { has_error_flag: true, slot };

pub(super) fn messages(results: &Results<'_>) -> Vec<Value> {
    let (answers, attachments) = results.arrange(&LAYOUT);
    let responses = (!answers.is_empty()).then(|| Value::array(answers.iter().map(response_part)));
    let contents = responses.into_iter().chain(attachments.map(|pieces| pieces.parts(part)));
    contents.map(|parts| Value::object([("role", "user".into()), ("parts", parts)])).collect()
}

fn response_part(answer: &Answer<'_>) -> Value {
    // As a string, data keeps its digits, and no `$ref` in it is taken for a pointer to media.
    let output =
        Value::nested(if answer.is_error { "error" } else { "output" }, answer.pieces.text());
    let media = Value::array(answer.pieces.media().map(inline_data));
    let response = Value::sparse([
        ("id", answer.id()),
        ("name", answer.name()),
        ("response", Some(output)),
        ("parts", (!media.items().is_empty()).then_some(media)),
    ]);
    Value::nested("functionResponse", response)
}

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    media.bytes()?;
    if media.is_one_of(&["png", "jpeg", "webp", "pdf"]) {
        return Some(MediaSlot::InResult(50 * MEGABYTE));
    }
    matches!(media.kind(), MediaKind::Audio | MediaKind::Video)
        .then_some(MediaSlot::AfterResults(50 * MEGABYTE))
}

fn part(piece: &Piece) -> Value {
    match piece {
        Piece::Text(text) => Value::nested("text", text.as_str()),
        Piece::Media(media, _) => inline_data(media),
    }
}

fn inline_data(media: &Media) -> Value {
    let data = [("mimeType", media.media_type.clone().into()), ("data", media.base64().into())];
    Value::nested("inlineData", Value::object(data))
}

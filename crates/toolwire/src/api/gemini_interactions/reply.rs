//! Results as `function_result` steps, which may hold any media.

use crate::api::common::reply::{
    Answer, MEGABYTE, MediaContext, MediaSlot, Piece, ResultLayout, Results, text_part,
};
use crate::json::Value;
use crate::result::{Media, MediaKind};

const LAYOUT: ResultLayout = ResultLayout { has_error_flag: true, slot };

pub(super) fn messages(results: &Results<'_>) -> Vec<Value> {
    let (answers, attachments) = results.arrange(&LAYOUT);
    let attached =
        attachments.map(|pieces| Value::typed("user_input").with("content", pieces.parts(part)));
    answers.iter().map(result_step).chain(attached).collect()
}

fn result_step(answer: &Answer<'_>) -> Value {
    Value::sparse([
        ("type", Some("function_result".into())),
        ("call_id", answer.id()),
        ("name", answer.name()),
        ("result", Some(answer.text_or_parts(part))),
        ("is_error", answer.error_flag()),
    ])
}

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    media.bytes()?;
    let is_taken = media.is_common_image()
        || media.is_one_of(&["pdf"])
        || matches!(media.kind(), MediaKind::Audio | MediaKind::Video);
    is_taken.then_some(MediaSlot::InResult(50 * MEGABYTE))
}

fn part(piece: &Piece) -> Value {
    let media = match piece {
        Piece::Text(text) => return text_part(text),
        Piece::Media(media, _) => media,
    };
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

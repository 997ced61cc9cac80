//! Results as output items, which may hold images, sounds and files.

use crate::api::common::message;
use crate::api::common::reply::{
    Answer, MEGABYTE, MediaContext, MediaSlot, Piece, ResultLayout, Results,
};
use crate::api::openai_chat::reply::file;
use crate::json::Value;
use crate::result::{Media, MediaKind};

const LAYOUT: ResultLayout = ResultLayout { has_error_flag: false, slot };

pub(super) fn messages(results: &Results<'_>) -> Vec<Value> {
    let (answers, attachments) = results.arrange(&LAYOUT);
    let attached = attachments.map(|pieces| message("user", pieces.parts(part)));
    answers.iter().map(output_item).chain(attached).collect()
}

fn output_item(answer: &Answer<'_>) -> Value {
    let kind =
        if answer.call.is_custom() { "custom_tool_call_output" } else { "function_call_output" };
    Value::sparse([
        ("type", Some(kind.into())),
        ("call_id", answer.id()),
        ("output", Some(answer.text_or_parts(part))),
        ("caller", answer.call.caller().map(|caller| caller.0.clone())),
    ])
}

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    if media.is_usable_image() {
        return Some(MediaSlot::InResult(15 * MEGABYTE));
    }
    let is_taken = media.bytes().is_none()
        || media.is_one_of(&["pdf", "wav", "mp3"])
        || (media.is_one_of(&["txt"]) && media.name.is_some());
    is_taken.then_some(MediaSlot::InResult(50 * MEGABYTE))
}

fn part(piece: &Piece) -> Value {
    let media = match piece {
        Piece::Text(text) => return Value::typed("input_text").with("text", text.as_str().into()),
        Piece::Media(media, _) => media,
    };
    match media.kind() {
        MediaKind::Image => Value::sparse([
            ("type", Some("input_image".into())),
            (if media.is_stored() { "file_id" } else { "image_url" }, Some(media.url().into())),
            ("detail", media.detail.clone().map(Value::from)),
        ]),
        MediaKind::Audio if media.bytes().is_some() => {
            Value::typed("input_audio").with("audio_url", media.url().into())
        }
        _ => Value::typed("input_file").joined(&file(media)),
    }
}

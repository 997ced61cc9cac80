//! Results as `tool` messages. They take only text, so media follows in a user message.

use super::response::replayed_name;
use crate::api::common::message;
use crate::api::common::reply::{
    Answer, MEGABYTE, MediaContext, MediaSlot, Piece, ResultLayout, Results, text_part,
};
use crate::json::Value;
use crate::result::{Media, MediaKind, Origin};

const LAYOUT: ResultLayout = ResultLayout { has_error_flag: false, slot };

pub(super) fn messages(results: &Results<'_>) -> Vec<Value> {
    let (answers, attachments) = results.arrange(&LAYOUT);
    let attached = attachments.map(|pieces| message("user", pieces.parts(part)));
    answers.iter().map(|answer| tool_message(answer, None)).chain(attached).collect()
}

/// `name_key` is the key for the tool's name, on an API that wants it.
pub(in crate::api) fn tool_message(answer: &Answer<'_>, name_key: Option<&'static str>) -> Value {
    let head = [("role", Some("tool".into())), ("tool_call_id", answer.id())];
    let name = name_key.map(|key| (key, Some(replayed_name(answer.call))));
    Value::sparse(head.into_iter().chain(name).chain([("content", Some(answer.pieces.text()))]))
}

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    if media.is_usable_image() {
        return (!media.is_stored()).then_some(MediaSlot::AfterResults(15 * MEGABYTE));
    }
    let is_taken =
        media.is_stored() || (media.bytes().is_some() && media.is_one_of(&["wav", "mp3", "pdf"]));
    is_taken.then_some(MediaSlot::AfterResults(50 * MEGABYTE))
}

pub(in crate::api) fn part(piece: &Piece) -> Value {
    let media = match piece {
        Piece::Text(text) => return text_part(text),
        Piece::Media(media, _) => media,
    };
    match (media.kind(), media.extension()) {
        (MediaKind::Image, _) => {
            let detail = media.detail.clone().map(Value::from);
            let image = Value::sparse([("url", Some(media.url().into())), ("detail", detail)]);
            Value::typed("image_url").with("image_url", image)
        }
        (MediaKind::Audio, Some(format)) if media.bytes().is_some() => {
            let audio = Value::object([("data", media.base64().into()), ("format", format.into())]);
            Value::typed("input_audio").with("input_audio", audio)
        }
        _ => Value::typed("file").with("file", file(media)),
    }
}

/// The fields that give a file's content, which Responses shares.
pub(in crate::api) fn file(media: &Media) -> Value {
    let url = Value::from(media.url());
    match media.origin {
        Origin::FileId(_) => Value::nested("file_id", url),
        Origin::Url(_) => Value::nested("file_url", url),
        Origin::Bytes(_) => {
            let unnamed = format!("file.{}", media.extension().unwrap_or("bin"));
            let name = media.file_name().unwrap_or(&unnamed);
            Value::object([("file_data", url), ("filename", name.into())])
        }
    }
}

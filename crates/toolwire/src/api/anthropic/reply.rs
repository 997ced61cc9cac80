//! Results as `tool_result` blocks, all in one user message.

use crate::api::common::message;
use crate::api::common::reply::{
    Answer, MEGABYTE, MediaContext, MediaSlot, Piece, ResultLayout, Results, text_part,
};
use crate::json::Value;
use crate::result::{Media, MediaKind};

const LAYOUT: ResultLayout = ResultLayout { has_error_flag: true, slot };

pub(super) fn messages(results: &Results<'_>) -> Vec<Value> {
    let (answers, attachments) = results.arrange(&LAYOUT);
    if answers.is_empty() {
        return Vec::new();
    }
    let attached = attachments.unwrap_or_default().parts(part);
    let blocks = answers.iter().map(result_block).chain(attached.items().iter().cloned());
    vec![message("user", Value::array(blocks))]
}

fn result_block(answer: &Answer<'_>) -> Value {
    Value::sparse([
        ("type", Some("tool_result".into())),
        ("tool_use_id", answer.id()),
        ("content", Some(answer.pieces.parts(part))),
        ("is_error", answer.error_flag()),
        ("toolset_name", answer.call.toolset_name().map(Value::from)),
    ])
}

fn slot(media: &Media, context: MediaContext) -> Option<MediaSlot> {
    let most_bytes = if media.is_stored() {
        return None;
    } else if media.is_usable_image() && context.earlier < 20 && media.longest_side() <= 8000 {
        // Past 20 images, only small ones are taken.
        3_750_000
    } else if media.is_one_of(&["pdf"]) {
        22 * MEGABYTE
    } else {
        return None;
    };
    // A result that is marked as an error may hold only text.
    Some(if context.is_error {
        MediaSlot::AfterResults(most_bytes)
    } else {
        MediaSlot::InResult(most_bytes)
    })
}

fn part(piece: &Piece) -> Value {
    let media = match piece {
        Piece::Text(text) => return text_part(text),
        Piece::Media(media, _) => media,
    };
    let source = match media.bytes() {
        Some(_) => Value::typed("base64")
            .with("media_type", media.media_type.clone().into())
            .with("data", media.base64().into()),
        None => Value::typed("url").with("url", media.url().into()),
    };
    Value::typed(if media.kind() == MediaKind::Image { "image" } else { "document" })
        .with("source", source)
}

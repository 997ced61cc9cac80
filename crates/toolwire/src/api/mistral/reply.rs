//! Results as `tool` messages. Media follows in a user message, after a filler turn.

use crate::api::common::message;
use crate::api::common::reply::{
    FILLER, MEGABYTE, MediaContext, MediaSlot, Piece, ResultLayout, Results, text_part,
};
use crate::api::openai_chat::reply::tool_message;
use crate::json::Value;
use crate::result::{Media, MediaKind};

const LAYOUT: ResultLayout = ResultLayout { has_error_flag: false, slot };

pub(super) fn messages(results: &Results<'_>) -> Vec<Value> {
    let (answers, attachments) = results.arrange(&LAYOUT);
    let attached = attachments
        .map(|pieces| [message("assistant", FILLER), message("user", pieces.parts(part))]);
    let results = answers.iter().map(|answer| tool_message(answer, Some("name")));
    results.chain(attached.into_iter().flatten()).collect()
}

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    let is_taken = !media.is_stored() && (media.is_usable_image() || media.is_one_of(&["pdf"]));
    is_taken.then_some(MediaSlot::AfterResults(10 * MEGABYTE))
}

fn part(piece: &Piece) -> Value {
    match piece {
        Piece::Text(text) => text_part(text),
        Piece::Media(media, _) => {
            let key = if media.kind() == MediaKind::Image { "image_url" } else { "document_url" };
            Value::typed(key).with(key, media.url().into())
        }
    }
}

//! Results as `tool` messages. Images follow in a user message.

use crate::api::common::message;
use crate::api::common::reply::{MEGABYTE, MediaContext, MediaSlot, ResultLayout, Results};
use crate::api::openai_chat::reply::{part, tool_message};
use crate::json::Value;
use crate::result::Media;

const LAYOUT: ResultLayout = ResultLayout { has_error_flag: false, slot };

pub(super) fn messages(results: &Results<'_>) -> Vec<Value> {
    let (answers, attachments) = results.arrange(&LAYOUT);
    let attached = attachments.map(|pieces| message("user", pieces.parts(part)));
    answers.iter().map(|answer| tool_message(answer, None)).chain(attached).collect()
}

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    let is_taken = media.is_usable_image() && !media.is_stored();
    is_taken.then_some(MediaSlot::AfterResults(15 * MEGABYTE))
}

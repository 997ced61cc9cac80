//! Results as `tool` messages. Images follow in a user message.

use crate::api::common::message;
use crate::api::common::reply::{MediaContext, MediaSlot, ResultLayout, Results};
use crate::api::openai_chat::reply::tool_message;
use crate::json::Value;
use crate::result::Media;

const LAYOUT: ResultLayout = ResultLayout { has_error_flag: false, slot };

pub(super) fn messages(results: &Results<'_>) -> Vec<Value> {
    let (answers, attachments) = results.arrange(&LAYOUT);
    let attached = attachments.map(|pieces| {
        let images = Value::array(pieces.media().map(|media| media.base64().into()));
        message("user", pieces.text()).with("images", images)
    });
    answers.iter().map(|answer| tool_message(answer, Some("tool_name"))).chain(attached).collect()
}

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    media.bytes()?;
    media.is_one_of(&["png", "jpeg", "webp"]).then_some(MediaSlot::AfterResults(usize::MAX))
}

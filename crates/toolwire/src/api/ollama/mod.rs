//! Ollama's `/api/chat`. Its messages are nearly chat's.

mod answer;
mod request;

use super::common::results::{MediaContext, MediaSlot};
use super::common::{ResultKey, Rules};
use super::openai_chat::{self, turn::Messages};
use crate::conversation::ArgumentForm;
use crate::result::Media;

pub(super) struct Ollama;

const MESSAGES: Messages =
    Messages { media: None, name_key: "tool_name", reasoning_key: "thinking" };

const RULES: Rules = Rules {
    arguments: ArgumentForm::Value,
    has_signatures: false,
    result_key: ResultKey::Order,
    names_results: true,
    slot,
    ..openai_chat::RULES
};

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    let is_taken = media.is_inline() && media.is_one_of(&["png", "jpeg", "webp"]);
    is_taken.then_some(MediaSlot::AfterResults(usize::MAX))
}

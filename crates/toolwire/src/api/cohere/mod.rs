//! Cohere's Chat v2. Its messages are nearly chat's.

mod answer;
mod request;

use super::common::Rules;
use super::common::results::{MEGABYTE, MediaContext, MediaSlot};
use super::openai_chat::turn::{self, Messages};
use crate::result::Media;

pub(super) struct Cohere;

const MESSAGES: Messages = Messages { reasoning_key: "tool_plan", ..turn::MESSAGES };

const RULES: Rules = Rules { has_signatures: false, slot, ..super::openai_chat::RULES };

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    let is_taken = media.is_usable_image() && !media.is_stored();
    is_taken.then_some(MediaSlot::AfterResults(15 * MEGABYTE))
}

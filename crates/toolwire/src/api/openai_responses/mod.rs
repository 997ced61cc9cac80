//! OpenAI's Responses.

mod answer;
mod read_stream;
mod request;
mod turn;
mod write_stream;

use super::common::results::{MEGABYTE, MediaContext, MediaSlot};
use super::common::{Attachments, IdRule, Placement, ResultKey, Rules};
use crate::conversation::ArgumentForm;
use crate::result::Media;

pub(super) struct OpenAiResponses;

const RULES: Rules = Rules {
    ids: IdRule { longest: 64, ..IdRule::ANY },
    names: ("", 128),
    arguments: ArgumentForm::Text,
    may_omit_arguments: false,
    has_signatures: false,
    placement: Placement::Items,
    result_key: ResultKey::Id,
    names_results: false,
    has_error_flag: false,
    slot,
    attachments: Attachments::NextTurn,
};

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    if media.is_usable_image() {
        return Some(MediaSlot::InResult(15 * MEGABYTE));
    }
    let is_taken = !media.is_inline()
        || media.is_one_of(&["pdf", "wav", "mp3"])
        || (media.is_one_of(&["txt"]) && media.name.is_some());
    is_taken.then_some(MediaSlot::InResult(50 * MEGABYTE))
}

//! Anthropic's Messages.

mod answer;
mod request;
mod stream;
mod turn;

use super::common::results::{MEGABYTE, MediaContext, MediaSlot};
use super::common::{Attachments, IdRule, Placement, ResultKey, Rules};
use crate::conversation::ArgumentForm;
use crate::result::Media;

pub(super) use request::{read_thinking, thinking_fields, with_budget};

pub(super) struct Anthropic;

const RULES: Rules = Rules {
    ids: IdRule { punctuation: Some("_-"), longest: usize::MAX, is_unique: true },
    names: ("", 128),
    arguments: ArgumentForm::Value,
    may_omit_arguments: false,
    has_signatures: false,
    placement: Placement::Blocks { results_first: true, alternates: false },
    result_key: ResultKey::Id,
    names_results: false,
    has_error_flag: true,
    slot,
    attachments: Attachments::SameTurn,
};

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

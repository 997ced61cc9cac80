//! Gemini's Interactions.

mod answer;
mod request;
mod turn;

use super::common::results::{MEGABYTE, MediaContext, MediaSlot};
use super::common::{Attachments, IdRule, Placement, ResultKey, Rules};
use crate::conversation::ArgumentForm;
use crate::result::{Media, MediaKind};

pub(super) struct GeminiInteractions;

const RULES: Rules = Rules {
    ids: IdRule::ANY,
    names: (".:", 128),
    arguments: ArgumentForm::Value,
    may_omit_arguments: false,
    has_signatures: false,
    placement: Placement::Items,
    result_key: ResultKey::Id,
    names_results: true,
    has_error_flag: true,
    slot,
    attachments: Attachments::NextTurn,
};

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    let is_taken = media.is_common_image()
        || media.is_one_of(&["pdf"])
        || matches!(media.kind(), MediaKind::Audio | MediaKind::Video);
    (is_taken && media.is_inline()).then_some(MediaSlot::InResult(50 * MEGABYTE))
}

//! Gemini's `generateContent`. A request may spell each key in camel case or in snake case.

mod answer;
mod pieces;
mod request;
mod stream;
mod turn;

pub(super) use answer::error_body;

use super::common::results::{MEGABYTE, MediaContext, MediaSlot};
use super::common::{Attachments, IdRule, Placement, ResultKey, Rules};
use crate::conversation::ArgumentForm;
use crate::result::{Media, MediaKind};

pub(super) struct Gemini;

const RULES: Rules = Rules {
    ids: IdRule::ANY,
    names: (".:", 128),
    arguments: ArgumentForm::Value,
    may_omit_arguments: true,
    has_signatures: true,
    placement: Placement::Blocks { results_first: false, alternates: false },
    result_key: ResultKey::Name,
    names_results: true,
    has_error_flag: true,
    slot,
    attachments: Attachments::NextTurn,
};

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    if !media.is_inline() {
        return None;
    }
    if media.is_one_of(&["png", "jpeg", "webp", "pdf"]) {
        return Some(MediaSlot::InResult(50 * MEGABYTE));
    }
    matches!(media.kind(), MediaKind::Audio | MediaKind::Video)
        .then_some(MediaSlot::AfterResults(50 * MEGABYTE))
}

//! OpenAI's Chat Completions, and the many servers that copy it.

pub(super) mod answer;
pub(super) mod request;
pub(super) mod stream;
pub(super) mod turn;

use turn::Messages;

use crate::api::common::request::Places;
use crate::api::common::results::{MEGABYTE, MediaContext, MediaSlot};
use crate::api::common::{Attachments, IdRule, Placement, ResultKey, Rules};
use crate::conversation::ArgumentForm;
use crate::result::Media;

/// Chat as one maker has it.
pub(super) struct Chat {
    pub(super) rules: &'static Rules,
    pub(super) places: &'static Places,
    pub(super) messages: Messages,
}

pub(super) static OPENAI: Chat =
    Chat { rules: &RULES, places: &request::PLACES, messages: turn::MESSAGES };

pub(super) const RULES: Rules = Rules {
    ids: IdRule::ANY,
    // Many servers behind this API take more in a name than OpenAI does.
    names: (".:/", 128),
    arguments: ArgumentForm::Text,
    may_omit_arguments: false,
    has_signatures: true,
    placement: Placement::Messages,
    result_key: ResultKey::Id,
    names_results: false,
    has_error_flag: false,
    slot,
    attachments: Attachments::NextTurn,
};

/// A result takes only text.
fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    if media.is_usable_image() {
        return (!media.is_stored()).then_some(MediaSlot::AfterResults(15 * MEGABYTE));
    }
    let is_taken =
        media.is_stored() || (media.is_inline() && media.is_one_of(&["wav", "mp3", "pdf"]));
    is_taken.then_some(MediaSlot::AfterResults(50 * MEGABYTE))
}

//! Amazon Bedrock's Converse.

mod answer;
mod request;
mod turn;

use super::common::results::{MediaContext, MediaSlot};
use super::common::{Attachments, IdRule, Placement, ResultKey, Rules};
use crate::conversation::ArgumentForm;
use crate::result::Media;

pub(super) struct Bedrock;

const RULES: Rules = Rules {
    ids: IdRule { punctuation: Some("_.:-"), longest: 64, is_unique: true },
    names: ("", 64),
    arguments: ArgumentForm::Value,
    may_omit_arguments: false,
    has_signatures: false,
    placement: Placement::Blocks { results_first: true, alternates: true },
    result_key: ResultKey::Id,
    names_results: false,
    has_error_flag: true,
    slot,
    attachments: Attachments::AfterFiller,
};

fn slot(media: &Media, context: MediaContext) -> Option<MediaSlot> {
    if !media.is_inline() {
        return None;
    }
    let most_bytes =
        if media.is_common_image() && context.earlier < 20 && media.longest_side() <= 8000 {
            3_750_000
        } else if media.is_one_of(&["pdf", "doc", "docx", "xls", "xlsx"]) && context.earlier < 5 {
            4_500_000
        } else {
            return None;
        };
    Some(if context.is_error {
        MediaSlot::AfterResults(most_bytes)
    } else {
        MediaSlot::InResult(most_bytes)
    })
}

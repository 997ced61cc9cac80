//! Rewriting a whole request, which differs from OpenAI's only in what may follow results.

use crate::api::common::message;
use crate::api::common::rewrite::{HistoryLayout, Rewriting};
use crate::api::openai_chat::rewrite as chat;

pub(super) const REWRITING: Rewriting = Rewriting {
    history: HistoryLayout {
        media: &["image_url", "document_url", "input_audio"],
        filler: Some(|| message("assistant", "I have read the results.")),
        ..chat::HISTORY
    },
    ..chat::REWRITING
};

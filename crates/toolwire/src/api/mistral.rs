//! Mistral's chat completions, which differ from OpenAI's in how results and media are sent.

use super::common::request::Places;
use super::common::results::{MEGABYTE, MediaContext, MediaSlot};
use super::common::{Attachments, Rules};
use super::openai_chat::request::PLACES;
use super::openai_chat::turn::{MESSAGES, Messages};
use super::openai_chat::{Chat, RULES};
use crate::conversation::Setting;
use crate::json::Value;
use crate::result::{Media, MediaKind};

pub(super) static MISTRAL: Chat = Chat {
    rules: &Rules { names_results: true, slot, attachments: Attachments::AfterFiller, ..RULES },
    places: &Places {
        settings: &[
            (Setting::OutputTokens, "max_tokens"),
            (Setting::Temperature, "temperature"),
            (Setting::TopP, "top_p"),
            (Setting::Seed, "random_seed"),
            (Setting::PresencePenalty, "presence_penalty"),
            (Setting::FrequencyPenalty, "frequency_penalty"),
            (Setting::Stops, "stop"),
        ],
        ..PLACES
    },
    messages: Messages { media: Some(write_media), ..MESSAGES },
};

fn slot(media: &Media, _: MediaContext) -> Option<MediaSlot> {
    let is_taken = !media.is_stored() && (media.is_usable_image() || media.is_one_of(&["pdf"]));
    is_taken.then_some(MediaSlot::AfterResults(10 * MEGABYTE))
}

fn write_media(media: &Media) -> Value {
    let key = if media.kind() == MediaKind::Image { "image_url" } else { "document_url" };
    Value::typed(key).with(key, media.url().into())
}

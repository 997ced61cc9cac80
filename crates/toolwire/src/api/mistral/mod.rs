//! Mistral's chat completions, which differ from OpenAI's only in how results are sent.

mod reply;
mod rewrite;

use super::Protocol;
use super::common::reply::{ResultKey, Results};
use super::common::request::RequestFormat;
use super::common::response::ResponseFormat;
use super::common::rewrite::Rewriting;
use super::openai_chat::OpenAiChat;
use crate::json::Value;

pub(super) struct Mistral;

impl Protocol for Mistral {
    fn requests(&self) -> &dyn RequestFormat {
        &OpenAiChat
    }

    fn responses(&self) -> Option<&dyn ResponseFormat> {
        Some(&OpenAiChat)
    }

    fn result_key(&self) -> ResultKey {
        ResultKey::Id
    }

    fn reply(&self, results: &Results<'_>) -> Vec<Value> {
        reply::messages(results)
    }

    fn rewriting(&self) -> Option<&'static Rewriting> {
        Some(&rewrite::REWRITING)
    }
}

//! OpenAI's Chat Completions, and the many servers that copy it.

pub(super) mod reply;
mod request;
pub(super) mod response;
pub(super) mod rewrite;
pub(super) mod stream;
pub(super) mod text;

use super::Protocol;
use super::common::reply::{ResultKey, Results};
use super::common::request::RequestFormat;
use super::common::response::ResponseFormat;
use super::common::rewrite::Rewriting;
use crate::json::Value;

pub(super) struct OpenAiChat;

impl Protocol for OpenAiChat {
    fn requests(&self) -> &dyn RequestFormat {
        self
    }

    fn responses(&self) -> Option<&dyn ResponseFormat> {
        Some(self)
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

//! OpenAI's Responses.

mod reply;
mod request;
mod response;
mod rewrite;
mod stream;
mod text;

use super::Protocol;
use super::common::reply::{ResultKey, Results};
use super::common::request::RequestFormat;
use super::common::response::ResponseFormat;
use super::common::rewrite::Rewriting;
use crate::json::Value;

pub(super) struct OpenAiResponses;

impl Protocol for OpenAiResponses {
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

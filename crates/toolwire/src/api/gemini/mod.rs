//! Gemini's `generateContent`.

mod reply;
mod request;
mod response;
pub(super) mod rewrite;
mod stream;
mod text;

use super::Protocol;
use super::common::reply::{ResultKey, Results};
use super::common::request::RequestFormat;
use super::common::response::ResponseFormat;
use super::common::rewrite::Rewriting;
use crate::json::Value;

pub(super) struct Gemini;

impl Protocol for Gemini {
    fn requests(&self) -> &dyn RequestFormat {
        self
    }

    fn responses(&self) -> Option<&dyn ResponseFormat> {
        Some(self)
    }

    fn result_key(&self) -> ResultKey {
        ResultKey::Name
    }

    fn reply(&self, results: &Results<'_>) -> Vec<Value> {
        reply::messages(results)
    }

    fn rewriting(&self) -> Option<&'static Rewriting> {
        Some(&rewrite::REWRITING)
    }
}

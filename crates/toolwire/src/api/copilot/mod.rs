//! The GitHub Copilot SDK. A tool may answer in its form too, so its results are in
//! [`result`](crate::result).

mod request;

use super::Protocol;
use super::common::reply::{ResultKey, Results};
use super::common::request::RequestFormat;
use super::common::response::ResponseFormat;
use super::common::rewrite::Rewriting;
use crate::json::Value;

pub(super) struct Copilot;

impl Protocol for Copilot {
    fn requests(&self) -> &dyn RequestFormat {
        self
    }

    fn responses(&self) -> Option<&dyn ResponseFormat> {
        None
    }

    fn result_key(&self) -> ResultKey {
        ResultKey::Order
    }

    fn reply(&self, results: &Results<'_>) -> Vec<Value> {
        results.each().map(|(_, result)| result.to_copilot().0).collect()
    }

    fn rewriting(&self) -> Option<&'static Rewriting> {
        None
    }
}

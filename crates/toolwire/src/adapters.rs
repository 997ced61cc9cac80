//! Helpers that toolwire's own command, proxy and bindings share, so that none of them needs logic
//! of its own.
//!
//! This is not part of the API, and may change in any release.

use crate::api::common::reply::ResultKey;
pub use crate::api::framing::{Frame, SseDecoder};
use crate::api::{Api, Call};
pub use crate::diagnostics::ErrorRow;
use crate::json::{Json, Value};
use crate::result::ToolResult;
use crate::run::{PendingCall, Permission};
pub use crate::source::is_wide_text;

/// A call as `{"id", "name", "arguments"}`, with its arguments in the form that the API sent.
pub fn call_row(api: Api, call: &Call) -> Json {
    let is_text = api.responses().is_ok_and(|format| format.has_text_arguments());
    let parsed = (!is_text).then(|| call.arguments().parse::<Json>().ok()).flatten();
    let object = parsed.map(|json| json.0).filter(|value| value.as_object().is_some());
    Json(Value::sparse([
        ("id", Some(call.id_value())),
        ("name", Some(call.name().into())),
        ("arguments", object.or_else(|| Some(call.arguments().into()))),
        ("incomplete", (!call.is_complete()).then(|| true.into())),
        ("custom", call.is_custom().then(|| true.into())),
        ("namespace", call.namespace().map(Value::from)),
        ("caller", call.caller().map(|caller| caller.0.clone())),
        ("toolset_name", call.toolset_name().map(Value::from)),
    ]))
}

/// The call's field (`id` or `name`) that a result in this API must repeat, if the call lacks it.
pub fn missing_for_reply(api: Api, call: &Call) -> Option<&'static str> {
    match api.protocol().result_key() {
        ResultKey::Id => call.id().is_none().then_some("id"),
        ResultKey::Name => call.name().is_empty().then_some("name"),
        ResultKey::Order => None,
    }
}

/// Like [`ToolResult::from_error`], for an error that comes back from another language as only its
/// code and its feedback text.
pub fn refusal(code: &str, feedback: &str) -> ToolResult {
    ToolResult::refusal(code, feedback)
}

/// Whether a permission hook in another language must be asked about this call.
pub fn needs_permission(call: &PendingCall) -> bool {
    call.needs_permission()
}

/// Like [`PendingCall::refusal`], given the answer of a permission hook in another language.
pub fn refusal_after(call: &PendingCall, answer: Permission) -> Option<ToolResult> {
    call.refusal_after(Ok(answer))
}

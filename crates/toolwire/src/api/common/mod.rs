//! What all APIs share: the traits that each implements, and the code that is written once on top
//! of them.

pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod response;
pub(crate) mod rewrite;
pub(crate) mod stream;

use crate::json::Value;

/// `{"role": role, "content": content}`
pub(crate) fn message(role: &'static str, content: impl Into<Value>) -> Value {
    Value::object([("role", role.into()), ("content", content.into())])
}

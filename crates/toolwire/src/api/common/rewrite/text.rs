//! What it takes to turn an answer's text into calls, and a request's tools and calls into text.

use crate::api::Call;
use crate::json::Value;

pub(crate) struct TextLayout {
    /// The paths from a body or an event to a field of reasoning, in which a call may be left.
    pub(crate) reasoning: &'static [&'static str],
    /// Whether an item on the way to some text holds reasoning.
    pub(crate) is_reasoning: fn(&Value) -> bool,
    /// Whether an event opens a block of text.
    pub(crate) opens_block: fn(&Value) -> bool,
    /// Whether an event ends a block. It may repeat the block's text.
    pub(crate) ends_block: fn(&Value) -> bool,
    /// An event like this one of text, with only this text.
    pub(crate) text_event: fn(&Value, &str) -> Value,
    /// A call as a whole answer has it, with these arguments.
    pub(crate) call_item: fn(&Call, Value) -> Value,
    /// What the events of a call at this index are made from, given the stream's latest event.
    pub(crate) call_start: fn(&Value, Value) -> Value,
    /// One of a body's alternative answers, with these calls after its own.
    pub(crate) add_calls: fn(&Value, Vec<Value>) -> Value,
    /// The paths from a body or an event to its reason to end, and the reason that announces calls.
    pub(crate) reason: (&'static [&'static str], &'static str),
    /// The model's entry of a history with this text.
    pub(crate) model_entry: fn(&str) -> Value,
    /// The key under which an entry has its text or its parts.
    pub(crate) content: &'static str,
    /// The path to a request's stop sequences.
    pub(crate) stops: Option<&'static str>,
    /// The paths to all that a request says about the form of the answer.
    pub(crate) formats: &'static [&'static str],
}

/// The holder with more items in its list at this path.
pub(crate) fn appended(holder: &Value, path: &str, items: Vec<Value>) -> Value {
    holder.with_path(
        path,
        Value::array(holder.at_path(path).one_or_many().iter().cloned().chain(items)),
    )
}

//! Where an answer has its calls and its text, and how a stream's events are written.

use super::TextPaths;
use crate::api::common::response::ResponseFormat;
use crate::api::common::stream::{StreamedCall, index};
use crate::api::framing::Framing;
use crate::json::Value;

pub(crate) struct AnswerLayout {
    /// The key under which a body or an event lists alternative answers, each with an `index`.
    pub(crate) alternatives: Option<&'static str>,
    /// The path from one answer to the entries that it adds to the history.
    pub(crate) entries: &'static str,
    /// The paths from one answer to its text.
    pub(crate) texts: &'static [&'static str],
    /// The paths from an event to a piece of the text, or to a copy of all of it.
    pub(crate) event_texts: &'static [&'static str],
    /// Whether an item on the way to some text holds reasoning, or else no part of the answer.
    pub(crate) is_aside: fn(&Value) -> bool,
    /// The path from an event to a copy of the whole body.
    pub(crate) body_in_event: Option<&'static str>,
    /// The fields of the request that a body repeats.
    pub(crate) echoes: &'static [&'static str],
    /// The paths from a body or an event to a reason that announces calls, and the reason to give
    /// when no call is left.
    pub(crate) stop_for_calls: (&'static [&'static str], &'static str),
    /// The framing of an error that comes before the provider's first byte.
    pub(crate) framing: Framing,
    pub(crate) order: CallOrder,
    /// Whether an event opens a stream, and so must come only once.
    pub(crate) is_opening: fn(&Value) -> bool,
    /// Whether a hidden attempt would break the conversation. It is given the request with the
    /// model's turn appended, and whether the answer is streamed.
    pub(crate) forbids_retry: fn(&Value, bool) -> bool,
    /// The paths from an event to the index of its block.
    pub(crate) block_indexes: &'static [&'static str],
    /// The paths from an event to what clients would join if a later attempt said it again.
    pub(crate) said_once: &'static [&'static str],
}

impl AnswerLayout {
    pub(crate) fn body_text(&self) -> TextPaths {
        TextPaths { paths: self.texts, is_aside: self.is_aside }
    }

    pub(crate) fn event_text(&self) -> TextPaths {
        TextPaths { paths: self.event_texts, is_aside: self.is_aside }
    }

    pub(crate) fn block_index(&self, event: &Value) -> Option<usize> {
        self.block_indexes.iter().find_map(|path| event.at_path(path).as_count())
    }

    /// Whether a body has a place with entries, even if that is empty.
    pub(crate) fn has_entries(&self, body: &Value) -> bool {
        let answers = self.alternatives.map_or(std::slice::from_ref(body), |key| body[key].items());
        answers
            .iter()
            .any(|answer| answer.at_path(self.entries.trim_end_matches(".*")).is_container())
    }

    /// Whether a first payload is a whole response. On some APIs that looks like a stream's only
    /// event, so it also counts that no other payload follows.
    pub(crate) fn is_whole(
        &self,
        format: &dyn ResponseFormat,
        payload: &Value,
        is_last: bool,
    ) -> bool {
        format.is_body(payload)
            || (is_last && self.body_in_event.is_none() && self.has_entries(payload))
    }

    pub(crate) fn map_alternatives(&self, body: &Value, map: impl FnMut(&Value) -> Value) -> Value {
        body.mapped(&self.alternatives.map(|key| format!("{key}.*")).unwrap_or_default(), map)
    }

    /// For each alternative answer in a payload: its index, the payload with only that answer, and the
    /// same as if it were the first answer, which is the one that the API's reader follows.
    pub(crate) fn by_alternative(&self, payload: &Value) -> Vec<(usize, Value, Value)> {
        let key = self.alternatives.unwrap_or_default();
        let answers = payload[key].items();
        if answers.len() <= 1 && index(&payload[key][0]["index"]) == 0 {
            return vec![(0, payload.clone(), payload.clone())];
        }
        let alone = |answer: Value| payload.with(key, Value::array([answer]));
        let part = |answer: &Value| {
            (
                index(&answer["index"]),
                alone(answer.clone()),
                alone(answer.with("index", Value::integer(0))),
            )
        };
        answers.iter().map(part).collect()
    }
}

/// Where a stream's calls stand among its other content.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallOrder {
    /// In one sequence, which clients rebuild from the order of the events.
    Interleaved,
    /// In a list of their own.
    Apart,
    /// In a list of their own, which some servers add to even after they have named a reason to end.
    UntilDone,
}

pub(crate) trait EventWriter: Sync {
    /// A streamed call in the form that a whole answer has.
    fn item(&self, call: &StreamedCall) -> Value;

    /// What an event with a piece of a call says beside that.
    fn split(&self, event: &Value) -> Split;

    /// The events that send a whole call.
    fn call(&self, call: &SentCall<'_>) -> Vec<Value>;

    /// Text that stands in a call's place: its item for a whole answer, and its events. `None`
    /// where arguments are text, and the call itself can carry the words. An item that is a string
    /// is added to the message's `content`.
    fn notice(&self, call: &SentCall<'_>, text: &str) -> Option<(Value, Vec<Value>)>;

    /// An event that adds nothing to the stream that began with `first`.
    fn keep_alive(&self, first: &Value) -> Option<Value>;

    /// The body of an error with this HTTP status.
    fn error_body(&self, status: u16, message: &str) -> Value;

    /// The event that ends a stream with an error.
    fn error_event(&self, status: u16, message: &str) -> Value;
}

/// An event without its calls, as two events.
#[derive(Default)]
pub(crate) struct Split {
    /// Its other content, if it has any.
    pub(crate) content: Option<Value>,
    /// Its reason to end and its usage, if it ends the answer.
    pub(crate) ending: Option<Value>,
}

/// A call that is ready to be sent.
pub(crate) struct SentCall<'a> {
    /// Its index as the API's reader gave it.
    pub(crate) index: usize,
    /// How many calls were sent before it.
    pub(crate) number: usize,
    pub(crate) item: &'a Value,
    pub(crate) arguments: &'a str,
    /// The first of each kind among the events that brought it. New events are made from these, so
    /// that they keep unknown fields.
    pub(crate) seen: &'a [Value],
}

impl SentCall<'_> {
    /// The event that announced it.
    pub(crate) fn start(&self) -> Value {
        self.seen.first().cloned().unwrap_or_else(Value::empty_object)
    }

    /// Its event of this kind or, if none came, one with only the `shared` keys of its first event.
    pub(crate) fn event(&self, key: &str, kind: &str, shared: &[&str]) -> Value {
        let seen = self.seen.iter().find(|event| event[key].text() == kind).cloned();
        seen.unwrap_or_else(|| Value::nested(key, kind).joined(&self.start().only(shared)))
    }
}

/// The name of a server-sent event with this payload, on an API that names them.
pub(crate) fn event_name(event: &Value) -> Option<&str> {
    event["type"].as_str().or(event["event_type"].as_str())
}

//! The few things that happen in a stream, whichever API it is of.
//!
//! Events say what the server sent, with its mistakes. [`Calls`](super::Calls) puts those right.

use super::StreamedCall;
use crate::api::common::response::Body;
use crate::diagnostics::Error;
use crate::json::Value;

/// Reads one stream of an API. It turns each payload into events, and keeps whatever is no call.
pub(crate) trait StreamReader: Send + Sync {
    fn events(&mut self, payload: &Value, events: &mut Vec<Event>) -> Result<(), Error>;

    /// The body that the stream adds up to with these calls, if it has come to its end.
    fn body(&self, calls: Vec<StreamedCall>, saw_done: bool) -> Option<Body>;
}

#[derive(Clone, Debug)]
pub(crate) enum Event {
    /// More of the answer's text.
    Text(String),
    /// A call is announced. Some servers announce one call again with each piece.
    CallStart(CallPiece),
    /// More of a call, mostly of its arguments.
    Arguments(CallPiece),
    /// The call at this index is whole. An API that then repeats it gives that copy.
    CallEnd { index: usize, copy: Option<CallPiece> },
    /// Something about a call that adds nothing to it.
    OfCall,
    /// A block of content that is no call begins.
    BlockStart,
    /// Another model takes over the answer, so the calls so far must not run.
    Takeover,
    /// The provider has said why the answer ends.
    End,
    /// Content that is neither the answer's text nor a call, such as reasoning.
    Other,
}

/// What one event says about a call. Whatever it does not say is null.
#[derive(Clone, Debug)]
pub(crate) struct CallPiece {
    /// Where the call stands in the answer. Some servers leave that out, or get it wrong.
    pub(crate) index: Option<usize>,
    pub(crate) id: Value,
    pub(crate) name: Value,
    /// A piece of text, or a value that the provider has parsed.
    pub(crate) arguments: Value,
    /// The API's own object for the call, with null in place of its arguments.
    pub(crate) fields: Value,
}

impl CallPiece {
    /// For an API whose object for a call has `name` and these two keys.
    pub(crate) fn of(index: usize, item: &Value, id: &str, arguments: &'static str) -> Self {
        Self {
            index: Some(index),
            id: item[id].clone(),
            name: item["name"].clone(),
            arguments: item[arguments].clone(),
            fields: item.blanked(arguments),
        }
    }

    pub(crate) fn arguments(index: usize, arguments: &Value) -> Self {
        Self { arguments: arguments.clone(), ..Self::of(index, &Value::NULL, "", "") }
    }
}

impl Event {
    pub(crate) fn text(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| Self::Text(text.to_owned()))
    }

    pub(crate) fn is_about_call(&self) -> bool {
        matches!(
            self,
            Self::CallStart(_) | Self::Arguments(_) | Self::CallEnd { .. } | Self::OfCall
        )
    }

    pub(crate) fn is_end(&self) -> bool {
        matches!(self, Self::End)
    }

    pub(crate) fn call_end(index: usize) -> Self {
        Self::CallEnd { index, copy: None }
    }
}

/// An event's index. A stream with only one block may leave it out.
pub(crate) fn index(value: &Value) -> usize {
    value.as_count().unwrap_or_default()
}

//! Reads and writes an answer, whole or streamed.
//!
//! ```text
//! bytes ─decoder─▶ payloads ─reader─▶ events ─writer─▶ payloads ─encoder─▶ bytes
//!                            ├ the API's own, which tells a sink what a payload says
//!                            ├ calls, which puts their pieces together
//!                            └ order, which holds them until it is known whether they may run
//! ```

mod accumulator;
mod calls;
mod decoder;
mod encoder;
mod errors;
mod numbering;
mod order;
mod positions;
mod reader;
mod reasons;
mod sink;
mod usage;
mod writer;

pub(crate) use accumulator::Accumulator;
pub(crate) use calls::{CallPiece, Calls, StreamedCall};
pub(crate) use decoder::{Decoded, Decoder};
pub(crate) use encoder::Encoder;
pub(crate) use errors::{
    explained, failure_in, failure_of_response, place_of_tool, read_failure, type_in_headers,
};
pub(crate) use numbering::Numbering;
pub(crate) use positions::{Positions, index};
pub(crate) use reader::Reader;
pub(crate) use reasons::{ReasonWords, is_pending, read_reason};
pub(crate) use sink::Sink;
pub(crate) use usage::UsageLayout;
pub(crate) use writer::{Run, Writer, Written, seen_or_new};

use crate::api::framing::Framing;
use crate::conversation::{Answer, EventKind, Failure, Node, Part, Reason};
use crate::diagnostics::Error;
use crate::json::Value;

pub(crate) trait AnswerFormat: Sync {
    fn answer_layout(&self) -> &'static AnswerLayout;

    /// Whether a first payload is a whole body. `is_bare` says that it is plain JSON, and
    /// `is_alone` that the client has also asked for no stream.
    fn is_body(&self, payload: &Value, is_bare: bool, is_alone: bool) -> bool;

    fn read_body(&self, body: &Value, sink: &mut Sink) -> Result<(), Error>;

    /// The body with this answer. It is null for an answer from another API.
    fn write_body(&self, answer: &Answer, body: &Value) -> Value;

    /// One block or item of an answer.
    fn read_part(&self, item: &Value) -> Part;

    fn read_call(&self, call: &StreamedCall) -> Node<Part>;

    /// Starts to read the answer with this index, among the alternatives of a stream.
    fn stream_reader(&self, alternative: usize) -> Box<dyn StreamReader>;

    fn stream_writer(&self) -> Box<dyn StreamWriter>;

    /// The entries that an answer adds to a history, without what the provider refuses to take back.
    fn replay(&self, parts: Vec<Node<Part>>, reason: &Reason) -> Vec<Value>;

    fn error_body(&self, failure: &Failure) -> Value;
}

pub(crate) trait StreamReader: Send + Sync {
    fn read(&mut self, payload: &Value, sink: &mut Sink) -> Result<(), Error>;

    /// Says what only the end of the stream tells.
    fn end(&mut self, saw_done: bool, sink: &mut Sink);
}

/// `sent` is the client's answer so far, with the events in question.
pub(crate) trait StreamWriter: Send + Sync {
    /// A payload of this API that says only what these events of it say now, or `None` if that is
    /// nothing. If that is what it said, the result [`is`](Value::is) the payload.
    fn patch(&mut self, payload: &Value, run: &Run<'_>, sent: &Answer) -> Option<Value>;

    /// The payloads for an event that has none.
    fn write(&mut self, event: &EventKind, sent: &Answer) -> Vec<Value>;

    /// From here on, the provider's own indexes do not fit.
    fn renumber(&mut self);

    /// A payload that adds nothing.
    fn keep_alive(&mut self, sent: &Answer) -> Option<Value>;
}

pub(crate) struct AnswerLayout {
    /// The key under which a payload lists alternative answers, each with an `index`.
    pub(crate) alternatives: Option<&'static str>,
    pub(crate) order: CallOrder,
    /// The keys under which a call has its arguments.
    pub(crate) argument_keys: &'static [&'static str],
    pub(crate) call_form: CallForm,
    pub(crate) usage: UsageLayout,
    pub(crate) reasons: ReasonWords,
    /// The fields of the request that a body repeats, and the key of that body in an event.
    pub(crate) echoes: (&'static [&'static str], &'static str),
    pub(crate) framing: Framing,
}

/// How a stream sends a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallForm {
    Whole,
    /// With a start, deltas and an end.
    Pieces,
    Either,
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

impl AnswerLayout {
    /// A payload with several answers as one payload for each, with its index. It is `Err` with the
    /// index for a payload that has at most one.
    pub(crate) fn split(&self, payload: &Value) -> Result<Vec<(usize, Value)>, usize> {
        let key = self.alternatives.ok_or(0_usize)?;
        let alone = |answer: &Value| payload.with(key, Value::array([answer.clone()]));
        match payload[key].items() {
            [] => Err(0),
            [only] => Err(index(&only["index"])),
            several => Ok(several.iter().map(|one| (index(&one["index"]), alone(one))).collect()),
        }
    }

    /// The reverse of [`split`](Self::split), for whole bodies.
    pub(crate) fn join(&self, body: &Value, parts: &[Value]) -> Value {
        let key = self.alternatives.unwrap_or_default();
        body.listing(key, parts.iter().map(|part| part[key][0].clone()).collect())
    }

    /// Whether bytes that cannot be read have the key for a call's arguments.
    pub(crate) fn may_have_call(&self, bytes: &[u8]) -> bool {
        let has =
            |key: &&str| memchr::memmem::find(bytes, format!("\"{key}\"").as_bytes()).is_some();
        self.argument_keys.iter().any(has)
    }
}

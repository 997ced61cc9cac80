//! What happens in an answer. A whole body is a short stream.
//!
//! After a reader, events keep these rules. `Start` comes before any content. A part that starts also
//! ends. A call comes once and whole, when it is known whether it may run. There is at most one `Stop`,
//! and `End` comes last.

use std::sync::Arc;

use super::{Failure, Node, Part, Reason, Usage};
use crate::json::Value;
use crate::util::Text;

/// Counts the parts of one answer that are no calls.
pub(crate) type PartId = usize;

#[derive(Clone, Debug)]
pub(crate) struct Event {
    kind: EventKind,
    /// `None` for an event that toolwire has made.
    source: Option<Arc<Payload>>,
    is_edited: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum EventKind {
    Start(Head),
    /// Its text comes in deltas, even if the part has some already.
    PartStart(PartId, Node<Part>),
    Delta(PartId, Growth),
    PartEnd(PartId, Node<Part>),
    /// A call has begun or grown, by its number and its tool's name. No writer sends this.
    CallProgress(usize, Text, Text),
    /// A whole call, and the payloads that began and ended it.
    Call(Node<Part>, Vec<Value>),
    /// A call that goes to the client in pieces. No reader gives these.
    CallStart(Node<Part>, Vec<Value>),
    CallDelta(Text),
    CallEnd(Node<Part>, Vec<Value>),
    Usage(Usage),
    Stop(Reason),
    Error(Failure),
    /// A keep-alive, or anything else that can only be copied.
    Other,
    End,
}

#[derive(Clone, Debug)]
pub(crate) enum Growth {
    Text(Text),
    /// The provider repeats the text so far.
    Repeat,
    /// Anything else, such as a seal or a citation.
    Other,
}

/// What an answer says of itself. Whatever it leaves out is empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Head {
    pub(crate) id: Text,
    pub(crate) model: Text,
    /// In seconds since 1970.
    pub(crate) created: usize,
}

/// One frame of a stream, or a whole body, which gives one event or several.
#[derive(Clone, Debug, Default)]
pub(crate) struct Payload {
    /// Null for bytes that hold no JSON, such as a comment.
    pub(crate) json: Value,
    /// The frame as it came, unless this is only a part of it.
    pub(crate) bytes: Vec<u8>,
    /// A server-sent event's id.
    pub(crate) id: Option<String>,
    /// Whether it came in a server-sent event with a name.
    pub(crate) has_name: bool,
    pub(crate) is_body: bool,
    /// How many events it gave. A piece of a call counts as one more, which never arrives.
    pub(crate) event_count: usize,
}

impl Payload {
    /// A payload made of a part of this one.
    pub(crate) fn part(&self, json: Value) -> Self {
        let Self { has_name, is_body, .. } = *self;
        Self { json, id: self.id.clone(), has_name, is_body, ..Self::default() }
    }
}

impl Event {
    pub(crate) fn read(kind: EventKind, source: &Arc<Payload>) -> Self {
        Self { kind, source: Some(source.clone()), is_edited: false }
    }

    pub(crate) fn made(kind: EventKind) -> Self {
        Self { kind, source: None, is_edited: true }
    }

    /// The events that send a part which is whole already.
    pub(crate) fn of_part(id: PartId, part: Node<Part>) -> impl Iterator<Item = Self> {
        let text = part.text().and_then(Value::as_text).filter(|text| !text.is_empty()).cloned();
        let delta = text.map(|text| EventKind::Delta(id, Growth::Text(text)));
        let start = [EventKind::PartStart(id, part.clone())].into_iter();
        start.chain(delta).chain([EventKind::PartEnd(id, part)]).map(Self::made)
    }

    pub(crate) fn kind(&self) -> &EventKind {
        &self.kind
    }

    /// Marks the event as edited.
    pub(crate) fn kind_mut(&mut self) -> &mut EventKind {
        self.is_edited = true;
        &mut self.kind
    }

    /// The same payload, read as saying something else.
    pub(crate) fn read_as(&self, kind: EventKind) -> Self {
        Self { kind, source: self.source.clone(), is_edited: self.is_edited }
    }

    pub(crate) fn source(&self) -> Option<&Arc<Payload>> {
        self.source.as_ref()
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.is_edited
    }

    pub(crate) fn has_source_of(&self, other: &Self) -> bool {
        self.source.as_ref().zip(other.source()).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
    }

    pub(crate) fn is_stop(&self) -> bool {
        matches!(self.kind, EventKind::Stop(_))
    }

    /// Whether no content follows it.
    pub(crate) fn ends_answer(&self) -> bool {
        matches!(self.kind, EventKind::Stop(_) | EventKind::Error(_) | EventKind::End)
    }

    pub(crate) fn part_id(&self) -> Option<PartId> {
        match self.kind {
            EventKind::PartStart(id, _) | EventKind::Delta(id, _) | EventKind::PartEnd(id, _) => {
                Some(id)
            }
            _ => None,
        }
    }

    /// The text that it adds to its part.
    pub(crate) fn text(&self) -> Option<&Text> {
        if let EventKind::Delta(_, Growth::Text(text)) = &self.kind { Some(text) } else { None }
    }

    /// Replaces the text that a delta adds, or that a part starts or ends with, unless it is that already.
    pub(crate) fn set_text(&mut self, new: &str) {
        match &mut self.kind {
            EventKind::Delta(_, Growth::Text(text)) if *text != new => *text = new.into(),
            EventKind::PartStart(_, part) | EventKind::PartEnd(_, part)
                if part.prose().is_some_and(|own| own.text() != new) =>
            {
                part.set_prose(new);
            }
            _ => return,
        }
        self.is_edited = true;
    }

    /// About how much memory it holds.
    pub(crate) fn size(&self) -> usize {
        match (&self.kind, &self.source) {
            (EventKind::Call(part, _), _) => {
                part.as_call().map_or(0, |call| call.arguments().len())
            }
            (_, Some(source)) => source.bytes.len() / source.event_count.max(1),
            (_, None) => self.text().map_or(0, |text| text.len()),
        }
    }
}

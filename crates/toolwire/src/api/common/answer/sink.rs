//! Where an API's reader says what one payload holds.

use std::collections::BTreeMap;
use std::mem;

use super::{Accumulator, AnswerFormat, CallPiece, Calls};
use crate::conversation::{EventKind, Growth, Head, Node, Part, PartId, Reason};
use crate::json::Value;

/// A reader names each open part by a `key` of its own choice.
pub(crate) struct Sink {
    format: &'static dyn AnswerFormat,
    /// The payload that is being read.
    pub(super) payload: Value,
    /// What it has said so far.
    pub(super) said: Vec<Said>,
    /// The size of the pieces of calls in it, if it has any.
    pub(super) piece_bytes: Option<usize>,
    pub(super) head: Option<Head>,
    open: BTreeMap<usize, (PartId, Accumulator)>,
    pub(super) part_count: usize,
    /// The calls that are held: those that came in pieces, and then those that came whole.
    pub(super) calls: Calls,
    pub(super) whole_calls: Vec<Node<Part>>,
    /// Whether what is said from now on is to be written anew.
    is_detached: bool,
}

pub(super) struct Said {
    pub(super) kind: EventKind,
    /// How many calls were held by then.
    pub(super) calls_before: usize,
    pub(super) is_detached: bool,
}

impl Sink {
    pub(super) fn new(format: &'static dyn AnswerFormat, first_part: PartId) -> Self {
        Self {
            format,
            payload: Value::NULL,
            said: Vec::new(),
            piece_bytes: None,
            head: None,
            open: BTreeMap::new(),
            part_count: first_part,
            calls: Calls::default(),
            whole_calls: Vec::new(),
            is_detached: false,
        }
    }

    /// The answer begins, unless it has. Each argument is its own value or null.
    pub(crate) fn start(&mut self, id: &Value, model: &Value, created: &Value) {
        if self.head.is_none() {
            let (id, model) = (id.text().into(), model.text().into());
            self.head = Some(Head { id, model, created: created.as_count().unwrap_or_default() });
            self.start_again();
        }
    }

    /// The payload says no more than that the answer has begun.
    pub(crate) fn start_again(&mut self) {
        let head = self.head.get_or_insert_default().clone();
        self.say(EventKind::Start(head));
    }

    /// A part begins with this JSON. The text in that counts as its first piece if `has_text`.
    pub(crate) fn open(&mut self, key: usize, json: &Value, has_text: bool) {
        self.close(key);
        let id = self.begin(Node::read(self.format.read_part(json), json), has_text);
        self.open.insert(key, (id, Accumulator::starting(json)));
    }

    pub(crate) fn is_open(&self, key: usize) -> bool {
        self.open.contains_key(&key)
    }

    /// A part grows by this text, which may be empty, and `add` adds all to its JSON. It begins now,
    /// unless it is open.
    pub(crate) fn grow(&mut self, key: usize, text: &Value, add: impl FnOnce(&mut Accumulator)) {
        if let Some((_, json)) = self.open.get_mut(&key) {
            add(json);
        } else {
            let mut json = Accumulator::default();
            add(&mut json);
            let id = self.begin(self.node(&json.to_value()), false);
            self.open.insert(key, (id, json));
        }
        self.tell(key, text.word().map_or(Growth::Other, Growth::Text));
    }

    /// The payload is about an open part, but adds nothing to its JSON.
    pub(crate) fn tell(&mut self, key: usize, growth: Growth) {
        if let Some(&(id, _)) = self.open.get(&key) {
            self.say(EventKind::Delta(id, growth));
        }
    }

    /// A part is whole, if it is open.
    pub(crate) fn close(&mut self, key: usize) {
        if let Some((id, json)) = self.open.remove(&key) {
            self.say(EventKind::PartEnd(id, self.node(&json.to_value())));
        }
    }

    /// Like [`close`](Self::close), with the provider's own copy of the whole part.
    pub(crate) fn close_as(&mut self, key: usize, copy: &Value) {
        if let Some((id, _)) = self.open.remove(&key) {
            self.say(EventKind::PartEnd(id, self.node(copy)));
        }
    }

    /// A block or an item that comes whole.
    pub(crate) fn item(&mut self, json: &Value) {
        self.part(self.node(json));
    }

    pub(crate) fn part(&mut self, part: Node<Part>) {
        if part.as_call().is_some() {
            self.note_piece(0);
            return self.whole_calls.push(part);
        }
        let id = self.begin(part.clone(), true);
        self.say(EventKind::PartEnd(id, part));
    }

    pub(crate) fn call_piece(&mut self, piece: &CallPiece) {
        // Most pieces add a few letters, and their payload is not kept.
        self.note_piece(piece.arguments.verbatim_text().len() + piece.fields.verbatim_text().len());
        if let Some(progress) = self.calls.add(piece, &self.payload) {
            self.say(progress);
        }
    }

    /// The call at this index is whole. An API that then repeats it gives that copy.
    pub(crate) fn call_end(&mut self, index: usize, copy: Option<&CallPiece>) {
        self.note_piece(0);
        self.calls.end(index, copy, &self.payload);
    }

    /// Forgets the calls that are held, since the provider has a better copy of them.
    pub(crate) fn forget_calls(&mut self) {
        self.calls.take();
    }

    /// The payload is about a call, and so must not pass as it is.
    pub(crate) fn note_piece(&mut self, size: usize) {
        self.start(&Value::NULL, &Value::NULL, &Value::NULL);
        *self.piece_bytes.get_or_insert(0) += size;
    }

    /// The payload has more that a client may need.
    pub(crate) fn other(&mut self) {
        self.say(EventKind::Other);
    }

    pub(crate) fn stop(&mut self, reason: Reason) {
        self.start(&Value::NULL, &Value::NULL, &Value::NULL);
        self.close_all();
        self.say(EventKind::Stop(reason));
    }

    /// Says whether the following events are to be written anew, apart from their payload.
    pub(crate) fn detach(&mut self, is_detached: bool) {
        self.is_detached = is_detached;
    }

    pub(crate) fn held_calls(&self) -> usize {
        self.calls.len() + self.whole_calls.len()
    }

    pub(super) fn close_all(&mut self) {
        for (id, json) in mem::take(&mut self.open).into_values() {
            self.say(EventKind::PartEnd(id, self.node(&json.to_value())));
        }
    }

    pub(super) fn say(&mut self, kind: EventKind) {
        self.said.push(Said {
            kind,
            calls_before: self.held_calls(),
            is_detached: self.is_detached,
        });
    }

    fn begin(&mut self, part: Node<Part>, has_text: bool) -> PartId {
        self.start(&Value::NULL, &Value::NULL, &Value::NULL);
        let (id, text) = (self.part_count, part.text().filter(|_| has_text).and_then(Value::word));
        self.part_count += 1;
        self.say(EventKind::PartStart(id, part));
        if let Some(text) = text {
            self.say(EventKind::Delta(id, Growth::Text(text)));
        }
        id
    }

    fn node(&self, json: &Value) -> Node<Part> {
        Node::read(self.format.read_part(json), json)
    }
}

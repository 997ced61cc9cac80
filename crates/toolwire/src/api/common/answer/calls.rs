//! Puts calls together from their pieces. Servers number, name and repeat those in many wrong ways,
//! and all of that is put right here, for every API.

use foldhash::{HashMap, HashSet};

use super::Accumulator;
use crate::conversation::EventKind;
use crate::json::{Braces, Data, Fault, Strictness, Value, parse};
use crate::util::{NameMap, Text};

/// More payloads than any API has for the start and the end of one call.
const MOST_SEEN: usize = 4;

/// What one payload says about a call, with the server's mistakes. Whatever it does not say is null.
#[derive(Clone, Debug, Default)]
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

/// A call at the end of its stream.
pub(crate) struct StreamedCall {
    pub(crate) index: usize,
    fields: Value,
    arguments: Value,
    /// Whether a payload said that it is whole.
    pub(super) is_ended: bool,
    /// The payloads that began and ended it.
    pub(super) seen: Vec<Value>,
}

#[derive(Default)]
pub(crate) struct Calls {
    calls: Vec<GrowingCall>,
    /// The latest call that had each index, and each id.
    by_index: HashMap<usize, usize>,
    by_id: HashMap<Text, usize>,
    /// The calls that have not ended.
    open: HashSet<usize>,
    /// How many have been announced for display.
    shown: usize,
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
        Self { index: Some(index), arguments: arguments.clone(), ..Self::default() }
    }
}

#[derive(Clone, Default)]
struct GrowingCall {
    index: Option<usize>,
    id: String,
    name: String,
    fields: Accumulator,
    arguments: Arguments,
    is_ended: bool,
    /// Its number among those announced for display.
    number: Option<usize>,
    seen: Vec<Value>,
}

#[derive(Clone, Default)]
enum Arguments {
    #[default]
    Missing,
    Text {
        joined: String,
        /// The last piece, if every piece so far has repeated the one before and added to it. Such
        /// a server may be sending all the arguments each time.
        snapshot: Option<Text>,
    },
    Parsed(Vec<Value>),
}

impl Calls {
    pub(super) fn len(&self) -> usize {
        self.calls.len()
    }

    pub(super) fn have_ended(&self) -> bool {
        self.open.is_empty()
    }

    /// Takes a piece from this payload, and says what it adds for display.
    pub(crate) fn add(&mut self, piece: &CallPiece, payload: &Value) -> Option<EventKind> {
        let position = self.continued_by(piece).unwrap_or_else(|| {
            let (index, id, position) = (piece.index, piece.id.text().to_owned(), self.calls.len());
            if let Some(id) = piece.id.word() {
                self.by_id.insert(id, position);
            }
            self.open.insert(position);
            self.calls.push(GrowingCall {
                index,
                id,
                seen: vec![payload.clone()],
                ..Default::default()
            });
            position
        });
        if let Some(index) = piece.index {
            self.by_index.insert(index, position);
        }
        let call = &mut self.calls[position];
        call.add(piece);
        if !call.name.is_empty() && call.number.is_none() {
            call.number = Some(self.shown);
            self.shown += 1;
        }
        let text = match piece.arguments.members() {
            [] => piece.arguments.word().unwrap_or_default(),
            _ => piece.arguments.to_string().into(),
        };
        Some(EventKind::CallProgress(call.number?, call.name.as_str().into(), text))
    }

    /// The provider's `copy` of a whole call counts for more than its pieces, unless it has lost
    /// their arguments.
    pub(super) fn end(&mut self, index: usize, copy: Option<&CallPiece>, payload: &Value) {
        let Some(&position) = self.by_index.get(&index) else { return };
        let call = &mut self.calls[position];
        call.is_ended = true;
        self.open.remove(&position);
        if call.seen.len() < MOST_SEEN {
            call.seen.push(payload.clone());
        }
        if let Some(copy) = copy {
            let streamed = std::mem::take(&mut call.arguments);
            (call.fields, call.name) = Default::default();
            call.add(copy);
            if is_blank(&copy.arguments) && !is_blank(&streamed.to_value()) {
                call.arguments = streamed;
            }
        }
    }

    /// The one call that is held, as far as it has come.
    pub(super) fn only(&self) -> Option<StreamedCall> {
        let [only] = &self.calls[..] else { return None };
        Some(only.clone().finish())
    }

    /// The calls as they were meant. Only at the end can it be told which pieces belong together.
    pub(crate) fn take(&mut self) -> Vec<StreamedCall> {
        let given = std::mem::replace(self, Self { shown: self.shown, ..Self::default() });
        let mut calls: Vec<GrowingCall> = Vec::new();
        for call in given.calls {
            match calls.last_mut() {
                // Some servers number the pieces of one call as if each were a call.
                Some(earlier) if call.id.is_empty() && call.name.is_empty() => {
                    earlier.absorb(&call)
                }
                Some(earlier) if call.is_copy_of(earlier) => {}
                _ => calls.push(call),
            }
        }
        let runs = calls.chunk_by(|earlier, later| later.may_continue(earlier));
        runs.flat_map(joined_where_split).map(GrowingCall::finish).collect()
    }

    /// A name with a new id starts a call, even at an index that was used. Without ids the latest
    /// call goes on, unless it looks whole and a name comes with arguments that start anew.
    fn continued_by(&self, piece: &CallPiece) -> Option<usize> {
        let (id, is_named) = (piece.id.text(), !piece.name.text().is_empty());
        let by_id = self.by_id.get(id).filter(|_| !id.is_empty());
        let position = match piece.index {
            Some(index) => *self.by_index.get(&index).or(by_id.filter(|_| !is_named))?,
            None => by_id.copied().or(self.calls.len().checked_sub(1))?,
        };
        let call = &self.calls[position];
        let starts_anew = if call.id.is_empty() {
            call.arguments.looks_whole() && !piece.arguments.text().starts_with(|c| c != '{')
        } else {
            !id.is_empty() && call.id != id
        };
        (!(is_named && starts_anew)).then_some(position)
    }
}

/// Some servers announce a call anew with each piece. Calls in a row that only together make one
/// JSON object are such pieces.
fn joined_where_split(mut run: &[GrowingCall]) -> Vec<GrowingCall> {
    let mut calls = Vec::new();
    while !run.is_empty() {
        let mut braces = Braces::default();
        let mut closes = |call: &GrowingCall| match &call.arguments {
            Arguments::Text { joined, .. } => joined.bytes().any(|byte| braces.closes(byte)),
            Arguments::Parsed(_) => true,
            Arguments::Missing => false,
        };
        let mut length = run.iter().position(&mut closes).map_or(run.len(), |last| last + 1);
        if length > 1 {
            length += run[length..].iter().take_while(|call| call.arguments.is_empty()).count();
        }
        let pieces;
        (pieces, run) = run.split_at(length);
        let mut whole = pieces[0].clone();
        pieces[1..].iter().for_each(|piece| whole.absorb(piece));
        let has_lost_text = matches!(whole.arguments, Arguments::Parsed(_))
            && pieces.iter().any(|piece| !piece.arguments.to_value().text().is_empty());
        if length > 1 && whole.arguments.parsed().is_some() && !has_lost_text {
            calls.push(whole);
        } else {
            calls.extend_from_slice(pieces);
        }
    }
    calls
}

impl GrowingCall {
    fn add(&mut self, piece: &CallPiece) {
        // A later piece may bring a fresh id, though it belongs to this call.
        let has_other_id = !self.name.is_empty() && !self.id.is_empty() && piece.fields.has("id");
        self.fields.merge(&if has_other_id {
            piece.fields.without(&["id"])
        } else {
            piece.fields.clone()
        });
        if self.name.is_empty() {
            self.name = piece.name.text().to_owned();
        }
        self.arguments.add(&piece.arguments);
    }

    fn absorb(&mut self, stray: &Self) {
        self.fields.merge(&stray.fields.to_value().without(&["id", "call_id", "toolUseId"]));
        self.arguments.add(&stray.arguments.to_value());
        self.is_ended |= stray.is_ended;
    }

    /// Whether it has the same tool as `earlier`, and also its index or its id.
    fn may_continue(&self, earlier: &Self) -> bool {
        let has_same_index = self.index == earlier.index;
        let has_same_id = !self.id.is_empty() && self.id == earlier.id;
        self.name == earlier.name && (has_same_index || has_same_id)
    }

    /// Whether it is `earlier` sent again whole, at the same index and with no id to tell them apart.
    fn is_copy_of(&self, earlier: &Self) -> bool {
        self.index.is_some()
            && (self.index, &self.name) == (earlier.index, &earlier.name)
            && earlier.id.is_empty()
            && self.arguments.parsed().is_some_and(|own| Some(own) == earlier.arguments.parsed())
    }

    fn finish(self) -> StreamedCall {
        let (fields, arguments) = (self.fields.to_value(), self.arguments.to_value());
        let index = self.index.unwrap_or_default();
        StreamedCall { index, fields, arguments, is_ended: self.is_ended, seen: self.seen }
    }
}

impl Arguments {
    fn add(&mut self, piece: &Value) {
        match (&mut *self, piece.opened()) {
            (_, Data::Null) => {}
            (Self::Text { .. } | Self::Parsed(_), Data::String(text)) if text.is_empty() => {}
            // The whole call has been sent again.
            (Self::Text { joined, .. }, Data::String(text))
                if joined == text.as_str() && text.starts_with('{') && text.ends_with('}') => {}
            (Self::Text { joined, snapshot }, Data::String(text)) => {
                joined.push_str(text);
                *snapshot =
                    snapshot.take().filter(|last| text.starts_with(&**last)).map(|_| text.clone());
            }
            (_, Data::String(text)) => {
                *self = Self::Text { joined: text.to_string(), snapshot: Some(text.clone()) };
            }
            (Self::Parsed(values), _) => values.push(piece.clone()),
            _ => *self = Self::Parsed(vec![piece.clone()]),
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Missing => true,
            Self::Text { joined, .. } => joined.is_empty(),
            Self::Parsed(_) => false,
        }
    }

    /// The object that they make, if they make one.
    fn parsed(&self) -> Option<Value> {
        let value = self.to_value();
        let parsed = value
            .as_text()
            .map_or(Some(value.clone()), |text| parse(text, Strictness::Strict).ok());
        parsed.filter(|value| value.as_object().is_some())
    }

    fn looks_whole(&self) -> bool {
        match self {
            Self::Missing => false,
            Self::Text { joined, .. } => joined.trim_end().ends_with('}'),
            Self::Parsed(_) => true,
        }
    }

    fn to_value(&self) -> Value {
        match self {
            Self::Missing => Value::NULL,
            // Some servers send all the arguments so far, in place of the next piece.
            Self::Text { joined, snapshot: Some(last) }
                if last.len() < joined.len() && is_garbled(joined) =>
            {
                last.clone().into()
            }
            Self::Text { joined, .. } => joined.as_str().into(),
            Self::Parsed(values) if values.len() == 1 => values[0].clone(),
            // Each later object gives some of the arguments again.
            Self::Parsed(objects) => {
                let members: NameMap<Value> =
                    objects.iter().flat_map(Value::members).cloned().collect();
                Value::object(members)
            }
        }
    }
}

/// Whether a call has no arguments, as text or as a value.
fn is_blank(arguments: &Value) -> bool {
    matches!(arguments.text().trim(), "" | "{}") && arguments.members().is_empty()
}

/// Whether it is neither JSON nor the start of any.
fn is_garbled(text: &str) -> bool {
    parse(&Text::copy(text), Strictness::Strict)
        .is_err_and(|error| !matches!(error.fault, Fault::Truncated))
}

impl StreamedCall {
    /// The API's own object for the call, with its arguments at this path.
    pub(crate) fn item(&self, arguments: &'static str) -> Value {
        if self.arguments.is_null() {
            return self.fields.clone();
        }
        self.fields.with_path(arguments, self.arguments.clone())
    }
}

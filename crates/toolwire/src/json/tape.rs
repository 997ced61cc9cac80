//! Pieces to a [`Value`], with no text in between to escape and scan again.

use std::ops::Range;
use std::slice;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::{Container, Data, Sink, Span, Text, Value};
use crate::limits::Limits;
use crate::{Error, Limit};

/// Holds a value's pieces until all its strings are there, since they will share one buffer.
#[derive(Debug)]
pub struct Tape {
    strings: String,
    /// The copy of `strings` that the value's texts are slices of.
    shared: OnceLock<Text>,
    pieces: Vec<Piece>,
    /// For each open container, its piece, and how many values its parent had so far.
    open: SmallVec<[(u32, u32); 8]>,
    children: u32,
    keys: usize,
    deepest: usize,
}

#[derive(Clone, Copy, Debug)]
struct Piece {
    kind: Kind,
    /// The bytes of a text, or the values of a container.
    length: u32,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Null,
    True,
    False,
    Number,
    String,
    Array,
    Object,
}

/// What a piece adds to its span, as quotes and a comma would in a text.
const PUNCTUATION: usize = 3;

impl Tape {
    /// About the length of its compact text.
    pub fn size(&self) -> usize {
        self.strings.len() + PUNCTUATION * self.pieces.len()
    }

    /// Where the key, string or number that it has just been given is among the bytes of them all.
    pub fn last_range(&self) -> Range<usize> {
        let length = self.pieces.last().map_or(0, |piece| piece.length as usize);
        self.strings.len().saturating_sub(length)..self.strings.len()
    }

    /// The same for a slice of its value.
    pub fn range_of(&self, text: &str) -> Option<Range<usize>> {
        let shared = self.shared.get()?;
        let start = text.as_ptr().addr().checked_sub(shared.as_ptr().addr())?;
        (start < shared.len()).then(|| start..start + text.len())
    }

    pub(crate) fn to_value(&self, limits: &Limits) -> Result<Value, Error> {
        limits.check(Limit::SourceBytes, self.size(), "the source")?;
        limits.check(Limit::SourceNesting, self.deepest, "the source")?;
        limits.check(Limit::Values, self.pieces.len() - self.keys, "the source")?;
        let strings = self.shared.get_or_init(|| Text::copy(&self.strings));
        Ok(Player { strings, pieces: self.pieces.iter(), offset: 0, place: 0 }.value())
    }

    fn add(&mut self, kind: Kind, length: usize) {
        self.pieces.push(Piece { kind, length: length as u32 });
        self.children += 1;
    }

    fn add_text(&mut self, kind: Kind, text: &str) {
        self.strings.push_str(text);
        self.add(kind, text.len());
    }
}

impl Default for Tape {
    fn default() -> Self {
        // Room for most schemas, in blocks that allocators keep at hand.
        let (strings, pieces) = (String::with_capacity(1000), Vec::with_capacity(125));
        Self {
            strings,
            shared: OnceLock::new(),
            pieces,
            open: SmallVec::new(),
            children: 0,
            keys: 0,
            deepest: 0,
        }
    }
}

impl Sink for Tape {
    fn null(&mut self) {
        self.add(Kind::Null, 0);
    }

    fn flag(&mut self, flag: bool) {
        self.add(if flag { Kind::True } else { Kind::False }, 0);
    }

    fn number(&mut self, text: &str) {
        self.add_text(Kind::Number, text);
    }

    fn string(&mut self, text: &str) {
        self.add_text(Kind::String, text);
    }

    fn key(&mut self, key: &str) {
        self.add_text(Kind::String, key);
        self.children -= 1;
        self.keys += 1;
    }

    fn open(&mut self, container: Container) {
        self.add(if container == Container::Array { Kind::Array } else { Kind::Object }, 0);
        self.open.push((self.pieces.len() as u32 - 1, std::mem::take(&mut self.children)));
        self.deepest = self.deepest.max(self.open.len());
    }

    fn close(&mut self, _: Container) {
        if let Some((piece, siblings)) = self.open.pop() {
            self.pieces[piece as usize].length = std::mem::replace(&mut self.children, siblings);
        }
    }
}

struct Player<'a> {
    strings: &'a Text,
    pieces: slice::Iter<'a, Piece>,
    /// In `strings`.
    offset: usize,
    /// Spans index no text. They nest and ascend as if they did, which is all that a path needs.
    place: usize,
}

impl Player<'_> {
    fn value(&mut self) -> Value {
        let start = self.place;
        let Piece { kind, length } = self.next();
        let data = match kind {
            Kind::String => Data::String(self.text(length)),
            Kind::Object => self.object(length),
            Kind::Array => self.array(length),
            Kind::Number => Data::Number(self.text(length)),
            Kind::True => Data::Bool(true),
            Kind::False => Data::Bool(false),
            Kind::Null => Data::Null,
        };
        Value { data, span: Span::new(start, self.place) }
    }

    fn array(&mut self, length: u32) -> Data {
        Data::Array((0..length).map(|_| self.value()).collect())
    }

    fn object(&mut self, length: u32) -> Data {
        let member = |_| {
            let key = self.next();
            (self.text(key.length), self.value())
        };
        Data::Object((0..length).map(member).collect())
    }

    fn next(&mut self) -> Piece {
        self.place += PUNCTUATION;
        self.pieces.next().copied().unwrap_or(Piece { kind: Kind::Null, length: 0 })
    }

    fn text(&mut self, length: u32) -> Text {
        let start = self.offset;
        self.offset += length as usize;
        self.place += length as usize;
        self.strings.slice(start..self.offset)
    }
}

//! Text to [`Value`].

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};

use super::number::number_length;
use super::scan::blank_length;
use super::{Data, Fault, Member, SyntaxError, Value};
use crate::diagnostics::RepairCode;
use crate::limits::{self, Limit, Limits};
use crate::util::{Span, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// What a model must write: RFC 8259, with one value for each key.
    Strict,
    /// What people save in files: comments, trailing commas, and several top-level values, which
    /// are read as a list.
    File,
    /// What models write by mistake: also single quotes, unquoted keys and Python's literals.
    Model,
}

pub(crate) fn parse(text: &Text, strictness: Strictness) -> Result<Value, SyntaxError> {
    parse_within(text, strictness, &Limits::DEFAULT)
}

pub(crate) fn parse_within(
    text: &Text,
    strictness: Strictness,
    limits: &Limits,
) -> Result<Value, SyntaxError> {
    let mut parser = Parser::new(text, strictness, limits);
    let first = parser.value(0)?;
    let mut others = Vec::new();
    while let Some(next) = parser.next_token() {
        if strictness == Strictness::Strict || !matches!(next, b'{' | b'[') {
            return Err(parser.expected("the end of the text"));
        }
        others.push(parser.value(0)?);
    }
    if others.is_empty() {
        return Ok(first);
    }
    Ok(Value::array([first].into_iter().chain(others)).at(Span::new(0, text.len())))
}

/// Leniently reads the one value at `start`, and lists the syntax mistakes ("slips") that it
/// forgave.
pub(crate) fn parse_slips(
    text: &Text,
    start: usize,
    limits: &Limits,
) -> Parsed<(Value, Vec<RepairCode>)> {
    let mut parser = Parser { at: start, ..Parser::new(text, Strictness::Model, limits) };
    Ok((parser.value(0)?, parser.slips))
}

pub(super) struct Parser<'a> {
    pub(super) text: &'a Text,
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
    pub(super) strictness: Strictness,
    pub(super) slips: Vec<RepairCode>,
    limits: &'a Limits,
    pub(super) values: usize,
    /// The children of all open containers share these stacks, so that each container is allocated
    /// once, at its final size.
    pub(super) items: Vec<Value>,
    pub(super) members: Vec<Member>,
}

pub(super) type Parsed<T> = Result<T, SyntaxError>;

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a Text, strictness: Strictness, limits: &'a Limits) -> Self {
        let (slips, items, members) = (Vec::new(), Vec::new(), Vec::with_capacity(16));
        Self {
            text,
            bytes: text.as_bytes(),
            at: 0,
            strictness,
            slips,
            limits,
            values: 0,
            items,
            members,
        }
    }

    pub(super) fn value(&mut self, depth: usize) -> Parsed<Value> {
        let nesting = if self.strictness == Strictness::File {
            Limit::SourceNesting
        } else {
            Limit::ArgumentNesting
        };
        self.count()?;
        let token = self.next_token();
        let start = self.at;
        let data = match token {
            Some(b'{' | b'[' | b'(') if depth == self.limits.get(nesting) => {
                return Err(self.past(nesting));
            }
            Some(b'{') => self.object(depth + 1)?,
            Some(b'[') => self.array(depth + 1, b']')?,
            Some(b'"') => Data::String(self.plain_string().map_or_else(|| self.string(b'"'), Ok)?),
            _ => self.scalar(depth)?,
        };
        Ok(Value { data, span: Span::new(start, self.at) })
    }

    /// Reads a value that starts with neither a bracket nor a double quote.
    pub(super) fn scalar(&mut self, depth: usize) -> Parsed<Data> {
        match self.bytes.get(self.at) {
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.word("true", Data::Bool(true)),
            Some(b'f') => self.word("false", Data::Bool(false)),
            Some(b'n') => self.word("null", Data::Null),
            _ => self.foreign_value(depth),
        }
    }

    pub(super) fn array(&mut self, depth: usize, close: u8) -> Parsed<Data> {
        let first = self.items.len();
        self.items.reserve(16);
        let mut open = self.opens(close);
        while open {
            let item = self.value(depth)?;
            self.items.push(item);
            open = self.continues(close)?;
        }
        Ok(Data::Array(self.items.drain(first..).collect()))
    }

    fn object(&mut self, depth: usize) -> Parsed<Data> {
        let first = self.members.len();
        let mut open = self.opens(b'}');
        while open {
            let key = self.key()?;
            self.next_token();
            let start = self.at;
            // Most members are plain strings, and this fast path saves them the call to `value`.
            if let Some(text) = self.plain_string() {
                self.count()?;
                self.members.push((key, Value::from(text).at(Span::new(start, self.at))));
            } else {
                let value = self.value(depth)?;
                self.members.push((key, value));
            }
            open = self.continues(b'}')?;
        }
        if self.strictness != Strictness::File {
            self.drop_repeats(first)?;
        }
        Ok(Data::Object(self.members.drain(first..).collect()))
    }

    /// Reads a member's key, and the colon after it.
    #[inline]
    pub(super) fn key(&mut self) -> Parsed<Text> {
        let token = self.next_token();
        let key = match self.plain_string() {
            Some(key) => key,
            None if token == Some(b'"') => self.string(b'"')?,
            None => self.foreign_key()?,
        };
        if self.takes(b':') { Ok(key) } else { Err(self.expected("`:`")) }
    }

    /// Were a key to keep two values, the validator could see one and the handler the other.
    fn drop_repeats(&mut self, first: usize) -> Parsed<()> {
        let own = &self.members[first..];
        if keys_surely_differ(own) {
            return Ok(());
        }
        let mut seen: HashMap<Text, usize> = HashMap::with_capacity(own.len());
        for (key, value) in self.members.split_off(first) {
            let index = *seen.entry(key.clone()).or_insert(self.members.len());
            match self.members.get(index) {
                None => self.members.push((key, value)),
                Some((_, earlier)) if *earlier == value => {}
                Some(_) => {
                    let offset = value.span.start as usize;
                    return Err(SyntaxError { fault: Fault::RepeatedKey(key), offset });
                }
            }
        }
        Ok(())
    }

    pub(super) fn count(&mut self) -> Parsed<()> {
        self.values += 1;
        if self.values > self.limits.get(Limit::Values) {
            Err(self.past(Limit::Values))
        } else {
            Ok(())
        }
    }

    /// Steps into a container, and tells whether it has children.
    pub(super) fn opens(&mut self, close: u8) -> bool {
        self.at += 1;
        !self.takes(close)
    }

    /// Steps past the comma or bracket after a child, and tells whether another child follows.
    pub(super) fn continues(&mut self, close: u8) -> Parsed<bool> {
        if self.takes(b',') {
            let is_trailing =
                self.next_token() == Some(close) && self.slip(RepairCode::TrailingComma);
            self.at += usize::from(is_trailing);
            Ok(!is_trailing)
        } else if self.takes(close) {
            Ok(false)
        } else {
            Err(self.expected(if close == b'}' { "`,` or `}`" } else { "`,` or `]`" }))
        }
    }

    fn number(&mut self) -> Parsed<Data> {
        let (start, rest) = (self.at, &self.bytes[self.at..]);
        match number_length(rest) {
            Some(length) => {
                self.at += length;
                Ok(Data::Number(self.text.slice(start..self.at)))
            }
            None if rest.iter().all(|byte| b"0123456789+-.eE".contains(byte))
                && number_length(&[rest, b"0"].concat()) == Some(rest.len() + 1) =>
            {
                Err(self.fault(Fault::Truncated))
            }
            None => Err(self.expected("a number")),
        }
    }

    pub(super) fn word(&mut self, word: &str, data: Data) -> Parsed<Data> {
        let rest = &self.bytes[self.at..];
        if rest.starts_with(word.as_bytes()) {
            self.at += word.len();
            Ok(data)
        } else if word.as_bytes().starts_with(rest) {
            Err(self.fault(Fault::Truncated))
        } else {
            Err(self.expected("a value"))
        }
    }

    fn takes(&mut self, byte: u8) -> bool {
        let found = self.next_token() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Skips white space and comments, and returns the next byte without consuming it.
    pub(super) fn next_token(&mut self) -> Option<u8> {
        match *self.bytes.get(self.at)? {
            ..=b' ' | b'/' | b'#' => self.after_blanks(),
            byte => Some(byte),
        }
    }

    fn after_blanks(&mut self) -> Option<u8> {
        loop {
            self.at += blank_length(&self.bytes[self.at..]);
            match *self.bytes.get(self.at)? {
                b'/' | b'#' if self.skip_comment() => {}
                byte => return Some(byte),
            }
        }
    }

    pub(super) fn expected(&self, what: &'static str) -> SyntaxError {
        self.fault(Fault::Expected(what))
    }

    fn past(&self, limit: Limit) -> SyntaxError {
        SyntaxError { fault: Fault::Past(limit, self.limits.get(limit)), offset: self.at }
    }

    pub(super) fn bad_escape(&self) -> SyntaxError {
        self.fault(Fault::BadEscape)
    }

    /// An error at the current offset. At the end of the text, any fault means that it was cut off.
    pub(super) fn fault(&self, fault: Fault) -> SyntaxError {
        let is_at_end = self.at >= self.bytes.len();
        SyntaxError { fault: if is_at_end { Fault::Truncated } else { fault }, offset: self.at }
    }
}

/// `true` only if no key is repeated. Large objects are checked by sorting the keys' hashes,
/// because a hash table would miss the CPU cache; a collision then gives `false` too.
pub(crate) fn keys_surely_differ(members: &[Member]) -> bool {
    if members.len() <= limits::SHORT_LIST {
        let repeats = |at: usize| members[..at].iter().any(|(key, _)| *key == members[at].0);
        return !(1..members.len()).any(repeats);
    }
    let hasher = RandomState::default();
    let mut hashes: Vec<u64> = members.iter().map(|(key, _)| hasher.hash_one(key)).collect();
    hashes.sort_unstable();
    hashes.is_sorted_by(|a, b| a < b)
}

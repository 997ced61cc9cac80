//! JSON that keeps the text it was read from, for requests and answers that are mostly copied.
//!
//! An edit makes a new container around the children that it did not touch, so printing an edited
//! tree [copies](Value::verbatim_text) all the rest. The deep parts of a document, such as a result's
//! data, are checked at once but built only if something looks into them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::parse::{Parsed, Parser, Strictness};
use super::scan::plain_length;
use super::{Data, Value};
use crate::limits::{self, Exceeded, Limit, Limits};
use crate::util::Text;

/// The levels that are built at once. They reach down to the blocks of a request's messages.
const BUILT_LEVELS: usize = 5;
/// A container with more children is likely to be data.
const WIDEST_BUILT: usize = 4096;

/// How many more values of one document may be built. Zero means that one had to be left out.
type Budget = Arc<AtomicUsize>;

/// A container, or a string with escapes, together with its text.
#[derive(Debug)]
pub(crate) struct Verbatim {
    text: Text,
    depth: usize,
    budget: Budget,
    data: OnceLock<Data>,
}

/// Reads the values of a text, of which there is at least one. A key may be repeated.
pub(crate) fn parse_verbatim(text: &Text, strictness: Strictness) -> Parsed<Vec<Value>> {
    let (mut parser, budget) = (Parser::new(text, strictness, &Limits::DEFAULT), Budget::default());
    let mut values = vec![parser.verbatim(0, &budget)?];
    while let Some(next) = parser.next_token() {
        if strictness == Strictness::Strict || !matches!(next, b'{' | b'[') {
            return Err(parser.expected("the end of the text"));
        }
        values.push(parser.verbatim(0, &budget)?);
    }
    budget.store(Limits::DEFAULT.get(Limit::Values) + 1 - parser.values, Ordering::Relaxed);
    Ok(values)
}

/// Whether a text is one JSON object. Nothing is built to find that out.
pub(crate) fn is_object(text: &Text) -> bool {
    let mut parser = Parser::new(text, Strictness::Strict, &Limits::DEFAULT);
    parser.next_token() == Some(b'{') && parser.skip().is_ok() && parser.next_token().is_none()
}

impl Verbatim {
    pub(super) fn text(&self) -> &Text {
        &self.text
    }

    /// Its data, if its text starts with one of these bytes.
    pub(super) fn data_if(&self, starts: &[u8]) -> &Data {
        let is_wanted = self.text.as_bytes().first().is_some_and(|first| starts.contains(first));
        if is_wanted { self.data() } else { &Data::Null }
    }

    pub(super) fn data(&self) -> &Data {
        self.data.get_or_init(|| {
            let left = self.budget.load(Ordering::Relaxed);
            let limits = Limits::DEFAULT.with(Limit::Values, left.saturating_sub(1));
            let mut parser = Parser::new(&self.text, Strictness::File, &limits);
            let built = match parser.next_token() {
                Some(b'"') => parser.string(b'"').ok().map(Data::String),
                _ if self.depth >= limits::SOURCE_NESTING => None,
                _ => parser.children(self.depth, usize::MAX, &self.budget).ok().flatten(),
            };
            let left = if built.is_some() { left - parser.values } else { 0 };
            self.budget.store(left, Ordering::Relaxed);
            built.unwrap_or(Data::Null)
        })
    }
}

impl Value {
    /// The value of this text, which must be one valid JSON container.
    pub(crate) fn verbatim(text: impl Into<Text>) -> Self {
        let budget = Arc::new(AtomicUsize::new(Limits::DEFAULT.get(Limit::Values)));
        let verbatim = Verbatim { text: text.into(), depth: 0, budget, data: OnceLock::new() };
        Data::Verbatim(Arc::new(verbatim)).into()
    }

    /// Fails if more of this value's document was looked into than may be built. What was too much
    /// has read as null, so nothing that was made of the document may be used.
    pub(crate) fn check_read_whole(&self) -> Result<(), Exceeded> {
        match &self.data {
            Data::Verbatim(own) if own.budget.load(Ordering::Relaxed) == 0 => {
                Err(Exceeded(Limits::DEFAULT.message(Limit::Values, "the JSON")))
            }
            _ => Ok(()),
        }
    }

    /// The value as JSON text, in which each part that has a text of its own is copied from that.
    pub(crate) fn verbatim_text(&self) -> Text {
        if let Data::Verbatim(own) = &self.data {
            return own.text.clone();
        }
        let mut out = String::new();
        self.copy_to(&mut out);
        out.into()
    }

    /// A copy that does not keep the rest of its document in memory.
    pub(crate) fn detached(&self) -> Self {
        match self.as_str() {
            Some(text) => Text::copy(text).into(),
            None if self.is_container() => Self::verbatim(Text::copy(&self.verbatim_text())),
            None => self.clone(),
        }
    }

    /// The same value with all of it built, as the compiler and the public API need it.
    pub(crate) fn built(&self) -> Self {
        match self.opened() {
            Data::Array(items) => Self::array(items.iter().map(Self::built)),
            Data::Object(members) => {
                Self::object(members.iter().map(|(key, value)| (key.clone(), value.built())))
            }
            scalar => scalar.clone().into(),
        }
    }
}

impl Parser<'_> {
    fn verbatim(&mut self, depth: usize, budget: &Budget) -> Parsed<Value> {
        let (token, start) = (self.next_token(), self.at);
        if self.skips_non_number() {
            let (text, budget, data) =
                (self.text.slice(start..self.at), budget.clone(), Data::Null.into());
            return Ok(Data::Verbatim(Arc::new(Verbatim { text, depth, budget, data })).into());
        }
        if !matches!(token, Some(b'{' | b'[' | b'"')) {
            return self.value(0);
        }
        self.count()?;
        let built = match self.plain_string() {
            Some(text) => return Ok(text.into()),
            None if token == Some(b'"') || depth >= BUILT_LEVELS => None,
            None => self.children(depth, WIDEST_BUILT, budget)?,
        };
        if built.is_none() {
            self.at = start;
            self.skip()?;
        }
        let (text, budget) = (self.text.slice(start..self.at), budget.clone());
        let data = built.map_or_else(OnceLock::new, OnceLock::from);
        Ok(Data::Verbatim(Arc::new(Verbatim { text, depth, budget, data })).into())
    }

    /// Builds the container that comes next, unless it has more than `widest` children.
    fn children(&mut self, depth: usize, widest: usize, budget: &Budget) -> Parsed<Option<Data>> {
        let close = if self.bytes.get(self.at) == Some(&b'{') { b'}' } else { b']' };
        let (first_item, first_member, counted) =
            (self.items.len(), self.members.len(), self.values);
        let mut is_open = self.opens(close);
        for _ in 0..widest {
            if !is_open {
                break;
            }
            let key = if close == b'}' { Some(self.key()?) } else { None };
            let value = self.verbatim(depth + 1, budget)?;
            match key {
                Some(key) => self.members.push((key, value)),
                None => self.items.push(value),
            }
            is_open = self.continues(close)?;
        }
        let (items, members) = (self.items.drain(first_item..), self.members.drain(first_member..));
        if is_open {
            self.values = counted;
            return Ok(None);
        }
        Ok(Some(match close {
            b'}' => Data::Object(members.collect()),
            _ => Data::Array(items.collect()),
        }))
    }

    /// Steps past the next value, and only checks its syntax. It may be nested to any depth.
    fn skip(&mut self) -> Parsed<()> {
        let mut closers = Vec::new();
        loop {
            let mut is_open = false;
            match self.next_token() {
                Some(opener @ (b'{' | b'[')) => {
                    let close = if opener == b'{' { b'}' } else { b']' };
                    is_open = self.opens(close);
                    if is_open {
                        closers.push(close);
                    }
                }
                Some(b'"') => self.skip_string()?,
                _ if self.skips_non_number() => {}
                _ => _ = self.scalar(0)?,
            }
            while !is_open {
                let Some(&close) = closers.last() else { return Ok(()) };
                is_open = self.continues(close)?;
                if !is_open {
                    closers.pop();
                }
            }
            if closers.last() == Some(&b'}') {
                self.key()?;
            }
        }
    }

    /// Python writes these for a float that JSON has no form for. They are copied, and read as null.
    fn skips_non_number(&mut self) -> bool {
        let rest = &self.bytes[self.at..];
        if self.strictness == Strictness::Strict
            || !matches!(rest.first(), Some(b'N' | b'I' | b'-'))
        {
            return false;
        }
        let word = ["NaN", "Infinity", "-Infinity"]
            .into_iter()
            .find(|word| rest.starts_with(word.as_bytes()));
        self.at += word.map_or(0, str::len);
        word.is_some()
    }

    fn skip_string(&mut self) -> Parsed<()> {
        let start = self.at;
        let mut at = start + 1;
        loop {
            at += plain_length(&self.bytes[at..], b'"');
            at += match &self.bytes[at..] {
                [b'"', ..] => break,
                [b'\\', b'n' | b'"' | b'\\' | b't' | b'r' | b'/' | b'b' | b'f', ..] => 2,
                [b'\\', b'u', a, b, c, d, ..]
                    if [a, b, c, d].iter().all(|c| c.is_ascii_hexdigit()) =>
                {
                    6
                }
                // Reading the string says what is wrong with it.
                _ => return self.string(b'"').map(drop),
            };
        }
        self.at = at + 1;
        Ok(())
    }
}

//! A name, and then its arguments as Python's `(key='value')` or as Gemma's `{key:<|"|>value<|"|>}`.

use super::Reading;
use super::typing::{Raw, is_declared, whole_value};
use crate::limits;
use crate::text_calls::forms::{Miss, Read};

/// The longest key without quotes.
const KEY_BYTES: usize = 256;

impl<'a> Reading<'a> {
    pub(super) fn literal(&mut self) -> Read<String> {
        self.marker(&self.family.call)?;
        // A name alone may be the start of a sentence.
        let is_python = match self.cursor.peek() {
            Err(_) if self.cursor.is_final => return Err(Miss::Wrong),
            next => next? == b'(',
        };
        self.cursor.expect(b"({")?;
        let members = if is_python && self.cursor.takes(b"{")? {
            let members = self.pairs(b'}', 0)?;
            self.cursor.expect(b")")?;
            members
        } else {
            self.pairs(if is_python { b')' } else { b'}' }, 0)?
        };
        // Without quotes, a comma in a string would pass for the start of another argument.
        let has_place = |(key, _): &(String, _)| is_declared(key, self.tools, &self.name);
        let is_sure = !self.family.has_bare_strings || members.iter().skip(1).all(has_place);
        is_sure.then(|| self.typed(members)).ok_or(Miss::Wrong)
    }

    fn pairs(&mut self, close: u8, depth: usize) -> Read<Vec<(String, Raw<'a>)>> {
        let separator = if close == b')' { b'=' } else { b':' };
        self.listed(close, |reading| Ok((reading.key(separator)?, reading.value(close, depth)?)))
    }

    fn listed<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut items = Vec::new();
        while !self.cursor.takes(&[close])? {
            items.push(item(self)?);
            if !self.cursor.takes(b",")? && self.cursor.peek()? != close {
                return Err(Miss::Wrong);
            }
        }
        Ok(items)
    }

    /// Reads a key, with or without quotes, and the separator after it.
    pub(super) fn key(&mut self, separator: u8) -> Read<String> {
        let key = if let Some(key) = self.delimited(separator)? {
            key.to_owned()
        } else if matches!(self.cursor.peek()?, b'"' | b'\'') {
            self.cursor.json()?.text().to_owned()
        } else {
            let rest = self.cursor.rest();
            let ends = |c: char| c == char::from(separator) || "\n,(){}<\"".contains(c);
            let end = rest
                .char_indices()
                .find(|&(at, c)| at > KEY_BYTES || ends(c))
                .ok_or(Miss::Short)?
                .0;
            self.cursor.at += end;
            Some(rest[..end].trim_end())
                .filter(|key| !key.is_empty())
                .ok_or(Miss::Wrong)?
                .to_owned()
        };
        self.cursor.expect(&[separator]).map(|()| key)
    }

    /// Reads a value in a list or an object that ends with `close`.
    fn value(&mut self, close: u8, depth: usize) -> Read<Raw<'a>> {
        if let Some(text) = self.delimited(close)? {
            return Ok(if self.family.quotes_any_type {
                Raw::Quoted(text)
            } else {
                Raw::string(text)
            });
        }
        let first = self.cursor.peek()?;
        let inner_close = match first {
            b'"' | b'\'' => return self.python_string(first, close),
            b'[' | b'(' | b'{' if depth == limits::VALUE_NESTING => return Err(Miss::Wrong),
            b'[' => b']',
            b'{' => b'}',
            b'(' if !self.family.has_bare_strings => b')',
            _ => return self.word(close),
        };
        self.cursor.at += 1;
        if first == b'{' {
            return self.pairs(inner_close, depth + 1).map(Raw::Object);
        }
        let mut items =
            self.listed(inner_close, |reading| reading.value(inner_close, depth + 1))?;
        // `(1)` is no tuple.
        let has_comma = self.cursor.text[..self.cursor.at - 1].trim_end().ends_with(',');
        Ok(if first == b'(' && items.len() == 1 && !has_comma {
            items.remove(0)
        } else {
            Raw::List(items)
        })
    }

    /// A number, a constant, or a string that has lost its quotes.
    fn word(&mut self, close: u8) -> Read<Raw<'a>> {
        let (start, rest, is_bare) =
            (self.cursor.at, self.cursor.rest(), self.family.has_bare_strings);
        let ends = |c: char| {
            c == ','
                || c == char::from(close)
                || !(is_bare || c.is_ascii_alphanumeric() || "+-.".contains(c))
        };
        self.cursor.at += rest.find(ends).unwrap_or(rest.len());
        let word = self.cursor.since(start);
        self.cursor.peek()?;
        if is_bare {
            Ok(Raw::Text(word))
        } else {
            whole_value(word).map(|(value, _)| Raw::Known(value)).ok_or(Miss::Wrong)
        }
    }

    /// A string in the family's own quotes, if one comes next. It has no escapes.
    fn delimited(&mut self, close: u8) -> Read<Option<&'a str>> {
        let Some((open, end)) = self.family.quotes else { return Ok(None) };
        match self.cursor.skip_blank().plain(open) {
            Err(Miss::Wrong) => return Ok(None),
            opened => opened?,
        }
        let start = self.cursor.at;
        loop {
            self.cursor.until(end)?;
            if self.is_at_end_of_value(close)? {
                return Ok(self.cursor.since(start).strip_suffix(end));
            }
        }
    }

    fn is_at_end_of_value(&self, close: u8) -> Read<bool> {
        { self.cursor }.takes(&[b',', close])
    }

    /// Some templates leave out escapes, so quotes may stand inside a string. They come in pairs
    /// there, unless they are apostrophes.
    fn python_string(&mut self, quote: u8, close: u8) -> Read<Raw<'a>> {
        let (opening, quote) = (self.cursor, char::from(quote));
        let triple = String::from_iter([quote; 3]);
        let is_triple = self.cursor.rest().starts_with(&triple);
        if !is_triple
            && let Ok(value) = self.cursor.json()
            && self.is_at_end_of_value(close)?
        {
            return Ok(Raw::Known(value));
        }
        let end = if is_triple { &triple[..] } else { &triple[..1] };
        self.cursor.at = opening.at + end.len();
        let (mut text, mut is_inside_pair) = (String::new(), false);
        loop {
            let rest = self.cursor.rest();
            let next = rest.chars().next().ok_or(Miss::Short)?;
            let (character, length) =
                if next == '\\' { unescaped(rest) } else { (next, next.len_utf8()) };
            if let Some(after) = rest.strip_prefix(end) {
                self.cursor.at += end.len();
                if is_triple || (!is_inside_pair && self.is_at_end_of_value(close)?) {
                    return Ok(Raw::Known(text.into()));
                }
                // An expression such as `'a' + 'b'` is no literal.
                let following = after.trim_ascii_start();
                if !is_inside_pair
                    && (following.starts_with('+')
                        || (following.starts_with(quote) && following.len() < after.len()))
                {
                    return Err(Miss::Wrong);
                }
                is_inside_pair ^= !(quote == '\''
                    && text.ends_with(char::is_alphabetic)
                    && after.starts_with(char::is_alphabetic));
            } else {
                self.cursor.at += length;
            }
            text.push(character);
        }
    }
}

/// The character that a text's leading backslash stands for, and the length of its escape. As in
/// Python, a backslash that begins no escape stands for itself.
fn unescaped(text: &str) -> (char, usize) {
    let coded = |digits: usize| {
        let code = u32::from_str_radix(text.get(2..2 + digits)?, 16).ok()?;
        Some((char::from_u32(code)?, 2 + digits))
    };
    let escaped = match text[1..].chars().next() {
        Some(same @ ('\\' | '\'' | '"')) => Some((same, 2)),
        Some('n') => Some(('\n', 2)),
        Some('r') => Some(('\r', 2)),
        Some('t') => Some(('\t', 2)),
        Some('x') => coded(2),
        Some('u') => coded(4),
        Some('U') => coded(8),
        _ => None,
    };
    escaped.unwrap_or(('\\', 1))
}

//! Text to [`Value`].

use std::collections::HashMap;

use super::number::number_length;
use super::{Data, Member, Span, Text, Value, quoted};
use crate::limits;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// What a model must write: RFC 8259, with one value for each key.
    Strict,
    /// What people save: comments, trailing commas, and several values, which read as a list.
    File,
}

#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub(crate) fault: Fault,
    pub(crate) offset: usize,
}

#[derive(Debug)]
pub(crate) enum Fault {
    /// The text ended before the value did.
    Truncated,
    Expected(&'static str),
    RepeatedKey(Text),
    TooDeep(usize),
}

impl std::fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.fault {
            Fault::Truncated => f.write_str("the JSON ends too soon"),
            Fault::Expected(what) => write!(f, "expected {what}"),
            Fault::RepeatedKey(key) => write!(f, "the key {} has two values", quoted(key)),
            Fault::TooDeep(limit) => write!(f, "nesting exceeds the limit of {limit} levels"),
        }
    }
}

pub(crate) fn parse(text: &Text, dialect: Dialect) -> Result<Value, SyntaxError> {
    let bytes = text.as_bytes();
    let mut parser = Parser { text, bytes, at: 0, dialect, items: Vec::new(), members: Vec::new() };
    let first = parser.value(0)?;
    let mut others = Vec::new();
    while let Some(next) = parser.next_token() {
        if dialect == Dialect::Strict || !matches!(next, b'{' | b'[') {
            return Err(parser.expected("the end of the text"));
        }
        others.push(parser.value(0)?);
    }
    if others.is_empty() {
        return Ok(first);
    }
    Ok(Value::array([first].into_iter().chain(others)).at(Span::new(0, bytes.len())))
}

struct Parser<'a> {
    text: &'a Text,
    bytes: &'a [u8],
    at: usize,
    dialect: Dialect,
    /// The children of every open container, so that each one is allocated once, at its size.
    items: Vec<Value>,
    members: Vec<Member>,
}

type Parsed<T> = Result<T, SyntaxError>;

impl Parser<'_> {
    fn value(&mut self, depth: usize) -> Parsed<Value> {
        let limit = match self.dialect {
            Dialect::Strict => limits::VALUE_NESTING,
            Dialect::File => limits::SOURCE_NESTING,
        };
        let token = self.next_token();
        let start = self.at;
        let data = match token {
            Some(b'{' | b'[') if depth == limit => return Err(self.fault(Fault::TooDeep(limit))),
            Some(b'{') => self.object(depth + 1)?,
            Some(b'[') => self.array(depth + 1)?,
            Some(b'"') => Data::String(self.string()?),
            Some(b'-' | b'0'..=b'9') => self.number()?,
            Some(b't') => self.word("true", Data::Bool(true))?,
            Some(b'f') => self.word("false", Data::Bool(false))?,
            _ => self.word("null", Data::Null)?,
        };
        Ok(Value { data, span: Span::new(start, self.at) })
    }

    fn array(&mut self, depth: usize) -> Parsed<Data> {
        let first = self.items.len();
        let mut open = self.opens(b']');
        while open {
            let item = self.value(depth)?;
            self.items.push(item);
            open = self.continues(b']', "`,` or `]`")?;
        }
        Ok(Data::Array(self.items.drain(first..).collect()))
    }

    fn object(&mut self, depth: usize) -> Parsed<Data> {
        let first = self.members.len();
        let mut open = self.opens(b'}');
        while open {
            if self.next_token() != Some(b'"') {
                return Err(self.expected("a key in double quotes"));
            }
            let key = self.string()?;
            if !self.takes(b':') {
                return Err(self.expected("`:`"));
            }
            let value = self.value(depth)?;
            self.members.push((key, value));
            open = self.continues(b'}', "`,` or `}`")?;
        }
        if self.dialect == Dialect::Strict {
            self.drop_repeats(first)?;
        }
        Ok(Data::Object(self.members.drain(first..).collect()))
    }

    /// Were a key to keep two values, the validator could see one and the handler the other.
    fn drop_repeats(&mut self, first: usize) -> Parsed<()> {
        let own = &self.members[first..];
        let repeats = |index: usize| own[..index].iter().any(|(key, _)| *key == own[index].0);
        if own.len() <= 16 && !(1..own.len()).any(repeats) {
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

    /// Steps into a container, and tells whether it has children.
    fn opens(&mut self, close: u8) -> bool {
        self.at += 1;
        !self.takes(close)
    }

    /// Steps past what follows a child, and tells whether there is another.
    fn continues(&mut self, close: u8, expected: &'static str) -> Parsed<bool> {
        if self.takes(b',') {
            Ok(self.dialect == Dialect::Strict || !self.takes(close))
        } else if self.takes(close) {
            Ok(false)
        } else {
            Err(self.expected(expected))
        }
    }

    fn string(&mut self) -> Parsed<Text> {
        self.at += 1;
        let mut unescaped = String::new();
        loop {
            let start = self.at;
            let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | ..b' ');
            self.at += self.bytes[start..].iter().take_while(is_plain).count();
            let run = start..self.at;
            match self.bytes.get(self.at) {
                Some(b'"') if unescaped.is_empty() => {
                    self.at += 1;
                    return Ok(self.text.slice(run));
                }
                Some(b'"') => {
                    self.at += 1;
                    unescaped.push_str(&self.text[run]);
                    return Ok(unescaped.into());
                }
                Some(b'\\') => {
                    unescaped.push_str(&self.text[run]);
                    unescaped.push(self.escape()?);
                }
                _ => {
                    return Err(self.expected("`\"`, or an escape in place of a control character"));
                }
            }
        }
    }

    fn escape(&mut self) -> Parsed<char> {
        self.at += 1;
        let character = match self.bytes.get(self.at) {
            Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(),
            _ => return Err(self.expected("one of `\"\\/bfnrtu` after the backslash")),
        };
        self.at += 1;
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Parsed<char> {
        let mut code = self.code_unit()?;
        let after = self.at;
        if (0xD800..0xDC00).contains(&code) && self.bytes[after..].starts_with(b"\\u") {
            self.at += 1;
            match self.code_unit()? {
                low @ 0xDC00..0xE000 => code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00),
                _ => self.at = after,
            }
        }
        match char::from_u32(code) {
            Some(character) => Ok(character),
            // JavaScript leaves half a pair behind when it shortens a description.
            None if self.dialect == Dialect::File => Ok(char::REPLACEMENT_CHARACTER),
            None => Err(self.expected("both halves of a surrogate pair")),
        }
    }

    /// Reads `uXXXX`.
    fn code_unit(&mut self) -> Parsed<u32> {
        let mut code = 0;
        for _ in 0..4 {
            self.at += 1;
            let digit = self.bytes.get(self.at).and_then(|&byte| char::from(byte).to_digit(16));
            code = code * 16 + digit.ok_or_else(|| self.expected("four hexadecimal digits"))?;
        }
        self.at += 1;
        Ok(code)
    }

    fn number(&mut self) -> Parsed<Data> {
        let (start, rest) = (self.at, &self.bytes[self.at..]);
        match number_length(rest) {
            Some(length) => {
                self.at += length;
                Ok(Data::Number(self.text.slice(start..self.at)))
            }
            None if number_length(&[rest, b"0"].concat()) == Some(rest.len() + 1) => {
                Err(self.fault(Fault::Truncated))
            }
            None => Err(self.expected("a number")),
        }
    }

    fn word(&mut self, word: &str, data: Data) -> Parsed<Data> {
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

    /// Skips to the next byte that means something, without taking it.
    #[inline]
    fn next_token(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                b'/' | b'#' if self.dialect == Dialect::File && self.skip_comment() => {}
                byte => return Some(byte),
            }
        }
    }

    fn skip_comment(&mut self) -> bool {
        let rest = &self.text[self.at..];
        let end = if let Some(inside) = rest.strip_prefix("/*") {
            inside.find("*/").map(|end| end + 4)
        } else if rest.starts_with("//") || rest.starts_with('#') {
            rest.find(['\n', '\r'])
        } else {
            return false;
        };
        self.at += end.unwrap_or(rest.len());
        true
    }

    fn expected(&self, what: &'static str) -> SyntaxError {
        self.fault(if self.at < self.bytes.len() {
            Fault::Expected(what)
        } else {
            Fault::Truncated
        })
    }

    fn fault(&self, fault: Fault) -> SyntaxError {
        SyntaxError { fault, offset: self.at }
    }
}

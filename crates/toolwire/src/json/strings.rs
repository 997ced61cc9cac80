//! Reading a string.

use super::Fault;
use super::parse::{Parsed, Parser, Strictness};
use super::scan::plain_length;
use crate::diagnostics::RepairCode;
use crate::util::Text;

impl Parser<'_> {
    /// Takes a string without escapes, if one comes next. Most strings have none, and can be a
    /// slice of the input.
    pub(super) fn plain_string(&mut self) -> Option<Text> {
        let rest = self.bytes[self.at..].strip_prefix(b"\"")?;
        let length = plain_length(rest, b'"');
        (rest.get(length) == Some(&b'"')).then(|| {
            self.at += length + 2;
            self.text.slice(self.at - 1 - length..self.at - 1)
        })
    }

    pub(super) fn string(&mut self, quote: u8) -> Parsed<Text> {
        self.at += 1;
        let mut unescaped = String::with_capacity(1000);
        loop {
            let start = self.at;
            self.at += plain_length(&self.bytes[start..], quote);
            let run = start..self.at;
            match self.bytes.get(self.at) {
                Some(&end) if end == quote => {
                    self.at += 1;
                    return Ok((unescaped + &self.text[run]).into());
                }
                Some(b'\\') => {
                    unescaped.push_str(&self.text[run]);
                    unescaped.push(self.escape(quote)?);
                }
                Some(_) if self.slip(RepairCode::ControlCharacter) => {
                    self.at += 1;
                    unescaped.push_str(&self.text[start..self.at]);
                }
                _ => {
                    return Err(self.expected("`\"`, or an escape in place of a control character"));
                }
            }
        }
    }

    fn escape(&mut self, quote: u8) -> Parsed<char> {
        self.at += 1;
        let character = match self.bytes.get(self.at) {
            Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(),
            _ if quote == b'\'' => return self.python_escape(),
            _ => return Err(self.bad_escape()),
        };
        self.at += 1;
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Parsed<char> {
        let mut code = self.hexadecimal(4)?;
        let after = self.at;
        if (0xD800..0xDC00).contains(&code) && self.bytes[after..].starts_with(b"\\u") {
            self.at += 1;
            match self.hexadecimal(4)? {
                low @ 0xDC00..0xE000 => code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00),
                _ => self.at = after,
            }
        }
        match char::from_u32(code) {
            Some(character) => Ok(character),
            // JavaScript leaves half a surrogate pair behind when it truncates a description.
            None if self.strictness == Strictness::File => Ok(char::REPLACEMENT_CHARACTER),
            None if self.bytes[self.at..] == *b"\\" => Err(self.fault(Fault::Truncated)),
            None => Err(self.expected("both halves of a surrogate pair")),
        }
    }

    /// Reads the digits after an escape's letter.
    pub(super) fn hexadecimal(&mut self, digits: usize) -> Parsed<u32> {
        let mut code = 0;
        for _ in 0..digits {
            self.at += 1;
            let digit = self.bytes.get(self.at).and_then(|&byte| char::from(byte).to_digit(16));
            code = code * 16 + digit.ok_or_else(|| self.bad_escape())?;
        }
        self.at += 1;
        Ok(code)
    }
}

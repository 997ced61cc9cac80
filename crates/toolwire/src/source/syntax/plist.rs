//! gptel's form of a schema: `(:type object :properties (:name (:type string)) :required [name])`.

use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Data, Value, is_number};
use crate::limits::{Limit, Limits};
use crate::util::{Span, Text};

pub(super) fn parse(text: &Text, limits: &Limits) -> Result<Value, Error> {
    let mut parser = PlistParser { text, at: 0, limits, values: 0 };
    let value = parser.form(0)?;
    match parser.peek() {
        Some(_) => Err(parser.error("expected the end of the text", parser.at)),
        None => Ok(value),
    }
}

struct PlistParser<'a> {
    text: &'a Text,
    at: usize,
    limits: &'a Limits,
    values: usize,
}

impl PlistParser<'_> {
    fn form(&mut self, depth: usize) -> Result<Value, Error> {
        let first = self.peek();
        let start = self.at;
        self.values += 1;
        let inner_depth = depth + usize::from(matches!(first, Some('(' | '[')));
        for (limit, count) in [(Limit::SourceNesting, inner_depth), (Limit::Values, self.values)] {
            self.limits
                .check(limit, count, "the source")
                .map_err(|exceeded| Error::from(exceeded).at_offset(self.text, start))?;
        }
        let data = match first {
            None => return Err(self.error("the text ends too soon", start)),
            Some('(') => self.list(depth + 1)?,
            Some('[') => {
                self.at += 1;
                self.items(']', start, depth + 1)?
            }
            Some(')' | ']') => return Err(self.error("expected a value", start)),
            Some('"') => self.string()?,
            Some(_) => atom(self.symbol()),
        };
        Ok(Value { data, span: Span::new(start, self.at) })
    }

    /// A list that starts with a keyword is an object, and any other an array.
    fn list(&mut self, depth: usize) -> Result<Data, Error> {
        let start = self.at;
        self.at += 1;
        if self.peek() != Some(':') {
            return self.items(')', start, depth);
        }
        let mut members = Vec::new();
        while !self.closes(')', start)? {
            if self.peek() != Some(':') {
                return Err(self.error("expected a keyword such as `:type`", self.at));
            }
            self.at += 1;
            members.push((self.symbol(), self.form(depth)?));
        }
        Ok(Data::Object(members.into()))
    }

    fn items(&mut self, close: char, start: usize, depth: usize) -> Result<Data, Error> {
        let mut items = Vec::new();
        while !self.closes(close, start)? {
            items.push(self.form(depth)?);
        }
        Ok(Data::Array(items.into()))
    }

    fn closes(&mut self, close: char, start: usize) -> Result<bool, Error> {
        let next = self.peek().ok_or_else(|| self.error("this is never closed", start))?;
        self.at += usize::from(next == close);
        Ok(next == close)
    }

    fn string(&mut self) -> Result<Data, Error> {
        let start = self.at;
        let mut out = String::new();
        let mut characters = self.text[start..].char_indices().skip(1).filter(|(_, c)| *c != '\r');
        while let Some((offset, character)) = characters.next() {
            match character {
                '"' => {
                    self.at += offset + 1;
                    return Ok(Data::String(out.into()));
                }
                '\\' => match characters.next() {
                    Some((_, 'n')) => out.push('\n'),
                    Some((_, 't')) => out.push('\t'),
                    Some((_, 'r')) => out.push('\r'),
                    Some((_, 'u')) => {
                        let digits: String = characters.by_ref().take(4).map(|(_, c)| c).collect();
                        let code = u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32);
                        out.push(
                            code.ok_or_else(|| {
                                self.error("expected a code point", start + offset)
                            })?,
                        );
                    }
                    // An escaped line end only wraps the source.
                    Some((_, '\n')) | None => {}
                    Some((_, other)) => out.push(other),
                },
                _ => out.push(character),
            }
        }
        Err(self.error("this string is never closed", start))
    }

    fn symbol(&mut self) -> Text {
        let (start, rest) = (self.at, &self.text[self.at..]);
        self.at +=
            rest.find(|c: char| c.is_whitespace() || "()[]\";".contains(c)).unwrap_or(rest.len());
        self.text.slice(start..self.at)
    }

    /// Skips white space, comments and the quotes that Lisp puts before data.
    fn peek(&mut self) -> Option<char> {
        loop {
            let rest = &self.text[self.at..];
            match rest.chars().next()? {
                ';' => self.at += rest.find('\n').unwrap_or(rest.len()),
                next if next.is_whitespace() || matches!(next, '\'' | '`') => {
                    self.at += next.len_utf8()
                }
                next => return Some(next),
            }
        }
    }

    fn error(&self, message: &str, offset: usize) -> Error {
        Error::new(ErrorCode::InvalidPlist, message).at_offset(self.text, offset)
    }
}

fn atom(symbol: Text) -> Data {
    match &*symbol {
        "t" => Data::Bool(true),
        ":json-false" | ":false" => Data::Bool(false),
        "nil" | ":null" | ":json-null" => Data::Null,
        number if is_number(number) => Data::Number(symbol),
        _ => Data::String(symbol),
    }
}

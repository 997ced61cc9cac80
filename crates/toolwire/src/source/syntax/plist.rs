//! gptel's forms: a schema such as `(:type object :properties (:name (:type string)))`, a tool's
//! plist, or Lisp code with `gptel-make-tool` in it. Nothing is evaluated.

use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Data, Value, is_number};
use crate::limits::{Limit, Limits};
use crate::util::{Span, Text};

pub(super) fn parse(text: &Text, limits: &Limits) -> Result<Value, Error> {
    let mut parser = PlistParser { text, at: 0, limits, values: 0 };
    let tools = parser.tool_forms()?;
    if !tools.is_empty() {
        return Ok(Value::array(tools).at(Span::new(0, text.len())));
    }
    parser.at = 0;
    let value = parser.form(0)?;
    match parser.peek() {
        Some(_) => Err(parser.error("expected the end of the text", parser.at)),
        None => Ok(value),
    }
}

/// The functions that make a tool from keyword arguments: gptel's, and that of the package `llm`.
const MAKERS: [&str; 2] = ["gptel-make-tool", "llm-make-tool"];
const NOT_EVALUATED: &str = "this is code, which is not evaluated; write its value out";

struct PlistParser<'a> {
    text: &'a Text,
    at: usize,
    limits: &'a Limits,
    values: usize,
}

impl PlistParser<'_> {
    /// Each call of a [maker](MAKERS), wherever in the code it stands.
    fn tool_forms(&mut self) -> Result<Vec<Value>, Error> {
        let mut tools = Vec::new();
        let may_have_tools = MAKERS.iter().any(|maker| self.text.contains(maker));
        while may_have_tools && let Some(next) = self.peek() {
            if next == '(' && MAKERS.contains(&self.head()) {
                tools.push(self.form(0)?);
            } else {
                self.skip_token()?;
            }
        }
        Ok(tools)
    }

    /// The symbol after the opening parenthesis here.
    fn head(&self) -> &str {
        let rest = self.text[self.at + 1..].trim_start();
        &rest[..symbol_length(rest)]
    }

    /// Passes over one bracket, string, character or symbol of code.
    fn skip_token(&mut self) -> Result<(), Error> {
        let rest = &self.text[self.at..];
        let mut characters = rest.chars();
        match characters.next() {
            Some('"') => _ = self.string()?,
            // A character such as `?\(` or `?"` opens nothing.
            Some('?') => {
                _ = characters.next().filter(|&c| c == '\\').map(|_| characters.next());
                self.at += rest.len() - characters.as_str().len();
            }
            _ => self.at += symbol_length(rest).max(1),
        }
        Ok(())
    }

    /// Passes over one whole form of code, such as a tool's `lambda`.
    fn skip_form(&mut self) -> Result<(), Error> {
        let (start, mut depth) = (self.at, 0_usize);
        loop {
            match self.peek() {
                None => return Err(self.error("this is never closed", start)),
                Some('#' | ',') => {
                    self.at += 1;
                    continue;
                }
                Some('(' | '[') => depth += 1,
                Some(')' | ']') if depth == 0 => {
                    return Err(self.error("expected a value", self.at));
                }
                Some(')' | ']') => depth -= 1,
                Some(_) => {}
            }
            self.skip_token()?;
            if depth == 0 {
                return Ok(());
            }
        }
    }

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
            Some(',') => return Err(self.error(NOT_EVALUATED, start)),
            Some(_) => atom(self.symbol()),
        };
        Ok(Value { data, span: Span::new(start, self.at) })
    }

    /// A list that starts with a keyword is an object, and any other an array.
    fn list(&mut self, depth: usize) -> Result<Data, Error> {
        let (start, head) = (self.at, self.head().to_owned());
        self.at += 1;
        let is_tool = MAKERS.contains(&head.as_str());
        if is_tool || matches!(&*head, "list" | "vector" | "concat") {
            self.peek();
            self.symbol();
        }
        if head == "concat" {
            let parts = Value::from(self.items(')', start, depth)?);
            let texts: Option<String> = parts.items().iter().map(Value::as_str).collect();
            let text = texts.ok_or_else(|| self.error(NOT_EVALUATED, start))?;
            return Ok(Data::String(text.into()));
        }
        if self.peek() != Some(':') && !is_tool {
            return self.items(')', start, depth);
        }
        let mut members = Vec::new();
        while !self.closes(')', start)? {
            if self.peek() != Some(':') {
                return Err(self.error("expected a keyword such as `:type`", self.at));
            }
            self.at += 1;
            let key = self.symbol();
            let is_code =
                matches!(&*key, "function" | "confirm" | "include" | "async" | "category");
            if is_code && (is_tool || (*key == *"function" && self.is_at_function())) {
                self.skip_form()?;
                continue;
            }
            let value = self.form(depth)?;
            let is_computed = value
                .as_array()
                .is_some_and(|form| form.first().is_some_and(|head| head.as_str().is_some()));
            if is_tool && is_computed {
                return Err(self.error(NOT_EVALUATED, value.span.start as usize));
            }
            members.push((key, value));
        }
        Ok(Data::Object(members.into()))
    }

    fn is_at_function(&mut self) -> bool {
        match self.peek() {
            Some('(') => self.head() == "lambda",
            next => next == Some('#'),
        }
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
        let start = self.at;
        self.at += symbol_length(&self.text[start..]);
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

fn symbol_length(text: &str) -> usize {
    text.find(|c: char| c.is_whitespace() || "()[]\";".contains(c)).unwrap_or(text.len())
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

//! The shorthand of gptel and llm. `docs/shorthand.md` has the grammar.
//!
//! Our additions (`?`, `[type]`, `[fields]`, `{fields}`, `a|b`) use only input that both originals refuse,
//! except that a trailing `?` is not part of a name here.

use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Data, Value, is_number};
use crate::limits::{Limit, Limits};
use crate::schema::Types;
use crate::util::{NameMap, Text, did_you_mean, listed};

const TYPES: [&str; 5] = ["string", "number", "integer", "boolean", "null"];

pub(super) fn parse(text: &str, limits: &Limits) -> Result<Value, Error> {
    let (mut start, mut end) = (0, text.len());
    let content = text.split_inclusive('\n').scan(0, |offset, line| {
        *offset += line.len();
        Some((*offset - line.len(), line))
    });
    let mut content =
        content.filter(|(_, line)| !line.trim().is_empty() && !is_comment(line.trim_start()));
    if let Some(first) = content.next() {
        let last = content.last().unwrap_or(first);
        start = first.0 + first.1.len() - first.1.trim_start().len();
        end = last.0 + last.1.trim_end().len();
    }
    let is_list = text[start..].starts_with('[');
    let mut parser = Parser { text: &text[..end], at: start, limits };
    if is_list {
        parser.text = parser.text.strip_suffix(']').ok_or_else(|| parser.unclosed(start))?;
        parser.at += 1;
    }
    let object = parser.fields(Group {
        by_lines: text.contains('\n'),
        opened_at: None,
        closer: '}',
        depth: 0,
    })?;
    Ok(if is_list { list_of(object) } else { object })
}

fn is_comment(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("//")
}

/// The whole input, or the fields between a pair of braces or brackets.
#[derive(Clone, Copy)]
struct Group {
    /// Descriptions run to the end of their line, commas and all.
    by_lines: bool,
    opened_at: Option<usize>,
    closer: char,
    depth: usize,
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    limits: &'a Limits,
}

impl<'a> Parser<'a> {
    fn check_depth(&self, depth: usize, offset: usize) -> Result<(), Error> {
        let checked = self.limits.check(Limit::SourceNesting, depth, "the source");
        checked.map_err(|exceeded| Error::from(exceeded).at_offset(self.text, offset))
    }

    fn fields(&mut self, group: Group) -> Result<Value, Error> {
        let mut properties = NameMap::default();
        let mut required = Vec::new();
        loop {
            let skipped = self.take_while(|c| c.is_whitespace() || c == ',');
            if group.by_lines && (skipped.contains('\n') || self.at == 0) && is_comment(self.rest())
            {
                self.take_while(|c| c != '\n');
                continue;
            }
            match (self.peek(), group.opened_at) {
                (None, None) => break,
                (None, Some(opening)) => return Err(self.unclosed(opening)),
                (Some(next), Some(_)) if next == group.closer => {
                    self.at += 1;
                    break;
                }
                _ => {}
            }
            let start = self.at;
            let (name, schema, is_optional) = self.field(group)?;
            if properties.insert(Text::copy(name), schema).is_some() {
                return Err(self.error(
                    ErrorCode::DuplicateField,
                    format!("`{name}` is given twice"),
                    start,
                ));
            }
            required.extend((!is_optional).then(|| Value::from(Text::copy(name))));
        }
        match group.opened_at {
            None if properties.is_empty() => {
                Err(self.error(ErrorCode::Empty, "there are no fields", self.at))
            }
            _ if properties.is_empty() => Ok(Value::typed("object")),
            _ => Ok(Value::typed("object")
                .with("properties", Value::object(properties))
                .with("required", Value::array(required))),
        }
    }

    /// `name[?] [type[?]] [: description]`
    fn field(&mut self, group: Group) -> Result<(&'a str, Value, bool), Error> {
        let start = self.at;
        let word = self.take_while(|c| !c.is_whitespace() && !",:[]{}".contains(c));
        let name = word.strip_suffix('?').unwrap_or(word);
        if name.is_empty() {
            self.refuse_bracket()?;
            return Err(self.error(
                ErrorCode::MissingName,
                "a field must start with its name",
                start,
            ));
        }
        let mut is_optional = name != word;
        if self.rest().starts_with('[') {
            self.refuse_bracket()?;
        }
        let mut schema = Value::typed("string");
        if !self.at_field_end(group) && self.peek() != Some(':') {
            schema = self.union(group)?;
            is_optional |= self.takes("?");
        }
        if self.at_field_end(group) {
            return Ok((name, schema, is_optional));
        }
        if !self.takes(":") {
            if !group.by_lines || self.rest().starts_with([']', '}']) {
                self.refuse_bracket()?;
            }
            if !group.by_lines {
                let error = self.error(
                    ErrorCode::UnexpectedText,
                    "expected `,` or `:` after the type",
                    self.at,
                );
                return Err(error.suggest("put a colon before a description".to_owned()));
            }
        }
        let description = self.description(group);
        if !description.is_empty() {
            schema = schema.with("description", Text::copy(description).into());
        }
        Ok((name, schema, is_optional))
    }

    fn at_field_end(&mut self, group: Group) -> bool {
        self.skip_blanks();
        match self.peek() {
            None | Some(',' | '\n') => true,
            Some(next) => next == group.closer && group.opened_at.is_some(),
        }
    }

    fn description(&mut self, group: Group) -> &'a str {
        let (mut braces, opener) = (0, if group.closer == '}' { '{' } else { '[' });
        let text = self.take_while(|c| {
            braces += i32::from(c == opener) - i32::from(c == group.closer);
            let ends_group = braces < 0 && group.opened_at.is_some();
            c != '\n' && (group.by_lines || (c != ',' && !ends_group))
        });
        text.trim()
    }

    /// Alternatives between bars are types if every one spells a type out, and otherwise the
    /// members of an enum: `int|null`, but `s|m|l`.
    fn union(&mut self, group: Group) -> Result<Value, Error> {
        let mut terms = vec![(self.at, self.term(group)?)];
        while self.takes_after_blanks("|") {
            self.skip_blanks();
            terms.push((self.at, self.term(group)?));
        }
        let is_literal = |term: &Term<'_>| match term {
            Term::Word(word) => terms.len() > 1 && spelt_out(word).is_none(),
            Term::Quoted(_) => true,
            Term::Schema(_) => false,
        };
        let is_enum = terms.iter().any(|(_, term)| is_literal(term));
        let (mut members, mut branches) = (Vec::new(), Vec::new());
        for (start, term) in terms {
            match term {
                Term::Schema(schema) => branches.push(schema),
                Term::Quoted(text) => members.push(Text::copy(text).into()),
                Term::Word(word) if is_enum => members.push(literal(word)),
                Term::Word(word) => branches.push(self.named_type(word, start)?),
            }
        }
        if is_enum {
            let types: Types = members.iter().map(Types::of).collect();
            let choice = [("type", types.to_value()), ("enum", Value::array(members))];
            branches.insert(0, Value::object(choice));
        }
        Ok(any_of(branches))
    }

    fn term(&mut self, group: Group) -> Result<Term<'a>, Error> {
        let start = self.at;
        // Each level of shorthand becomes up to two levels of JSON.
        let mut inner = Group { depth: group.depth + 2, ..group };
        self.check_depth(inner.depth, start)?;
        let mut term = if self.takes("{") {
            Term::Schema(self.enclosed_fields(inner, start, '}')?)
        } else if self.takes("[") {
            Term::Schema(list_of(self.item_type(inner, start)?))
        } else if let Some(quote) = self.peek().filter(|c| matches!(c, '"' | '\'')) {
            self.at += 1;
            let text = self.take_while(|c| c != quote && c != '\n');
            self.takes(quote.encode_utf8(&mut [0; 4]))
                .then_some(Term::Quoted(text))
                .ok_or_else(|| self.unclosed(start))?
        } else {
            let word = self.take_while(|c| !c.is_whitespace() && !",:[]{}|?".contains(c));
            if word.is_empty() {
                self.refuse_bracket()?;
                return Err(self.error(ErrorCode::UnknownType, "expected a type", start));
            }
            Term::Word(word)
        };
        while !matches!(term, Term::Quoted(_)) && self.takes("[]") {
            inner.depth += 1;
            self.check_depth(inner.depth, start)?;
            term = Term::Schema(list_of(match term {
                Term::Schema(schema) => schema,
                Term::Word(word) | Term::Quoted(word) => self.named_type(word, start)?,
            }));
        }
        Ok(term)
    }

    fn enclosed_fields(
        &mut self,
        group: Group,
        opening: usize,
        closer: char,
    ) -> Result<Value, Error> {
        let line = self.rest().split('\n').next().unwrap_or_default();
        let by_lines = group.by_lines && !line.contains(closer);
        self.fields(Group { by_lines, opened_at: Some(opening), closer, ..group })
    }

    /// Whether fields follow the opening bracket, and not a type. One word alone is a type, and so
    /// is a type's name before a comma, as in a mistaken `[str, int]`.
    fn has_fields(&self) -> bool {
        let rest = self.rest();
        let (word, after) = rest.split_at(
            rest.find(|c: char| c.is_whitespace() || ",:[]{}|".contains(c)).unwrap_or(rest.len()),
        );
        let after = after.trim_start();
        let is_type = word.is_empty()
            || word.starts_with(['"', '\''])
            || after.starts_with([']', '|'])
            || after.starts_with("[]")
            || after.is_empty();
        let second = after.trim_start_matches(',').trim_start().split([',', ']', ' ']).next();
        let lists_types =
            after.starts_with(',') && spelt_out(word).and(second.and_then(spelt_out)).is_some();
        !is_type && !lists_types
    }

    fn item_type(&mut self, group: Group, opening: usize) -> Result<Value, Error> {
        self.take_while(char::is_whitespace);
        if self.takes("]") {
            return Ok(Value::empty_object());
        }
        if self.has_fields() {
            let inner = Group { depth: group.depth + 1, ..group };
            return self.enclosed_fields(inner, opening, ']');
        }
        let advice = || "a list of objects is `[{name, age int}]`".to_owned();
        let items = self.union(group).map_err(|error| match error.code() {
            ErrorCode::UnknownType
                if !self.rest().starts_with(']') && error.suggestion().is_none() =>
            {
                error.suggest(advice())
            }
            _ => error,
        })?;
        self.take_while(char::is_whitespace);
        if self.takes("]") { Ok(items) } else { Err(self.unclosed(opening).suggest(advice())) }
    }

    fn named_type(&self, word: &str, start: usize) -> Result<Value, Error> {
        if let Some(name) = spelt_out(word) {
            return Ok(if name == "any" { Value::empty_object() } else { Value::typed(name) });
        }
        let fitting: Vec<&str> = TYPES.into_iter().filter(|name| name.starts_with(word)).collect();
        match fitting[..] {
            [name] => Ok(Value::typed(name)),
            [] => {
                let known = TYPES.into_iter().chain(["str", "int", "float", "bool"]);
                let all = || format!("the types are {}", listed(TYPES, "and"));
                let error =
                    self.error(ErrorCode::UnknownType, format!("there is no type `{word}`"), start);
                Err(error.suggest(did_you_mean(word, known).unwrap_or_else(all)))
            }
            _ => {
                let message = format!("`{word}` could be {}", listed(fitting, "or"));
                Err(self.error(ErrorCode::AmbiguousType, message, start))
            }
        }
    }

    fn refuse_bracket(&self) -> Result<(), Error> {
        match self.peek().filter(|next| "[]{}".contains(*next)) {
            Some(stray) => Err(self.error(
                ErrorCode::UnbalancedBracket,
                format!("`{stray}` does not belong here"),
                self.at,
            )),
            None => Ok(()),
        }
    }

    fn unclosed(&self, opening: usize) -> Error {
        self.error(ErrorCode::UnbalancedBracket, "this is never closed", opening)
    }

    fn error(&self, code: ErrorCode, message: impl Into<String>, offset: usize) -> Error {
        Error::new(code, message).at_offset(self.text, offset)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn takes(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn takes_after_blanks(&mut self, prefix: &str) -> bool {
        self.skip_blanks();
        self.takes(prefix)
    }

    fn skip_blanks(&mut self) {
        self.take_while(|c| c.is_whitespace() && c != '\n');
    }

    fn take_while(&mut self, mut test: impl FnMut(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !test(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }
}

enum Term<'a> {
    Word(&'a str),
    Quoted(&'a str),
    Schema(Value),
}

fn spelt_out(word: &str) -> Option<&'static str> {
    match word {
        "str" => Some("string"),
        "int" => Some("integer"),
        "float" => Some("number"),
        "bool" => Some("boolean"),
        "any" => Some("any"),
        _ => TYPES.into_iter().find(|name| *name == word),
    }
}

fn literal(word: &str) -> Value {
    match word {
        "null" => Value::NULL,
        "true" | "false" => (word == "true").into(),
        _ if is_number(word) => Data::Number(Text::copy(word)).into(),
        _ => Text::copy(word).into(),
    }
}

fn list_of(items: Value) -> Value {
    Value::typed("array").with("items", items)
}

fn any_of(branches: Vec<Value>) -> Value {
    let bare_type = |branch: &Value| {
        Types::named(branch.get("type").filter(|_| branch.members().len() == 1)?.as_str()?)
    };
    match (&branches[..], branches.iter().map(bare_type).collect::<Option<Types>>()) {
        ([only], _) => only.clone(),
        (_, Some(types)) => Value::object([("type", types.to_value())]),
        _ => Value::object([("anyOf", Value::array(branches))]),
    }
}

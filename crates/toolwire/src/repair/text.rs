//! Finds the one JSON value in a model's text.

use super::{Repair, RepairCode};
use crate::json::{Fault, SyntaxError, Text, Value, parse_slips};

const FENCE: &str = "```";

/// Words that announce the value, where any other would be its key.
pub(super) const LABELS: [&str; 13] = [
    "arguments",
    "args",
    "kwargs",
    "parameters",
    "params",
    "properties",
    "input",
    "json",
    "output",
    "answer",
    "result",
    "response",
    "call",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Prose {
    Allowed,
    /// Inside a string, words around brackets are more likely a text than a value.
    Refused,
}

/// For text that has failed as strict JSON. Nothing that was cut off is ever closed.
pub(crate) fn read(text: &Text, prose: Prose) -> Result<(Value, Vec<Repair>), SyntaxError> {
    let mut finder = Finder { text, prose, codes: Vec::new() };
    let (start, is_fenced) = finder.lead()?;
    let (value, end) = finder.values(start)?;
    finder.tail(end, is_fenced)?;
    Ok((value, finder.codes.into_iter().map(Repair::here).collect()))
}

/// Whether a string was evidently meant to hold an object or an array.
pub(super) fn opens_json(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(FENCE) || text.trim_start_matches(['"', '\\']).starts_with(['{', '['])
}

struct Finder<'a> {
    text: &'a Text,
    prose: Prose,
    codes: Vec<RepairCode>,
}

impl Finder<'_> {
    /// Where the value starts, and whether that is in a fence.
    fn lead(&mut self) -> Result<(usize, bool), SyntaxError> {
        let text = self.text.as_str();
        // Reasoning may hold drafts of the answer.
        let from = match text.trim_start().starts_with("<think>") {
            true => text.find("</think>").ok_or_else(|| self.truncated())?,
            false => 0,
        };
        let first = |marks: &[char], from: usize| text[from..].find(marks).map(|at| from + at);
        let first_object = first(&['{'], from).unwrap_or(text.len());
        let opens_list = text[from..].trim_start().starts_with(['[', '"']);
        let fence =
            text[from..first_object].find(FENCE).filter(|_| !opens_list).map(|at| from + at);
        let Some(start) = first(&['{', '['], fence.unwrap_or(from)) else {
            return Err(if fence.is_some_and(|at| text[at..].matches(FENCE).count() == 1) {
                self.truncated()
            } else {
                expected("a JSON object", from)
            });
        };
        let inner = text[fence.unwrap_or(from)..start].trim();
        match fence {
            Some(_) if !inner.trim_start_matches('`').chars().all(char::is_alphanumeric) => {
                return Err(expected("only JSON in the code fence", start));
            }
            Some(fence) => {
                self.note(RepairCode::CodeFence);
                self.words(&text[..fence], 0)?;
            }
            None if matches!(inner, "\"\"" | "null") => self.note(RepairCode::StreamDebris),
            None if is_part_of_a_value(inner) => return Err(expected("a JSON object", from)),
            None => self.words(&text[..start], 0)?,
        }
        Ok((start, fence.is_some()))
    }

    /// Reads values that follow one another, of which only one may say anything.
    fn values(&mut self, start: usize) -> Result<(Value, usize), SyntaxError> {
        let (mut value, mut end) = self.value(start)?;
        let is_blank = |value: &Value| value.as_object().is_some_and(<[_]>::is_empty);
        loop {
            let rest = self.text[end..].trim_start_matches(|c: char| c == ',' || c.is_whitespace());
            let next = self.text.len() - rest.len();
            if !rest.starts_with('{') {
                return Ok((value, end));
            }
            let other;
            (other, end) = self.value(next)?;
            if is_blank(&value) {
                value = other;
            } else if !is_blank(&other) && other != value {
                return Err(SyntaxError { fault: Fault::SeveralValues, offset: next });
            }
            self.note(RepairCode::StreamDebris);
        }
    }

    fn value(&mut self, start: usize) -> Result<(Value, usize), SyntaxError> {
        let (value, slips) = parse_slips(self.text, start)?;
        slips.into_iter().for_each(|code| self.note(code));
        let end = value.span.end as usize;
        Ok((value, end))
    }

    fn tail(&mut self, end: usize, is_fenced: bool) -> Result<(), SyntaxError> {
        let text = self.text;
        let rest = text[end..].trim();
        if let Some(other) = text[end..].find('{') {
            return Err(match parse_slips(text, end + other) {
                Ok(_) => SyntaxError { fault: Fault::SeveralValues, offset: end + other },
                Err(SyntaxError { fault: Fault::Truncated, .. }) => self.truncated(),
                Err(_) => expected("the end of the text", end),
            });
        }
        if is_fenced && rest.starts_with('`') {
            return self.words(rest.trim_start_matches('`'), end);
        }
        if !rest.is_empty() && (rest == "\"\"" || rest.chars().all(|c| "}]".contains(c))) {
            self.note(RepairCode::StreamDebris);
            return Ok(());
        }
        // More members after a bracket that closed too early.
        if rest.starts_with(',') || rest.contains(['"', '}', '[', ']']) {
            return Err(expected("the end of the text", end));
        }
        self.words(rest, end)
    }

    fn words(&mut self, words: &str, offset: usize) -> Result<(), SyntaxError> {
        match self.prose {
            _ if words.trim().is_empty() => {}
            Prose::Allowed => self.note(RepairCode::SurroundingText),
            Prose::Refused => return Err(expected("nothing but JSON", offset)),
        }
        Ok(())
    }

    fn note(&mut self, code: RepairCode) {
        if !self.codes.contains(&code) {
            self.codes.push(code);
        }
    }

    fn truncated(&self) -> SyntaxError {
        SyntaxError { fault: Fault::Truncated, offset: self.text.len() }
    }
}

/// Whether the text before a bracket makes what follows a member of something larger, as
/// `"options":` and `retries=2, options=` do.
fn is_part_of_a_value(lead: &str) -> bool {
    let last_line = lead.lines().next_back().unwrap_or_default().trim();
    let is_key = last_line.strip_suffix(':').is_some_and(|word| {
        let is_one_word = !word.contains(' ') || word.ends_with('\'') || word.contains(':');
        is_one_word && !LABELS.contains(&&*word.to_lowercase())
    });
    let is_tag = last_line.ends_with('>');
    is_key || lead.contains(['"', '}', ']']) || (last_line.contains('=') && !is_tag)
}

fn expected(what: &'static str, offset: usize) -> SyntaxError {
    SyntaxError { fault: Fault::Expected(what), offset }
}

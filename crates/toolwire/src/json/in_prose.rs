//! Finds the one JSON value in a model's text.

use super::reasoning::{answer_start, resumed};
use super::{Fault, SyntaxError, Value, parse_slips};
use crate::diagnostics::{Repair, RepairCode};
use crate::limits::Limits;
use crate::util::Text;

const FENCE: &str = "```";

/// Whether a word merely labels a value, as `arguments` does. Any other word might change what the
/// value means, so repair must not discard it.
pub(crate) fn is_neutral(word: &str) -> bool {
    let words = "arguments argument args kwargs parameters params properties options input inputs data \
        payload request body json object output answer result results response call here \
        item items value values list array elements";
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether text around the JSON is forgiven.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Prose {
    Allowed,
    /// For a string among the arguments: with words around the brackets, it is more likely meant as
    /// text than as JSON.
    Refused,
}

/// Finds and leniently parses the value in a text that has failed as strict JSON. JSON that was cut
/// off is an error, and is never completed.
pub(crate) fn read(
    text: &Text,
    prose: Prose,
    limits: &Limits,
) -> Result<(Value, Vec<Repair>), SyntaxError> {
    let mut finder = Finder { text, prose, limits, codes: Vec::new() };
    let (start, is_fenced) = finder.lead()?;
    let (value, end) = finder.values(start)?;
    finder.refuse_rivals(&value, end)?;
    finder.tail(end, is_fenced)?;
    Ok((value, finder.codes.into_iter().map(Repair::here).collect()))
}

/// Whether the value that [`read`] finds has words on both sides, without a line break between.
pub(crate) fn is_inside_sentence(text: &str) -> bool {
    read(&Text::copy(text), Prose::Allowed, &Limits::DEFAULT).is_ok_and(|(value, _)| {
        let before = text[..value.span.start as usize].rsplit(['\n', '>', '`']).next();
        let after = text[value.span.end as usize..].split(['\n', '<', '`']).next();
        [before, after].into_iter().flatten().all(|side| side.contains(char::is_alphabetic))
    })
}

/// Whether a string was evidently meant to hold an object or an array.
pub(crate) fn opens_json(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(FENCE) || text.trim_start_matches(['"', '\\']).starts_with(['{', '['])
}

struct Finder<'a> {
    text: &'a Text,
    prose: Prose,
    limits: &'a Limits,
    codes: Vec<RepairCode>,
}

impl Finder<'_> {
    /// Where the value starts, and whether that is in a fence.
    fn lead(&mut self) -> Result<(usize, bool), SyntaxError> {
        let text = self.text.as_str();
        let from = self.after_markup()?;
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

    /// Skips reasoning, which may hold drafts of the answer, and markers such as `[TOOL_CALLS]`.
    fn after_markup(&self) -> Result<usize, SyntaxError> {
        let mut from = answer_start(self.text, self.limits).ok_or_else(|| self.truncated())?;
        let is_marker =
            |name: &str| name.len() > 3 && name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        while let Some((name, after)) =
            self.text[from..].trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'))
            && is_marker(name)
        {
            from = self.text.len() - after.len();
        }
        Ok(from)
    }

    /// Reads the value at `start` and any objects right after it, and returns where they end.
    /// Streams leave `{}` or a second copy there, but two different values are an error.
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
        let (value, slips) = parse_slips(self.text, start, self.limits)?;
        slips.into_iter().for_each(|code| self.note(code));
        let end = value.span.end as usize;
        Ok((value, end))
    }

    /// Refuses a text that goes on to another value, whole or not, which may correct the first.
    fn refuse_rivals(&self, value: &Value, end: usize) -> Result<(), SyntaxError> {
        let (text, mut at) = (self.text, end);
        while let Some(offset) = text[at..].find(['{', '[']) {
            let start = at + offset;
            let before = text[at..start].trim_end();
            // The fence that closes the first value opens nothing.
            let is_first_fence = at == end
                && before.matches(FENCE).count() == 1
                && before.trim_start().starts_with(FENCE);
            let opens_fence = before.lines().next_back().is_some_and(|line| line.contains(FENCE))
                && !is_first_fence;
            // Prose has square brackets too: `[1]`, `[ ]` or `[a link]`.
            let is_object = text[start..].starts_with('{');
            let may_be_list = opens_fence || value.as_array().is_some();
            let is_footnote = |other: &Value| {
                !opens_fence
                    && !before.ends_with(':')
                    && other.items().len() < 2
                    && other.items().iter().all(|item| item.as_count().is_some())
            };
            at = match parse_slips(text, start, self.limits) {
                Ok((other, _))
                    if other != *value && (is_object || (may_be_list && !is_footnote(&other))) =>
                {
                    return Err(SyntaxError { fault: Fault::SeveralValues, offset: start });
                }
                Ok((other, _)) => other.span.end as usize,
                Err(error)
                    if matches!(error.fault, Fault::Truncated) && (is_object || may_be_list) =>
                {
                    return Err(self.truncated());
                }
                Err(_) if opens_fence && before.ends_with("json") => {
                    return Err(SyntaxError { fault: Fault::SeveralValues, offset: start });
                }
                Err(error) => resumed(text, start, error.offset),
            };
        }
        if text[end..].trim_end().ends_with("```json") {
            return Err(self.truncated());
        }
        Ok(())
    }

    /// Checks that the text after the value can be discarded without losing a part of the value.
    fn tail(&mut self, end: usize, is_fenced: bool) -> Result<(), SyntaxError> {
        let text = self.text;
        let rest = text[end..].trim();
        if is_fenced && rest.starts_with('`') {
            return self.words(rest.trim_start_matches('`'), end);
        }
        if !rest.is_empty() && (rest == "\"\"" || rest.chars().all(|c| "}]".contains(c))) {
            self.note(RepairCode::StreamDebris);
            return Ok(());
        }
        // Text such as `key: value` suggests that the bracket closed too early, and members follow.
        let is_member = |line: &str| {
            line.split_once([':', '='])
                .is_some_and(|(key, _)| !key.trim().contains(' ') && key.trim() != "Note")
        };
        let is_unbalanced = rest.contains(['{', '}', '[', ']'])
            || rest.contains("\":")
            || rest.matches('"').count() % 2 == 1;
        if rest.starts_with(',') || is_unbalanced || rest.lines().any(is_member) {
            return Err(expected("the end of the text", end));
        }
        self.words(rest, end)
    }

    /// Records prose around the value as a repair, or refuses it.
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
        is_one_word && !(is_neutral(word) && lead.matches(':').count() == 1)
    });
    let is_tag = last_line.ends_with('>');
    is_key || lead.contains(['"', '}', ']']) || (last_line.contains('=') && !is_tag)
}

fn expected(what: &'static str, offset: usize) -> SyntaxError {
    SyntaxError { fault: Fault::Expected(what), offset }
}

//! Matches markers against a text that may not be whole yet. `families.jsonc` has the notation.

use crate::json::{Fault, Value, parse_slips};
use crate::limits::{Limit, Limits};
use crate::util::Text;

/// The longest name, key or other word in a marker.
const WORD_BYTES: usize = 256;
const AFFIX_BYTES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::text_calls) enum Miss {
    /// It fits as far as the text goes.
    Short,
    Wrong,
}

pub(in crate::text_calls) type Read<T> = Result<T, Miss>;

/// A place in the text so far. To look ahead, move a copy of it.
#[derive(Clone, Copy)]
pub(in crate::text_calls) struct Cursor<'a> {
    pub(in crate::text_calls) text: &'a Text,
    pub(in crate::text_calls) at: usize,
    /// Whether no more text will come.
    pub(in crate::text_calls) is_final: bool,
}

/// What stood in a pattern's slots.
#[derive(Clone, Copy, Default)]
pub(in crate::text_calls) struct Captures<'a>([&'a str; SLOTS.len()]);

const SLOTS: [(&str, Slot); 6] = [
    ("name", Slot::Name),
    ("id", Slot::Id),
    ("type", Slot::Type),
    ("key", Slot::Key),
    ("affix", Slot::Affix),
    ("suffix", Slot::Suffix),
];

#[derive(Clone, Copy)]
enum Slot {
    Name,
    Id,
    Type,
    Key,
    Affix,
    Suffix,
}

enum Step {
    /// Plain text is a choice of one.
    OneOf(Vec<&'static str>),
    Blank,
    Slot(Slot),
}

/// Patterns, of which the first that fits counts.
pub(in crate::text_calls) struct Patterns(Vec<Vec<Step>>);

impl Patterns {
    pub(super) fn read(written: &'static Value) -> Self {
        let patterns = written.as_array().unwrap_or(std::slice::from_ref(written));
        Self(patterns.iter().filter_map(Value::as_str).map(steps).collect())
    }

    pub(in crate::text_calls) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(in crate::text_calls) fn may_begin_with(&self, byte: u8) -> bool {
        self.0.iter().any(|steps| {
            let mut choices = steps.iter().filter_map(|step| match step {
                Step::OneOf(choices) => Some(choices),
                _ => None,
            });
            let has_byte = |choices: &Vec<&str>| {
                choices.iter().any(|one| one.as_bytes().first() == Some(&byte))
            };
            let deciding = choices.find(|choices| has_byte(choices) || !choices.contains(&""));
            deciding.is_some_and(has_byte)
        })
    }

    /// The first pattern as plain text, with these words in its slots.
    pub(in crate::text_calls) fn filled(&self, captures: Captures<'_>) -> String {
        let steps = self.0.iter().take(1).flatten();
        steps
            .map(|step| match step {
                Step::OneOf(choices) => choices[0],
                Step::Blank => "",
                Step::Slot(slot) => captures.0[*slot as usize],
            })
            .collect()
    }
}

fn steps(mut pattern: &'static str) -> Vec<Step> {
    let mut steps = Vec::new();
    while !pattern.is_empty() {
        let group = pattern.strip_prefix('{').filter(|rest| !rest.starts_with(' '));
        let (step, rest) = if let Some((inside, rest)) = group.and_then(|rest| rest.split_once('}'))
        {
            let slot = SLOTS.iter().find(|(name, _)| *name == inside);
            (
                slot.map_or_else(
                    || Step::OneOf(inside.split(',').collect()),
                    |(_, slot)| Step::Slot(*slot),
                ),
                rest,
            )
        } else if let Some(rest) = pattern.strip_prefix(' ') {
            (Step::Blank, rest)
        } else {
            let end = pattern.match_indices(['{', ' ']).map(|(at, _)| at).find(|at| *at > 0);
            let (plain, rest) = pattern.split_at(end.unwrap_or(pattern.len()));
            (Step::OneOf(vec![plain]), rest)
        };
        steps.push(step);
        pattern = rest;
    }
    steps
}

impl<'a> Captures<'a> {
    pub(in crate::text_calls) fn name(self) -> &'a str {
        self.0[Slot::Name as usize]
    }

    pub(in crate::text_calls) fn id(self) -> &'a str {
        self.0[Slot::Id as usize]
    }

    pub(in crate::text_calls) fn kind(self) -> &'a str {
        self.0[Slot::Type as usize]
    }

    pub(in crate::text_calls) fn key(self) -> &'a str {
        self.0[Slot::Key as usize]
    }
}

impl<'a> Cursor<'a> {
    pub(in crate::text_calls) fn rest(&self) -> &'a str {
        &self.text.as_str()[self.at..]
    }

    pub(in crate::text_calls) fn since(&self, start: usize) -> &'a str {
        &self.text.as_str()[start..self.at]
    }

    pub(in crate::text_calls) fn skip_blank(&mut self) -> &mut Self {
        self.at = self.text.len() - self.rest().trim_ascii_start().len();
        self
    }

    /// The next byte that is no white space.
    pub(in crate::text_calls) fn peek(&mut self) -> Read<u8> {
        self.skip_blank().rest().bytes().next().ok_or(Miss::Short)
    }

    /// Steps past white space, and past one of these bytes if it comes next.
    pub(in crate::text_calls) fn takes(&mut self, bytes: &[u8]) -> Read<bool> {
        let is_next = bytes.contains(&self.peek()?);
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    pub(in crate::text_calls) fn expect(&mut self, bytes: &[u8]) -> Read<()> {
        self.takes(bytes)?.then_some(()).ok_or(Miss::Wrong)
    }

    pub(in crate::text_calls) fn plain(&mut self, wanted: &str) -> Read<()> {
        let rest = &self.text.as_bytes()[self.at..];
        let length = wanted.len().min(rest.len());
        if !rest[..length].eq_ignore_ascii_case(&wanted.as_bytes()[..length]) {
            return Err(Miss::Wrong);
        }
        if length < wanted.len() {
            return Err(Miss::Short);
        }
        self.at += length;
        Ok(())
    }

    /// Steps past the next `end`, and gives what stood before it.
    pub(in crate::text_calls) fn until(&mut self, end: &str) -> Read<&'a str> {
        let found = self.rest().split_once(end).map(|(before, _)| before);
        self.at = found.map_or(self.text.len(), |before| self.at + before.len() + end.len());
        found.ok_or(Miss::Short)
    }

    /// Reads a JSON value, with the slips that repair knows. After a miss, it stands at the fault.
    pub(in crate::text_calls) fn json(&mut self) -> Read<Value> {
        // Decoding applies the limit that was set, and can then say so.
        let parsed =
            parse_slips(self.text, self.at, &Limits::DEFAULT.with(Limit::Values, usize::MAX));
        let (end, read) = match parsed {
            Ok((value, _)) => (value.span.end as usize, Ok(value)),
            Err(error) if matches!(error.fault, Fault::Truncated) => {
                (self.text.len(), Err(Miss::Short))
            }
            Err(error) => (error.offset, Err(Miss::Wrong)),
        };
        self.at = (0..=end).rfind(|&at| self.text.is_char_boundary(at)).unwrap_or_default();
        read
    }

    /// Steps past a marker. After a miss, it stands where it stood.
    pub(in crate::text_calls) fn take(&mut self, patterns: &Patterns) -> Read<Captures<'a>> {
        let (read, captures) = self.take_partly(patterns);
        read.map(|()| captures)
    }

    /// Like [`take`](Self::take), but it also gives what a marker that is cut short has so far.
    pub(in crate::text_calls) fn take_partly(
        &mut self,
        patterns: &Patterns,
    ) -> (Read<()>, Captures<'a>) {
        let mut short = None;
        for steps in &patterns.0 {
            let (mut cursor, mut captures) = (*self, Captures::default());
            match cursor.follow(steps, &mut captures) {
                Ok(()) => {
                    *self = cursor;
                    return (Ok(()), captures);
                }
                Err(Miss::Short) if !self.is_final => return (Err(Miss::Short), captures),
                Err(Miss::Short) => short = short.or(Some(captures)),
                Err(Miss::Wrong) => {}
            }
        }
        (Err(if short.is_some() { Miss::Short } else { Miss::Wrong }), short.unwrap_or_default())
    }

    /// Steps past a marker if one comes next. It is only short while more text may decide that.
    pub(in crate::text_calls) fn skips(&mut self, patterns: &Patterns) -> Read<bool> {
        let taken = self.take(patterns);
        self.decided(taken)
    }

    /// Whether a marker comes next, perhaps after white space. The cursor does not move.
    pub(in crate::text_calls) fn sees(mut self, patterns: &Patterns) -> Read<bool> {
        self.skip_blank().skips(patterns)
    }

    /// Whether something was found, unless more text may still decide that.
    pub(in crate::text_calls) fn decided<T>(&self, read: Read<T>) -> Read<bool> {
        match read {
            Err(Miss::Short) if !self.is_final => Err(Miss::Short),
            read => Ok(read.is_ok()),
        }
    }

    fn follow(&mut self, steps: &[Step], captures: &mut Captures<'a>) -> Read<()> {
        for (position, step) in steps.iter().enumerate() {
            match step {
                Step::Blank => _ = self.skip_blank(),
                Step::OneOf(choices) => self.one_of(choices)?,
                Step::Slot(slot) => {
                    let word = slot.word_in(self.rest(), steps.get(position + 1))?;
                    (captures.0[*slot as usize], self.at) = (word, self.at + word.len());
                    if self.rest().is_empty() {
                        return Err(Miss::Short);
                    }
                }
            }
        }
        Ok(())
    }

    /// Takes the longest choice, since one may begin with another.
    fn one_of(&mut self, choices: &[&str]) -> Read<()> {
        let (mut longest, mut miss) = (None, Miss::Wrong);
        for choice in choices {
            match { *self }.plain(choice) {
                Ok(()) => longest = longest.max(Some(choice.len())),
                Err(Miss::Short) if !self.is_final => return Err(Miss::Short),
                Err(Miss::Short) => miss = Miss::Short,
                Err(Miss::Wrong) => {}
            }
        }
        self.at += longest.filter(|length| *length > 0 || miss == Miss::Wrong).ok_or(miss)?;
        Ok(())
    }
}

impl Slot {
    /// The start of `text` that fills this slot. It is all of it if more may belong to it.
    fn word_in<'a>(self, text: &'a str, next: Option<&Step>) -> Read<&'a str> {
        let run = |longest: usize, fits: &dyn Fn(char) -> bool| {
            let end = text.char_indices().find(|&(at, c)| at > longest || !fits(c));
            &text[..end.map_or(text.len(), |(at, _)| at)]
        };
        let word = match (self, next) {
            (Self::Affix, _) => {
                let run = run(AFFIX_BYTES, &|c| c.is_ascii_alphanumeric() || ":|｜".contains(c));
                let affix =
                    if run == text { run } else { run.trim_end_matches(char::is_alphanumeric) };
                // DeepSeek V4.1 puts a space after it.
                let has_space = !affix.is_empty() && text[affix.len()..].starts_with(' ');
                return Ok(&text[..affix.len() + usize::from(has_space)]);
            }
            (Self::Suffix, _) if !text.starts_with(':') => return Ok(""),
            (Self::Key, Some(Step::OneOf(choices))) => {
                run(WORD_BYTES, &|c| c != '\n' && !choices[0].starts_with(c))
            }
            _ => run(WORD_BYTES, &|c| c.is_alphanumeric() || "_-.:/".contains(c)),
        };
        let fits = word.len() <= WORD_BYTES && (!word.is_empty() || text.is_empty());
        fits.then_some(word).ok_or(Miss::Wrong)
    }
}

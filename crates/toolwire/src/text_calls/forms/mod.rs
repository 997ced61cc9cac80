//! The table of forms in `families.jsonc`, ready for matching.

mod pattern;

use std::sync::LazyLock;

use crate::json::{Value, data_file, reasoning_tags};
pub(super) use pattern::{Captures, Cursor, Miss, Patterns, Read};

static FILE: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("families.jsonc")));
pub(super) static FORMS: LazyLock<Forms> = LazyLock::new(|| Forms::read(&FILE));

pub(super) struct Forms {
    pub(super) families: Vec<Family>,
    pub(super) name_keys: Vec<&'static str>,
    pub(super) argument_keys: Vec<&'static str>,
    pub(super) other_keys: Vec<&'static str>,
    pub(super) name_prefixes: Vec<&'static str>,
    pub(super) before_calls: Patterns,
    pub(super) after_calls: Patterns,
    pub(super) results: Patterns,
    pub(super) thought_frames: Patterns,
    pub(super) prose_frames: Patterns,
    pub(super) end_frames: Patterns,
    /// Each tag that opens reasoning, with the one that closes it.
    pub(super) reasoning: Vec<(&'static str, &'static str)>,
    /// Whether any marker within an answer begins with this byte.
    first_bytes: [bool; 256],
}

pub(super) struct Family {
    pub(super) grammar: Grammar,
    pub(super) evidence: Evidence,
    pub(super) open: Patterns,
    pub(super) close: Patterns,
    /// What begins one call, with its name.
    pub(super) call: Patterns,
    pub(super) call_end: Patterns,
    /// What ends a call whose last value lacks its own end.
    pub(super) sloppy_end: Patterns,
    pub(super) parameter: Patterns,
    pub(super) value_end: Patterns,
    /// What stands around a string that has no escapes.
    pub(super) quotes: Option<(&'static str, &'static str)>,
    /// The `{type}` of a parameter that is a string.
    pub(super) string_type: &'static str,
    /// Whether a line break on each side of a value is no part of it.
    pub(super) is_padded: bool,
    /// Whether keys have `&amp;` and `&quot;`.
    pub(super) escapes_keys: bool,
    /// Whether a call is `{name: arguments}`.
    pub(super) name_is_key: bool,
    /// Whether the name, with its prefix and its counter, is also the call's id.
    pub(super) name_is_id: bool,
    /// Whether numbers and objects may stand in quotes too.
    pub(super) quotes_any_type: bool,
    /// Whether strings may have lost their quotes.
    pub(super) has_bare_strings: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Grammar {
    Envelope,
    Header,
    Tags,
    NestedTags,
    Literal,
}

/// What it takes to tell a family's call from prose. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    Markers,
    Tool,
    Last,
    Whole,
}

impl Forms {
    fn read(file: &'static Value) -> Self {
        let words = |key: &str| file[key].items().iter().map(Value::text).collect();
        let mut forms = Self {
            families: file["families"].items().iter().map(Family::read).collect(),
            name_keys: words("name_keys"),
            argument_keys: words("argument_keys"),
            other_keys: words("other_keys"),
            name_prefixes: words("name_prefixes"),
            before_calls: Patterns::read(&file["before_calls"]),
            after_calls: Patterns::read(&file["after_calls"]),
            results: Patterns::read(&file["results"]),
            thought_frames: Patterns::read(&file["thought_frames"]),
            prose_frames: Patterns::read(&file["prose_frames"]),
            end_frames: Patterns::read(&file["end_frames"]),
            // Reasoning in a code fence is quoted like any other code.
            reasoning: reasoning_tags().filter(|(open, _)| !open.starts_with('`')).collect(),
            first_bytes: [false; 256],
        };
        forms.first_bytes = std::array::from_fn(|byte| forms.has_first_byte(byte as u8));
        forms
    }

    fn has_first_byte(&self, byte: u8) -> bool {
        let families = self.families.iter().filter(|family| family.evidence != Evidence::Whole);
        let frames = [&self.thought_frames, &self.prose_frames, &self.end_frames];
        let others =
            frames.into_iter().chain([&self.before_calls, &self.after_calls, &self.results]);
        families.map(Family::first_marker).chain(others).any(|marker| marker.may_begin_with(byte))
            || self.reasoning.iter().any(|(open, _)| open.as_bytes()[0] == byte)
    }

    pub(super) fn may_begin_with(&self, byte: u8) -> bool {
        self.first_bytes[usize::from(byte)]
    }
}

impl Family {
    fn read(row: &'static Value) -> Self {
        let (patterns, flag) =
            (|key: &str| Patterns::read(&row[key]), |key: &str| row[key].as_bool() == Some(true));
        Self {
            grammar: match row["grammar"].text() {
                "envelope" => Grammar::Envelope,
                "header" => Grammar::Header,
                "tags" => Grammar::Tags,
                "nested-tags" => Grammar::NestedTags,
                _ => Grammar::Literal,
            },
            evidence: match row["evidence"].text() {
                "tool" => Evidence::Tool,
                "last" => Evidence::Last,
                "whole" => Evidence::Whole,
                _ => Evidence::Markers,
            },
            open: patterns("open"),
            close: patterns("close"),
            call: patterns("call"),
            call_end: patterns("call_end"),
            sloppy_end: patterns("sloppy_end"),
            parameter: patterns("parameter"),
            value_end: patterns("value_end"),
            quotes: row.get("quotes").map(|pair| (pair[0].text(), pair[1].text())),
            string_type: row["string_type"].text(),
            is_padded: flag("is_padded"),
            escapes_keys: flag("escapes_keys"),
            name_is_key: flag("name_is_key"),
            name_is_id: flag("name_is_id"),
            quotes_any_type: flag("quotes_any_type"),
            has_bare_strings: flag("has_bare_strings"),
        }
    }

    fn first_marker(&self) -> &Patterns {
        if self.open.is_empty() { &self.call } else { &self.open }
    }
}

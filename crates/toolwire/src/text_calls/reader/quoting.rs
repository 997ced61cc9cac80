//! Follows Markdown's code spans and fences, since markup in them is an example and no call.

use crate::text_calls::forms::{Cursor, Miss, Read};

/// How far a backtick's partner is looked for.
const SPAN_BYTES: usize = 1000;

#[derive(Default)]
pub(super) struct Quoting {
    state: State,
    /// The backticks or tildes that were read last, and whose number is not known yet.
    run: Option<Run>,
    line_has_text: bool,
    is_after_blank: bool,
}

#[derive(Clone, Copy)]
struct Run {
    mark: u8,
    length: usize,
    starts_line: bool,
    follows_blank: bool,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Prose,
    /// After backticks within a line, which may also be stray ones.
    Span {
        ticks: usize,
        has_blank: bool,
        is_empty: bool,
    },
    /// A span that begins with markup, which may take several lines.
    Example {
        ticks: usize,
    },
    Fence {
        mark: u8,
        length: usize,
        is_first_line: bool,
    },
}

impl Quoting {
    pub(super) fn read(&mut self, text: &str) {
        text.bytes().for_each(|byte| self.read_byte(byte));
    }

    /// Whether the text at the cursor is in code. It is short until a span's end has come.
    pub(super) fn is_in_code(&mut self, cursor: Cursor<'_>) -> Read<bool> {
        let rest = cursor.rest().as_bytes();
        self.end_run(rest[0]);
        match self.state {
            State::Prose => Ok(false),
            State::Span { is_empty: true, .. } | State::Example { .. } | State::Fence { .. } => {
                Ok(true)
            }
            State::Span { .. } => {
                match memchr::memchr2(b'`', b'\n', &rest[..rest.len().min(SPAN_BYTES)]) {
                    None if rest.len() < SPAN_BYTES && !cursor.is_final => Err(Miss::Short),
                    found => Ok(found.is_some_and(|at| rest[at] == b'`')),
                }
            }
        }
    }

    pub(super) fn is_in_fence(&self) -> bool {
        matches!(self.state, State::Fence { .. })
    }

    fn read_byte(&mut self, byte: u8) {
        self.end_run(byte);
        if let Some(run) = &mut self.run {
            run.length += 1;
            return;
        }
        if matches!(byte, b'`' | b'~') {
            self.run = Some(Run {
                mark: byte,
                length: 1,
                starts_line: !self.line_has_text,
                follows_blank: self.is_after_blank,
            });
        }
        self.state = match (self.state, byte) {
            // A fence may open at the end of a sentence, with at most a language after it.
            (State::Span { ticks: length @ 3.., has_blank: false, .. }, b'\n') => {
                State::Fence { mark: b'`', length, is_first_line: false }
            }
            (State::Span { .. }, b'\n') => State::Prose,
            (State::Span { ticks, is_empty: true, .. }, b'<') => State::Example { ticks },
            (State::Span { ticks, has_blank, .. }, _) => {
                State::Span { ticks, has_blank: has_blank || byte == b' ', is_empty: false }
            }
            (State::Example { .. }, b'\n') if !self.line_has_text => State::Prose,
            (State::Fence { mark, length, .. }, b'\n') => {
                State::Fence { mark, length, is_first_line: false }
            }
            (state, _) => state,
        };
        self.is_after_blank = byte.is_ascii_whitespace();
        self.line_has_text = byte != b'\n' && (self.line_has_text || !byte.is_ascii_whitespace());
    }

    /// Acts on the last run, unless `next` continues it.
    fn end_run(&mut self, next: u8) {
        let Some(Run { mark, length, starts_line, follows_blank }) =
            self.run.take_if(|run| run.mark != next)
        else {
            return;
        };
        self.state = match self.state {
            State::Prose if starts_line && length >= 3 => {
                State::Fence { mark, length, is_first_line: true }
            }
            State::Prose if mark == b'`' => {
                State::Span { ticks: length, has_blank: false, is_empty: true }
            }
            State::Span { ticks, .. } | State::Example { ticks }
                if mark == b'`' && ticks == length =>
            {
                State::Prose
            }
            State::Fence { mark: own, length: least, is_first_line }
                if own == mark
                    && length >= least
                    && (is_first_line
                        || (next == b'\n' && !follows_blank)
                        || (starts_line && !next.is_ascii_alphanumeric())) =>
            {
                State::Prose
            }
            state => state,
        };
    }
}

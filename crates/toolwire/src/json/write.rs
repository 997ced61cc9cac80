//! [`Value`] to text.

use std::fmt::{self, Write};

use super::scan::{is_plain, plain_length};
use super::{Data, Value};
use crate::util::Text;

/// Compact, or indented with `{:#}`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Writing to a `String` first is several times faster than many small formatter calls.
        let mut out = String::new();
        if f.alternate() {
            write_indented(&mut out, self, 0)
        } else {
            self.write_to(&mut out)
        }
        f.write_str(&out)
    }
}

impl Value {
    /// Appends the value to `out` as compact JSON.
    pub(crate) fn write_to(&self, out: &mut String) {
        self.write::<false>(out);
    }

    /// Appends its [`verbatim_text`](Self::verbatim_text) to `out`.
    pub(crate) fn copy_to(&self, out: &mut String) {
        self.write::<true>(out);
    }

    fn write<const COPIES: bool>(&self, out: &mut String) {
        match if COPIES { &self.data } else { self.opened() } {
            Data::Verbatim(own) => out.push_str(own.text()),
            Data::Null => out.push_str("null"),
            Data::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
            Data::Number(text) => out.push_str(text),
            Data::String(text) => write_string(out, text),
            Data::Array(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    item.write::<COPIES>(out);
                }
                out.push(']');
            }
            Data::Object(members) => {
                out.push('{');
                for (index, (key, member)) in members.iter().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    write_string(out, key);
                    out.push(':');
                    member.write::<COPIES>(out);
                }
                out.push('}');
            }
        }
    }

    /// The value as JSON, cut short enough to quote in a message.
    pub(crate) fn excerpt(&self) -> String {
        const LENGTH: usize = 60;
        let mut text = self.head(&mut (LENGTH + 1)).to_string();
        if let Some((cut, _)) = text.char_indices().nth(LENGTH) {
            text.truncate(cut);
            text.push('…');
        }
        text
    }

    /// A truncated copy whose first `room` characters print the same, so that quoting a huge value
    /// is cheap.
    fn head(&self, room: &mut usize) -> Self {
        *room = room.saturating_sub(1);
        let cut = |text: &Text, room: usize| {
            text.slice(0..text.char_indices().nth(room).map_or(text.len(), |(end, _)| end))
        };
        match self.opened() {
            Data::Number(text) => Data::Number(cut(text, *room + 1)).into(),
            Data::String(text) => cut(text, *room).into(),
            Data::Array(items) => {
                Self::array(items.iter().map_while(|item| (*room > 0).then(|| item.head(room))))
            }
            Data::Object(members) => Self::object(members.iter().map_while(|(key, member)| {
                (*room > 0).then(|| (cut(key, *room), member.head(room)))
            })),
            _ => self.clone(),
        }
    }
}

pub(crate) fn quoted(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    write_string(&mut out, text);
    out
}

fn write_indented(out: &mut String, value: &Value, level: usize) {
    let break_line = |out: &mut String, level: usize| {
        out.push('\n');
        for _ in 0..level {
            out.push_str("  ");
        }
    };
    match &value.data {
        Data::Array(items) => {
            // A list of names or numbers reads best on one line.
            let is_tall = items.iter().any(Value::is_container);
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 {
                    ""
                } else if is_tall {
                    ","
                } else {
                    ", "
                });
                if is_tall {
                    break_line(out, level + 1);
                }
                write_indented(out, item, level + 1);
            }
            if is_tall {
                break_line(out, level);
            }
            out.push(']');
        }
        Data::Object(members) if !members.is_empty() => {
            for (index, (key, member)) in members.iter().enumerate() {
                out.push(if index == 0 { '{' } else { ',' });
                break_line(out, level + 1);
                write_string(out, key);
                out.push_str(": ");
                write_indented(out, member, level + 1);
            }
            break_line(out, level);
            out.push('}');
        }
        _ => value.write_to(out),
    }
}

fn write_string(out: &mut String, text: &str) {
    out.push('"');
    if is_plain(text.as_bytes()) {
        out.push_str(text)
    } else {
        write_escaped(out, text)
    }
    out.push('"');
}

fn write_escaped(out: &mut String, mut text: &str) {
    while let Some(at) = Some(plain_length(text.as_bytes(), b'"')).filter(|at| *at < text.len()) {
        out.push_str(&text[..at]);
        match text.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            control => _ = write!(out, "\\u{control:04x}"),
        }
        text = &text[at + 1..];
    }
    out.push_str(text);
}

/// The start of a JSON text, without the white space between its tokens.
pub(crate) fn compact_start(text: &str) -> String {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let stays = |character: &char| {
        is_in_string ^= *character == '"' && !is_escaped;
        is_escaped = *character == '\\' && !is_escaped;
        is_in_string || !character.is_ascii_whitespace()
    };
    text.chars().filter(stays).collect()
}

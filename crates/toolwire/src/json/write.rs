//! [`Value`] to text.

use std::fmt::{self, Write};

use super::{Data, Text, Value};

/// Compact, or indented with `{:#}`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Writing to a `String` first is several times faster than many small formatter calls.
        let mut out = String::with_capacity(256);
        write_value(&mut out, self, f.alternate().then_some(0));
        f.write_str(&out)
    }
}

impl Value {
    /// Short enough to quote in a message.
    pub(crate) fn excerpt(&self) -> String {
        const LENGTH: usize = 60;
        let mut text = self.head(&mut (LENGTH + 1)).to_string();
        if let Some((cut, _)) = text.char_indices().nth(LENGTH) {
            text.truncate(cut);
            text.push('…');
        }
        text
    }

    /// A value that prints the same for `room` characters, so that quoting a huge one is cheap.
    fn head(&self, room: &mut usize) -> Self {
        *room = room.saturating_sub(1);
        let cut = |text: &Text, room: usize| {
            text.slice(0..text.char_indices().nth(room).map_or(text.len(), |(end, _)| end))
        };
        match &self.data {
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

fn write_value(out: &mut String, value: &Value, indent: Option<usize>) {
    let inner = indent.map(|level| level + 1);
    match &value.data {
        Data::Null => out.push_str("null"),
        Data::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Data::Number(text) => out.push_str(text),
        Data::String(text) => write_string(out, text),
        Data::Array(items) => {
            // A list of names or numbers reads best on one line.
            let indent = indent.filter(|_| items.iter().any(Value::is_container));
            let separator = if inner.is_some() && indent.is_none() { ", " } else { "," };
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index > 0 { separator } else { "" });
                break_line(out, indent.and(inner));
                write_value(out, item, inner);
            }
            break_line(out, indent);
            out.push(']');
        }
        Data::Object(members) => {
            out.push('{');
            for (index, (key, member)) in members.iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                break_line(out, inner);
                write_string(out, key);
                out.push_str(if indent.is_some() { ": " } else { ":" });
                write_value(out, member, inner);
            }
            break_line(out, indent.filter(|_| !members.is_empty()));
            out.push('}');
        }
    }
}

fn break_line(out: &mut String, indent: Option<usize>) {
    if let Some(level) = indent {
        out.push('\n');
        out.extend(std::iter::repeat_n("  ", level));
    }
}

fn write_string(out: &mut String, mut text: &str) {
    out.push('"');
    while let Some(at) = text.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')) {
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
    out.push('"');
}

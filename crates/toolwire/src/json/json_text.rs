//! JSON that travels inside a string, where every backslash is escaped twice.
//!
//! Models often escape only once. `D:\backup` is then still valid JSON, with a backspace in it.

use super::Value;

/// Whether a control character in this JSON text evidently stands for a backslash and a letter.
/// One that is spelt `\u0008` never does.
pub(crate) fn is_escaped_too_little(text: &str) -> bool {
    let bytes = text.as_bytes();
    let (mut at, mut word_start) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        let (control, end) = match (byte, bytes.get(at + 1)) {
            (b'\\', Some(b'b' | b'f')) | (0x08 | 0x0C, _) => return true,
            (b'\\', Some(&letter @ (b'n' | b'r' | b't'))) => (Some(letter), at + 2),
            (b'\\', _) => (None, at + 2),
            (b'\n' | b'\r' | b'\t', _) => (Some(byte), at + 1),
            _ => (None, at + 1),
        };
        if let Some(control) = control
            && starts_name(&bytes[end..])
            && (control == b'r' || is_windows_path(&bytes[..word_start], &bytes[word_start..at]))
        {
            return true;
        }
        if control.is_some() || b"\"' =".contains(&byte) {
            word_start = end;
        }
        at = end;
    }
    false
}

/// Whether this can be the rest of a file's name, and is not the next path of a list.
fn starts_name(rest: &[u8]) -> bool {
    match rest {
        [_, b':', ..] | [] => false,
        [first, ..] => first.is_ascii_lowercase() || first.is_ascii_digit(),
    }
}

/// Whether a word is the start of a path. `A:`, `B:` and `Q:` are more often labels than drives.
fn is_windows_path(before: &[u8], word: &[u8]) -> bool {
    let starts_string = matches!(before.last(), Some(b'"' | b'\''));
    match word {
        [b'C'..=b'P' | b'R'..=b'Z', b':'] => {
            starts_string || matches!(before.last(), Some(b' ' | b'='))
        }
        [b'c'..=b'h', b':'] | b"." | b".." | [b'%', _, .., b'%'] => starts_string,
        [_, b':', b'\\', ..] | [b'\\', b'\\', _, ..] => starts_string,
        _ => false,
    }
}

/// A value as JSON text that is never [taken for a slip](is_escaped_too_little).
pub(crate) fn to_json_text(value: &Value) -> Value {
    let text = value.to_string();
    if !is_escaped_too_little(&text) {
        return text.into();
    }
    let spelt = |piece: &str| {
        piece.replace("\\n", "\\u000a").replace("\\r", "\\u000d").replace("\\t", "\\u0009")
    };
    text.split("\\\\").map(spelt).collect::<Vec<_>>().join("\\\\").into()
}

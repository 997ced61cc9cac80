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
        if let Some(control) = control {
            let (before, word, rest) =
                (&bytes[..word_start], &bytes[word_start..at], &bytes[end..]);
            let is_tab = matches!(control, b't' | b'\t');
            let is_in_path = control == b'r' || is_windows_path(before, word, is_tab);
            if (is_in_path && starts_name(rest)) || (is_tab && ends_latex_command(rest)) {
                return true;
            }
        }
        if control.is_some() || b"\"' =(".contains(&byte) {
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

/// Whether this is the rest of a LaTeX command that starts with `\t`.
fn ends_latex_command(rest: &[u8]) -> bool {
    let length = rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    matches!(&rest[..length], b"heta" | b"imes" | b"extbf" | b"extit" | b"ilde")
        || rest.starts_with(b"ext{")
}

/// Whether a word is the start of a path, which goes on after a tab or else a line feed.
fn is_windows_path(before: &[u8], word: &[u8], is_tab: bool) -> bool {
    let starts_string = matches!(before.last(), Some(b'"' | b'\''));
    // In a sentence, `D:` is more often a label, as in `Vitamin D:`.
    let leads = ["=", "(", "cd ", " at ", " from ", " in ", " into ", " on ", " to ", " under "];
    let is_led = leads.iter().any(|lead| before.ends_with(lead.as_bytes()));
    match word {
        [b'C'..=b'P' | b'R'..=b'Z' | b'c'..=b'h' | b'z', b':'] => starts_string || is_led,
        [b'%', _, .., b'%'] => starts_string,
        // A name with a dot is a file's, which ends the path.
        [_, b':', b'\\', rest @ ..] => starts_string && !rest.contains(&b'.'),
        // These also start a listing of files, and a line of LaTeX.
        b"." | b".." => starts_string && is_tab,
        [b'\\', b'\\', host @ ..] => {
            starts_string && is_tab && host.len() > 2 && host.iter().all(u8::is_ascii_alphanumeric)
        }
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

//! Bytes to text, however an editor or a shell saved them.

use std::borrow::Cow;

use memchr::memchr;

use crate::diagnostics::{Error, ErrorCode};
use crate::limits;
use crate::util::Text;

/// Reads bytes as toolwire reads a source: UTF-8, or UTF-16 with a byte order mark.
///
/// # Errors
///
/// [`ErrorCode::InvalidEncoding`] for anything else.
pub fn decode_text(bytes: impl AsRef<[u8]>) -> Result<String, Error> {
    read_text(bytes.as_ref()).map(|text| text.to_string())
}

pub(crate) fn read_text(bytes: &[u8]) -> Result<Text, Error> {
    limits::check_size(bytes)?;
    to_text(bytes)
}

/// The text, the name of its encoding, and whether a part had to be replaced. A general decoder would bring
/// the tables of every legacy encoding into the WebAssembly module.
fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static str, bool) {
    let (rest, encoding, unit): (_, _, fn([u8; 2]) -> u16) = match bytes {
        [0xFF, 0xFE, rest @ ..] => (rest, "UTF-16LE", u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => (rest, "UTF-16BE", u16::from_be_bytes),
        _ => {
            let rest = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
            return match str::from_utf8(rest) {
                Ok(text) => (text.into(), "UTF-8", false),
                Err(_) => (String::from_utf8_lossy(rest), "UTF-8", true),
            };
        }
    };
    let (pairs, odd) = rest.as_chunks();
    let mut units = Vec::from_iter(pairs.iter().copied().map(unit));
    if !odd.is_empty() {
        // Half of a surrogate pair, which is malformed at the end of a text.
        units.push(0xD800);
    }
    match String::from_utf16(&units) {
        Ok(text) => (text.into(), encoding, false),
        Err(_) => (String::from_utf16_lossy(&units).into(), encoding, true),
    }
}

fn to_text(bytes: &[u8]) -> Result<Text, Error> {
    let (text, encoding, is_malformed) = decode(bytes);
    let error = match text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
        // A text in one of these has a zero byte in or right after its first character.
        _ if text.chars().take(2).any(|character| character == '\0') => Error::new(
            ErrorCode::InvalidEncoding,
            "this is UTF-32, or UTF-16 without a byte order mark",
        ),
        Some(place) => {
            Error::new(ErrorCode::InvalidEncoding, format!("this byte is not {encoding}"))
                .at_offset(&text, place)
        }
        None => return Ok(Text::copy(&text)),
    };
    Err(error.suggest("save the file as UTF-8".to_owned()))
}

/// Reads a source, which may have old Mac line ends or have been copied from a chat with its code
/// fence. Line numbers stay the same.
pub(super) fn read_source(bytes: &[u8]) -> Result<Text, Error> {
    let mut text = to_text(bytes)?;
    if memchr(b'\r', text.as_bytes()).is_some() && !text.contains('\n') {
        text = text.replace('\r', "\n").into();
    }
    let fenced =
        text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
    let Some((_, body)) = fenced else { return Ok(text) };
    let lines_before = text[..text.len() - text.trim_start().len()].matches('\n').count() + 1;
    Ok(("\n".repeat(lines_before) + body).into())
}

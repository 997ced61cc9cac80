//! Bytes to text, however an editor or a shell saved them.

use encoding_rs::UTF_8;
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

fn to_text(bytes: &[u8]) -> Result<Text, Error> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    let error = match text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
        // A text in one of these has a zero byte in or right after its first character.
        _ if text.chars().take(2).any(|character| character == '\0') => Error::new(
            ErrorCode::InvalidEncoding,
            "this is UTF-32, or UTF-16 without a byte order mark",
        ),
        Some(place) => {
            Error::new(ErrorCode::InvalidEncoding, format!("this byte is not {}", encoding.name()))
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

//! Bytes to text, however an editor or a shell saved them.

use memchr::memchr;

use crate::diagnostics::{Error, ErrorCode};
use crate::limits;
use crate::util::Text;

/// Reads bytes as toolwire reads a source: UTF-8, UTF-16 or UTF-32, with or without a byte order
/// mark.
///
/// # Errors
///
/// [`ErrorCode::InvalidEncoding`] for anything else.
pub fn decode_text(bytes: impl AsRef<[u8]>) -> Result<String, Error> {
    read_text(bytes.as_ref()).map(|text| text.to_string())
}

/// Whether the first bytes of an input are UTF-16 or UTF-32, and not UTF-8 or Bedrock's binary
/// frames. Only then must the input be read whole and given to [`decode_text`].
pub fn is_wide_text(start: &[u8]) -> bool {
    match start {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 0, 0xFE, 0xFF, ..] | [1..=0xFF, 0, ..] => true,
        // Bedrock's frames start with zeros too, but have a checksum in bytes 8 to 11.
        [0, _, _, _, _, _, _, _, third, _, fourth, _, ..] => *third == 0 && *fourth == 0,
        [first, ..] => *first == 0,
        [] => false,
    }
}

pub(crate) fn read_text(bytes: &[u8]) -> Result<Text, Error> {
    limits::check_size(bytes)?;
    to_text(bytes)
}

fn to_text(bytes: &[u8]) -> Result<Text, Error> {
    // Without a byte order mark, the zeros beside the first character (always ASCII) tell the
    // encoding.
    let wide = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [_, 0, 0, 0, ..] => utf32(bytes, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, _, ..] => utf32(bytes, u32::from_be_bytes),
        [0xFF, 0xFE, ..] | [_, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, _, ..] => utf16(bytes, u16::from_be_bytes),
        _ => return utf8(bytes).map(without_mark),
    };
    let message = "the text starts as UTF-16 or UTF-32, but does not go on so";
    wide.map(|text| without_mark(&text))
        .ok_or_else(|| Error::new(ErrorCode::InvalidEncoding, message))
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

fn without_mark(text: &str) -> Text {
    Text::copy(text.trim_start_matches('\u{FEFF}'))
}

fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes).map_err(|error| {
        let before = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
        Error::new(ErrorCode::InvalidEncoding, "this byte is not UTF-8")
            .at_offset(&before, before.len())
            .suggest("save the file as UTF-8".to_owned())
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(units.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    units.iter().map(|&bytes| char::from_u32(unit(bytes))).collect()
}

//! AWS's binary event stream, which Bedrock answers in.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Frame;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Strictness, Value, parse, quoted};

/// The frame's length, the length of its headers, and a checksum of those two.
const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;
/// The type of frame in which `InvokeModel` has an event of the model's own API, as base64.
const CHUNK: &str = "chunk";
const BYTES_HEADER: u8 = 6;
const STRING_HEADER: u8 = 7;

/// Takes one frame off the front, if all of it is there.
pub(super) fn take_frame(bytes: &mut &[u8]) -> Result<Option<Frame>, Error> {
    let damaged =
        || Error::new(ErrorCode::InvalidResponse, "a frame of the event stream is damaged");
    let number = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
    let (Some(length), Some(headers), Some(checksum)) = (number(0), number(4), number(8)) else {
        return Ok(None);
    };
    let (length, headers) = (length as usize, headers as usize);
    if checksum != crc32fast::hash(&bytes[..8])
        || length.checked_sub(PRELUDE + CHECKSUM).is_none_or(|room| headers > room)
    {
        return Err(damaged());
    }
    let Some(checksum) = number(length - CHECKSUM) else { return Ok(None) };
    if checksum != crc32fast::hash(&bytes[..length - CHECKSUM]) {
        return Err(damaged());
    }
    let (headers, payload) = bytes[PRELUDE..length - CHECKSUM].split_at(headers);
    let headers = read_headers(headers).ok_or_else(damaged)?;
    let header = |name: &[u8]| {
        let (_, value) = headers.iter().find(|(key, _)| *key == name)?;
        Some(String::from_utf8_lossy(value).into_owned())
    };
    let (name, data) = match header(b":event-type").or_else(|| header(b":exception-type")) {
        Some(name) if name == CHUNK => (None, inside_chunk(payload).ok_or_else(damaged)?),
        Some(name) => (Some(name), payload.to_vec()),
        None => (
            Some("error".to_owned()),
            quoted(&header(b":error-message").ok_or_else(damaged)?).into(),
        ),
    };
    let raw = bytes[..length].to_vec();
    *bytes = &bytes[length..];
    Ok(Some(Frame { raw, name, id: None, data }))
}

fn inside_chunk(payload: &[u8]) -> Option<Vec<u8>> {
    let chunk = parse(&str::from_utf8(payload).ok()?.into(), Strictness::Strict).ok()?;
    STANDARD.decode(chunk["bytes"].as_str()?).ok()
}

pub(super) fn write_chunk(event: &str) -> Vec<u8> {
    write(CHUNK, &Value::nested("bytes", STANDARD.encode(event)).to_string())
}

pub(super) fn write(name: &str, payload: &str) -> Vec<u8> {
    let mut headers = Vec::new();
    let (kind, name_key) = match name.ends_with("Exception") {
        true => ("exception", ":exception-type"),
        false => ("event", ":event-type"),
    };
    for (key, value) in
        [(name_key, name), (":content-type", "application/json"), (":message-type", kind)]
    {
        headers.push(key.len() as u8);
        headers
            .extend(key.bytes().chain([STRING_HEADER]).chain((value.len() as u16).to_be_bytes()));
        headers.extend(value.bytes());
    }
    let length = PRELUDE + headers.len() + payload.len() + CHECKSUM;
    let mut frame = [length, headers.len()].map(|length| (length as u32).to_be_bytes()).concat();
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend(headers.into_iter().chain(payload.bytes()));
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
}

/// The name and the bytes of each header. Its type tells how long its value is.
fn read_headers(mut bytes: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    let mut headers = Vec::new();
    while let Some(&length) = bytes.split_off_first() {
        let name = bytes.split_off(..usize::from(length))?;
        let length = match *bytes.split_off_first()? {
            BYTES_HEADER | STRING_HEADER => {
                u16::from_be_bytes(*bytes.split_off(..2)?.first_chunk()?)
            }
            kind => *[0, 0, 1, 2, 4, 8, 0, 0, 8, 16].get(usize::from(kind))?,
        };
        headers.push((name, bytes.split_off(..usize::from(length))?));
    }
    Some(headers)
}

//! Cuts bytes into events, wherever the network split them.

use crate::diagnostics::{Error, ErrorCode};
use crate::json::quoted;

/// Tells the framing from the first byte, since proxies often change it.
#[derive(Default)]
pub(super) struct Frames {
    framing: Option<Framing>,
    /// The line, value or frame that is not yet whole.
    pending: Vec<u8>,
}

enum Framing {
    Events(Events),
    Values(Values),
    /// AWS's event stream.
    Binary,
}

/// Server-sent events.
#[derive(Default)]
struct Events {
    data: Vec<u8>,
    follows_return: bool,
}

/// JSON objects: one, one on each line, or a list of them.
#[derive(Default)]
struct Values {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Frames {
    /// Adds the JSON text of each event that these bytes complete.
    pub(super) fn push(&mut self, bytes: &[u8], events: &mut Vec<Vec<u8>>) -> Result<(), Error> {
        let is_padding =
            |byte: &&u8| byte.is_ascii_whitespace() || "\u{FEFF}".as_bytes().contains(byte);
        let padding =
            if self.framing.is_none() { bytes.iter().take_while(is_padding).count() } else { 0 };
        let Some(first) = bytes.get(padding) else { return Ok(()) };
        let framing = self.framing.get_or_insert_with(|| match first {
            b'{' | b'[' => Framing::Values(Values::default()),
            0 => Framing::Binary,
            _ => Framing::Events(Events::default()),
        });
        let (bytes, pending) = (&bytes[padding..], &mut self.pending);
        match framing {
            Framing::Events(reader) => {
                events.extend(bytes.iter().filter_map(|&byte| reader.next(byte, pending)))
            }
            Framing::Values(reader) => {
                events.extend(bytes.iter().filter_map(|&byte| reader.next(byte, pending)))
            }
            Framing::Binary => {
                pending.extend_from_slice(bytes);
                let mut rest = &pending[..];
                while let Some(event) = binary_frame(&mut rest)? {
                    events.push(event);
                }
                pending.drain(..pending.len() - rest.len());
            }
        }
        Ok(())
    }

    /// A last event that lacks its blank line. It may be cut off.
    pub(super) fn finish(mut self) -> Option<Vec<u8>> {
        let Some(Framing::Events(mut reader)) = self.framing else { return None };
        reader.follows_return = false;
        reader.next(b'\n', &mut self.pending).or_else(|| reader.next(b'\n', &mut self.pending))
    }
}

impl Events {
    fn next(&mut self, byte: u8, line: &mut Vec<u8>) -> Option<Vec<u8>> {
        let follows_return = std::mem::replace(&mut self.follows_return, byte == b'\r');
        match byte {
            b'\n' if follows_return => {}
            b'\n' | b'\r' if line.is_empty() => {
                return Some(std::mem::take(&mut self.data))
                    .filter(|data| !data.trim_ascii().is_empty());
            }
            b'\n' | b'\r' => {
                // Every API repeats an event's name in its data. Some servers send errors bare.
                if let Some(error) = line.strip_prefix(b"error:") {
                    self.data = [b"{\"error\":", error, b"}"].concat();
                } else if let Some(data) =
                    line.strip_prefix(b"data:").or(line.starts_with(b"{").then_some(line))
                {
                    self.data.extend_from_slice(data);
                    self.data.push(b'\n');
                }
                line.clear();
            }
            _ => line.push(byte),
        }
        None
    }
}

impl Values {
    fn next(&mut self, byte: u8, value: &mut Vec<u8>) -> Option<Vec<u8>> {
        if self.depth == 0 && byte != b'{' {
            return None;
        }
        value.push(byte);
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = self.in_string,
            b'"' => self.in_string = !self.in_string,
            b'{' if !self.in_string => self.depth += 1,
            b'}' if !self.in_string => self.depth -= 1,
            _ => {}
        }
        (self.depth == 0).then(|| std::mem::take(value))
    }
}

/// Takes one whole frame, and gives it as `{"<its type>": <its payload>}`.
fn binary_frame(bytes: &mut &[u8]) -> Result<Option<Vec<u8>>, Error> {
    const PRELUDE: usize = 12;
    let damaged =
        || Error::new(ErrorCode::InvalidResponse, "a frame of the event stream is damaged");
    let number = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
    let (Some(length), Some(headers), Some(checksum)) = (number(0), number(4), number(8)) else {
        return Ok(None);
    };
    let (length, headers) = (length as usize, headers as usize);
    if checksum != crc32fast::hash(&bytes[..8])
        || length.checked_sub(PRELUDE + 4).is_none_or(|room| headers > room)
    {
        return Err(damaged());
    }
    let Some(checksum) = number(length - 4) else { return Ok(None) };
    if checksum != crc32fast::hash(&bytes[..length - 4]) {
        return Err(damaged());
    }
    let (headers, payload) = bytes[PRELUDE..length - 4].split_at(headers);
    let headers = text_headers(headers).ok_or_else(damaged)?;
    let header = |name: &[u8]| {
        headers
            .iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| quoted(&String::from_utf8_lossy(value)))
    };
    *bytes = &bytes[length..];
    Ok(Some(match header(b":event-type").or_else(|| header(b":exception-type")) {
        Some(kind) => [b"{", kind.as_bytes(), b":", payload, b"}"].concat(),
        None => {
            format!("{{\"error\":{}}}", header(b":error-message").ok_or_else(damaged)?).into_bytes()
        }
    }))
}

fn text_headers(mut bytes: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    let mut headers = Vec::new();
    while let Some(&length) = bytes.split_off_first() {
        let name = bytes.split_off(..usize::from(length))?;
        let length = match *bytes.split_off_first()? {
            6 | 7 => u16::from_be_bytes(*bytes.split_off(..2)?.first_chunk()?),
            kind => *[0, 0, 1, 2, 4, 8, 0, 0, 8, 16].get(usize::from(kind))?,
        };
        headers.push((name, bytes.split_off(..usize::from(length))?));
    }
    Some(headers)
}

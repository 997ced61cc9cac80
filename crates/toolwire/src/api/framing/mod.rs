//! Cuts a stream's bytes into frames, wherever the network split them, and writes frames again.
//!
//! Every byte belongs to exactly one frame, so a rewriter can pass on what it does not change.

mod aws;
mod json_values;
mod sse;

use crate::diagnostics::Error;
use json_values::JsonValues;
pub use sse::SseDecoder;

/// One event of a stream, or the bytes between two.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// The bytes as they came.
    pub raw: Vec<u8>,
    /// A server-sent event's `event`, or the type of one of Bedrock's frames.
    pub name: Option<String>,
    /// A server-sent event's `id`.
    pub id: Option<String>,
    /// The payload. It is empty for a comment or a separator.
    pub data: Vec<u8>,
}

/// The ways in which APIs separate the events of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    ServerSentEvents,
    /// JSON objects one after another, or a single one.
    JsonLines,
    /// JSON objects in one array, as Gemini sends without `alt=sse`.
    JsonArray,
    /// AWS's binary event stream.
    Aws,
}

impl Framing {
    /// The bytes of one frame with this payload.
    pub(crate) fn write(self, name: Option<&str>, id: Option<&str>, data: &str) -> Vec<u8> {
        match self {
            Self::ServerSentEvents => sse::write(name, id, data),
            Self::JsonLines | Self::JsonArray => data.into(),
            Self::Aws => name.map_or_else(|| aws::write_chunk(data), |name| aws::write(name, data)),
        }
    }
}

/// Tells the framing from the first byte, since proxies often change it.
#[derive(Default)]
pub(crate) struct FrameDecoder {
    framing: Option<Framing>,
    sse: SseDecoder,
    values: JsonValues,
    /// The start of a binary frame that is not yet whole.
    binary: Vec<u8>,
}

impl FrameDecoder {
    /// `None` until a byte has come that tells.
    pub(crate) fn framing(&self) -> Option<Framing> {
        self.framing
    }

    /// The size of the frame that is not yet whole.
    pub(crate) fn pending_bytes(&self) -> usize {
        self.sse.pending_bytes() + self.values.pending.len() + self.binary.len()
    }

    /// Adds the frames that these bytes complete. Those before a damaged one are still added.
    pub(crate) fn push(&mut self, mut bytes: &[u8], frames: &mut Vec<Frame>) -> Result<(), Error> {
        if self.framing.is_none() {
            let is_padding =
                |byte: &&u8| byte.is_ascii_whitespace() || "\u{FEFF}".as_bytes().contains(byte);
            let padding;
            (padding, bytes) = bytes.split_at(bytes.iter().take_while(is_padding).count());
            frames.extend(Frame::between(padding));
            self.framing = bytes.first().map(|first| match first {
                b'{' => Framing::JsonLines,
                b'[' => Framing::JsonArray,
                0 => Framing::Aws,
                _ => Framing::ServerSentEvents,
            });
        }
        match self.framing {
            None => {}
            Some(Framing::ServerSentEvents) => frames.extend(self.sse.push(bytes)),
            Some(Framing::JsonLines | Framing::JsonArray) => self.values.push(bytes, frames),
            Some(Framing::Aws) => {
                self.binary.extend_from_slice(bytes);
                let mut rest = &self.binary[..];
                while let Some(frame) = aws::take_frame(&mut rest)? {
                    frames.push(frame);
                }
                self.binary.drain(..self.binary.len() - rest.len());
            }
        }
        Ok(())
    }

    /// What is left at the end. Only a server-sent event that lacks its blank line has data, and
    /// that may be cut off.
    pub(crate) fn finish(&mut self) -> Option<Frame> {
        match self.framing? {
            Framing::ServerSentEvents => self.sse.finish(),
            Framing::JsonLines | Framing::JsonArray => Frame::between(&self.values.finish()),
            Framing::Aws => Frame::between(&std::mem::take(&mut self.binary)),
        }
    }
}

impl Frame {
    /// Bytes that carry no event.
    fn between(raw: &[u8]) -> Option<Self> {
        (!raw.is_empty()).then(|| Self { raw: raw.to_vec(), ..Self::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(bytes: &[u8], size: usize) -> Vec<Frame> {
        let (mut decoder, mut frames) = (FrameDecoder::default(), Vec::new());
        bytes.chunks(size).for_each(|piece| decoder.push(piece, &mut frames).unwrap());
        frames.extend(decoder.finish());
        frames
    }

    fn payloads(frames: &[Frame]) -> Vec<&str> {
        let data = frames.iter().map(|frame| str::from_utf8(&frame.data).unwrap());
        data.filter(|data| !data.is_empty()).collect()
    }

    #[test]
    fn frames_add_up_to_the_stream_wherever_it_is_split() {
        let binary = [aws::write("a", "{}"), aws::write("b", r#"{"x":"}"}"#)].concat();
        let streams: [&[u8]; 6] = [
            b"\xEF\xBB\xBF: hello\n\ndata: {}\n\nevent: b\ndata:{\"x\":\"}\"}\n\n",
            b"data: {}\r\n\r\ndata: {\"x\":\"}\"}\r\n\r\n",
            b"data: {}\r\rdata: {\"x\":\"}\"}",
            b"{}\n{\"x\":\"}\"}\n{\"cut",
            b"[{},\r\n{\"x\":\"}\"}]",
            &binary,
        ];
        for (stream, size) in streams.iter().flat_map(|stream| (1..60).map(move |n| (stream, n))) {
            let frames = decode(stream, size);
            assert_eq!(payloads(&frames), ["{}", r#"{"x":"}"}"#], "{stream:?} by {size}");
            assert_eq!(frames.into_iter().flat_map(|frame| frame.raw).collect::<Vec<_>>(), *stream);
        }
    }

    #[test]
    fn a_written_frame_reads_back_with_its_name_and_id() {
        let written = Framing::ServerSentEvents.write(Some("delta"), Some("7"), "{\n}");
        let [frame] = &decode(&written, 3)[..] else { panic!() };
        assert_eq!((frame.name.as_deref(), frame.id.as_deref()), (Some("delta"), Some("7")));
        assert_eq!(frame.data, b"{\n}");

        let [frame] = &decode(&Framing::Aws.write(Some("messageStop"), None, "{}"), 5)[..] else {
            panic!()
        };
        assert_eq!((frame.name.as_deref(), &frame.data[..]), (Some("messageStop"), &b"{}"[..]));
    }

    #[test]
    fn an_event_inside_a_chunk_reads_back() {
        let written = Framing::Aws.write(None, None, "{}");
        assert!(String::from_utf8_lossy(&written).contains(r#"{"bytes":"e30="}"#));
        assert_eq!(payloads(&decode(&written, 5)), ["{}"]);
    }

    #[test]
    fn a_carriage_return_and_its_line_feed_stay_in_one_frame() {
        let frames = decode(b"data: 1\r\n\r\ndata: 2\r\n\r\n", 1);
        assert_eq!(frames[0].raw, b"data: 1\r\n\r\n");
        assert_eq!(frames.len(), 2);
    }
}

//! Puts payloads into the frames that the client reads.

use std::mem;

use super::Written;
use crate::api::framing::Framing;
use crate::json::Value;

#[derive(Default)]
pub(crate) struct Encoder {
    /// `None` until it is known.
    pub(crate) framing: Option<Framing>,
    /// Whether server-sent events have names.
    pub(crate) has_names: bool,
    /// Whether JSON values follow one another. Values are dropped and added then, so the provider's
    /// own separators will not do.
    pub(crate) is_stream: bool,
    /// How many payloads have been written.
    count: usize,
    /// Whether the last server-sent event lacks its blank line.
    is_unended: bool,
    /// What has been written and not yet taken.
    bytes: Vec<u8>,
}

impl Encoder {
    pub(crate) fn has_begun(&self) -> bool {
        self.count > 0
    }

    pub(crate) fn write(&mut self, written: Written) {
        match written {
            Written::Copy(payload) if payload.json.is_null() => self.raw(&payload.bytes),
            Written::Copy(payload) if !payload.bytes.is_empty() => self.frame(&payload.bytes),
            Written::Copy(payload) => self.json(&payload.json, payload.id.as_deref()),
            Written::Patched(payload, json) => self.json(&json, payload.id.as_deref()),
            Written::New(json) => self.json(&json, None),
            Written::Done => self.raw(&Framing::ServerSentEvents.write(None, None, "[DONE]")),
        }
    }

    /// Bytes that are no payload.
    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() && mem::take(&mut self.is_unended) {
            self.bytes.extend(b"\n\n");
        }
        self.bytes.extend(bytes);
    }

    pub(crate) fn close(&mut self) {
        if self.framing == Some(Framing::JsonArray) {
            self.bytes.extend_from_slice(if self.count == 0 { b"[]" } else { b"]" });
        }
    }

    pub(crate) fn take(&mut self) -> Vec<u8> {
        mem::take(&mut self.bytes)
    }

    fn json(&mut self, json: &Value, id: Option<&str>) {
        let framing = self.framing.unwrap_or(Framing::JsonLines);
        let (name, content) = match (framing, json.members()) {
            (Framing::Aws, [(name, content)]) if *name != "type" => (Some(name.as_str()), content),
            (Framing::Aws, _) => (None, json),
            _ if self.has_names => (json["type"].as_str().or(json["event_type"].as_str()), json),
            _ => (None, json),
        };
        let mut text = String::new();
        content.copy_to(&mut text);
        // In JSON a line break can only stand between tokens, where it would end a frame.
        if self.is_stream && text.contains(['\n', '\r']) {
            text = text.replace(['\n', '\r'], " ");
        }
        self.frame(&framing.write(name, id, &text));
    }

    fn frame(&mut self, bytes: &[u8]) {
        if self.framing == Some(Framing::JsonArray) {
            self.raw(if self.count == 0 { b"[" } else { b",\r\n" });
        }
        self.raw(bytes);
        match self.framing {
            Some(Framing::JsonLines) if self.is_stream => self.raw(b"\n"),
            Some(Framing::ServerSentEvents) => {
                let ends: [&[u8]; 4] = [b"\n\n", b"\r\r", b"\n\r\n", b"\n\r"];
                self.is_unended = !ends.iter().any(|end| bytes.ends_with(end));
            }
            _ => {}
        }
        self.count += 1;
    }
}

//! The client's bytes, in the framing that the provider used.

use crate::api::common::rewrite::event_name;
use crate::api::framing::Framing;
use crate::json::Value;

#[derive(Clone, Default)]
pub(super) struct Writer {
    pub(super) framing: Option<Framing>,
    /// Whether the provider's server-sent events have names.
    pub(super) has_names: bool,
    /// How many events have been written.
    pub(super) count: usize,
    /// What has been written and not yet taken.
    pub(super) bytes: Vec<u8>,
}

impl Writer {
    pub(super) fn event(&mut self, payload: &Value, id: Option<&str>) {
        let bytes = self.framed(payload, id);
        self.frame(&bytes);
    }

    /// The bytes of one event. Events are dropped and added, so in JSON the provider's own
    /// separators will not do.
    pub(super) fn frame(&mut self, bytes: &[u8]) {
        let (before, after) = match self.framing {
            Some(Framing::JsonArray) => (if self.count == 0 { "[" } else { ",\r\n" }, ""),
            Some(Framing::JsonLines) => ("", "\n"),
            _ => ("", ""),
        };
        self.bytes.extend([before.as_bytes(), bytes, after.as_bytes()].into_iter().flatten());
        self.count += 1;
    }

    /// A whole response. Where it is plain JSON, nothing is put around it.
    pub(super) fn body(&mut self, payload: &Value, raw: Option<&[u8]>) {
        let bytes = raw.map_or_else(|| self.framed(payload, None), <[u8]>::to_vec);
        match self.framing {
            Some(Framing::JsonLines) => self.bytes.extend(bytes),
            _ => self.frame(&bytes),
        }
    }

    pub(super) fn close(&mut self) {
        if self.framing == Some(Framing::JsonArray) {
            self.bytes.extend_from_slice(if self.count == 0 { b"[]" } else { b"]" });
        }
    }

    fn framed(&self, payload: &Value, id: Option<&str>) -> Vec<u8> {
        let framing = self.framing.unwrap_or(Framing::JsonLines);
        match (framing, payload.members()) {
            (Framing::Aws, [(name, content)]) => {
                framing.write(Some(name), None, &content.to_string())
            }
            _ => framing.write(
                event_name(payload).filter(|_| self.has_names),
                id,
                &payload.to_string(),
            ),
        }
    }
}

//! Reads the blocks of a result's content. Servers write many that MCP does not define, and
//! whatever a model could read in one is kept.

use super::mcp::field;
use super::{Media, Origin, Part, ToolResult};
use crate::json::Value;

impl ToolResult {
    pub(super) fn read_block(&mut self, block: &Value) {
        let (before, kind) = (self.parts.len(), block["type"].text());
        match kind {
            "resource_link" => self.parts.push(Part::Link(block.clone())),
            "resource" => self.read_resource(block.get("resource").unwrap_or(block)),
            "text" if block.has("text") => self.read_text(&block["text"]),
            _ => {
                self.read_any_media(block);
                if self.parts.len() > before && !block["text"].text().is_empty() {
                    self.read_text(&block["text"]);
                }
            }
        }
        let own = block.without(&["type", "annotations", "_meta", "mimeType"]);
        let is_blank = |value: &Value| value.is_null() || value.as_str() == Some("");
        match own.members() {
            _ if self.parts.len() > before
                || (kind == "resource" && block["resource"].has("uri")) => {}
            _ if block.as_object().is_none() => self.read_text(block),
            [(key, text)] if matches!(&**key, "text" | "message") => self.read_text(text),
            members if members.iter().any(|(_, value)| !is_blank(value)) => self.read_text(block),
            _ if matches!(kind, "text" | "image" | "audio" | "resource") => {}
            _ => self.leave_out(format!("a content block of type {}", block["type"].excerpt())),
        }
    }

    /// Adds a string as it is, and any other value as JSON.
    fn read_text(&mut self, value: &Value) {
        if !value.is_null() {
            let text = value.as_text().cloned().unwrap_or_else(|| value.to_string().into());
            self.parts.push(Part::Text(text));
        }
    }

    fn read_resource(&mut self, resource: &Value) {
        let (uri, text, blob) = (
            resource["uri"].text(),
            resource.get("text").unwrap_or(&resource["content"]),
            resource["blob"].text(),
        );
        if !text.is_null() && text.as_str() != Some("") {
            let text = text.as_text().cloned().unwrap_or_else(|| text.to_string().into());
            self.parts.push(Part::Document { uri: uri.into(), text });
        } else if resource.as_object().is_none() {
            self.read_text(resource);
        } else if !uri.is_empty() && !resource.has("text") && !resource.has("blob") {
            self.parts.push(Part::Link(resource.with("type", "resource_link".into())));
        }
        self.read_media(blob, media_type(resource), uri);
    }

    /// Reads media in MCP's form, in Anthropic's with `source`, or in OpenAI's with `image_url` or
    /// `input_audio`.
    fn read_any_media(&mut self, block: &Value) {
        let holder = ["source", "image_url", "input_audio"]
            .iter()
            .find_map(|key| block.get(key))
            .unwrap_or(block);
        let kind = block["type"].text();
        let is_image = kind.contains("image");
        let media_type = Some(media_type(holder)).filter(|declared| !declared.is_empty());
        if holder["type"].text() == "text"
            || !(is_image || kind.ends_with("audio") || media_type.is_some())
        {
            return;
        }
        let media_type = media_type.unwrap_or(if is_image { "image/*" } else { "" });
        let data = ["data", "blob", "url", "image"].iter().find_map(|key| holder[*key].as_text());
        match data.or(holder.as_text()) {
            Some(url) if url.starts_with("http://") || url.starts_with("https://") => {
                self.parts.push(Part::Media(Media::at(Origin::Url(url.clone()), media_type)));
            }
            // It is plain text, and the whole block is kept.
            Some(data)
                if media_type.starts_with("text/")
                    && Media::from_base64(data, media_type).is_none() => {}
            Some(data) => self.read_media(data, media_type, ""),
            None => {}
        }
    }

    pub(super) fn read_media(&mut self, base64: &str, media_type: &str, name: &str) {
        match Media::from_base64(base64, media_type) {
            Some(media) => self.parts.push(Part::Media(media.named(name))),
            None if base64.is_empty() => {}
            None => self.leave_out(format!("media ({media_type:.100}) whose data is not base64")),
        }
    }

    fn leave_out(&mut self, what: String) {
        self.parts.push(Part::Text(format!("[Left out: {what}.]").into()));
        self.left_out.push(what);
    }
}

fn media_type(holder: &Value) -> &str {
    field(holder, "mimetype").or(field(holder, "mediatype")).map_or("", Value::text)
}

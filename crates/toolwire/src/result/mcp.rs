//! MCP's `CallToolResult`, in and out.

use serde::Serialize;

use super::{Media, MediaKind, Origin, Part, Status, ToolResult, describe_link};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Json, Value};
use crate::util::Text;

impl ToolResult {
    /// Reads a `CallToolResult`. [`to_mcp`](Self::to_mcp) gives it back as it was.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidResult`] when it has neither content nor structured content.
    pub fn from_mcp(result: &impl Serialize) -> Result<Self, Error> {
        let value = Json::from_value(result)?.0;
        // Python's SDK writes its own field names unless it is told not to.
        let data = [&value["structuredContent"], &value["structured_content"]]
            .into_iter()
            .find(|data| !data.is_null())
            .cloned();
        let is_error = [&value["isError"], &value["is_error"]].contains(&&true.into());
        if value["content"].as_array().is_none()
            && !(value["content"].is_null() && (data.is_some() || is_error))
        {
            let message = format!(
                "expected a CallToolResult with a list of content, got {}",
                value.excerpt()
            );
            return Err(Error::new(ErrorCode::InvalidResult, message));
        }
        let mut result =
            Self { data, ..Self::new(if is_error { Status::Failure } else { Status::Success }) };
        value["content"].items().iter().for_each(|block| result.read_block(block));
        Ok(Self { mcp: Some((value, result.parts.len())), ..result })
    }

    /// Converts to a `CallToolResult`. Data is also given as text, since many clients read only
    /// that.
    pub fn to_mcp(&self) -> Json {
        let (original, read) = self.mcp.clone().unwrap_or((Value::empty_object(), 0));
        let is_as_read = self.mcp.is_some()
            && *self.data.as_ref().unwrap_or(&Value::NULL) == original["structuredContent"];
        let parts = if is_as_read { self.parts.clone() } else { self.shown() };
        let content =
            original["content"].items().iter().cloned().chain(parts[read..].iter().map(block));
        let mut result = original.with("content", Value::array(content));
        // Before MCP's revision 2026-07-28, `structuredContent` must be an object.
        if let Some(data) = self.data.as_ref().filter(|data| data.as_object().is_some()) {
            result = result.with("structuredContent", data.clone());
        }
        Json(if self.status == Status::Success {
            result
        } else {
            result.with("isError", true.into())
        })
    }

    /// As a `CallToolResult` with nothing but text, common images and audio in its content, for
    /// clients that drop structured content, links or resources.
    pub fn to_plain_mcp(&self) -> Json {
        let plain = |part: Part| match &part {
            Part::Media(media)
                if media.bytes().is_some()
                    && (media.is_common_image() || media.kind() == MediaKind::Audio) =>
            {
                Part::Media(Media { name: None, ..media.clone() })
            }
            _ => Part::Text(part.in_words().into()),
        };
        let content = Value::array(self.shown().into_iter().map(|part| block(&plain(part))));
        Json(self.to_mcp().0.with("content", content))
    }

    fn read_block(&mut self, block: &Value) {
        let resource = &block["resource"];
        match block["type"].text() {
            "text" => self.parts.extend(block["text"].as_text().cloned().map(Part::Text)),
            "image" | "audio" => self.read_media(
                block["data"].text(),
                block.get("mimeType").unwrap_or(&block["mime_type"]).text(),
                "",
            ),
            "resource_link" => self.parts.push(Part::Link(block.clone())),
            "resource" => {
                let uri = Text::copy(resource["uri"].text());
                let text = resource["text"].as_text().filter(|text| !text.is_empty());
                self.parts.extend(
                    text.map(|text| Part::Document { uri: uri.clone(), text: text.clone() }),
                );
                self.read_media(resource["blob"].text(), resource["mimeType"].text(), &uri);
            }
            _ => self.leave_out(format!("a content block of type {}", block["type"].excerpt())),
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

impl Part {
    /// The part as text, for a place that takes nothing else. It never gives base64, which a model
    /// cannot read.
    pub(crate) fn in_words(&self) -> String {
        match self {
            Self::Text(text) => text.to_string(),
            Self::Document { uri, text } => format!("[{uri}]\n{text}"),
            Self::Link(link) => describe_link(link),
            Self::Media(media) => match (media.as_text(), &media.origin) {
                (Some(text), _) => format!("[{}]\n{text}", media.summary()),
                (_, Origin::Url(_)) => format!("Link: {}", media.summary()),
                _ if media.is_damaged => {
                    format!("[Left out, as it is not what it claims to be: {}.]", media.summary())
                }
                _ => format!("[Left out, as it cannot be shown here: {}.]", media.summary()),
            },
        }
    }
}

fn block(part: &Part) -> Value {
    let typed = |kind: &'static str| Value::object([("type", kind.into())]);
    let resource = |contents: Value| typed("resource").with("resource", contents);
    match part {
        Part::Link(link) => link.clone(),
        Part::Document { uri, text } => {
            resource(Value::object([("uri", uri.clone().into()), ("text", text.clone().into())]))
        }
        Part::Media(media) if media.bytes().is_some() => {
            let (data, media_type) =
                (Value::from(media.base64()), Value::from(media.media_type.clone()));
            match media.kind() {
                MediaKind::Image => typed("image").with("data", data).with("mimeType", media_type),
                MediaKind::Audio => typed("audio").with("data", data).with("mimeType", media_type),
                _ => {
                    let name = media.name.as_deref().unwrap_or("file");
                    let escaped =
                        percent_encoding::utf8_percent_encode(name, crate::util::URI_COMPONENT);
                    let uri = if name.contains("://") {
                        name.to_owned()
                    } else {
                        format!("attachment:///{escaped}")
                    };
                    resource(Value::object([
                        ("uri", uri.into()),
                        ("mimeType", media_type),
                        ("blob", data),
                    ]))
                }
            }
        }
        _ => typed("text").with("text", part.in_words().into()),
    }
}

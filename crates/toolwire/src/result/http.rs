//! An HTTP response, as a result.

use super::{Media, MediaKind, Part, Status, ToolResult};
use crate::json::{Strictness, Value, parse};
use crate::util::Text;

impl ToolResult {
    /// Converts an HTTP response. A status of 2xx is a success, and any other a failure with its
    /// body. A successful JSON body becomes both text and data; in the data, a value that is not an
    /// object becomes the property `result`. Media stays media.
    pub fn from_http(status: u16, content_type: &str, body: &[u8]) -> Self {
        let is_success = (200..300).contains(&status);
        let mut result = Self::new(if is_success { Status::Success } else { Status::Failure });
        if !is_success || body.is_empty() {
            result = result.with_text(format!("HTTP {status}"));
        }
        let media = Media::new(body.into(), content_type);
        let is_latin =
            ["8859-1", "latin1"].iter().any(|name| content_type.to_lowercase().contains(name));
        let text = match media.as_text().filter(|_| media.kind() == MediaKind::File) {
            _ if body.is_empty() => return result,
            _ if is_latin => body.iter().copied().map(char::from).collect::<String>().into(),
            Some(text) => Text::copy(text.trim_start_matches('\u{FEFF}')),
            None if media.media_type.starts_with("text/") || media.media_type.ends_with("json") => {
                Text::copy(&String::from_utf8_lossy(body))
            }
            None => return result.with(Part::Media(media)),
        };
        match parse(&text, Strictness::Strict)
            .ok()
            .filter(|_| is_success && media.media_type.ends_with("json"))
        {
            Some(json) => {
                let result = result.with_text(json.to_string());
                let data = if json.as_object().is_some() {
                    json
                } else {
                    Value::object([("result", json)])
                };
                Self { data: Some(data), ..result }
            }
            None => result.with(Part::Text(text)),
        }
    }
}

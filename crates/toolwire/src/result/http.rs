//! An HTTP response, as a result.

use data_url::mime::Mime;
use encoding_rs::{Encoding, UTF_8};

use super::{Media, MediaKind, Part, Status, ToolResult};
use crate::json::{Strictness, Value, parse};
use crate::util::Text;

impl ToolResult {
    /// Converts an HTTP response. A status of 2xx is a success, and any other a failure with its
    /// body. A successful JSON body becomes both text and data; in the data, a value that is not an
    /// object becomes the property `result`. Text is read in its declared charset, and media stays
    /// media.
    pub fn from_http(status: u16, content_type: &str, body: &[u8]) -> Self {
        let is_success = (200..300).contains(&status);
        let mut result = Self::new(if is_success { Status::Success } else { Status::Failure });
        if !is_success || body.is_empty() {
            result = result.with_text(format!("HTTP {status}"));
        }
        let media = Media::new(body.into(), content_type);
        // Servers put a charset on images and archives too, so only the type tells text.
        let is_textual = media.kind() == MediaKind::File
            && (media.media_type.starts_with("text/")
                || ["json", "xml", "yaml", "javascript"]
                    .iter()
                    .any(|end| media.media_type.ends_with(end)));
        let text = match media.as_text().filter(|_| media.kind() == MediaKind::File) {
            _ if body.is_empty() => return result,
            _ if is_textual => Text::copy(&declared_encoding(content_type).decode(body).0),
            Some(text) => Text::copy(text.trim_start_matches('\u{FEFF}')),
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

fn declared_encoding(content_type: &str) -> &'static Encoding {
    let mime = content_type.parse::<Mime>().ok();
    let label = mime.as_ref().and_then(|mime| mime.get_parameter("charset"));
    label.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes())).unwrap_or(UTF_8)
}

//! MCP's `CallToolResult`, in and out.

use serde::Serialize;

use super::{Media, MediaKind, Origin, Part, Status, ToolResult, describe_link};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Json, Member, Value};

/// The keys of a `CallToolResult`, as [`plain`] spells them.
const MCP_KEYS: [&str; 5] = ["content", "structuredcontent", "iserror", "meta", "resulttype"];

/// A key in lower case and without punctuation. Servers write `is_error` or `:is-error?` for
/// `isError`, after the habits of their language.
fn plain(key: &str) -> String {
    key.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// The field whose [`plain`] key is `name`, unless it is null.
pub(super) fn field<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let is_it = |(key, value): &&Member| !value.is_null() && plain(key) == name;
    object.members().iter().rfind(is_it).map(|(_, value)| value)
}

fn has_failed(result: &Value) -> bool {
    let is_set = |flag: &Value| {
        flag.as_bool() == Some(true)
            || flag.text().eq_ignore_ascii_case("true")
            || flag.text() == "1"
            || flag.as_count() == Some(1)
    };
    let is_flag =
        |(key, flag): &Member| matches!(&*plain(key), "iserror" | "error") && is_set(flag);
    let is_error_block = |block: &Value| {
        block["type"].text() == "error" || field(block, "iserror").is_some_and(is_set)
    };
    let says_so_otherwise = error_message(result).is_some()
        || result["success"].as_bool() == Some(false)
        || result["content"].items().iter().any(is_error_block);
    result.members().iter().any(is_flag)
        || (field(result, "iserror").is_none() && says_so_otherwise)
}

/// The words under a key `error`, which MCP's results do not have.
fn error_message(result: &Value) -> Option<&str> {
    let message = result["error"].as_str().or(result["error"]["message"].as_str());
    message.filter(|message| {
        !matches!(message.trim().to_lowercase().as_str(), "" | "false" | "true" | "none" | "null")
    })
}

fn status_of(result: &Value) -> Status {
    if has_failed(result) { Status::Failure } else { Status::Success }
}

impl ToolResult {
    /// Reads a `CallToolResult`. [`to_mcp`](Self::to_mcp) gives it back as it was.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidResult`] when it has neither content nor structured content.
    pub fn from_mcp(result: &impl Serialize) -> Result<Self, Error> {
        Self::read_mcp(&Json::from_value(result)?.0)
    }

    pub(crate) fn read_mcp(value: &Value) -> Result<Self, Error> {
        let data = field(value, "structuredcontent").cloned();
        let is_empty = value["content"].one_or_many().is_empty() && data.is_none();
        // The first revision of MCP had the result under this key.
        if let Some(inner) = field(value, "toolresult").filter(|_| is_empty) {
            let result = Self::read_mcp(inner).unwrap_or_else(|_| Self::from_value(inner));
            let has_failed = has_failed(value) || has_failed(inner);
            return Ok(Self {
                status: if has_failed { Status::Failure } else { result.status },
                ..result
            });
        }
        if !value["content"].is_container()
            && !(value["content"].is_null() && (data.is_some() || has_failed(value)))
        {
            let message = format!(
                "expected a CallToolResult with a list of content, got {}",
                value.excerpt()
            );
            return Err(Error::new(ErrorCode::InvalidResult, message));
        }
        let mut result = Self { data, ..Self::new(status_of(value)) };
        let content = value["content"].one_or_many();
        content.iter().for_each(|block| result.read_block(block));
        result.mcp =
            Some((value.with("content", Value::array(content.to_vec())), result.parts.len()));
        // A server may leave the content empty, and put its answer under keys of its own.
        let is_own = |(key, _): &&Member| !MCP_KEYS.contains(&plain(key).as_str());
        let own: Vec<Member> = value.members().iter().filter(is_own).cloned().collect();
        let is_blank = |part: &Part| matches!(part, Part::Text(text) if text.trim().is_empty());
        if result.data.is_none() && result.parts.iter().all(is_blank) && !own.is_empty() {
            result.parts.push(Part::Text(Value::object(own).to_string().into()));
        } else {
            result.parts.extend(error_message(value).map(|message| Part::Text(message.into())));
        }
        Ok(result)
    }

    /// What a server meant by an object that is no `CallToolResult`.
    pub(crate) fn stray_mcp(value: &Value) -> Option<Self> {
        value.as_object()?;
        let result = Self::new(status_of(value));
        Some(match value["content"].as_str() {
            Some(text)
                if value
                    .members()
                    .iter()
                    .all(|(key, _)| MCP_KEYS.contains(&plain(key).as_str())) =>
            {
                result.with_text(text)
            }
            _ => Self { data: Some(value.clone()), ..result },
        })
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

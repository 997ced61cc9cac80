//! What a tool answers, in one type that every API's form is made from.

mod blocks;
mod copilot;
mod http;
mod mcp;
mod media;
mod value;

use serde::Serialize;

use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Json, Member, Strictness, Value, parse};
use crate::util::{Text, named_enum};
pub(crate) use media::{Media, MediaKind, Origin, UNKNOWN_TYPE, decode_base64};

named_enum! {
    /// How a call ended.
    #[non_exhaustive]
    pub enum Status {
        /// The tool did its work.
        Success = "success",
        /// The tool failed, or its arguments were refused.
        Failure = "failure",
        /// The user said no.
        Rejected = "rejected",
        /// The application's permission hook denied the call.
        Denied = "denied",
        /// The tool ran out of time.
        Timeout = "timeout",
    }
}

/// The answer to one call.
///
/// ```
/// use toolwire::ToolResult;
///
/// # let png = b"\x89PNG\r\n\x1a\n";
/// let result = ToolResult::text("The porch camera.").with_media(png, "image/png");
/// assert!(result.to_mcp().to_string().contains(r#""type":"image""#));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ToolResult {
    status: Status,
    parts: Vec<Part>,
    data: Option<Value>,
    /// The tool returned a list of parts, so even a single text is sent as a list where an API
    /// takes both a string and a list.
    is_listed: bool,
    detail: Option<Text>,
    telemetry: Option<Value>,
    left_out: Vec<String>,
    /// The `CallToolResult` that this was read from, and how many parts came from it. `to_mcp`
    /// starts from the original, so that it loses nothing.
    mcp: Option<(Value, usize)>,
    /// The fields of Copilot's result object that only Copilot has a place for.
    copilot: Vec<Member>,
}

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Text(Text),
    /// The text of a resource.
    Document {
        uri: Text,
        text: Text,
    },
    Media(Media),
    /// MCP's `resource_link`.
    Link(Value),
}

impl ToolResult {
    /// A result with this status, and nothing in it.
    pub fn new(status: Status) -> Self {
        let (parts, left_out, copilot) = Default::default();
        Self {
            status,
            parts,
            data: None,
            is_listed: false,
            detail: None,
            telemetry: None,
            left_out,
            mcp: None,
            copilot,
        }
    }

    /// A success with this text.
    pub fn text(text: impl AsRef<str>) -> Self {
        Self::new(Status::Success).with_text(text)
    }

    /// A failure with this text for the model.
    pub fn failure(text: impl AsRef<str>) -> Self {
        Self::new(Status::Failure).with_text(text)
    }

    /// Tells the model why its call was refused.
    pub fn from_error(error: &Error) -> Self {
        Self::not_run(error.code().as_str(), &error.feedback(), !error.problems().is_empty())
    }

    /// Like [`from_error`](Self::from_error), for a check of your own. `code` is the name of an
    /// [`ErrorCode`], or empty.
    pub fn refusal(code: &str, feedback: &str) -> Self {
        Self::not_run(code, feedback, code == ErrorCode::InvalidArguments.as_str())
    }

    fn not_run(code: &str, feedback: &str, lists_problems: bool) -> Self {
        let lead = if lists_problems { ". Correct its arguments:\n" } else { ": " };
        let result = Self::failure(format!("The call was not run{lead}{feedback}"));
        if code.is_empty() { result } else { result.with_detail(code) }
    }

    /// Adds text.
    pub fn with_text(self, text: impl AsRef<str>) -> Self {
        self.with(Part::Text(Text::copy(text.as_ref())))
    }

    /// Adds an image, a sound or another kind of media. If the bytes reveal their type, that
    /// overrides `media_type`.
    pub fn with_media(self, bytes: impl AsRef<[u8]>, media_type: &str) -> Self {
        self.with(Part::Media(Media::new(bytes.as_ref().into(), media_type)))
    }

    /// Adds a file. Its bytes or its name tell its type.
    pub fn with_file(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.with(Part::Media(Media::new(bytes.as_ref().into(), "").named(name)))
    }

    /// Adds a link to something that the tool did not send.
    pub fn with_link(self, uri: &str, name: &str) -> Self {
        let [uri, name] = [uri, name].map(|text| Value::from(Text::copy(text)));
        self.with(Part::Link(Value::object([
            ("type", "resource_link".into()),
            ("uri", uri),
            ("name", name),
        ])))
    }

    /// Sets its structured data. Data that does not serialise as JSON turns the result into a
    /// failure.
    pub fn with_data(self, data: &impl Serialize) -> Self {
        match Json::from_value(data) {
            Ok(data) => Self { data: Some(data.0), ..self },
            Err(error) => Self::unexpected(error),
        }
    }

    /// Sets what went wrong, for logs. The model never sees it.
    pub fn with_detail(self, detail: impl AsRef<str>) -> Self {
        Self { detail: Some(Text::copy(detail.as_ref())), ..self }
    }

    /// Sets telemetry. The model never sees it.
    pub fn with_telemetry(self, telemetry: Json) -> Self {
        Self { telemetry: Some(telemetry.0), ..self }
    }

    /// How the call ended.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Its structured data.
    pub fn data(&self) -> Option<Json> {
        self.data.clone().map(Json)
    }

    /// What went wrong, for logs.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// Its telemetry.
    pub fn telemetry(&self) -> Option<Json> {
        self.telemetry.clone().map(Json)
    }

    /// Descriptions of what the original value had that will not reach the model.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// A failure with a fixed text for the model, since a panic or a stray error may hold secrets.
    pub(crate) fn unexpected(detail: impl std::fmt::Display) -> Self {
        Self::failure("The tool failed unexpectedly.").with_detail(detail.to_string())
    }

    pub(crate) fn is_listed(&self) -> bool {
        self.is_listed
    }

    /// All that the model should get, with the data as JSON text unless a part already has it.
    pub(crate) fn shown(&self) -> Vec<Part> {
        let data = self.data.as_ref().filter(|data| !self.repeats(data));
        self.parts
            .iter()
            .cloned()
            .chain(data.map(|data| Part::Text(data.to_string().into())))
            .collect()
    }

    /// A copy with at most `most_bytes` of text, and a last part that says so if any was cut.
    pub(crate) fn capped(&self, most_bytes: usize) -> Self {
        let mut parts = if most_bytes == usize::MAX { Vec::new() } else { self.shown() };
        let mut total = 0;
        parts.retain_mut(|part| {
            let (Part::Text(text) | Part::Document { text, .. }) = part else { return true };
            let room = most_bytes.saturating_sub(total);
            total += text.len();
            let end = (0..=room.min(text.len())).rfind(|&end| text.is_char_boundary(end));
            *text = text.slice(0..end.unwrap_or(0));
            !text.is_empty()
        });
        if total <= most_bytes {
            return self.clone();
        }
        let notice = format!(
            "[Cut: the output has {total} bytes, and only the first {most_bytes} are shown.]"
        );
        Self { parts, data: None, mcp: None, ..self.clone() }.with_text(notice)
    }

    /// Whether the text parts already hold the structured data, so that it need not be sent twice.
    fn repeats(&self, data: &Value) -> bool {
        let text =
            |part: &Part| if let Part::Text(text) = part { Some(text.clone()) } else { None };
        let texts: Vec<Text> = self.parts.iter().filter_map(text).collect();
        let says = |text: &Text, value: &Value| {
            value.as_text() == Some(text)
                || parse(text, Strictness::Strict).is_ok_and(|parsed| parsed == *value)
        };
        let is_said = |value: &Value| {
            let items = value.items();
            let is_listed = !items.is_empty()
                && items.len() == texts.len()
                && texts.iter().zip(items).all(|(text, item)| says(text, item));
            is_listed || texts.iter().any(|text| says(text, value))
        };
        let is_the_content = |value: &Value| {
            !value.items().is_empty()
                && self.mcp.as_ref().is_some_and(|(result, _)| result["content"] == *value)
        };
        // Servers wrap what is not an object, since older revisions of MCP take nothing else.
        is_said(data)
            || matches!(data.members(), [(key, inner)] if matches!(&**key, "result" | "content") && (is_said(inner) || is_the_content(inner)))
    }

    fn with(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }
}

/// A link in words, with all that tells the model what it leads to.
pub(crate) fn describe_link(link: &Value) -> String {
    let size = link["size"].as_count().map(|size| format!("{size} bytes")).unwrap_or_default();
    let facts = [
        link["name"].text(),
        link["title"].text(),
        link["mimeType"].text(),
        &size,
        link["description"].text(),
    ];
    let facts: Vec<&str> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    match facts[..] {
        [] => format!("Link: {}", link["uri"].text()),
        _ => format!("Link: {} ({})", link["uri"].text(), facts.join("; ")),
    }
}

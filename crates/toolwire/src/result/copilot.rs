//! The Copilot SDK's result object, in and out.

use serde::Serialize;

use super::{MediaKind, Part, Status, ToolResult};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Json, Value};

const OWN_KEYS: [&str; 5] =
    ["textResultForLlm", "resultType", "binaryResultsForLlm", "error", "toolTelemetry"];

/// Whether it is meant as a result object, even a faulty one.
pub(super) fn is_result(value: &Value) -> bool {
    (value.has("resultType") && value.has("textResultForLlm"))
        || (value.has("result_type") && value.has("text_result_for_llm"))
}

/// An object of the SDK for Python, with the protocol's keys. Its private and unset fields go.
fn in_camel_case(object: &Value) -> Value {
    let members = object.members().iter();
    let given = members.filter(|(key, value)| !key.starts_with('_') && !value.is_null());
    Value::object(given.map(|(key, value)| {
        let mut words = key.split('_');
        let mut name = words.next().unwrap_or_default().to_owned();
        for mut letters in words.map(str::chars) {
            name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
            name.extend(letters);
        }
        if name == "binaryResultsForLlm" {
            return (name, Value::array(value.items().iter().map(in_camel_case)));
        }
        (name, value.clone())
    }))
}

impl ToolResult {
    /// Reads the Copilot SDK's result: a string, or a result object, whose keys may be in Python's
    /// snake case.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidResult`] for an object without its text or a known `resultType`.
    pub fn from_copilot(result: &impl Serialize) -> Result<Self, Error> {
        let value = Json::from_value(result)?.0;
        if let Some(text) = value.as_str() {
            return Ok(Self::text(text));
        }
        let value = if value.has("resultType") { value } else { in_camel_case(&value) };
        let status = Status::from_name(value["resultType"].text());
        let Some((text, status)) = value["textResultForLlm"].as_str().zip(status) else {
            let message = format!(
                "expected `textResultForLlm` and a known `resultType`, got {}",
                value.excerpt()
            );
            return Err(Error::new(ErrorCode::InvalidResult, message));
        };
        let mut result = Self {
            detail: value["error"].as_text().cloned(),
            telemetry: value.get("toolTelemetry").cloned(),
            copilot: value.without(&OWN_KEYS).members().to_vec(),
            ..if text.is_empty() { Self::new(status) } else { Self::new(status).with_text(text) }
        };
        for binary in value["binaryResultsForLlm"].items() {
            result.read_media(
                binary["data"].text(),
                binary["mimeType"].text(),
                binary["description"].text(),
            );
        }
        Ok(result)
    }

    /// As the Copilot SDK's result object. Audio, links and data, which its own conversion from
    /// MCP drops, are kept.
    pub fn to_copilot(&self) -> Json {
        let (mut texts, mut binaries) = (Vec::new(), Vec::new());
        for part in self.shown() {
            match &part {
                Part::Document { text, .. } => texts.push(text.to_string()),
                Part::Media(media) if media.bytes().is_some() => binaries.push(Value::sparse([
                    ("data", Some(media.base64().into())),
                    ("mimeType", Some(media.media_type.clone().into())),
                    (
                        "type",
                        Some(
                            if media.kind() == MediaKind::Image { "image" } else { "resource" }
                                .into(),
                        ),
                    ),
                    ("description", media.name.clone().map(Value::from)),
                ])),
                _ => texts.push(part.in_words()),
            }
        }
        let own = Value::sparse([
            ("textResultForLlm", Some(texts.join("\n").into())),
            ("resultType", Some(self.status.as_str().into())),
            ("binaryResultsForLlm", (!binaries.is_empty()).then(|| Value::array(binaries))),
            ("error", self.detail.clone().map(Value::from)),
            ("toolTelemetry", self.telemetry.clone()),
        ]);
        Json(own.joined(&Value::object(self.copilot.iter().cloned())))
    }
}

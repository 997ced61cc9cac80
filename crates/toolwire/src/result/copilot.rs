//! The Copilot SDK's result object, in and out.

use serde::Serialize;

use super::{MediaKind, Part, Status, ToolResult};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Json, Value};

const OWN_KEYS: [&str; 5] =
    ["textResultForLlm", "resultType", "binaryResultsForLlm", "error", "toolTelemetry"];

impl ToolResult {
    /// Reads the Copilot SDK's result: a string, or a result object.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidResult`] for an object without its text or a known `resultType`.
    pub fn from_copilot(result: &impl Serialize) -> Result<Self, Error> {
        let value = Json::from_value(result)?.0;
        if let Some(text) = value.as_str() {
            return Ok(Self::text(text));
        }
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

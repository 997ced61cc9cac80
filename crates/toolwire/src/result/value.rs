//! What a handler returned, as a result.

use serde::Serialize;

use super::media::UNKNOWN_TYPE;
use super::{Media, Origin, Part, Status, ToolResult, copilot};
use crate::json::{Json, Value};

impl ToolResult {
    /// A success with whatever a handler returned.
    ///
    /// A string is text, and null is nothing. `{"type": "text" | "image" | "file", …}` with its
    /// content and no key that is foreign to such a part, or a list of nothing but those, becomes
    /// parts, as in the OpenAI Agents SDK. Copilot's result object is taken as the result that it
    /// is. Anything else is data, and reaches the model whole as JSON text.
    pub fn from_value(value: &impl Serialize) -> Self {
        let value = match Json::from_value(value) {
            Ok(json) => json.0,
            Err(error) => return Self::unexpected(error),
        };
        if copilot::is_result(&value) {
            // As data, a faulty one would show the model its private fields.
            return Self::from_copilot(&value).unwrap_or_else(Self::unexpected);
        }
        let mut result = Self::new(Status::Success);
        let items = value.as_array().unwrap_or(std::slice::from_ref(&value));
        let parts: Option<Vec<(Part, Vec<String>)>> = items.iter().map(part).collect();
        match (value.as_text(), parts) {
            _ if value.is_null() => {}
            (Some(text), _) => result.parts.push(Part::Text(text.clone())),
            (_, Some(parts)) if !parts.is_empty() => {
                result.is_listed = true;
                for (part, left_out) in parts {
                    result.parts.push(part);
                    result.left_out.extend(left_out);
                }
            }
            _ => result.data = Some(value.clone()),
        }
        result
    }
}

/// Reads one item as a part, with notes on the keys that were left out. `None` if it is not a part.
fn part(item: &Value) -> Option<(Part, Vec<String>)> {
    let (sources, option): (&[&str], _) = match item["type"].as_str()? {
        "text" => (&["text"], None),
        "image" => (&["image_url", "file_id"], Some("detail")),
        "file" => (&["file_data", "file_url", "file_id"], Some("filename")),
        _ => return None,
    };
    if !sources
        .iter()
        .chain(&option)
        .all(|key| item[*key].is_null() || item[*key].as_str().is_some())
    {
        return None;
    }
    // A record that merely has a `type`, such as a row of a file listing, is data.
    let is_own = |key: &str| key == "type" || sources.contains(&key) || option == Some(key);
    if item.members().iter().any(|(key, value)| !is_own(key) && !value.is_null()) {
        return None;
    }
    let has_content =
        |key: &&&str| item[**key].as_str().is_some_and(|text| **key == "text" || !text.is_empty());
    let source = *sources.iter().find(has_content)?;
    let text = item[source].as_text()?.clone();
    let part = match option {
        None => Part::Text(text),
        Some(option) => {
            let is_image = option == "detail";
            let assumed = if is_image { "image/*" } else { UNKNOWN_TYPE };
            let media = match source {
                "file_id" => Media::at(Origin::FileId(text), assumed),
                _ if source == "file_data" || text.starts_with("data:") => {
                    Media::from_base64(&text, assumed)?
                }
                _ => Media::at(Origin::Url(text), assumed),
            };
            Part::Media(match item[option].as_text() {
                None => media,
                Some(name) if !is_image => media.named(name),
                Some(detail) if matches!(&**detail, "low" | "high" | "auto") => {
                    Media { detail: Some(detail.clone()), ..media }
                }
                Some(_) => return None,
            })
        }
    };
    let others = item.without(&["type", source, option.unwrap_or("type")]);
    let others = others.members().iter().filter(|(_, value)| !value.is_null());
    Some((part, others.map(|(key, _)| format!("the key `{key}` of a part")).collect()))
}

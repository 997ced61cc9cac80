//! Servers in Rust, Go and Java write null for what they leave unset. The official SDKs then refuse
//! the whole list of tools.

use serde_json::value::RawValue;

use crate::message::{self, object};

/// The parts of a tool that the SDKs have types for. In a schema or in `_meta`, null is a value.
const TYPED: [&str; 3] = ["annotations", "execution", "icons"];

/// A tool's JSON without the nulls in those parts.
pub(super) fn without_nulls(tool: &RawValue) -> String {
    let fields = object(Some(tool));
    let has_null = |key: &'static str| {
        Some((key, *fields.get(key)?)).filter(|(_, json)| json.get().contains("null"))
    };
    let mended: Vec<_> = TYPED
        .into_iter()
        .filter_map(has_null)
        .map(|(key, json)| (key, stripped(json, 2)))
        .collect();
    if mended.is_empty() {
        return tool.get().to_owned();
    }
    message::with(tool.get(), mended.iter().map(|(key, json)| (*key, json.as_str())))
}

/// An object without its null members, or a list of such objects, `depth` levels down.
fn stripped(json: &RawValue, depth: usize) -> String {
    if let (1.., Ok(items)) = (depth, serde_json::from_str::<Vec<&RawValue>>(json.get())) {
        let items = items.into_iter().filter(|item| item.get() != "null");
        return format!(
            "[{}]",
            Vec::from_iter(items.map(|item| stripped(item, depth - 1))).join(",")
        );
    }
    if !json.get().starts_with('{') {
        return json.get().to_owned();
    }
    let mut members = object(Some(json));
    members.retain(|_, value| value.get() != "null");
    message::text(&members)
}

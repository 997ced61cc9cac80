//! Serialising a type as a JSON object with fixed keys.

/// Like `serde_json::json!`, but the keys stay in order whatever features that crate has.
macro_rules! row {
    ($serializer:expr, { $($key:literal: $value:expr),+ $(,)? }) => {{
        use serde::ser::SerializeMap;
        let mut map = $serializer.serialize_map(Some([$($key),+].len()))?;
        $(map.serialize_entry($key, &$value)?;)+
        map.end()
    }};
}

pub(crate) use row;

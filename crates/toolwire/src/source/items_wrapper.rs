//! The object that gptel puts around an array's schema, since providers want an object at the root.

use crate::json::Value;
use crate::util::Text;

/// The array's schema, if this is exactly what gptel puts around one. Gemini's classic dialect has no way
/// to close an object.
pub(crate) fn wrapped_array(schema: &Value, is_classic: bool) -> Option<Value> {
    let is_own = |(key, value): &(Text, Value)| match &**key {
        "type" => value.text() == "object",
        "properties" => value.members().len() == 1,
        "required" | "propertyOrdering" => matches!(value.items(), [one] if one.text() == "items"),
        "additionalProperties" => value.as_bool() == Some(false),
        _ => false,
    };
    let array = &schema["properties"]["items"];
    let is_wrapper = schema.members().iter().all(is_own)
        && schema.has("type")
        && schema.has("required")
        && (is_classic || schema.has("additionalProperties"));
    // Without the wrapper, such a reference would lead nowhere.
    let is_referred_to = || array.to_string().contains("#/properties/items");
    (is_wrapper && array["type"].text() == "array" && !is_referred_to()).then(|| array.clone())
}

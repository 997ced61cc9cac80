//! Roots that JSON Schema would read as admitting anything, though they declare parameters.

use super::type_names::ForeignType;
use crate::diagnostics::{ChangeCode, Log};
use crate::json::{Member, Value};
use crate::schema::keyword::{KeywordKind, is_keyword, kind_of};

/// The keys under which libraries wrap a schema. The first is the AI SDK's.
const WRAPPERS: [&str; 7] =
    ["jsonSchema", "json_schema", "json", "schema", "parameters", "inputSchema", "input_schema"];

/// Whether the root is a schema in a wrapper, or a bare map of properties.
pub(crate) fn is_root_in_disguise(root: &Value) -> bool {
    wrapped(root).is_some() || is_property_map(root)
}

/// The schema that such a root stands for.
pub(super) fn undisguised(root: &Value, log: &mut Log) -> Option<Value> {
    if let Some((key, inner)) = wrapped(root) {
        log.note(ChangeCode::ReadAsMeant, root.span, format!("a schema inside `{key}`"));
        return Some(inner.clone());
    }
    if !is_property_map(root) {
        return None;
    }
    log.note(ChangeCode::ReadAsMeant, root.span, "properties without `properties` around them");
    let members =
        root.members().iter().filter(|(key, value)| *key != "type" || value.is_container());
    let (properties, keywords): (Vec<Member>, Vec<Member>) =
        members.cloned().partition(|(key, value)| is_property(key, value));
    let own = [("type", Value::from("object")), ("properties", Value::object(properties))];
    let own = Value::object(own.map(|(key, value)| (key, value.at(root.span))));
    Some(own.joined(&Value::object(keywords)).at(root.span))
}

fn wrapped(root: &Value) -> Option<&Member> {
    let members = root.members();
    let is_wrapper = |(key, inner): &&Member| match WRAPPERS.iter().position(|known| key == known) {
        Some(0) => inner.has("type") || inner.has("properties") || members.len() == 1,
        Some(_) => members.len() == 1 && inner.has("properties"),
        None => false,
    };
    let has_structure = || members.iter().any(|(key, _)| matches!(&**key, "type" | "properties"));
    members.iter().find(is_wrapper).filter(|(_, inner)| inner.is_container() && !has_structure())
}

/// Whether some member can only be a property, and each of the others may stand beside properties.
fn is_property_map(root: &Value) -> bool {
    let may_stand_beside = |key: &str| {
        matches!(key, "required" | "additionalProperties" | "description" | "title" | "$schema")
    };
    // Beside `"type": "object"`, an unknown key may be a vendor's, unless it has a type of its own.
    let is_typed = |(key, value): &Member| is_keyword(key) || value["type"].as_str().is_some();
    let may_say_object = root["type"].text() == "object" && root.members().iter().all(is_typed);
    let may_stand_beside = |key: &str| may_stand_beside(key) || (key == "type" && may_say_object);
    let is_no_keyword = |(key, value): &Member| {
        let takes_object =
            matches!(&**key, "default" | "const" | "example" | "discriminator" | "xml")
                || !matches!(
                    kind_of(key),
                    KeywordKind::Assertion | KeywordKind::Annotation | KeywordKind::Identity
                );
        is_property(key, value) && !takes_object
    };
    root.members().iter().all(|(key, value)| is_property(key, value) || may_stand_beside(key))
        && root.members().iter().any(is_no_keyword)
}

fn is_property(key: &str, value: &Value) -> bool {
    let is_reserved = key.starts_with('$')
        || key.starts_with("x-")
        || matches!(
            key,
            "definitions" | "components" | "additionalProperties" | "patternProperties"
        );
    match value.as_object() {
        _ if is_reserved => false,
        // A real `properties` holds schemas, where a schema holds a `type`.
        Some(_) if key == "properties" => value["type"].as_str().is_some(),
        Some(members) => members.is_empty() || members.iter().any(|(key, _)| is_keyword(key)),
        // No such keyword has a type's name for its value.
        None if matches!(key, "id" | "pattern" | "format" | "title" | "description") => {
            matches!(
                value.text(),
                "string" | "str" | "integer" | "int" | "number" | "boolean" | "bool"
            )
        }
        None => {
            !is_keyword(key)
                && ForeignType::named(value.text()).is_some()
                && !value.text().is_empty()
        }
    }
}

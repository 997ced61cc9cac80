//! Mistakes that make a schema invalid in every dialect.

use super::Mending;
use crate::json::{Data, Value, is_number, keys_surely_differ};
use crate::schema::keyword::is_keyword;
use crate::schema::{ConstraintKind, Types};
use crate::util::{NameMap, NameSet, Text};

/// Keeps the last of two values under one key, as most JSON readers do.
pub(super) fn repeated_keywords(node: &mut Mending<'_, '_>) {
    if !keys_surely_differ(node.members()) {
        keep_last(node);
    }
}

fn keep_last(node: &mut Mending<'_, '_>) {
    let mut unique = NameMap::default();
    let earlier =
        node.members().iter().filter_map(|(key, value)| unique.insert(key.clone(), value.clone()));
    let overruled: Vec<_> = earlier.map(|value| value.span).collect();
    if !overruled.is_empty() {
        *node.members_mut() = unique.into_iter().collect();
        overruled.into_iter().for_each(|span| node.translated(span, "a key that is given again"));
    }
}

/// Removes keywords whose value is null, which is how serialisers write an unset field.
pub(super) fn null_keywords(node: &mut Mending<'_, '_>) {
    let is_unset = |(key, value): &(Text, Value)| {
        value.is_null() && is_keyword(key) && !matches!(&**key, "default" | "const" | "example")
    };
    while let Some(index) = node.members().iter().position(is_unset) {
        let (key, value) = node.members_mut().remove(index);
        node.report(value.span, format!("`{key}` is null"));
    }
}

/// PHP writes a list that has gaps, as `array_filter` leaves it, as an object keyed by index.
pub(super) fn lists_with_gaps(node: &mut Mending<'_, '_>) {
    for index in 0..node.members().len() {
        let (key, value) = &node.members()[index];
        let is_index = |(key, _): &(Text, Value)| key.parse::<u32>().is_ok();
        if !value.members().is_empty()
            && matches!(
                &**key,
                "enum" | "required" | "type" | "anyOf" | "oneOf" | "allOf" | "examples"
            )
            && value.members().iter().all(is_index)
        {
            let list = Value::array(value.members().iter().map(|(_, item)| item.clone()));
            let (span, fault) = (value.span, format!("`{key}` as an object keyed by index"));
            node.members_mut()[index].1 = list.at(span);
            node.report(span, fault);
        }
    }
}

/// Moves an `enum` of item values from an array, which could never match it, to its items.
pub(super) fn enum_on_array(node: &mut Mending<'_, '_>) {
    let (Some(members), Some(written)) = (node.get("enum"), node.get("type")) else { return };
    let names = written.as_array().unwrap_or(std::slice::from_ref(written));
    let types: Types = names.iter().filter_map(|name| Types::named(name.text())).collect();
    let values = || members.items().iter().filter(|member| !member.is_null());
    let items = node.get("items").cloned().unwrap_or_else(Value::empty_object);
    if types - Types::NULL != Types::ARRAY
        || values().next().is_none()
        || values().any(|member| member.as_array().is_some())
        || items.as_array().is_some_and(|tuple| !tuple.is_empty())
    {
        return;
    }
    let span = members.span;
    let choice = Value::object([("enum", Value::array(values().cloned()).at(span))]).at(span);
    let items = match items.as_object() {
        Some([]) => choice,
        Some(_) if !items.has("enum") && !items.has("$ref") => items.joined(&choice),
        _ => Value::object([("allOf", Value::array([items, choice]).at(span))]).at(span),
    };
    node.remove("enum");
    node.remove("items");
    node.members_mut().push(("items".into(), items));
    node.read_as_meant(span, "an `enum` of items on their array");
}

/// Unquotes numbers and booleans. Protobuf writes 64-bit counts as strings, and templates quote
/// whatever they are given.
pub(super) fn quoted_values(node: &mut Mending<'_, '_>) {
    for index in 0..node.members().len() {
        let (key, value) = &node.members()[index];
        let Some(text) = value.as_text() else { continue };
        let data = match (&**key, &**text) {
            (
                "additionalProperties" | "uniqueItems" | "nullable" | "required",
                "true" | "false",
            ) => Data::Bool(*text == "true"),
            ("pattern" | "format", _) => continue,
            _ if is_number(text) && ConstraintKind::from_name(key).is_some() => {
                Data::Number(text.clone())
            }
            _ => continue,
        };
        let (span, fault) = (value.span, format!("`{key}` in quotes"));
        node.members_mut()[index].1.data = data;
        node.report(span, fault);
    }
}

/// Corrects `required` when it is a flag on the property (draft 3), a single name, an empty map, or
/// inside `properties`.
pub(super) fn misplaced_required(node: &mut Mending<'_, '_>) {
    let mut names: Vec<Value> = Vec::new();
    if let Some(own) = node.get("required").filter(|own| own.as_array().is_none()).cloned() {
        match &own.data {
            // The parent has already read the flag.
            Data::Bool(_) => {}
            Data::Object(members) if members.is_empty() => {}
            Data::String(_) => names.push(own.clone()),
            _ => return,
        }
        node.remove("required");
        node.report(own.span, "`required` is not a list of names");
    }
    if let Some(properties) = node.get("properties").cloned() {
        let is_flagged = |schema: &Value| {
            schema
                .get("required")
                .is_some_and(|f| f.as_bool() == Some(true) || f.as_str() == Some("true"))
        };
        let flagged = properties.members().iter().filter(|(_, schema)| is_flagged(schema));
        names.extend(flagged.map(|(name, schema)| Value::from(name.clone()).at(schema.span)));
        let is_names = |list: &&Value| {
            !list.items().is_empty() && list.items().iter().all(|name| name.as_str().is_some())
        };
        if let Some(list) = properties.get("required").filter(is_names) {
            names.extend_from_slice(list.items());
            let others = properties.members().iter().filter(|(name, _)| *name != "required");
            node.set("properties", Value::object(others.cloned()));
            node.report(list.span, "`required` inside `properties`");
        }
    }
    if !names.is_empty() {
        let mut required = node.get("required").map(Value::items).unwrap_or_default().to_vec();
        let listed: NameSet = required.iter().filter_map(|name| name.as_text().cloned()).collect();
        required
            .extend(names.into_iter().filter(|n| !n.as_str().is_some_and(|n| listed.contains(n))));
        node.set("required", Value::array(required));
    }
}

//! Forms that are right in another dialect: OpenAPI 3.0, Gemini's classic schema, older drafts.

use super::Mending;
use crate::json::{Data, Member, Value, is_number};
use crate::schema::Draft;
use crate::schema::keyword::constrains;
use crate::util::NameSet;

/// Google's SDKs write field names in snake case, and Vertex has no `$` in `$ref` and `$defs`.
pub(super) fn protobuf_spellings(node: &mut Mending<'_, '_>) {
    for index in 0..node.members().len() {
        let (key, value) = node.members()[index].clone();
        let standard = match &*key {
            "any_of" => "anyOf",
            "min_items" => "minItems",
            "max_items" => "maxItems",
            "min_length" => "minLength",
            "max_length" => "maxLength",
            "min_properties" => "minProperties",
            "max_properties" => "maxProperties",
            "additional_properties" => "additionalProperties",
            "property_ordering" => "propertyOrdering",
            "defs" if value.is_null() || value.as_object().is_some() => "$defs",
            "ref" if value.is_null() || value.as_str().is_some_and(|r| r.starts_with("#/")) => {
                "$ref"
            }
            _ => continue,
        };
        if !node.has(standard) {
            node.rename(&key, standard);
            node.translated(value.span, format!("`{key}` in place of `{standard}`"));
            if let Some(name) = value.as_str().and_then(|target| target.strip_prefix("#/defs/")) {
                node.set(standard, format!("#/$defs/{name}").into());
            }
        }
    }
}

/// Gemini's enums hold only strings, so the members of a numeric enum come in quotes.
pub(super) fn quoted_enum(node: &mut Mending<'_, '_>) {
    let Some(members) = node.get("enum") else { return };
    if !matches!(node.get("type").and_then(Value::as_str), Some("integer" | "number")) {
        return;
    }
    let unquote = |member: &Value| {
        let text = member.as_text().filter(|text| is_number(text))?;
        Some(Value::from(Data::Number(text.clone())).at(member.span))
    };
    let numbers = members.items().iter().map(unquote).collect::<Option<Vec<_>>>();
    let Some(numbers) = numbers.filter(|numbers| !numbers.is_empty()) else { return };
    node.translated(members.span, "numbers in quotes");
    node.set("enum", Value::array(numbers));
    if node.get("format").and_then(Value::as_str) == Some("enum") {
        node.remove("format");
    }
}

/// A protobuf map has no order, so Gemini lists the order in `propertyOrdering`. This sorts
/// `properties` by that list.
pub(super) fn property_ordering(node: &mut Mending<'_, '_>) {
    let Some(order) = node.remove("propertyOrdering") else { return };
    let ranks: NameSet = order.items().iter().filter_map(|name| name.as_text().cloned()).collect();
    if let Some(mut properties) = node.get("properties").and_then(Value::as_object).map(Vec::from) {
        properties.sort_by_key(|(name, _)| ranks.get_index_of(name).unwrap_or(usize::MAX));
        node.set("properties", Value::object(properties));
    }
    node.translated(order.span, "`propertyOrdering` became the order of `properties`");
}

/// Since draft 6, `exclusiveMinimum` is the bound itself and not a flag on `minimum`.
pub(super) fn exclusive_flags(node: &mut Mending<'_, '_>, draft: Draft) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if draft > Draft::V4
            && let Some(is_exclusive) = node.get(flag).and_then(Value::as_bool)
            && let Some(removed) = node.remove(flag)
        {
            if is_exclusive {
                node.rename(bound, flag);
            }
            node.report(removed.span, format!("`{flag}` as a flag"));
        }
    }
}

/// In 2020-12, a list under `items` became `prefixItems`, and `additionalItems` became `items`.
pub(super) fn tuple_items(node: &mut Mending<'_, '_>, draft: Draft) {
    let Some(items) = node.get("items").filter(|items| items.as_array().is_some()).cloned() else {
        return;
    };
    if items.items().is_empty() && node.has("additionalItems") {
        node.remove("items");
    } else if draft == Draft::V2020 && !items.items().is_empty() && !node.has("prefixItems") {
        node.rename("items", "prefixItems");
    } else {
        return;
    }
    node.rename("additionalItems", "items");
    node.report(items.span, "a list under `items`");
}

/// Rewrites OpenAPI 3.0's `nullable: true` to admit null. JSON Schema ignores that keyword.
pub(super) fn nullable(node: &mut Mending<'_, '_>) {
    let Some(flag) = node.remove("nullable").or_else(|| node.remove("x-nullable")) else { return };
    node.translated(flag.span, "`nullable`");
    if flag.as_bool() != Some(true) || !node.members().iter().any(|(key, _)| constrains(key)) {
        return;
    }
    let can_refuse_null = ["$ref", "allOf", "anyOf", "oneOf", "not", "if", "const"];
    if node.has("type") && !can_refuse_null.iter().any(|keyword| node.has(keyword)) {
        add_member(node, "type", "null".into());
        return add_member(node, "enum", Value::NULL);
    }
    let (inner, outer): (Vec<Member>, _) =
        node.members().iter().cloned().partition(|(key, _)| constrains(key));
    *node.members_mut() = outer;
    let branches = [Value::object(inner), Value::object([("type", "null".into())])];
    let span = node.span;
    node.set("anyOf", Value::array(branches.map(|branch| branch.at(span))));
}

fn add_member(node: &mut Mending<'_, '_>, keyword: &'static str, member: Value) {
    let Some(list) = node.get(keyword) else { return };
    let members = list.as_array().unwrap_or(std::slice::from_ref(list));
    if !members.contains(&member) {
        let longer = Value::array(members.iter().cloned().chain([member]));
        node.set(keyword, longer);
    }
}

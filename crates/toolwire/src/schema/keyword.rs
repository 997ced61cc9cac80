//! What each keyword holds. Every walk over a schema's JSON goes by this one table, so a
//! property that happens to be called `properties` is never taken for the keyword.

use super::ConstraintKind;
use crate::json::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum KeywordKind {
    Schema,
    /// One schema, or before 2020-12 a list of them.
    Items,
    SchemaList,
    SchemaMap,
    /// Schemas that apply only where a reference points at them.
    Definitions,
    /// Lists of names, or schemas, by property.
    Dependencies,
    /// Plain data that constrains a value.
    Assertion,
    /// Something about the document rather than the value.
    Identity,
    /// Plain data that constrains nothing. So does every keyword that we do not know.
    Annotation,
}

macro_rules! keywords {
    ($($holds:ident: $($keyword:literal)|+,)+) => {
        fn known(keyword: &str) -> Option<KeywordKind> {
            match keyword {
                $($($keyword)|+ => Some(KeywordKind::$holds),)+
                _ => ConstraintKind::from_name(keyword).map(|_| KeywordKind::Assertion),
            }
        }

        pub(crate) fn keyword_names() -> impl Iterator<Item = &'static str> + Clone {
            [$($($keyword),+),+].into_iter().chain(ConstraintKind::names())
        }
    };
}

keywords! {
    Assertion: "type" | "required" | "enum" | "const" | "minContains" | "maxContains" | "$ref"
        | "$dynamicRef" | "$recursiveRef",
    Annotation: "description" | "title" | "default" | "examples" | "example" | "deprecated"
        | "readOnly" | "writeOnly" | "$comment" | "contentEncoding" | "contentMediaType"
        | "contentSchema" | "discriminator" | "externalDocs" | "nullable" | "propertyOrdering" | "xml",
    SchemaMap: "properties" | "patternProperties" | "dependentSchemas",
    Items: "items",
    Schema: "additionalProperties" | "additionalItems" | "unevaluatedProperties"
        | "unevaluatedItems" | "propertyNames" | "contains" | "not" | "if" | "then" | "else",
    SchemaList: "allOf" | "anyOf" | "oneOf" | "prefixItems",
    Definitions: "$defs" | "definitions",
    Dependencies: "dependencies" | "dependentRequired",
    Identity: "$schema" | "$id" | "id" | "$anchor" | "$dynamicAnchor" | "$recursiveAnchor"
        | "$vocabulary",
}

pub(super) fn kind_of(keyword: &str) -> KeywordKind {
    known(keyword).unwrap_or(KeywordKind::Annotation)
}

pub(crate) fn constrains(keyword: &str) -> bool {
    !matches!(
        kind_of(keyword),
        KeywordKind::Annotation | KeywordKind::Identity | KeywordKind::Definitions
    )
}

/// Whether JSON Schema or OpenAPI defines this keyword.
pub(crate) fn is_keyword(name: &str) -> bool {
    known(name).is_some()
}

/// The direct subschemas of a schema, each with the keyword that holds it.
pub(crate) fn subschemas(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    schema.members().iter().flat_map(|(keyword, value)| {
        let (list, map) = match kind_of(keyword) {
            KeywordKind::Items | KeywordKind::SchemaList if value.as_array().is_some() => {
                (value.items(), &[][..])
            }
            KeywordKind::Items | KeywordKind::Schema => (std::slice::from_ref(value), &[][..]),
            KeywordKind::SchemaMap | KeywordKind::Definitions | KeywordKind::Dependencies => {
                (&[][..], value.members())
            }
            _ => Default::default(),
        };
        let children = list.iter().chain(map.iter().map(|(_, child)| child));
        children.filter(|child| child.as_array().is_none()).map(|child| (keyword.as_str(), child))
    })
}

/// The schema with each of its [`subschemas`] replaced.
pub(crate) fn map_subschemas(
    schema: &Value,
    mut change: impl FnMut(&str, &Value) -> Value,
) -> Value {
    let holds_schemas = |keyword: &str| {
        !matches!(
            kind_of(keyword),
            KeywordKind::Assertion | KeywordKind::Identity | KeywordKind::Annotation
        )
    };
    if !schema.members().iter().any(|(keyword, _)| holds_schemas(keyword)) {
        return schema.clone();
    }
    let members = schema.members().iter().map(|(keyword, value)| {
        let mut child = |child: &Value| {
            if child.as_array().is_some() { child.clone() } else { change(keyword, child) }
        };
        let mapped = match (kind_of(keyword), value.as_array(), value.as_object()) {
            (KeywordKind::Items | KeywordKind::SchemaList, Some(items), _) => {
                Value::array(items.iter().map(child)).at(value.span)
            }
            (KeywordKind::Items | KeywordKind::Schema, ..) => child(value),
            (
                KeywordKind::SchemaMap | KeywordKind::Definitions | KeywordKind::Dependencies,
                _,
                Some(members),
            ) => Value::object(members.iter().map(|(name, member)| (name.clone(), child(member))))
                .at(value.span),
            _ => value.clone(),
        };
        (keyword.clone(), mapped)
    });
    Value::object(members).at(schema.span)
}

//! Which version of JSON Schema a document speaks.

use crate::json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Draft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
}

impl Draft {
    /// Without a `$schema` that we know, it is 2020-12, as in MCP and OpenAPI 3.1.
    pub(crate) fn of(schema: &Value) -> Self {
        let Some(uri) = schema.get("$schema").and_then(Value::as_str) else { return Self::V2020 };
        let known = [
            ("draft-03", Self::V4),
            ("draft-04", Self::V4),
            ("draft-06", Self::V6),
            ("draft-07", Self::V7),
            ("2019-09", Self::V2019),
        ];
        known
            .into_iter()
            .find(|(mark, _)| uri.contains(mark))
            .map_or(Self::V2020, |(_, draft)| draft)
    }

    /// Whether this draft has the keyword. A keyword from another draft constrains nothing.
    pub(crate) fn knows(self, keyword: &str) -> bool {
        match keyword {
            "const" | "contains" | "propertyNames" => self >= Self::V6,
            "if" | "then" | "else" => self >= Self::V7,
            "dependentRequired"
            | "dependentSchemas"
            | "minContains"
            | "maxContains"
            | "unevaluatedItems"
            | "unevaluatedProperties" => self >= Self::V2019,
            "$recursiveRef" => self >= Self::V2019,
            "prefixItems" | "$dynamicRef" => self == Self::V2020,
            _ => true,
        }
    }

    pub(crate) fn ignores_ref_siblings(self) -> bool {
        self <= Self::V7
    }

    pub(crate) fn id_keyword(self) -> &'static str {
        if self == Self::V4 { "id" } else { "$id" }
    }
}

//! Types as programming languages and generators name them.

use std::sync::LazyLock;

use super::Mending;
use crate::json::{Member, Value, data_file};
use crate::schema::Types;

static NAMES: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("type_names.jsonc")));
/// No type that a person or a generator writes is longer. It also bounds the recursion.
const LONGEST: usize = 100;

/// What a type's name says in JSON Schema.
pub(super) struct ForeignType<'a> {
    types: Types,
    format: Option<&'static Value>,
    /// The name of the items' type, as in `List[str]` or `int[]`.
    items: Option<&'a str>,
}

impl<'a> ForeignType<'a> {
    pub(super) fn named(name: &'a str) -> Option<Self> {
        let name = Some(name.trim()).filter(|name| name.len() <= LONGEST)?;
        if let Some(item) = name.strip_suffix("[]") {
            return Self::named(item).map(|_| Self { items: Some(item), ..Self::of(Types::ARRAY) });
        }
        let generic = name.strip_suffix([']', '>']).and_then(|open| open.split_once(['[', '<']));
        let Some((outer, inner)) = generic else { return Self::simple(name) };
        if ["optional", "option", "nullable"].iter().any(|word| outer.eq_ignore_ascii_case(word)) {
            return Self::named(inner)
                .map(|inner| Self { types: inner.types | Types::NULL, ..inner });
        }
        if outer.eq_ignore_ascii_case("union") {
            let types = inner.split(',').map(|one| Self::simple(one.trim()).map(|one| one.types));
            return types.collect::<Option<Types>>().map(Self::of);
        }
        let outer = Self::simple(outer)?;
        match outer.types {
            Types::ARRAY => Some(Self { items: Self::named(inner).map(|_| inner), ..outer }),
            Types::OBJECT => Some(outer),
            _ => None,
        }
    }

    fn simple(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        if let Some(format) = NAMES["formats"].get(&name) {
            return Some(Self { format: Some(format), ..Self::of(Types::STRING) });
        }
        let has_name =
            |(_, names): &&Member| names.items().iter().any(|known| known.text() == name);
        let (standard, _) = NAMES["types"].members().iter().find(has_name)?;
        Some(Self::of(Types::named(standard).unwrap_or(Types::ALL)))
    }

    fn of(types: Types) -> Self {
        Self { types, format: None, items: None }
    }
}

/// Corrects `type`: Gemini's upper case, a programming language's names, a format's name, and `null`
/// unquoted.
pub(super) fn correct(node: &mut Mending<'_, '_>) {
    let is_standard = |name: &Value| name.as_str().and_then(Types::named).is_some();
    let Some(written) = node.get("type").filter(|written| !is_standard(written)).cloned() else {
        return;
    };
    let names = written.as_array().unwrap_or(std::slice::from_ref(&written));
    if names.iter().all(is_standard) {
        return;
    }
    let read = names
        .iter()
        .map(|name| ForeignType::named(if name.is_null() { "null" } else { name.as_str()? }));
    let Some(read) = read.collect::<Option<Vec<_>>>() else { return };
    match read.iter().map(|one| one.types).collect() {
        Types::ALL => _ = node.remove("type"),
        types => node.set("type", Types::to_value(types)),
    }
    let mut others = read.iter().filter(|one| one.types != Types::NULL);
    if let (Some(only), None) = (others.next(), others.next()) {
        let items =
            only.items.map(|name| Value::object([("type", Value::from(name).at(written.span))]));
        for (keyword, value) in [("format", only.format.cloned()), ("items", items)] {
            if let Some(value) = value.filter(|_| !node.has(keyword)) {
                node.members_mut().push((keyword.into(), value.at(written.span)));
            }
        }
    }
    node.report(written.span, format!("the type {written}"));
}

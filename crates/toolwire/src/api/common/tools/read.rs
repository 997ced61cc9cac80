//! Finds tools and output schemas in a document whose API is not known, by trying each [`Layout`].

use std::sync::LazyLock;

use super::{BuiltInForm, Layout};
use crate::api::Api;
use crate::json::Value;
use crate::util::Text;

/// Several APIs keep a schema under this key, so it does not show which API a tool was written for.
const COMMON_SCHEMA_KEY: &str = "parameters";

static SCHEMA_KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let paths = layouts().flat_map(|(_, layout)| layout.schemas);
    let mut keys: Vec<&str> = paths.filter_map(|path| path.split('.').next()).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
});

fn layouts() -> impl Iterator<Item = (Api, &'static Layout)> {
    Api::all().map(|api| (api, api.layout()))
}

/// Whether some API keeps a function's schema under this key.
pub(crate) fn is_schema_key(key: &str) -> bool {
    SCHEMA_KEYS.contains(&key)
}

/// Whether some API keeps a function under this key of its entry.
pub(crate) fn is_wrapper_key(key: &str) -> bool {
    layouts().any(|(_, layout)| layout.wrapper == Some(key))
}

/// The list of tools in a request or a listing.
pub(crate) fn tool_list(document: &Value) -> Option<&[Value]> {
    let mut paths = layouts().flat_map(|(_, layout)| layout.tool_lists);
    let found = paths.find_map(|path| document.find(path).filter(|list| list.is_container()))?;
    // Gemini also takes its one group without a list around it.
    found.as_array().or_else(|| group(found).map(|_| std::slice::from_ref(found)))
}

/// A request's output schema, or the object that holds it under `schema`.
pub(crate) fn output(document: &Value) -> Option<&Value> {
    let mut paths = layouts().flat_map(|(_, layout)| layout.outputs);
    paths.find_map(|path| document.find(path).filter(|found| found.is_container()))
}

/// An entry of a list that holds several tools.
pub(crate) struct Group<'a> {
    pub(crate) api: Api,
    pub(crate) is_namespace: bool,
    /// The key under which it has `tools`.
    pub(crate) key: &'static str,
    pub(crate) tools: &'a [Value],
}

pub(crate) fn group(entry: &Value) -> Option<Group<'_>> {
    layouts().find_map(|(api, layout)| {
        let (key, is_namespace) = layout.group_key(entry)?;
        Some(Group { api, is_namespace, key, tools: entry[key].items() })
    })
}

/// The tools that a request's history declares, as the Responses API's tool search does.
pub(crate) fn tools_in_history(document: &Value) -> impl Iterator<Item = &Value> {
    let places = layouts().filter_map(|(_, layout)| layout.later_tools.as_ref());
    places.flat_map(|place| {
        let declares = |item: &&Value| place.item_types.contains(&item["type"].text());
        document[place.history]
            .items()
            .iter()
            .filter(declares)
            .flat_map(|item| item["tools"].items())
    })
}

impl Layout {
    pub(crate) fn has_namespaces(&self) -> bool {
        self.group.as_ref().is_some_and(|group| group.namespace_type.is_some())
    }

    /// For an entry that holds several tools: the key of their list, and whether it is a namespace.
    pub(super) fn group_key(&self, entry: &Value) -> Option<(&'static str, bool)> {
        let group = self.group.as_ref()?;
        match group.namespace_type {
            Some(kind) => (entry["type"].text() == kind).then_some((group.lists[0], true)),
            None => group.lists.iter().find(|key| entry.has(key)).map(|key| (*key, false)),
        }
    }
}

/// The object in an entry that has the function's name, and the API whose form the entry has.
pub(crate) fn function(entry: &Value) -> (&Value, Option<Api>) {
    if let Some((inner, api)) =
        layouts().find_map(|(api, layout)| Some((entry.get(layout.wrapper?)?, api)))
    {
        return (inner, Some(api));
    }
    let flat = || layouts().filter(|(_, layout)| layout.wrapper.is_none());
    let has_own_key = |(_, layout): &(Api, &Layout)| {
        layout.schemas[0] != COMMON_SCHEMA_KEY && entry.has(layout.schemas[0])
    };
    let has_type = |(_, layout): &(Api, &Layout)| layout.has_type && entry.has("type");
    (entry, flat().find(has_own_key).or_else(|| flat().find(has_type)).map(|(api, _)| api))
}

/// A function's schema: where its own API has it, or else where any other does.
pub(crate) fn schema(function: &Value, origin: Option<Api>) -> Option<&Value> {
    let own = origin.map_or(&[][..], |api| api.layout().schemas);
    let mut paths = own.iter().chain(SCHEMA_KEYS.iter());
    paths.find_map(|path| function.find(path).filter(|schema| !schema.is_null()))
}

/// The name and the form of a tool that is no function.
pub(crate) fn built_in(entry: &Value) -> Option<(&Text, BuiltInForm)> {
    let is_dated = |kind: &str| {
        kind.rsplit('_').next().is_some_and(|end| end.len() == 8 && end.parse::<u32>().is_ok())
    };
    let (kind, form) = match (entry["type"].as_text(), entry.members()) {
        (Some(kind), _) if is_dated(kind) || *kind == "mcp_toolset" => (kind, BuiltInForm::Dated),
        (Some(kind), _) => (kind, BuiltInForm::Typed),
        (None, [(key, _)]) if matches!(&**key, "cachePoint" | "systemTool") => {
            (key, BuiltInForm::Converse)
        }
        (None, [(key, value), ..]) if value.as_object().is_some() && *key != "function" => {
            (key, BuiltInForm::Keyed)
        }
        _ => return None,
    };
    let name = entry.get("name").or_else(|| entry.find("custom.name")).and_then(Value::as_text);
    Some((name.unwrap_or(kind), form))
}

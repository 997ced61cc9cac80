//! One tool's entry in a request: what it says, and edits that keep its unknown fields.

use super::write::EXAMPLES;
use super::{FunctionDeclaration, Layout, read};
use crate::conversation::{Tool, ToolKind, ToolName};
use crate::json::Value;
use crate::util::Text;

const CACHE_MARK: &str = "cache_control";
const DEFERRED: &str = "defer_loading";

impl Layout {
    pub(super) fn read_tool(&self, entry: &Value, namespace: Option<Text>, group: &Value) -> Tool {
        let function = self.function_in(entry);
        let name = function["name"].word().or_else(|| entry["custom"]["name"].word());
        let kind = match entry["type"].text() {
            "function" => ToolKind::Function,
            "" if function.has("name") => ToolKind::Function,
            // Anthropic calls its functions so, and OpenAI its tools that take free text.
            "custom" if read::schema(function, None).is_some() => ToolKind::Function,
            "custom" => ToolKind::FreeText,
            "tool_search" if entry["execution"].text() == "client" => ToolKind::Search,
            kind if kind.starts_with("tool_search") => ToolKind::ServerSearch,
            _ if entry.has("cachePoint") => ToolKind::Mark,
            _ if name.is_some() => ToolKind::BuiltIn,
            _ => ToolKind::Nameless,
        };
        let name = name.or_else(|| Some(read::built_in(entry)?.0.clone())).unwrap_or_default();
        let (json, group) = (entry.clone(), group.clone());
        let is_deferred =
            [entry, function, &group].iter().any(|own| own[DEFERRED].as_bool() == Some(true));
        Tool { name: ToolName { namespace, name }, kind, json, group, is_deferred }
    }

    /// What is to hold all functions of a new list, or null where each is an entry of its own.
    pub(crate) fn new_group(&self) -> Value {
        match &self.group {
            Some(group) if !self.has_namespaces() => {
                Value::nested(group.lists[0], Value::array([]))
            }
            _ => Value::NULL,
        }
    }

    pub(crate) fn without_deferral(&self, entry: &Value) -> Value {
        let wrapper = self.wrapper.filter(|key| entry.has(key)).unwrap_or_default();
        entry.removed(DEFERRED).mapped(wrapper, |function| function.removed(DEFERRED))
    }

    /// The object in an entry that has the function's name.
    fn function_in<'a>(&self, entry: &'a Value) -> &'a Value {
        self.wrapper.and_then(|key| entry.get(key)).unwrap_or(entry)
    }

    pub(crate) fn asks_for_strict(&self, entry: &Value) -> bool {
        self.function_in(entry)["strict"].as_bool() == Some(true)
    }

    /// Whether code that the model writes may call it.
    pub(crate) fn is_called_by_code(&self, entry: &Value) -> bool {
        entry["allowed_callers"].items().iter().any(|caller| caller.text() != "direct")
    }

    pub(crate) fn without_strict(&self, entry: &Value) -> Value {
        entry.mapped(self.wrapper.filter(|key| entry.has(key)).unwrap_or_default(), |function| {
            function.removed("strict")
        })
    }

    pub(crate) fn is_classic(&self, entry: &Value) -> bool {
        self.classic_schema.is_some_and(|key| !entry[key].is_null())
    }

    /// The entry with what compiling made of it. If that is what it had, the result is the entry itself.
    pub(crate) fn patched(&self, entry: &Value, declared: &FunctionDeclaration) -> Value {
        let wrapper = self.wrapper.filter(|key| entry.has(key));
        entry.mapped(wrapper.unwrap_or_default(), |function| {
            let mut function =
                self.with_schema(&function.having("name", declared.name.clone()), declared);
            if let Some(description) = &declared.description {
                function = function.having("description", description.clone());
            }
            function = match self.strict_flag(declared) {
                Some(flag) => function.having("strict", flag),
                // The provider would hold a schema to a mode that it was not compiled for.
                None if self.asks_for_strict(entry) => function.without(&["strict"]),
                None => function,
            };
            function.stating(EXAMPLES, declared.examples().cloned())
        })
    }

    fn with_schema(&self, function: &Value, declared: &FunctionDeclaration) -> Value {
        let mut member = self.schema_member(declared);
        if let Some((key, _)) = member.as_mut().filter(|(key, _)| *key == self.schemas[0])
            && let Some(spelling) = self.schemas.iter().find(|key| function.has(key))
        {
            *key = (*spelling).into();
        }
        let keys = function.members().iter().map(|(key, _)| key.as_str());
        let is_stale = |key: &&str| {
            read::is_schema_key(key) && member.as_ref().is_none_or(|(own, _)| own != key)
        };
        let stale: Vec<&str> = keys.filter(is_stale).collect();
        let function = if stale.is_empty() { function.clone() } else { function.without(&stale) };
        match member {
            // The order of keys counts too, since a model writes its arguments in that order.
            Some((key, schema)) if function[&*key].to_string() != schema.to_string() => {
                function.with(&key, schema)
            }
            _ => function,
        }
    }
}

impl Tool {
    /// The fields of a tool that takes free text, which chat has inside a wrapper.
    fn own_fields(&self) -> &Value {
        self.json.get("custom").unwrap_or(&self.json)
    }

    pub(crate) fn description(&self) -> Option<Text> {
        self.own_fields()["description"].word()
    }

    /// The schema of the client's own search.
    pub(crate) fn parameters(&self) -> Value {
        read::schema(&self.json, None).cloned().unwrap_or_else(|| Value::typed("object"))
    }

    /// The grammar that a free text must follow.
    pub(crate) fn grammar(&self) -> Option<Text> {
        let format = &self.own_fields()["format"];
        format["definition"].word().or_else(|| format["grammar"]["definition"].word())
    }

    /// Its namespace's own entry, without the tools.
    pub(crate) fn namespace_entry(&self) -> Option<Value> {
        self.name.namespace.as_ref().map(|_| self.group.without(&["tools"]))
    }

    pub(crate) fn namespace_description(&self) -> Option<Text> {
        self.name.namespace.as_ref().and_then(|_| self.group["description"].word())
    }

    /// The entry of a tool that is no function, with another name.
    pub(crate) fn renamed(&self, name: &Text) -> Value {
        self.json.having(if self.json.has("custom") { "custom.name" } else { "name" }, name.clone())
    }

    pub(crate) fn has_cache_mark(&self) -> bool {
        self.json.has(CACHE_MARK)
    }

    /// Takes the mark with which another tool ends a prompt cache, if that has one.
    pub(crate) fn take_cache_mark_of(&mut self, other: &Self) {
        if let Some(mark) = other.json.get(CACHE_MARK) {
            self.json = self.json.with(CACHE_MARK, mark.clone());
        }
    }
}

//! Compiles a request's lists of tools, entry by entry.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Declared, Toolset};
use crate::api::common::request::{Layout, read};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::Gateway;
use crate::exchange::names::{Offer, SourceName};
use crate::exchange::request::declaration;
use crate::facade::duplicate;
use crate::json::Value;
use crate::source::{Source, read_function};
use crate::targets::{Provider, Target};
use crate::util::Text;

pub(super) struct Compiler<'a> {
    pub(super) toolset: Toolset,
    layout: &'static Layout,
    provider: &'a Provider,
    gateway: &'a Gateway,
    /// The wire names so far, by the namespace in which they must differ.
    taken: HashMap<Option<Text>, HashSet<Text>>,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(toolset: Toolset, provider: &'a Provider, gateway: &'a Gateway) -> Self {
        let layout = toolset.dialect.api.requests().layout();
        Self { toolset, layout, provider, gateway, taken: HashMap::default() }
    }

    /// A built-in or custom tool keeps its name, so no function may get that.
    pub(super) fn reserve(&mut self, entry: &Value) {
        let is_group = self.layout.group_in(self.toolset.dialect.api, entry).is_some();
        if !is_group
            && !declaration::is_function(entry)
            && let Some((kind, _)) = read::built_in(entry)
        {
            let own = ["name", "custom.name", "function.name"].map(|path| entry.at_path(path));
            let own = own.into_iter().find_map(Value::as_text);
            self.toolset.has_nameless |= own.is_none() && *kind != "cachePoint";
            let name = own.unwrap_or(kind);
            self.taken.entry(None).or_default().insert(name.clone());
            self.toolset.names.add(
                SourceName::new(None, name),
                Offer { wire_name: name.clone(), compiled: None },
            );
        }
    }

    pub(super) fn list(&mut self, source: &Value) -> Vec<Value> {
        let mut entries: Vec<Value> = Vec::new();
        for entry in source.one_or_many() {
            let sent = self.entry(entry);
            // The mark caches all tools up to its own, so it must outlive that tool.
            if let (Some(mark), [], Some(last)) =
                (entry.get("cache_control"), &sent[..], entries.last_mut())
            {
                *last = last.with("cache_control", mark.clone());
            }
            entries.extend(sent);
        }
        entries
    }

    /// What is sent for one entry of a list: nothing for a tool that is left out, and several for a
    /// namespace that is flattened.
    fn entry(&mut self, entry: &Value) -> Vec<Value> {
        let Some(group) = self.layout.group_in(self.toolset.dialect.api, entry) else {
            return self.tool(entry, None, "").into_iter().collect();
        };
        let namespace = group.is_namespace.then(|| entry.without(&[group.key]));
        let is_flattened = group.is_namespace && !self.toolset.names.keeps_namespaces;
        // A flattened namespace's description goes with its first function.
        let mut preface = if is_flattened { entry["description"].text() } else { "" };
        let mut tools = Vec::new();
        for tool in entry[group.key].one_or_many() {
            let sent = self.tool(tool, namespace.as_ref(), preface);
            if sent.as_ref().is_some_and(declaration::is_function) {
                preface = "";
            }
            tools.extend(sent);
        }
        if is_flattened {
            return tools;
        }
        if tools.is_empty() && !entry[group.key].one_or_many().is_empty() {
            let rest = entry.without(&[group.key]);
            return Vec::from_iter(
                (!group.is_namespace && !rest.members().is_empty()).then_some(rest),
            );
        }
        vec![entry.mapped(group.key, |list| list.with_items(std::mem::take(&mut tools)))]
    }

    fn tool(&mut self, entry: &Value, namespace: Option<&Value>, preface: &str) -> Option<Value> {
        if declaration::is_function(entry) {
            return self
                .function(entry, namespace, preface)
                .map_err(|error| self.toolset.errors.push(error))
                .ok();
        }
        let sent = self.with_wire_name(entry, namespace);
        match read::built_in(&sent) {
            _ if sent["type"].text() == "custom" => {
                self.toolset.custom.push(sent.get("custom").unwrap_or(&sent).clone())
            }
            Some((name, _)) if self.gateway.prompts_tools && *name != "cachePoint" => {
                let error = Error::new(
                    ErrorCode::ForeignTool,
                    "a built-in tool cannot be offered by prompt",
                );
                self.toolset.errors.push(error.in_tool(name));
            }
            _ => {}
        }
        Some(sent)
    }

    /// A tool that is no function keeps its name, unless its namespace is flattened.
    fn with_wire_name(&mut self, entry: &Value, namespace: Option<&Value>) -> Value {
        let (Some(namespace), Some(name)) = (namespace, entry["name"].as_str()) else {
            return entry.clone();
        };
        let source = SourceName::new(namespace["name"].as_str(), name);
        let known = self.toolset.names.declared(&source).map(|offer| offer.wire_name.clone());
        let wire_name = known.unwrap_or_else(|| self.wire_name(&source, &self.provider.target));
        self.toolset.names.add(source, Offer { wire_name: wire_name.clone(), compiled: None });
        entry.having("name", wire_name.into())
    }

    fn function(
        &mut self,
        entry: &Value,
        namespace: Option<&Value>,
        preface: &str,
    ) -> Result<Value, Error> {
        let mut function = read_function(
            Source::made(entry.clone()),
            Some(self.toolset.dialect.api),
            namespace.cloned(),
        )?;
        function.shares_name = namespace.is_some();
        let (source, list) =
            (SourceName::new(function.namespace_name(), &function.name), self.toolset.lists.len());
        if let Some(earlier) = self.toolset.functions.get_mut(&source) {
            // A tool search gives a tool again each time that it finds it.
            let is_repeat = earlier.list < list
                && earlier.function.parameters.written() == function.parameters.written();
            earlier.list = list;
            let sent = || with_own_loading(&earlier.sent, entry);
            return is_repeat.then(sent).ok_or_else(|| duplicate(&function));
        }
        if !preface.is_empty() {
            let own = function.description.as_deref().unwrap_or_default();
            function.description = Some(format!("{preface}\n\n{own}").trim_end().into());
        }
        let target = self.provider.target_for(
            declaration::asks_for_strict(entry),
            declaration::is_classic(entry, self.layout),
        );
        let (function, wire_name) = (Arc::new(function), self.wire_name(&source, target));
        let compiled = Arc::make_mut(&mut self.toolset.compiled);
        let tool = compiled.add(&function, wire_name.clone(), target, &self.gateway.options)?;
        let sent = declaration::compiled(entry, self.layout, tool.parts());
        self.toolset
            .names
            .add(source.clone(), Offer { wire_name, compiled: Some(tool.compiled().clone()) });
        self.toolset
            .functions
            .insert(source, Declared { function, entry: entry.clone(), sent: sent.clone(), list });
        Ok(sent)
    }

    fn wire_name(&mut self, source: &SourceName, target: &Target) -> Text {
        let (scope, wanted) = match self.toolset.names.keeps_namespaces {
            true => (source.namespace.clone(), source.name.clone()),
            false => (None, source.flattened()),
        };
        let taken = self.taken.entry(scope).or_default();
        let rule = target
            .tool_capabilities()
            .tool_names
            .after_prefix(self.gateway.options.client_prefix.chars().count());
        let name = rule.first_free(&wanted, taken, "tool");
        taken.insert(name.clone());
        name
    }
}

/// A repeated declaration may differ from the first in whether it is deferred.
fn with_own_loading(sent: &Value, entry: &Value) -> Value {
    match entry.get("defer_loading") {
        Some(flag) => sent.having("defer_loading", flag.clone()),
        None => sent.removed("defer_loading"),
    }
}

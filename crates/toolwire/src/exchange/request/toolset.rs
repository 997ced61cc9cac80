//! All the tools of one request, wherever it declares them.
//!
//! Functions are compiled in the order in which they come, and none looks at later ones. So one that
//! is added at the end changes no other, which prompt caches and signed reasoning depend on.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Choice, Mode, declaration, detached};
use crate::api::Call;
use crate::api::common::request::{Layout, read};
use crate::diagnostics::Error;
use crate::exchange::dialect::Dialect;
use crate::exchange::names::{Names, Offer, SourceName};
use crate::facade::{CompiledTools, duplicate, too_many};
use crate::json::Value;
use crate::options::Options;
use crate::source::{Function, Source, read_function};
use crate::targets::{Provider, Target};
use crate::util::Text;

/// One list of tools in a request.
pub(super) struct List<'a> {
    /// `None` for a list in the history.
    pub(super) path: Option<&'static str>,
    pub(super) tools: &'a Value,
}

pub(in crate::exchange) struct Toolset {
    pub(in crate::exchange) compiled: CompiledTools,
    pub(in crate::exchange) names: Names,
    /// Each tool that was left out, and then what is wrong with the tools as a whole.
    pub(in crate::exchange) errors: Vec<Error>,
    /// Whether a built-in tool has no name, and so may bring functions of any name.
    pub(super) has_nameless: bool,
    dialect: Dialect,
    lists: Vec<CompiledList>,
    functions: HashMap<SourceName, Declared>,
}

struct CompiledList {
    path: Option<&'static str>,
    source: Value,
    /// What is sent in its place, printed once for all requests. `None` if that is the same.
    sent: Option<Value>,
    is_emptied: bool,
}

/// A function as the client first declared it.
struct Declared {
    function: Arc<Function>,
    entry: Value,
    sent: Value,
    /// The position of the last list that had it.
    list: usize,
}

pub(super) fn lists(request: &Value, dialect: Dialect) -> Vec<List<'_>> {
    let layout = dialect.api.requests().layout();
    let own = layout
        .tool_lists
        .iter()
        .map(|&path| List { path: Some(path), tools: request.at_path(path) });
    let history = request[dialect.history.key].items().iter();
    let later = history
        .filter(|item| layout.declares_tools(item))
        .map(|item| List { path: None, tools: &item["tools"] });
    own.chain(later).filter(|list| !list.tools.one_or_many().is_empty()).collect()
}

pub(super) fn keeps_namespaces(dialect: Dialect, target: &Target) -> bool {
    dialect.api.requests().layout().has_namespaces() && target.history().namespaces
}

impl Toolset {
    pub(super) fn compile(
        lists: &[List<'_>],
        dialect: Dialect,
        provider: &Provider,
        options: &Options,
    ) -> Self {
        let sources: Vec<Value> = lists.iter().map(|list| detached(list.tools)).collect();
        let toolset = Self {
            compiled: CompiledTools::empty(dialect.api, options),
            names: Names::new(keeps_namespaces(dialect, &provider.target)),
            errors: Vec::new(),
            has_nameless: false,
            dialect,
            lists: Vec::new(),
            functions: HashMap::default(),
        };
        let layout = dialect.api.requests().layout();
        let mut compiler =
            Compiler { toolset, layout, provider, options, taken: HashMap::default() };
        sources.iter().flat_map(Value::one_or_many).for_each(|entry| compiler.reserve(entry));
        for (list, source) in lists.iter().zip(sources) {
            let entries = compiler.list(&source);
            let is_emptied = entries.iter().all(|entry| entry.has("cachePoint"));
            let sent = source.with_items(entries);
            let sent = (!sent.is(&source)).then(|| Value::printed(sent.to_string()));
            compiler.toolset.lists.push(CompiledList { path: list.path, source, sent, is_emptied });
        }
        let mut toolset = compiler.toolset;
        toolset.errors.extend(too_many(toolset.functions.len(), &provider.target));
        toolset
    }

    /// Fails with its cause if a tool that the model must call was left out. Without that tool the
    /// request would ask for something else.
    pub(super) fn check_choice(&self, choice: &Choice) -> Result<(), Error> {
        let has_none = self.lists.iter().all(|list| list.is_emptied);
        let is_needed = |error: &&Error| {
            let is_named = |name: &Text| {
                error.tool() == Some(name)
                    && self.names.meant(&SourceName::new(None, name)).is_none()
            };
            (has_none && choice.mode == Mode::Required) || choice.names.iter().any(is_named)
        };
        self.errors.iter().find(is_needed).cloned().map_or(Ok(()), Err)
    }

    /// The request that these tools came from, with their compiled form in each place.
    pub(super) fn put_into(&self, request: &Value) -> Value {
        let mut request = request.clone();
        for list in &self.lists {
            match (list.path, &list.sent) {
                // Providers refuse an empty list.
                (Some(path), _) if list.is_emptied => request = request.removed(path),
                (Some(path), Some(sent)) => request = request.with_path(path, sent.clone()),
                _ => {}
            }
        }
        if self.lists.iter().all(|list| list.is_emptied) {
            request = self
                .dialect
                .request
                .beside_tools
                .iter()
                .fold(request, |request, path| request.removed(path));
        }
        let layout = self.dialect.api.requests().layout();
        let mut later = self.lists.iter().filter(|list| list.path.is_none());
        request.mapped(&format!("{}.*", self.dialect.history.key), |item| {
            let is_list = layout.declares_tools(item) && !item["tools"].one_or_many().is_empty();
            let sent = is_list.then(|| later.next()?.sent.clone()).flatten();
            sent.map_or_else(|| item.clone(), |sent| item.with("tools", sent))
        })
    }

    /// The client's list at this path of its request.
    pub(super) fn source_at(&self, path: &str) -> Option<Value> {
        self.lists.iter().find(|list| list.path == Some(path)).map(|list| list.source.clone())
    }

    /// An item of an answer, with the client's declarations if it lists the tools that a search found.
    pub(in crate::exchange) fn with_source_tools(&self, item: &Value) -> Value {
        if !self.dialect.api.requests().layout().declares_tools(item) {
            return item.clone();
        }
        let source = |entry: &Value, namespace: &str| {
            let call = Call::new(entry["name"].text(), "").with_namespace(namespace);
            let (tool, _) = self.compiled.tool_of(&call).ok()?;
            self.functions.get(&SourceName::new(tool.namespace(), tool.name()))
        };
        item.mapped("tools.*", |entry| match source(entry, "") {
            _ if entry.has("tools") => entry.mapped("tools.*", |inner| {
                source(inner, entry["name"].text())
                    .map_or(inner, |declared| &declared.entry)
                    .clone()
            }),
            Some(Declared { function, entry, .. }) => match &function.namespace {
                Some(namespace) => namespace.with("tools", Value::array([entry.clone()])),
                None => entry.clone(),
            },
            None => entry.clone(),
        })
    }
}

struct Compiler<'a> {
    toolset: Toolset,
    layout: &'static Layout,
    provider: &'a Provider,
    options: &'a Options,
    /// The wire names so far, by the namespace in which they must differ.
    taken: HashMap<Option<Text>, HashSet<Text>>,
}

impl Compiler<'_> {
    /// A built-in or custom tool keeps its name, so no function may get that.
    fn reserve(&mut self, entry: &Value) {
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

    fn list(&mut self, source: &Value) -> Vec<Value> {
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
        let (Some(namespace), Some(name)) = (namespace, entry["name"].as_str()) else {
            return Some(entry.clone());
        };
        let source = SourceName::new(namespace["name"].as_str(), name);
        let known = self.toolset.names.declared(&source).map(|offer| offer.wire_name.clone());
        let wire_name = known.unwrap_or_else(|| self.wire_name(&source, &self.provider.target));
        self.toolset.names.add(source, Offer { wire_name: wire_name.clone(), compiled: None });
        Some(entry.having("name", wire_name.into()))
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
        let tool = self.toolset.compiled.add(&function, wire_name.clone(), target, self.options)?;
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
            .after_prefix(self.options.client_prefix.chars().count());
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

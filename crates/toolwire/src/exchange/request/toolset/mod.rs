//! All the tools of one request, wherever it declares them.
//!
//! Functions are compiled in the order in which they come, and none looks at later ones. So one that
//! is added at the end changes no other, which prompt caches and signed reasoning depend on.

mod compiler;

use std::sync::Arc;

use foldhash::HashMap;

use super::{Choice, Mode, detached};
use crate::api::Call;
use crate::diagnostics::Error;
use crate::exchange::Gateway;
use crate::exchange::dialect::Dialect;
use crate::exchange::names::{Names, SourceName};
use crate::facade::{CompiledTools, too_many};
use crate::json::Value;
use crate::source::Function;
use crate::targets::{Provider, Target};
use crate::text_calls::Offered;
use crate::util::Text;
use compiler::Compiler;

/// One list of tools in a request.
pub(super) struct List<'a> {
    /// `None` for a list in the history.
    pub(super) path: Option<&'static str>,
    pub(super) tools: &'a Value,
}

pub(in crate::exchange) struct Toolset {
    pub(in crate::exchange) compiled: Arc<CompiledTools>,
    /// The declarations of the tools that take free text, with their wire names.
    pub(in crate::exchange) custom: Vec<Value>,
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
        gateway: &Gateway,
    ) -> Self {
        let sources: Vec<Value> = lists.iter().map(|list| detached(list.tools)).collect();
        let toolset = Self {
            compiled: Arc::new(CompiledTools::empty(
                &provider.target,
                dialect.api,
                &gateway.options,
            )),
            custom: Vec::new(),
            names: Names::new(
                !gateway.prompts_tools && keeps_namespaces(dialect, &provider.target),
            ),
            errors: Vec::new(),
            has_nameless: false,
            dialect,
            lists: Vec::new(),
            functions: HashMap::default(),
        };
        let mut compiler = Compiler::new(toolset, provider, gateway);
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

    /// What a model that writes its calls as text may call.
    pub(super) fn offered(&self, choice: &Choice) -> Offered {
        Offered {
            functions: Some(self.compiled.clone()),
            custom: self.custom.iter().map(|tool| tool["name"].text().into()).collect(),
            chosen: choice.names.clone(),
            is_one_call: choice.is_one_call,
        }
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

//! All the tools of one request, compiled.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::{Hiding, deferred, free_text};
use crate::api::common::tools::FunctionDeclaration;
use crate::conversation::{Call, Renames, Tool, ToolKind, ToolList, ToolName};
use crate::diagnostics::{Change, ChangeCode, Error, ErrorCode};
use crate::exchange::outbound::Destination;
use crate::facade::{CompiledTool, CompiledTools, Compiler};
use crate::json::{Strictness, Value, parse_within};
use crate::source::{Declaration, Source, read_function};
use crate::targets::{Feature, Target};
use crate::util::Text;

pub(in crate::exchange) struct Toolset {
    /// A tool that takes free text is here too, as a function with one string.
    pub(in crate::exchange) compiled: Arc<CompiledTools>,
    /// Each tool that was left out.
    pub(in crate::exchange) errors: Vec<Error>,
    /// Whether a built-in tool has no name, and so may bring functions of any name.
    pub(in crate::exchange) has_nameless: bool,
    /// The objects that the client has closed to all keys.
    pub(in crate::exchange) always_empty: Vec<Change>,
    /// The names of the maker's own tools that are left out, since the provider has another API.
    pub(super) built_in: Vec<String>,
    pub(super) has_server_search: bool,
    /// `None` unless there are more tools than the model can take.
    pub(in crate::exchange) hiding: Option<Hiding>,
    /// What is sent for each tool of each list.
    pub(super) offers: Vec<Vec<Offer>>,
    pub(super) renames: Renames,
    /// The client's own tools, and its lists of them.
    declared: HashMap<ToolName, Tool>,
    sources: Vec<(&'static str, Value)>,
    /// The target of a tool that does not ask for strict mode.
    lenient: Target,
    /// Only a log needs these two, so they are found when it asks.
    refusals: OnceLock<BTreeSet<&'static str>>,
    function_count: OnceLock<usize>,
}

pub(super) enum Offer {
    Same,
    /// Its JSON is printed once for all requests.
    Changed {
        name: ToolName,
        json: Value,
        /// `None` if it stays in its own.
        group: Option<Value>,
    },
    /// It cannot be compiled.
    LeftOut,
    /// It is no function, and the provider has no such tool.
    Foreign,
}

impl Offer {
    /// The name and the declaration under which this tool is offered.
    pub(super) fn sent<'a>(&'a self, tool: &'a Tool) -> (&'a ToolName, &'a Value) {
        if let Self::Changed { name, json, .. } = self {
            (name, json)
        } else {
            (&tool.name, &tool.json)
        }
    }
}

impl Toolset {
    pub(super) fn new(lists: &[&ToolList], to: &Destination<'_>) -> Result<Self, Error> {
        let (layout, options) = (to.client.layout(), &to.gateway.options);
        let mut compiler = Compiler::new(to.target(), to.api, options, to.keeps_namespaces());
        let (mut offers, mut sources, mut all) = (Vec::new(), Vec::new(), Vec::new());
        let new_group = to.api.layout().new_group();
        for list in lists {
            // The compiler needs all of a tool built, and the cache must not keep the whole request.
            let text = Text::copy(&list.json.verbatim_text());
            let json = parse_within(&text, Strictness::File, &options.limits)
                .map_err(|error| error.in_text(&text))?;
            let tools = layout.read_list(list.place, &json).tools;
            offers.push(compile_list(&tools, &mut compiler, &new_group, to));
            sources.push((list.place, Value::verbatim(text)));
            all.extend(tools);
        }
        let offered = Vec::from_iter(all.iter().zip(offers.iter().flatten()));
        let hiding = Hiding::new(&offered, &mut compiler, &new_group, to);
        let compiled = compiler.finish();
        let mut errors = compiled.errors().to_vec();
        let (mut renames, mut built_in, mut has_nameless) = (HashMap::default(), Vec::new(), false);
        for (tool, offer) in offered {
            match (offer, tool.kind) {
                (Offer::Changed { name, .. }, _) if name.name != tool.name.name => {
                    renames.insert(tool.name.name.clone(), Some(name.name.clone()));
                }
                (Offer::LeftOut, _) if compiled.meant(&tool.name).is_none() => {
                    renames.insert(tool.name.name.clone(), None);
                }
                (Offer::Foreign, ToolKind::BuiltIn | ToolKind::Nameless) => {
                    built_in.push(tool.name.name.to_string())
                }
                (Offer::Same, ToolKind::BuiltIn | ToolKind::Nameless)
                    if to.gateway.prompts_tools =>
                {
                    let error = Error::new(
                        ErrorCode::ForeignTool,
                        "a built-in tool cannot be offered by prompt",
                    );
                    errors.push(error.in_tool(&tool.name.name));
                }
                (Offer::Same, ToolKind::Nameless | ToolKind::Search | ToolKind::ServerSearch) => {
                    has_nameless = true
                }
                _ => {}
            }
        }
        let has_empty = |tool: &&CompiledTool| tool.compiled().has_always_empty();
        let changes = compiled.iter().filter(has_empty).flat_map(CompiledTool::report);
        Ok(Self {
            always_empty: changes.filter(|change| change.code == ChangeCode::AlwaysEmpty).collect(),
            compiled: Arc::new(compiled),
            errors,
            has_nameless,
            built_in,
            hiding,
            has_server_search: all.iter().any(|tool| tool.kind == ToolKind::ServerSearch),
            offers,
            renames: Arc::new(renames),
            declared: all.into_iter().map(|tool| (tool.name.clone(), tool)).collect(),
            sources,
            lenient: to.provider.without_strict().target,
            refusals: OnceLock::new(),
            function_count: OnceLock::new(),
        })
    }

    /// The client's own declaration of a tool.
    pub(in crate::exchange) fn declared(&self, name: &ToolName) -> Option<&Tool> {
        self.declared.get(name)
    }

    /// Whether each call has the same form on the wire as for the client.
    pub(in crate::exchange::outbound) fn is_verbatim(&self) -> bool {
        self.renames.is_empty() && self.compiled.iter().all(|tool| tool.compiled().is_verbatim())
    }

    /// Whether the client has a tool of this name.
    pub(in crate::exchange) fn has_name(&self, name: &str) -> bool {
        self.declared.contains_key(&ToolName::new(None, name)) || self.compiled.has(name)
    }

    pub(in crate::exchange) fn kind_of(&self, tool: &CompiledTool) -> ToolKind {
        self.declared(&tool.source_name()).map_or(ToolKind::Function, |own| own.kind)
    }

    /// How many of the client's functions were compiled.
    pub(in crate::exchange) fn function_count(&self) -> usize {
        let functions =
            self.compiled.iter().filter(|tool| self.kind_of(tool) == ToolKind::Function);
        *self.function_count.get_or_init(|| functions.count() - usize::from(self.hiding.is_some()))
    }

    /// The rules for which the provider would have refused the tools as the client has written them.
    pub(in crate::exchange) fn refusals(&self) -> &BTreeSet<&'static str> {
        let rules = || self.compiled.iter().flat_map(|tool| tool.refusals(&self.lenient));
        self.refusals.get_or_init(|| rules().map(|rule| rule.as_str()).collect())
    }

    /// The result of a call, if that is to the exchange's own search.
    pub(in crate::exchange) fn search(&self, call: &Call) -> Option<String> {
        let hiding =
            self.hiding.as_ref().filter(|hiding| hiding.is_search(call, &self.compiled))?;
        Some(hiding.answer(call, &self.compiled))
    }

    /// The client's list at this path of its request.
    pub(in crate::exchange::outbound) fn source_at(&self, path: &str) -> Option<Value> {
        self.sources.iter().find(|(place, _)| *place == path).map(|(_, list)| list.clone())
    }
}

/// `new_group` is for the functions that leave their own.
fn compile_list(
    tools: &[Tool],
    compiler: &mut Compiler<'_>,
    new_group: &Value,
    to: &Destination<'_>,
) -> Vec<Offer> {
    let keeps_deferred = to.keeps(Feature::DeferredTools);
    let is_compiled = |tool: &&Tool| match tool.kind {
        ToolKind::Search => !keeps_deferred,
        kind => matches!(kind, ToolKind::Function | ToolKind::FreeText),
    };
    let is_foreign = |tool: &Tool| {
        to.is_translated() || (tool.kind == ToolKind::ServerSearch && !keeps_deferred)
    };
    let (functions, others): (Vec<&Tool>, Vec<&Tool>) = tools.iter().partition(is_compiled);
    let mut described = HashSet::default();
    let declarations = functions.iter().map(|tool| {
        // A flattened namespace's description goes with its first function.
        let is_first = !to.keeps_namespaces()
            && tool.kind == ToolKind::Function
            && described.insert(&tool.name.namespace);
        declaration(tool, tool.namespace_description().filter(|_| is_first), to)
    });
    let declarations: Vec<Declaration> = declarations.collect();
    let reserved: Vec<Text> = others
        .iter()
        .filter(|tool| !is_foreign(tool))
        .map(|tool| tool.name.name.clone())
        .filter(|name| !name.is_empty())
        .collect();
    let layout = to.client.layout();
    let lenient = to.provider.without_strict();
    let target_at = |position: usize| {
        let entry = &functions[position].json;
        let provider = if may_be_strict(entry, to) { &to.provider } else { &lenient };
        provider.target_for(
            layout.asks_for_strict(entry),
            layout.is_classic(entry) && !to.is_translated(),
        )
    };
    let mut places = compiler.add(&declarations, &reserved, target_at).into_iter();
    let offer = |tool: &Tool| {
        if !is_compiled(&tool) {
            return if is_foreign(tool) { Offer::Foreign } else { Offer::Same };
        }
        let compiled = places.next().flatten().and_then(|place| compiler.tool(place));
        compiled.map_or(Offer::LeftOut, |compiled| offer(tool, compiled.parts(), new_group, to))
    };
    tools.iter().map(offer).collect()
}

fn may_be_strict(entry: &Value, to: &Destination<'_>) -> bool {
    let refuses = |feature| to.demands().refuses(feature);
    !(refuses(Feature::StrictTools)
        || (refuses(Feature::StrictToolsInCode) && to.client.layout().is_called_by_code(entry)))
}

fn declaration(tool: &Tool, preface: Option<Text>, to: &Destination<'_>) -> Declaration {
    let layout = to.client.layout();
    let function = |name: &Text, schema| {
        layout.entry(&FunctionDeclaration::plain(name.clone(), tool.description(), schema))
    };
    let entry = match tool.kind {
        ToolKind::FreeText => {
            function(&tool.name.name, free_text::schema(tool.grammar().as_deref()))
        }
        ToolKind::Search => function(&deferred::SEARCH.into(), tool.parameters()),
        _ if to.keeps(Feature::DeferredTools) => tool.json.clone(),
        _ => layout.without_deferral(&tool.json),
    };
    let mut function =
        match read_function(Source::made(entry), Some(to.client), tool.namespace_entry()) {
            Ok(function) => function,
            Err(error) => return Declaration::Broken(error),
        };
    // A later search may find a namesake, so a name never stands without its namespace.
    function.shares_name = tool.name.namespace.is_some();
    if let Some(preface) = preface {
        let own = function.description.as_deref().unwrap_or_default();
        function.description = Some(format!("{preface}\n\n{own}").trim_end().into());
    }
    Declaration::Function(Arc::new(function))
}

fn offer(
    tool: &Tool,
    compiled: &FunctionDeclaration,
    new_group: &Value,
    to: &Destination<'_>,
) -> Offer {
    let layout = to.api.layout();
    let mut json = match tool.kind {
        ToolKind::Function if !to.is_translated() => layout.patched(&tool.json, compiled),
        ToolKind::FreeText if to.keeps(Feature::FreeTextTools) => tool.renamed(&compiled.name),
        _ => layout.entry(compiled),
    };
    if !to.keeps(Feature::DeferredTools) {
        json = layout.without_deferral(&json);
    }
    if !may_be_strict(&tool.json, to) {
        json = layout.without_strict(&json);
    }
    let namespace = tool.name.namespace.clone().filter(|_| to.keeps_namespaces());
    let name = ToolName { namespace, name: compiled.name.clone() };
    if json.is(&tool.json) && name == tool.name {
        return Offer::Same;
    }
    let leaves_group = to.is_translated() || name.namespace != tool.name.namespace;
    Offer::Changed {
        name,
        json: Value::verbatim(json.to_string()),
        group: leaves_group.then(|| new_group.clone()),
    }
}

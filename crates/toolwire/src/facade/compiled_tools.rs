//! The compiled tools of one request.

use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use indexmap::IndexMap;

use super::compiled::Prepared;
use super::directory::Directory;
use crate::api::common::request::ToolDeclaration;
use crate::api::{Api, Call, ToolChoice};
use crate::decode::ToolNames;
use crate::diagnostics::{Change, ChangeCode, Error, ErrorCode, RepairCode};
use crate::facade::{Compiled, CompiledTool, Decoded};
use crate::json::{Json, Value, quoted};
use crate::lower::Budget;
use crate::options::Options;
use crate::schema::shape::Role;
use crate::source::{BuiltIn, Declaration, Function, unknown_tool};
use crate::targets::{Forcing, NameRule, Quota, Target};
use crate::util::{Span, Text, listed};

/// Tools compiled for one target and API. It is owned and `Send + Sync`.
///
/// ```
/// use toolwire::{Call, ToolChoice, Tools};
///
/// let compiled = Tools::parse(r#"[{"name": "clock.now"}]"#)?.compile(&"openai".parse()?);
/// let fields = compiled.fields(ToolChoice::Required)?; // merge these into the request
/// assert!(fields.get("tools").is_some());
///
/// let (tool, _arguments) = compiled.decode(&Call::new("clock_now", "{}"))?;
/// assert_eq!(tool.name(), "clock.now");
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CompiledTools {
    api: Api,
    forcing: Forcing,
    entries: Vec<Entry>,
    /// Built at the first search, since many requests get no call.
    directory: OnceLock<Directory>,
    repairs_names: bool,
    errors: Vec<Error>,
    /// Why each tool was set aside, under both its full name and its wire name.
    set_aside: HashMap<Text, Error>,
    budget: Budget,
}

/// What was compiled in the same way before. A tool that has the same full name must be the same.
#[derive(Clone, Copy, Default)]
pub(crate) struct Earlier<'a> {
    /// These are not compiled again.
    pub(crate) tools: Option<&'a CompiledTools>,
    /// Full names with their wire names, also of tools that are gone.
    pub(crate) names: &'a [(String, String)],
}

impl Earlier<'_> {
    /// A model may still call a tool by the name that it was shown, so no other may get that name.
    fn keep_names(
        &self,
        wire_names: &mut HashMap<Text, Text>,
        declarations: &[Declaration],
        rule: &NameRule,
    ) {
        if self.names.is_empty() {
            return;
        }
        let known: HashMap<&str, &str> =
            self.names.iter().map(|(full, wire)| (&**full, &**wire)).collect();
        let mut taken: HashSet<Text> = known.values().map(|wire| Text::copy(wire)).collect();
        for name in declarations.iter().filter_map(Declaration::function).map(Function::full_name) {
            if let Some(wire) = wire_names.get_mut(&name) {
                *wire = known
                    .get(&*name)
                    .map_or_else(|| rule.first_free(wire, &taken, "tool"), |own| Text::copy(own));
                taken.insert(wire.clone());
            }
        }
    }
}

#[derive(Clone, Debug)]
enum Entry {
    Function(Box<CompiledTool>),
    BuiltIn(BuiltIn),
}

impl CompiledTools {
    pub(crate) fn new(
        declarations: &[Declaration],
        target: &Target,
        api: Api,
        options: &Options,
        earlier: Earlier<'_>,
    ) -> Self {
        // Where tools share limits, the form of each depends on the others.
        let reusable = earlier.tools.filter(|_| !has_request_limits(target));
        let prefix_length = options.client_prefix.chars().count();
        let rule = target.tool_capabilities().tool_names.after_prefix(prefix_length);
        let mut wire_names = wire_names(declarations, &rule, api);
        earlier.keep_names(&mut wire_names, declarations, &rule);
        let mut compiled = Self::empty(target, api, options);
        for declaration in declarations {
            let outcome = match declaration {
                Declaration::Broken(error) => Err(error.clone()),
                Declaration::BuiltIn(built_in) => {
                    pass_through(built_in, api).map(|entry| compiled.entries.push(entry))
                }
                Declaration::Function(function) => match wire_names.remove(&function.full_name()) {
                    None => Err(duplicate(function)),
                    Some(wire_name) => {
                        match reusable.and_then(|all| all.with_full_name(&function.full_name())) {
                            Some(same) => {
                                compiled.push(function, wire_name, same.compiled().clone(), target);
                                Ok(())
                            }
                            None => compiled.add(function, wire_name, target, options).map(drop),
                        }
                    }
                },
            };
            compiled.errors.extend(outcome.err());
        }
        compiled.errors.extend(too_many(compiled.entries.len(), target));
        compiled
    }

    pub(crate) fn empty(target: &Target, api: Api, options: &Options) -> Self {
        let (entries, directory, errors, set_aside, budget) = Default::default();
        let (forcing, repairs_names) = (target.forcing(), options.repair);
        Self { api, forcing, entries, directory, repairs_names, errors, set_aside, budget }
    }

    /// Compiles one more function. If that fails, the cause is recorded under both its names.
    pub(crate) fn add(
        &mut self,
        function: &Arc<Function>,
        wire_name: Text,
        target: &Target,
        options: &Options,
    ) -> Result<&CompiledTool, Error> {
        let (name, capabilities) = (function.full_name(), target.tool_capabilities());
        // A request may mix strict tools with others, which have no share in its limits.
        let has_limits = has_request_limits(target);
        let spend = |counts: &_| has_limits.then(|| self.budget.spend(counts, capabilities))?;
        let schema = Prepared::new(&function.parameters, Role::Tool, options)
            .and_then(|prepared| prepared.compile(target, spend));
        let schema = schema.map_err(|error| error.in_tool(&name)).inspect_err(|error| {
            self.set_aside
                .extend([wire_name.clone(), name.clone()].map(|name| (name, error.clone())));
        })?;
        Ok(self.push(function, wire_name, schema, target))
    }

    fn push(
        &mut self,
        function: &Arc<Function>,
        wire_name: Text,
        schema: Compiled,
        target: &Target,
    ) -> &CompiledTool {
        let tool =
            CompiledTool::new(function, wire_name, schema, target.tool_capabilities(), self.api);
        self.entries.push(Entry::Function(Box::new(tool)));
        self.entries.last().and_then(Entry::function).expect("it was just added")
    }

    fn with_full_name(&self, name: &str) -> Option<&CompiledTool> {
        self.at(self.directory().by_full_name(name))
    }

    /// The function at this position among all entries.
    fn at(&self, position: Option<usize>) -> Option<&CompiledTool> {
        self.entries.get(position?)?.function()
    }

    /// The value of the request's `tools` field; for [`Api::Mcp`], the result of `tools/list`.
    pub fn declarations(&self) -> Json {
        Json(self.api.requests().layout().tool_list(self.entries.iter().map(|entry| match entry {
            Entry::Function(tool) => ToolDeclaration::Function(tool.parts()),
            Entry::BuiltIn(built_in) => ToolDeclaration::BuiltIn(&built_in.declaration),
        })))
    }

    /// An object of the fields to add to the request: the tools and the choice, where the API
    /// wants them.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::Unsupported`] when the API cannot express the choice or the target's model
    /// refuses it, and as for [`get`](Self::get).
    pub fn fields(&self, choice: ToolChoice<'_>) -> Result<Json, Error> {
        let choice = match choice {
            ToolChoice::Tool(name) => ToolChoice::Tool(self.get(name)?.wire_name()),
            other => other,
        };
        if !self.forcing.takes(choice) {
            let message = format!("the model refuses the tool choice {choice:?}");
            let instead = if self.forcing == Forcing::Call {
                "offer only that tool, with the choice Required"
            } else {
                "leave the choice at Auto, and ask for the call in the prompt"
            };
            return Err(Error::new(ErrorCode::Unsupported, message).suggest(instead.to_owned()));
        }
        self.api.tool_fields(self.declarations().0, choice).map(Json)
    }

    /// Finds a call's tool, and decodes its arguments. A name with a namespace, white space or a
    /// control token around it is repaired, if exactly one tool fits.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::Truncated`] for a call that the provider did not finish, and as for
    /// [`called`](Self::called) and [`CompiledTool::decode`].
    pub fn decode(&self, call: &Call) -> Result<(&CompiledTool, Decoded), Error> {
        if !call.is_complete() {
            let error =
                Error::new(ErrorCode::Truncated, "the call was cut off before it was finished");
            return Err(
                error.suggest("send all of it again, in smaller parts if it is long".to_owned())
            );
        }
        let (tool, is_decorated) = self.tool_of(call)?;
        let decoded = tool.decode_among(call.arguments(), Some(self.directory().names()))?;
        Ok((tool, if is_decorated { decoded.after(RepairCode::DecoratedName) } else { decoded }))
    }

    /// For a call that [`decode`](Self::decode) refused with this error: its arguments, if they are
    /// only invalid.
    pub(crate) fn restore_invalid(&self, call: &Call, error: &Error) -> Option<Value> {
        let (tool, _) = self.tool_of(call).ok()?;
        let names = ToolNames { own: &tool.names(), all: Some(self.directory().names()) };
        tool.compiled().restore_invalid(call.arguments(), error, names)
    }

    /// A call's tool, and whether the name had to be repaired to find it.
    pub(crate) fn tool_of(&self, call: &Call) -> Result<(&CompiledTool, bool), Error> {
        let (directory, name) = (self.directory(), call.name());
        if let Some(tool) = self.at(directory.exact(name, call.namespace())) {
            return Ok((tool, false));
        }
        let may_repair = self.repairs_names && !self.set_aside.contains_key(name);
        match self.at(directory.undecorated(name, call.namespace()).filter(|_| may_repair)) {
            Some(tool) => Ok((tool, true)),
            None => Err(self.not_called(name, call.namespace())),
        }
    }

    /// Whether a tool has this very name, on the wire or in its source.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.directory().exact(name, None).is_some()
    }

    /// The functions that were compiled, in the order of the source.
    pub fn iter(&self) -> impl Iterator<Item = &CompiledTool> {
        self.entries.iter().filter_map(Entry::function)
    }

    /// Each tool that was set aside, and then what is wrong with the request as a whole.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// Everything that reading and compiling changed, tool by tool.
    pub fn report(&self) -> Vec<Change> {
        self.changes(CompiledTool::report)
    }

    /// Like [`report`](Self::report), with empty paths. Working those out is most of its cost.
    pub(crate) fn report_without_paths(&self) -> Vec<Change> {
        self.changes(CompiledTool::report_without_paths)
    }

    fn changes(&self, of_tool: fn(&CompiledTool) -> Vec<Change>) -> Vec<Change> {
        let changes = |entry: &Entry| match entry {
            Entry::Function(tool) => of_tool(tool),
            Entry::BuiltIn(built_in) => {
                vec![Change {
                    code: ChangeCode::PassedThrough,
                    tool: Some(built_in.name.to_string()),
                    path: String::new(),
                    detail: String::new(),
                }]
            }
        };
        self.entries.iter().flat_map(changes).collect()
    }

    /// The tool that a model means by this name. The names that the model was shown are tried
    /// first, and then the original names.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnknownTool`] with the nearest name, or the cause if it was set aside.
    pub fn called(&self, name: &str) -> Result<&CompiledTool, Error> {
        self.at(self.directory().exact(name, None)).ok_or_else(|| self.not_called(name, None))
    }

    /// The tool with this name in its source, written `prefix__name` if the source has a prefix. A
    /// name that several namespaces have is written `namespace__name`.
    ///
    /// # Errors
    ///
    /// As for [`called`](Self::called).
    pub fn get(&self, name: &str) -> Result<&CompiledTool, Error> {
        let found = self.with_full_name(name);
        found.ok_or_else(|| self.missing(name, self.iter().map(CompiledTool::full_name)))
    }

    fn directory(&self) -> &Directory {
        let entries = self.entries.iter().enumerate();
        let tools = entries.filter_map(|(position, entry)| Some((position, entry.function()?)));
        self.directory.get_or_init(|| Directory::new(tools, self.set_aside.keys()))
    }

    fn not_called(&self, name: &str, namespace: Option<&str>) -> Error {
        let namesakes = self.iter().filter(|tool| tool.wire_name() == name);
        let homes: Vec<&str> = namesakes.map(|tool| tool.namespace().unwrap_or_default()).collect();
        let message = match namespace {
            _ if homes.is_empty() => {
                return self.missing(name, self.iter().map(CompiledTool::wire_name));
            }
            Some(namespace) => {
                format!("the namespace {} has no tool {}", quoted(namespace), quoted(name))
            }
            None => format!("several namespaces have a tool {}", quoted(name)),
        };
        let homes = homes.into_iter().filter(|home| !home.is_empty()).map(quoted);
        let homes = Some(listed(homes, "or")).filter(|homes| !homes.is_empty());
        Error::new(ErrorCode::UnknownTool, message)
            .suggest(homes.map(|homes| format!("call it in {homes}")))
    }

    fn missing<'a>(&self, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
        self.set_aside.get(name).cloned().unwrap_or_else(|| unknown_tool(name, known))
    }
}

impl Entry {
    fn function(&self) -> Option<&CompiledTool> {
        if let Self::Function(tool) = self { Some(tool) } else { None }
    }
}

/// Each function's wire name, by its full name. They do not depend on which tools compile, so
/// fixing one tool renames no other.
fn wire_names(declarations: &[Declaration], rule: &NameRule, api: Api) -> HashMap<Text, Text> {
    // Names must differ within each namespace or, where the API has none, among all tools.
    let mut scopes: IndexMap<Option<&str>, (Vec<Text>, Vec<Text>), RandomState> =
        IndexMap::default();
    let mut seen = HashSet::with_capacity(declarations.len());
    for function in declarations.iter().filter_map(Declaration::function) {
        let full_name = function.full_name();
        if seen.insert(full_name.clone()) {
            let scope =
                function.namespace_name().filter(|_| api.requests().layout().has_namespaces());
            let (full_names, wanted) = scopes.entry(scope).or_default();
            wanted.push(if scope.is_some() { function.prefixed_name() } else { full_name.clone() });
            full_names.push(full_name);
        }
    }
    let built_in = declarations.iter().filter_map(|declaration| match declaration {
        Declaration::BuiltIn(built_in) if built_in.declaration.has("name") => {
            Some(built_in.name.clone())
        }
        _ => None,
    });
    let built_in: Vec<Text> = built_in.collect();
    let assign = |(full_names, wanted): (Vec<Text>, Vec<Text>)| {
        full_names.into_iter().zip(rule.assign(&wanted, &built_in, "tool"))
    };
    let mut wire_names = HashMap::with_capacity(seen.len());
    wire_names.extend(scopes.into_values().flat_map(assign));
    wire_names
}

fn has_request_limits(target: &Target) -> bool {
    let is_limited =
        |(quota, _): &(Quota, usize)| target.tool_capabilities().limit(*quota) < usize::MAX;
    Budget::default().totals().iter().any(is_limited)
}

fn pass_through(tool: &BuiltIn, api: Api) -> Result<Entry, Error> {
    if api.requests().layout().built_in == Some(tool.form) {
        return Ok(Entry::BuiltIn(tool.clone()));
    }
    let message = format!("it is not a function, and the {api} API has no such kind of tool");
    Err(Error::new(ErrorCode::ForeignTool, message).in_tool(&tool.name))
}

pub(crate) fn duplicate(function: &Function) -> Error {
    let error = Error::new(ErrorCode::DuplicateTool, "an earlier tool has the same name");
    function
        .source
        .locate_at(error, Span::default())
        .suggest("give each source its own prefix".to_owned())
        .in_tool(&function.full_name())
}

pub(crate) fn too_many(count: usize, target: &Target) -> Option<Error> {
    let limit = target.tool_capabilities().limit(Quota::Tools);
    (count > limit).then(|| {
        let message =
            format!("there are {count} tools, and {} takes {limit} in one request", target.name());
        Error::new(ErrorCode::TooManyTools, message)
            .suggest("send a selection with each request".to_owned())
    })
}

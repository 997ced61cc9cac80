//! The compiled tools of one request.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::compiled::Prepared;
use crate::api::common::request::ToolDeclaration;
use crate::api::{Api, Call, ToolChoice};
use crate::diagnostics::{Change, ChangeCode, Error, ErrorCode};
use crate::facade::{Compiled, CompiledTool, Decoded};
use crate::json::Json;
use crate::lower::Budget;
use crate::options::Options;
use crate::schema::shape::Role;
use crate::source::{BuiltIn, Declaration, Function, unknown_tool};
use crate::targets::{Capabilities, NameRule, Quota, Target};
use crate::util::{Span, Text};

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
    entries: Vec<Entry>,
    by_wire_name: HashMap<Text, usize>,
    errors: Vec<Error>,
    /// Why each tool was set aside, under both its full name and its wire name.
    set_aside: HashMap<Text, Error>,
}

#[derive(Clone, Debug)]
enum Entry {
    Function(Box<CompiledTool>),
    BuiltIn(BuiltIn),
}

impl CompiledTools {
    pub(super) fn new(
        declarations: &[Declaration],
        target: &Target,
        api: Api,
        options: &Options,
    ) -> Self {
        let capabilities = target.tool_capabilities();
        let (errors, set_aside) = Default::default();
        let (entries, by_wire_name) =
            (Vec::with_capacity(declarations.len()), HashMap::with_capacity(declarations.len()));
        let mut compiled = Self { api, entries, by_wire_name, errors, set_aside };
        let mut budget = Budget::default();
        let mut wire_names = wire_names(
            declarations,
            &capabilities.tool_names.after_prefix(options.client_prefix.chars().count()),
        );
        for declaration in declarations {
            let outcome = match declaration {
                Declaration::Broken(error) => Err(error.clone()),
                Declaration::BuiltIn(built_in) => pass_through(built_in, api),
                Declaration::Function(function) => match wire_names.remove(&function.full_name()) {
                    None => Err(duplicate(function).in_tool(&function.full_name())),
                    Some(wire_name) => {
                        let schema = Prepared::new(&function.parameters, Role::Tool, options)
                            .and_then(|prepared| {
                                prepared.compile(target, |usage| budget.spend(usage, capabilities))
                            });
                        compiled.register(function, wire_name, schema, capabilities)
                    }
                },
            };
            match outcome {
                Ok(entry) => compiled.entries.push(entry),
                Err(error) => compiled.errors.push(error),
            }
        }
        compiled.errors.extend(too_many(compiled.entries.len(), target));
        compiled
    }

    /// Records a function under its wire name or, if it failed to compile, the cause under both
    /// names.
    fn register(
        &mut self,
        function: &Arc<Function>,
        wire_name: Text,
        schema: Result<Compiled, Error>,
        capabilities: &Capabilities,
    ) -> Result<Entry, Error> {
        let name = function.full_name();
        let schema = schema.map_err(|error| error.in_tool(&name)).inspect_err(|error| {
            self.set_aside
                .extend([wire_name.clone(), name.clone()].map(|name| (name, error.clone())));
        })?;
        self.by_wire_name.insert(wire_name.clone(), self.entries.len());
        Ok(Entry::Function(Box::new(CompiledTool::new(
            function,
            wire_name,
            schema,
            capabilities,
            self.api,
        ))))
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
    /// [`ErrorCode::Unsupported`] when the API cannot express the choice, and as for
    /// [`get`](Self::get).
    pub fn fields(&self, choice: ToolChoice<'_>) -> Result<Json, Error> {
        let choice = match choice {
            ToolChoice::Tool(name) => ToolChoice::Tool(self.get(name)?.wire_name()),
            other => other,
        };
        self.api.tool_fields(self.declarations().0, choice).map(Json)
    }

    /// Finds a call's tool, and decodes its arguments.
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
        let tool = self.called(call.name())?;
        Ok((tool, tool.decode(call.arguments())?))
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
        let changes = |entry: &Entry| match entry {
            Entry::Function(tool) => tool.report(),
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
        let found = self.by_wire_name(name).or_else(|| self.by_full_name(name));
        found.ok_or_else(|| self.missing(name, self.iter().map(CompiledTool::wire_name)))
    }

    /// The tool with this name in its source, written `prefix__name` if the source has a prefix.
    ///
    /// # Errors
    ///
    /// As for [`called`](Self::called).
    pub fn get(&self, name: &str) -> Result<&CompiledTool, Error> {
        let unchanged = self.by_wire_name(name).filter(|tool| tool.full_name() == name);
        let found = unchanged.or_else(|| self.by_full_name(name));
        found.ok_or_else(|| self.missing(name, self.iter().map(CompiledTool::full_name)))
    }

    fn by_wire_name(&self, name: &str) -> Option<&CompiledTool> {
        self.entries[*self.by_wire_name.get(name)?].function()
    }

    fn by_full_name(&self, name: &str) -> Option<&CompiledTool> {
        self.iter().find(|tool| tool.full_name() == name)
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
fn wire_names(declarations: &[Declaration], rule: &NameRule) -> HashMap<Text, Text> {
    let mut seen = HashSet::with_capacity(declarations.len());
    let functions = declarations.iter().filter_map(Declaration::function);
    let names: Vec<Text> =
        functions.map(Function::full_name).filter(|name| seen.insert(name.clone())).collect();
    let built_in = declarations.iter().filter_map(|declaration| match declaration {
        Declaration::BuiltIn(built_in) if built_in.declaration.has("name") => {
            Some(built_in.name.clone())
        }
        _ => None,
    });
    let wire_names = rule.assign(&names, &built_in.collect::<Vec<_>>(), "tool");
    names.into_iter().zip(wire_names).collect()
}

fn pass_through(tool: &BuiltIn, api: Api) -> Result<Entry, Error> {
    if api.requests().layout().built_in == Some(tool.form) {
        return Ok(Entry::BuiltIn(tool.clone()));
    }
    let message = format!("it is not a function, and the {api} API has no such kind of tool");
    Err(Error::new(ErrorCode::ForeignTool, message).in_tool(&tool.name))
}

fn duplicate(function: &Function) -> Error {
    let error = Error::new(ErrorCode::DuplicateTool, "an earlier tool has the same name");
    function
        .source
        .locate_at(error, Span::default())
        .suggest("give each source its own prefix".to_owned())
}

fn too_many(count: usize, target: &Target) -> Option<Error> {
    let limit = target.tool_capabilities().limit(Quota::Tools);
    (count > limit).then(|| {
        let message =
            format!("there are {count} tools, and {} takes {limit} in one request", target.name());
        Error::new(ErrorCode::TooManyTools, message)
            .suggest("send a selection with each request".to_owned())
    })
}

//! The tools of one request.

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use serde::Serialize;

use super::CompiledTool;
use super::compiled::Prepared;
use crate::api::Declared;
use crate::json::{Span, Text, Value};
use crate::lower::Usage;
use crate::report::ChangeCode;
use crate::shape::Role;
use crate::source::{Declaration, Foreign, Function};
use crate::target::{Limit, Rules};
use crate::util::did_you_mean;
use crate::{Api, Change, Error, ErrorCode, Json, Options, Schema, Source, Target};

/// Tools as their authors declared them.
///
/// ```
/// use toolwire::{Target, Tools};
///
/// let tools = Tools::parse(r#"{"tools": [{
///     "name": "files.read",
///     "inputSchema": {"type": "object", "properties": {"path": {"type": "string"}}}
/// }]}"#)?;
/// let compiled = tools.compile(&Target::named("openai-strict")?);
/// let declarations = compiled.declarations(); // the request's `tools`
///
/// let tool = compiled.called("files_read")?;
/// assert_eq!(tool.name(), "files.read");
/// assert_eq!(tool.decode(r#"{"path": null}"#)?.value().to_string(), "{}");
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Tools {
    declarations: Vec<Declaration>,
}

impl Tools {
    /// No tools yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads an MCP tool list, any API's declarations, a whole request, or one tool.
    ///
    /// # Errors
    ///
    /// When the text is malformed. A fault in one tool only sets that tool aside, later.
    pub fn parse(input: impl AsRef<[u8]>) -> Result<Self, Error> {
        Source::parse(input)?.tools()
    }

    /// Takes a `serde_json::Value`, or anything else that serialises as what [`parse`](Self::parse) reads.
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn from_value(value: &impl Serialize) -> Result<Self, Error> {
        Source::from_value(value)?.tools()
    }

    pub(crate) fn from_declarations(declarations: Vec<Declaration>) -> Self {
        Self { declarations }
    }

    /// Puts `prefix` and `__` before the names that the model sees, so that tools from several
    /// sources cannot collide.
    #[must_use]
    pub fn with_prefix(mut self, prefix: &str) -> Self {
        for declaration in &mut self.declarations {
            if let Declaration::Function(function) = declaration {
                function.prefix = Some(
                    function
                        .prefix
                        .as_ref()
                        .map_or(Text::copy(prefix), |inner| prefixed(prefix, inner)),
                );
            }
        }
        self
    }

    /// Adds another source's tools after these.
    #[must_use]
    pub fn join(mut self, other: Self) -> Self {
        self.declarations.extend(other.declarations);
        self
    }

    /// The parameters of the tool with this name, or with `None` of the only one.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnknownTool`] when there is no such tool, or no single one.
    pub fn parameters(&self, name: Option<&str>) -> Result<&Schema, Error> {
        let functions: Vec<&Function> =
            self.declarations.iter().filter_map(Declaration::function).collect();
        let found = match (name, &functions[..]) {
            (None, [only]) => Some(only),
            _ => functions.iter().find(|function| Some(&*function.name) == name),
        };
        found.map(|function| &function.parameters).ok_or_else(|| match name {
            Some(name) => unknown_tool(name, functions.iter().map(|function| &*function.name)),
            None => Error::new(
                ErrorCode::UnknownTool,
                format!("there are {} tools, and none was named", functions.len()),
            ),
        })
    }

    /// Compiles them for the target's usual API. It cannot fail as a whole: a tool that cannot be
    /// compiled is set aside, and [`CompiledTools::errors`] says why.
    pub fn compile(&self, target: &Target) -> CompiledTools {
        self.compile_with(target, target.api(), &Options::new())
    }

    /// Like [`compile`](Self::compile), for any API and with options.
    pub fn compile_with(&self, target: &Target, api: Api, options: &Options) -> CompiledTools {
        let rules = target.tool_rules();
        let mut compiled = CompiledTools {
            api,
            entries: Vec::with_capacity(self.declarations.len()),
            by_wire_name: HashMap::with_capacity(self.declarations.len()),
            errors: Vec::new(),
            set_aside: HashMap::new(),
        };
        let mut budget = Budget::default();
        let mut wire_names = self.wire_names(rules);
        for declaration in &self.declarations {
            let outcome = match declaration {
                Declaration::Broken(error) => Err(error.clone()),
                Declaration::Foreign(foreign) => {
                    api.check_foreign(foreign).map(|()| Entry::Foreign(foreign.clone()))
                }
                Declaration::Function(function) => {
                    let name = full_name(function);
                    let wire_name = wire_names.remove(&name);
                    let tool = wire_name.clone().ok_or_else(|| duplicate(function)).and_then(
                        |wire_name| {
                            let prepared =
                                Prepared::new(&function.parameters, Role::Tool, options)?;
                            let schema =
                                prepared.compile(rules, |usage| budget.spend(usage, rules))?;
                            Ok(CompiledTool::new(function, wire_name, schema, rules, api))
                        },
                    );
                    let tool = tool.map_err(|error| error.in_tool(&name));
                    match (&tool, wire_name) {
                        (Ok(_), Some(wire_name)) => {
                            _ = compiled.by_wire_name.insert(wire_name, compiled.entries.len())
                        }
                        (Err(error), Some(wire_name)) => compiled
                            .set_aside
                            .extend([(wire_name, error.clone()), (name, error.clone())]),
                        (_, None) => {}
                    }
                    tool.map(|tool| Entry::Function(Box::new(tool)))
                }
            };
            match outcome {
                Ok(entry) => compiled.entries.push(entry),
                Err(error) => compiled.errors.push(error),
            }
        }
        compiled.errors.extend(too_many(compiled.entries.len(), target));
        compiled
    }

    /// By full name. They do not depend on which tools compile, so mending one renames no other.
    fn wire_names(&self, rules: &Rules) -> HashMap<Text, Text> {
        let mut seen = HashSet::new();
        let functions = self.declarations.iter().filter_map(Declaration::function);
        let names: Vec<Text> =
            functions.map(full_name).filter(|name| seen.insert(name.clone())).collect();
        let foreign = self.declarations.iter().filter_map(|declaration| match declaration {
            Declaration::Foreign(foreign) if foreign.declaration.has("name") => {
                Some(foreign.name.clone())
            }
            _ => None,
        });
        let wire_names = rules.tool_names.assign(&names, &foreign.collect::<Vec<_>>(), "tool");
        names.into_iter().zip(wire_names).collect()
    }
}

impl FromStr for Tools {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

/// What the strict tools of one request have used so far. Earlier tools come first.
#[derive(Default)]
struct Budget([usize; 3]);

impl Budget {
    /// Spends nothing if a limit would be passed, and names that limit.
    fn spend(&mut self, usage: &Usage, rules: &Rules) -> Option<Limit> {
        const LIMITS: [Limit; 3] =
            [Limit::StrictTools, Limit::OptionalParameters, Limit::UnionParameters];
        let costs = [1, usage.optional_parameters, usage.union_parameters];
        let totals: [usize; 3] = std::array::from_fn(|index| self.0[index] + costs[index]);
        let passed =
            LIMITS.into_iter().zip(totals).find(|&(limit, total)| total > rules.limit(limit));
        if passed.is_none() {
            self.0 = totals;
        }
        passed.map(|(limit, _)| limit)
    }
}

fn prefixed(prefix: &str, name: &str) -> Text {
    format!("{prefix}__{name}").into()
}

pub(super) fn full_name(function: &Function) -> Text {
    function
        .prefix
        .as_ref()
        .map_or(function.name.clone(), |prefix| prefixed(prefix, &function.name))
}

fn duplicate(function: &Function) -> Error {
    let error = Error::new(ErrorCode::DuplicateTool, "an earlier tool has the same name");
    function
        .source
        .locate_at(error, Span::default())
        .suggest("give each source its own prefix".to_owned())
}

fn too_many(count: usize, target: &Target) -> Option<Error> {
    let limit = target.tool_rules().limit(Limit::Tools);
    (count > limit).then(|| {
        let message =
            format!("there are {count} tools, and {} takes {limit} in one request", target.name());
        Error::new(ErrorCode::TooManyTools, message)
            .suggest("send a selection with each request".to_owned())
    })
}

fn unknown_tool<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let shown = Value::from(Text::copy(name)).excerpt();
    Error::new(ErrorCode::UnknownTool, format!("there is no tool {shown}"))
        .suggest(did_you_mean(name, known))
}

/// Tools compiled for one target and API. It is owned and `Send + Sync`.
#[derive(Clone, Debug)]
pub struct CompiledTools {
    api: Api,
    entries: Vec<Entry>,
    by_wire_name: HashMap<Text, usize>,
    errors: Vec<Error>,
    /// Causes, under both of each tool's names.
    set_aside: HashMap<Text, Error>,
}

#[derive(Clone, Debug)]
enum Entry {
    Function(Box<CompiledTool>),
    Foreign(Foreign),
}

impl CompiledTools {
    /// The value of the request's `tools` field; for [`Api::Mcp`], the result of `tools/list`.
    pub fn declarations(&self) -> Json {
        Json(self.api.tool_list(self.entries.iter().map(|entry| match entry {
            Entry::Function(tool) => tool.declaration(),
            Entry::Foreign(foreign) => Declared::Foreign(&foreign.declaration),
        })))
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
            Entry::Foreign(foreign) => {
                vec![Change {
                    code: ChangeCode::PassedThrough,
                    tool: Some(foreign.name.to_string()),
                    path: String::new(),
                    detail: String::new(),
                }]
            }
        };
        self.entries.iter().flat_map(changes).collect()
    }

    /// The tool that a model means by this name.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnknownTool`] with the nearest name, or the cause if it was set aside.
    pub fn called(&self, wire_name: &str) -> Result<&CompiledTool, Error> {
        let found =
            self.by_wire_name.get(wire_name).and_then(|&index| self.entries[index].function());
        found.ok_or_else(|| self.missing(wire_name, self.iter().map(CompiledTool::wire_name)))
    }

    /// The tool with this name in its source, written `prefix__name` if the source has a prefix.
    ///
    /// # Errors
    ///
    /// As for [`called`](Self::called).
    pub fn get(&self, name: &str) -> Result<&CompiledTool, Error> {
        let unchanged = self.called(name).ok().filter(|tool| tool.full_name() == name);
        let found = unchanged.or_else(|| self.iter().find(|tool| tool.full_name() == name));
        found.ok_or_else(|| self.missing(name, self.iter().map(CompiledTool::full_name)))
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

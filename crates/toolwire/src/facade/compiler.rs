//! Compiles lists of tools, for the library, the proxy and the gateway alike.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::compiled::Prepared;
use super::compiled_tools::Entry;
use super::names::WireNames;
use super::{Compiled, CompiledTool, CompiledTools};
use crate::api::Api;
use crate::diagnostics::{Error, ErrorCode};
use crate::lower::Budget;
use crate::options::Options;
use crate::schema::shape::Role;
use crate::source::{BuiltIn, Declaration, Function};
use crate::targets::{NameRule, Quota, Target};
use crate::util::{Span, Text};

/// What was compiled in the same way before.
#[derive(Clone, Copy, Default)]
pub(crate) struct Earlier<'a> {
    /// These are not compiled again.
    pub(crate) tools: Option<&'a CompiledTools>,
    /// Full names with their wire names, also of tools that are gone.
    pub(crate) names: &'a [(String, String)],
}

pub(crate) struct Compiler<'a> {
    tools: CompiledTools,
    options: &'a Options,
    reusable: Option<&'a CompiledTools>,
    rule: NameRule,
    names: WireNames,
    budget: Budget,
    /// The position of each function among the entries, by its full name.
    positions: HashMap<Text, usize>,
}

impl CompiledTools {
    pub(crate) fn new(
        declarations: &[Declaration],
        target: &Target,
        api: Api,
        options: &Options,
        earlier: Earlier<'_>,
    ) -> Self {
        let mut compiler = Compiler::new(target, api, options, api.layout().has_namespaces());
        // Where tools share limits, the form of each depends on the others.
        compiler.reusable = earlier.tools.filter(|_| !has_request_limits(target));
        for (full_name, wire_name) in earlier.names {
            compiler.names.keep(full_name, wire_name);
        }
        let named = declarations.iter().filter_map(|declaration| match declaration {
            Declaration::BuiltIn(own) if own.declaration.has("name") => Some(own.name.clone()),
            _ => None,
        });
        compiler.add(declarations, &Vec::from_iter(named), |_| target);
        let mut tools = compiler.finish();
        tools.errors.extend(too_many(tools.entries.len(), target));
        tools
    }
}

impl<'a> Compiler<'a> {
    pub(crate) fn new(
        target: &Target,
        api: Api,
        options: &'a Options,
        keeps_namespaces: bool,
    ) -> Self {
        let mut names = WireNames::default();
        names.keeps_namespaces = keeps_namespaces;
        Self {
            tools: CompiledTools::empty(target, api, options),
            options,
            reusable: None,
            rule: target
                .tool_capabilities()
                .tool_names
                .after_prefix(options.client_prefix.chars().count()),
            names,
            budget: Budget::default(),
            positions: HashMap::default(),
        }
    }

    /// Compiles one list, and gives the place of each function for [`tool`](Self::tool). `reserved` has
    /// the names of other tools, and `target_at` tells the target by a tool's position in the list.
    /// A function that an earlier list had is defined anew.
    pub(crate) fn add<'t>(
        &mut self,
        declarations: &[Declaration],
        reserved: &[Text],
        target_at: impl Fn(usize) -> &'t Target,
    ) -> Vec<Option<usize>> {
        self.names.add(declarations.iter().filter_map(Declaration::function), reserved, &self.rule);
        self.tools.reserved.extend(reserved.iter().cloned());
        let (mut seen, mut places) = (HashSet::default(), Vec::with_capacity(declarations.len()));
        for (position, declaration) in declarations.iter().enumerate() {
            let outcome = match declaration {
                Declaration::Broken(error) => Err(error.clone()),
                Declaration::BuiltIn(built_in) => self.pass_through(built_in),
                Declaration::Function(function) if !seen.insert(function.full_name()) => {
                    Err(duplicate(function))
                }
                Declaration::Function(function) => self.function(function, target_at(position)),
            };
            places.push(outcome.map_err(|error| self.tools.errors.push(error)).ok());
        }
        places
    }

    pub(crate) fn tool(&self, place: usize) -> Option<&CompiledTool> {
        self.tools.at(Some(place))
    }

    pub(crate) fn finish(self) -> CompiledTools {
        self.tools
    }

    fn function(&mut self, function: &Arc<Function>, target: &Target) -> Result<usize, Error> {
        let name = function.full_name();
        let wire_name = self.names.of(&name);
        let schema = self.schema(function, &name, target).map_err(|error| error.in_tool(&name));
        let schema = schema.inspect_err(|error| {
            let names = [wire_name.clone(), name.clone()];
            self.tools.set_aside.extend(names.map(|name| (name, error.clone())));
        })?;
        let tool = CompiledTool::new(
            function,
            wire_name,
            schema,
            target.tool_capabilities(),
            self.tools.api,
        );
        let (entries, entry) = (&mut self.tools.entries, Entry::Function(Box::new(tool)));
        let place = *self.positions.entry(name).or_insert(entries.len());
        match entries.get_mut(place) {
            Some(earlier) => *earlier = entry,
            None => entries.push(entry),
        }
        Ok(place)
    }

    fn schema(
        &mut self,
        function: &Function,
        name: &Text,
        target: &Target,
    ) -> Result<Compiled, Error> {
        // A search for tools gives a tool again each time that it finds it.
        let repeated = self.tools.at(self.positions.get(name).copied());
        let earlier = repeated.or_else(|| self.reusable?.with_full_name(name));
        if let Some(same) = earlier
            .filter(|own| own.function().parameters.written() == function.parameters.written())
        {
            return Ok(same.compiled().clone());
        }
        // A request may mix strict tools with others, which have no share in its limits.
        let (has_limits, capabilities) = (has_request_limits(target), target.tool_capabilities());
        let spend = |counts: &_| has_limits.then(|| self.budget.spend(counts, capabilities))?;
        Prepared::new(&function.parameters, Role::Tool, self.options)?.compile(target, spend)
    }

    fn pass_through(&mut self, tool: &BuiltIn) -> Result<usize, Error> {
        let api = self.tools.api;
        if api.layout().built_in != Some(tool.form) {
            let message =
                format!("it is not a function, and the {api} API has no such kind of tool");
            return Err(Error::new(ErrorCode::ForeignTool, message).in_tool(&tool.name));
        }
        self.tools.entries.push(Entry::BuiltIn(tool.clone()));
        Ok(self.tools.entries.len() - 1)
    }
}

fn has_request_limits(target: &Target) -> bool {
    let is_limited =
        |(quota, _): &(Quota, usize)| target.tool_capabilities().limit(*quota) < usize::MAX;
    Budget::default().totals().iter().any(is_limited)
}

fn duplicate(function: &Function) -> Error {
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

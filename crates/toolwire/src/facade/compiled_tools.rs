//! The compiled tools of one request.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::directory::Directory;
use crate::api::common::tools::ToolDeclaration;
use crate::api::{Api, ToolChoice};
use crate::conversation::{Call, ToolName};
use crate::decode::ToolNames;
use crate::diagnostics::{Change, ChangeCode, Error, ErrorCode, RepairCode};
use crate::facade::{CompiledTool, Decoded};
use crate::json::{Json, Value, quoted};
use crate::options::Options;
use crate::source::{BuiltIn, unknown_tool};
use crate::targets::{Forcing, Target};
use crate::util::{Text, listed};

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
    pub(super) api: Api,
    forcing: Forcing,
    pub(super) entries: Vec<Entry>,
    /// Built at the first search, since many requests get no call.
    directory: OnceLock<Directory>,
    repairs_names: bool,
    pub(super) errors: Vec<Error>,
    /// Why each tool was set aside, under both its full name and its wire name.
    pub(super) set_aside: HashMap<Text, Error>,
    /// The names of the tools that are no functions.
    pub(super) reserved: HashSet<Text>,
}

#[derive(Clone, Debug)]
pub(super) enum Entry {
    Function(Box<CompiledTool>),
    BuiltIn(BuiltIn),
}

impl CompiledTools {
    pub(super) fn empty(target: &Target, api: Api, options: &Options) -> Self {
        let (entries, directory, errors, set_aside, reserved) = Default::default();
        let (forcing, repairs_names) = (target.forcing(), options.repair);
        Self { api, forcing, entries, directory, repairs_names, errors, set_aside, reserved }
    }

    pub(super) fn with_full_name(&self, name: &str) -> Option<&CompiledTool> {
        self.at(self.directory().by_full_name(name))
    }

    /// The function at this position among all entries.
    pub(super) fn at(&self, position: Option<usize>) -> Option<&CompiledTool> {
        self.entries.get(position?)?.function()
    }

    /// Whether one of the provider's own tools has this name.
    pub(crate) fn is_built_in(&self, name: &ToolName) -> bool {
        name.namespace.is_none() && self.reserved.contains(&name.name)
    }

    /// The tool that a client means by this name.
    pub(crate) fn meant(&self, name: &ToolName) -> Option<&CompiledTool> {
        self.at(self.directory().in_source(name))
    }

    /// The value of the request's `tools` field; for [`Api::Mcp`], the result of `tools/list`.
    pub fn declarations(&self) -> Json {
        Json(self.api.layout().tool_list(self.entries.iter().map(|entry| match entry {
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
            return Err(Call::cut_off());
        }
        let (tool, is_decorated) = self.tool_of(call)?;
        let decoded = tool.decode_among(call.arguments(), Some(self.directory().names()))?;
        Ok((tool, if is_decorated { decoded.after(RepairCode::DecoratedName) } else { decoded }))
    }

    /// For a call that [`decode`](Self::decode) refused with this error: its arguments, if they are
    /// only invalid.
    pub(crate) fn restore_invalid(&self, call: &Call, error: &Error) -> Option<Value> {
        Some(self.decode_invalid(call, error)?.1.value().0.clone())
    }

    /// The same, with the call's tool and the repairs.
    pub(crate) fn decode_invalid(
        &self,
        call: &Call,
        error: &Error,
    ) -> Option<(&CompiledTool, Decoded)> {
        let (tool, is_decorated) = self.tool_of(call).ok()?;
        let names = ToolNames { own: &tool.names(), all: Some(self.directory().names()) };
        let decoded = tool.compiled().restore_invalid(call.arguments(), error, names)?;
        Some((tool, if is_decorated { decoded.after(RepairCode::DecoratedName) } else { decoded }))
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

    /// The tool that a provider means by this very name.
    pub(crate) fn with_wire_name(&self, name: &ToolName) -> Option<&CompiledTool> {
        self.at(self.directory().exact(&name.name, name.namespace.as_deref()))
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

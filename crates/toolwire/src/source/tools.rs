//! Tools as they were read.

use std::str::FromStr;
use std::sync::Arc;

use serde::Serialize;

use super::function::separate_namespaces;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Json, Value};
use crate::options::Options;
use crate::source::{Declaration, Function, Schema, Source};
use crate::util::{Text, did_you_mean, listed};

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

    /// Takes a `serde_json::Value`, or anything else that serialises as what [`parse`](Self::parse)
    /// reads.
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn from_value(value: &impl Serialize) -> Result<Self, Error> {
        Source::from_value(value, &Options::for_own_values())?.tools()
    }

    pub(crate) fn from_declarations(declarations: Vec<Declaration>) -> Self {
        Self { declarations }
    }

    pub(crate) fn declarations(&self) -> &[Declaration] {
        &self.declarations
    }

    pub(crate) fn into_declarations(self) -> Vec<Declaration> {
        self.declarations
    }

    /// Puts `prefix` and `__` before the names that the model sees, so that tools from several
    /// sources cannot collide.
    #[must_use]
    pub fn with_prefix(mut self, prefix: &str) -> Self {
        for declaration in &mut self.declarations {
            if let Declaration::Function(function) = declaration {
                let function = Arc::make_mut(function);
                function.prefix = Some(
                    function
                        .prefix
                        .as_ref()
                        .map_or(Text::copy(prefix), |inner| format!("{prefix}__{inner}").into()),
                );
            }
        }
        self
    }

    /// Keeps only the functions whose names `keeps` accepts, and all built-in tools.
    #[must_use]
    pub fn select(mut self, mut keeps: impl FnMut(&str) -> bool) -> Self {
        self.declarations.retain(|declaration| match declaration {
            Declaration::Function(function) => keeps(&function.name),
            Declaration::Broken(error) => error.tool().is_none_or(&mut keeps),
            Declaration::BuiltIn(_) => true,
        });
        self
    }

    /// Like [`select`](Self::select), by each function's [full name](crate::CompiledTool::full_name).
    /// Tools that could not be read are dropped.
    #[must_use]
    pub fn select_by_full_name(mut self, mut keeps: impl FnMut(&str) -> bool) -> Self {
        self.declarations.retain(|declaration| match declaration {
            Declaration::Function(function) => keeps(&function.full_name()),
            Declaration::Broken(_) => false,
            Declaration::BuiltIn(_) => true,
        });
        self
    }

    /// The functions as the result of MCP's `tools/list`, with their schemas as they were written.
    pub fn to_mcp(&self) -> Json {
        let tool = |function: &Function| {
            let own = Value::sparse([
                ("name", Some(function.full_name().into())),
                ("description", function.description.clone().map(Value::from)),
                ("inputSchema", Some(function.parameters.written().clone())),
            ]);
            own.joined(&Value::object(function.mcp_fields()))
        };
        let functions = self.declarations.iter().filter_map(Declaration::function);
        Json(Value::object([("tools", Value::array(functions.map(tool)))]))
    }

    /// Adds another source's tools after these.
    #[must_use]
    pub fn join(mut self, other: Self) -> Self {
        self.declarations.extend(other.declarations);
        separate_namespaces(&mut self.declarations);
        self
    }

    /// The parameters of the tool with this name or, given `None`, of the only tool.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnknownTool`] when there is no such tool, or no single one.
    pub fn parameters(&self, name: Option<&str>) -> Result<&Schema, Error> {
        let functions: Vec<&Function> =
            self.declarations.iter().filter_map(Declaration::function).collect();
        let found = match (name, &functions[..]) {
            (None, [only]) => Some(only),
            _ => functions.iter().find(|function| match function.shares_name {
                true => Some(&*function.full_name()) == name,
                false => Some(&*function.name) == name,
            }),
        };
        found.map(|function| &function.parameters).ok_or_else(|| match name {
            Some(name) => unknown_tool(name, functions.iter().map(|function| &*function.name)),
            None => Error::new(
                ErrorCode::UnknownTool,
                format!("there are {} tools, and none was named", functions.len()),
            ),
        })
    }

    /// The number of tools, including built-in tools and those that could not be read.
    pub fn len(&self) -> usize {
        self.declarations.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.declarations.is_empty()
    }
}

impl FromStr for Tools {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

pub(crate) fn unknown_tool<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let (shown, known) = (Value::from(Text::copy(name)).excerpt(), known.collect::<Vec<_>>());
    // Chat templates leak into names: `functions.ls`, `ls<|channel|>commentary`.
    let inside = || {
        let mut words = name.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).take(8);
        words.find(|word| known.contains(word)).map(|word| format!("did you mean `{word}`?"))
    };
    let with_prefix = || {
        let last = format!("__{}", name.rsplit(['.', ':', '/']).next().unwrap_or(name).trim());
        let longer = known.iter().filter(|known| known.ends_with(&last)).take(5);
        let longer: Vec<String> = longer.map(|known| format!("`{known}`")).collect();
        (!longer.is_empty()).then(|| format!("did you mean {}?", listed(longer, "or")))
    };
    Error::new(ErrorCode::UnknownTool, format!("there is no tool {shown}")).suggest(
        with_prefix().or_else(|| did_you_mean(name, known.iter().copied())).or_else(inside),
    )
}

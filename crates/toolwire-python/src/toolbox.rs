//! Tools as they were read, and as they are compiled.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use pyo3::exceptions::{PyKeyError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use toolwire::{CompiledTool, Reply, Tool, ToolChoice, adapters};

use crate::errors::{self, Failure, Outcome};
use crate::input::Input;
use crate::load::{load, load_row};
use crate::openapi::OpenApi;
use crate::responses::{Call, texts};
use crate::schemas::{Arguments, Partial, arguments};
use crate::settings::{Options, Target};
use crate::sized;
use crate::turn::{ToolResult, Turn};

/// The assumed size of a tool whose text is not at hand, for deciding whether to release the GIL.
const TOOL_BYTES: usize = 1000;

#[pyclass(frozen, module = "toolwire._core")]
pub(crate) struct Tools {
    tools: toolwire::Tools,
    /// An `OpenApi` or the bytes of a text, the options, and the prefix.
    origin: (Py<PyAny>, Py<PyAny>, String),
}

#[pymethods]
impl Tools {
    #[new]
    fn new(source: &Bound<'_, PyAny>, options: Options, prefix: String) -> PyResult<Self> {
        let (tools, kept) = if let Ok(api) = source.cast::<OpenApi>() {
            (api.get().0.tools(), source.clone())
        } else {
            let input = Input::new(source)?;
            let tools = sized(source.py(), input.len(), || read_tools(&input, &options))?;
            (tools, PyBytes::new(source.py(), input.bytes()).into_any())
        };
        let tools = if prefix.is_empty() { tools } else { tools.with_prefix(&prefix) };
        Ok(Self { tools, origin: (kept.unbind(), options.1, prefix) })
    }

    fn __getnewargs__(&self) -> (&Py<PyAny>, &Py<PyAny>, &str) {
        (&self.origin.0, &self.origin.1, &self.origin.2)
    }

    #[staticmethod]
    fn check<'py>(
        py: Python<'py>,
        parts: Vec<PyRef<'_, Self>>,
        targets: Option<Vec<PyRef<'_, Target>>>,
        client: Option<&str>,
        options: Options,
    ) -> PyResult<Bound<'py, PyAny>> {
        let tools = adapters::join_tools(parts.iter().map(|part| part.tools.clone()).collect());
        let targets = targets.map(|all| all.iter().map(|one| one.target.clone()).collect());
        let check = || adapters::check_behind(&tools, targets, client, &options.0);
        load_row(py, &sized(py, tools.len() * TOOL_BYTES, check).map_err(Failure::from)?)
    }
}

fn read_tools(input: &Input, options: &Options) -> PyResult<toolwire::Tools> {
    let source = input.read(options)?;
    if !source.holds_tools() {
        return Err(PyTypeError::new_err(
            "this is no tool but a schema; give it a name with `Tool`",
        ));
    }
    Ok(source.tools().map_err(Failure::from)?)
}

/// The attributes of `toolwire._toolbox.ToolboxSettings`.
#[derive(FromPyObject)]
struct Settings {
    target: Py<Target>,
    options: Options,
    timeout: Option<f64>,
    max_text_bytes: Option<usize>,
    built_in: Vec<String>,
}

/// The attributes of `toolwire._collect.PythonTool` that say how a tool runs.
#[derive(Clone, Copy, Default, FromPyObject)]
struct Running {
    /// In seconds, in place of the toolbox's.
    timeout: Option<f64>,
    concurrent: bool,
    skip_permission: bool,
    overrides_built_in: bool,
}

#[pyclass(frozen)]
pub(crate) struct Toolbox {
    pub(crate) toolbox: toolwire::Toolbox,
    reply: Reply,
    /// By each tool's full name: the position of its part, and its name without the prefix.
    owners: HashMap<String, (usize, String)>,
    /// The full names of the tools that change nothing.
    read_only: HashSet<String>,
}

#[pymethods]
impl Toolbox {
    /// Each part comes with the names of the tools to keep, or `None` for all. `own` has the
    /// settings of the tools that were written in Python. What `earlier` has compiled is not compiled again.
    #[new]
    fn new(
        py: Python<'_>,
        parts: Vec<(Py<Tools>, Option<HashSet<String>>)>,
        settings: Settings,
        own: HashMap<String, Running>,
        earlier: Option<&Self>,
        shown_names: Vec<(String, String)>,
    ) -> Outcome<Self> {
        let Target { target, api, .. } = settings.target.get();
        let (mut all, mut positions) = (Vec::new(), Vec::new());
        for (position, (part, kept)) in parts.iter().enumerate() {
            let mut tools = part.get().tools.clone();
            if let Some(kept) = kept {
                tools = tools.select_by_full_name(|name| kept.contains(name));
            }
            positions.extend(adapters::tool_names(&tools).map(|_| position));
            all.push(tools);
        }
        let (mut positions, mut owners) = (positions.into_iter(), HashMap::new());
        let mut read_only = HashSet::new();
        let define = |tool: Tool| {
            let name = tool.full_name();
            if tool.is_read_only() {
                read_only.insert(name.clone());
            }
            let running = own.get(&name).copied().unwrap_or_default();
            let seconds = running.timeout.or(settings.timeout);
            let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let tool = if running.concurrent { tool.concurrent() } else { tool };
            let tool = if running.skip_permission { tool.skip_permission() } else { tool };
            let tool = if running.overrides_built_in { tool.overrides_built_in() } else { tool };
            owners.extend(
                positions.next().map(|position| (name, (position, tool.name().to_owned()))),
            );
            tool.timeout(limit.unwrap_or(Duration::MAX))
        };
        let reply = Reply::new(*api)
            .target(target)
            .max_text_bytes(settings.max_text_bytes.unwrap_or(usize::MAX));
        let builder = toolwire::Toolbox::builder(target)
            .api(*api)
            .options(settings.options.0)
            .built_in(settings.built_in)
            .reply(reply.clone());
        let mut builder = builder.wire_names(shown_names).tools(adapters::join_tools(all), define);
        if let Some(earlier) = earlier {
            builder = builder.reusing(&earlier.toolbox);
        }
        let toolbox = sized(py, owners.len() * TOOL_BYTES, || builder.build())?;
        Ok(Self { toolbox, reply, owners, read_only })
    }

    /// Each tool's full name and wire name.
    fn names(&self) -> Vec<(&str, &str)> {
        self.toolbox.compiled().iter().map(|tool| (tool.full_name(), tool.wire_name())).collect()
    }

    fn owner(&self, name: &str) -> PyResult<(usize, String)> {
        self.owners.get(name).cloned().ok_or_else(|| PyKeyError::new_err(name.to_owned()))
    }

    /// A tool's full name and its wire name, given either.
    fn find(&self, name: &str) -> Outcome<(&str, &str)> {
        self.tool(name).map(|tool| (tool.full_name(), tool.wire_name()))
    }

    fn declaration(&self, name: &str) -> Outcome<String> {
        Ok(self.tool(name)?.declaration().to_string())
    }

    fn decode_as(&self, py: Python<'_>, name: &str, text: &str) -> Outcome<Arguments> {
        let tool = self.tool(name)?;
        sized(py, text.len(), || Ok(arguments(tool.compiled(), &tool.decode(text)?)))
    }

    fn encode_as(&self, py: Python<'_>, name: &str, json: &str) -> Outcome<String> {
        sized(py, json.len(), || Ok(self.tool(name)?.encode(json)?.to_string()))
    }

    fn partial(&self, name: &str) -> Outcome<Partial> {
        Ok(Partial::new(self.tool(name)?.compiled()))
    }

    fn declarations<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        load(py, &self.toolbox.compiled().declarations().to_string())
    }

    fn fields<'py>(
        &self,
        py: Python<'py>,
        choice: &str,
        tool: Option<&str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let choice = match (tool, choice) {
            (Some(name), _) => ToolChoice::Tool(name),
            (_, "none") => ToolChoice::None,
            (_, "required") => ToolChoice::Required,
            _ => ToolChoice::Auto,
        };
        load(py, &self.toolbox.compiled().fields(choice).map_err(Failure::from)?.to_string())
    }

    fn errors<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.toolbox.compiled().errors().iter().map(|error| errors::exception(py, error)).collect()
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        load_row(py, &self.toolbox.compiled().report())
    }

    /// The tool's full name, whether it only reads, and the arguments.
    fn decode(&self, py: Python<'_>, call: Call) -> Outcome<(String, bool, Arguments)> {
        let call = toolwire::Call::from(call);
        sized(py, call.arguments().len(), || {
            let (tool, decoded) = self.toolbox.compiled().decode(&call)?;
            let name = tool.full_name();
            Ok((
                name.to_owned(),
                self.read_only.contains(name),
                arguments(tool.compiled(), &decoded),
            ))
        })
    }

    /// The full name of a call's tool, if it has one.
    fn tool_of(&self, call: Call) -> Option<&str> {
        let tool = adapters::tool_of(self.toolbox.compiled(), &call.into()).ok()?;
        Some(tool.full_name())
    }

    fn turn(&self, calls: Vec<Call>) -> Turn {
        let calls: Vec<toolwire::Call> = calls.into_iter().map(Into::into).collect();
        Turn {
            turn: self.toolbox.turn(&calls),
            bytes: calls.iter().map(|call| call.arguments().len()).sum(),
        }
    }

    fn reply(&self, calls: Vec<Call>, results: Vec<PyRef<'_, ToolResult>>) -> Vec<String> {
        let calls: Vec<toolwire::Call> = calls.into_iter().map(Into::into).collect();
        texts(&self.reply.messages(calls.iter().zip(results.iter().map(|result| &result.0))))
    }
}

impl Toolbox {
    fn tool(&self, name: &str) -> Outcome<&CompiledTool> {
        let compiled = self.toolbox.compiled();
        Ok(compiled.get(name).or_else(|error| compiled.called(name).map_err(|_| error))?)
    }
}

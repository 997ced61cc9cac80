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
        targets: Vec<PyRef<'_, Target>>,
        options: Options,
    ) -> PyResult<Bound<'py, PyAny>> {
        let tools = adapters::join_tools(parts.iter().map(|part| part.tools.clone()).collect());
        let targets: Vec<_> = targets.iter().map(|target| target.target.clone()).collect();
        load_row(py, &sized(py, tools.len() * TOOL_BYTES, || tools.check(&targets, &options.0)))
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
}

#[pyclass(frozen)]
pub(crate) struct Toolbox {
    pub(crate) toolbox: toolwire::Toolbox,
    reply: Reply,
    /// By each tool's full name: the position of its part, and its name without the prefix.
    owners: HashMap<String, (usize, String)>,
}

#[pymethods]
impl Toolbox {
    /// Each part comes with the names of the tools to keep, or `None` for all. `timeouts` overrides
    /// the timeout for single tools, in seconds. `concurrent` names the tools whose calls may run
    /// beside others. What `earlier` has compiled is not compiled again.
    #[new]
    fn new(
        py: Python<'_>,
        parts: Vec<(Py<Tools>, Option<HashSet<String>>)>,
        settings: Settings,
        timeouts: HashMap<String, f64>,
        concurrent: HashSet<String>,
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
        let define = |tool: Tool| {
            let name = tool.full_name();
            let seconds = timeouts.get(&name).copied().or(settings.timeout);
            let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let tool = if concurrent.contains(&name) { tool.concurrent() } else { tool };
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
            .reply(reply.clone());
        let mut builder = builder.wire_names(shown_names).tools(adapters::join_tools(all), define);
        if let Some(earlier) = earlier {
            builder = builder.reusing(&earlier.toolbox);
        }
        let toolbox = sized(py, owners.len() * TOOL_BYTES, || builder.build())?;
        Ok(Self { toolbox, reply, owners })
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

    fn decode(&self, py: Python<'_>, call: Call) -> Outcome<(String, Arguments)> {
        let call = toolwire::Call::from(call);
        sized(py, call.arguments().len(), || {
            let (tool, decoded) = self.toolbox.compiled().decode(&call)?;
            Ok((tool.full_name().to_owned(), arguments(tool.compiled(), &decoded)))
        })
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

//! Tools, the turn that hands out their calls, and results.

use std::collections::HashMap;
use std::time::Duration;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use toolwire::adapters;
use toolwire::{Json, Permission, Reply, Status, Tool, ToolChoice};

use crate::errors::{self, Failure, Outcome};
use crate::input::Input;
use crate::load::{load, load_row};
use crate::responses::{Call, texts};
use crate::schemas::{Arguments, arguments};
use crate::settings::{Options, Target};
use crate::sized;

/// The assumed size of a tool whose text is not at hand, for deciding whether to release the GIL.
const TOOL_BYTES: usize = 1000;

#[pyclass(frozen)]
pub(crate) struct Tools(pub(crate) toolwire::Tools);

#[pymethods]
impl Tools {
    #[new]
    fn new(py: Python<'_>, source: &Bound<'_, PyAny>, options: Options) -> PyResult<Self> {
        let source = Input::new(source)?;
        sized(py, source.len(), || {
            let source = source.read(&options)?;
            if !source.holds_tools() {
                return Err(PyTypeError::new_err(
                    "this is no tool but a schema; give it a name with `Tool`",
                ));
            }
            Ok(Self(source.tools().map_err(Failure::from)?))
        })
    }

    #[staticmethod]
    fn join(parts: Vec<PyRef<'_, Self>>) -> Self {
        Self(parts.iter().fold(toolwire::Tools::new(), |all, part| all.join(part.0.clone())))
    }

    fn check<'py>(
        &self,
        py: Python<'py>,
        targets: Vec<PyRef<'_, Target>>,
        options: Options,
    ) -> PyResult<Bound<'py, PyAny>> {
        let targets: Vec<_> = targets.iter().map(|target| target.target.clone()).collect();
        load_row(py, &sized(py, self.0.len() * TOOL_BYTES, || self.0.check(&targets, &options.0)))
    }
}

#[pyclass(frozen)]
pub(crate) struct Toolbox {
    toolbox: toolwire::Toolbox,
    reply: Reply,
}

#[pymethods]
impl Toolbox {
    /// `timeouts` overrides `timeout` for single tools, in seconds. `concurrent` names the tools
    /// whose calls may run beside others.
    #[new]
    fn new(
        py: Python<'_>,
        tools: &Tools,
        target: &Target,
        options: Options,
        timeout: f64,
        timeouts: HashMap<String, f64>,
        concurrent: Vec<String>,
    ) -> Outcome<Self> {
        let define = |tool: Tool| {
            let seconds = timeouts.get(tool.name()).copied().unwrap_or(timeout);
            let tool = tool.timeout(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
            if concurrent.iter().any(|name| name == tool.name()) { tool.concurrent() } else { tool }
        };
        let builder = toolwire::Toolbox::builder(&target.target)
            .api(target.api)
            .options(options.0)
            .tools(tools.0.clone(), define);
        let toolbox = sized(py, tools.0.len() * TOOL_BYTES, || builder.build())?;
        Ok(Self { toolbox, reply: Reply::new(target.api).target(&target.target) })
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
            Ok((adapters::full_name(tool).to_owned(), arguments(&decoded)))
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

#[pyclass]
pub(crate) struct Turn {
    turn: toolwire::Turn,
    bytes: usize,
}

#[pymethods]
impl Turn {
    fn next_batch(&mut self, py: Python<'_>) -> Vec<PendingCall> {
        sized(py, self.bytes, || self.turn.next_batch()).into_iter().map(PendingCall).collect()
    }

    fn answer(&mut self, call: &PendingCall, result: &ToolResult) {
        self.turn.answer(&call.0, result.0.clone());
    }

    fn reply(&self) -> Vec<String> {
        texts(&self.turn.reply())
    }
}

#[pyclass(frozen)]
pub(crate) struct PendingCall(toolwire::PendingCall);

#[pymethods]
impl PendingCall {
    fn decoded(&self) -> (String, Arguments) {
        (adapters::full_name_of(&self.0), arguments(self.0.arguments()))
    }

    fn needs_permission(&self) -> bool {
        adapters::needs_permission(&self.0)
    }

    /// `denial` is the hook's reason, or `None` if it allows the call.
    fn refusal(&self, denial: Option<String>) -> Option<ToolResult> {
        adapters::refusal_after(&self.0, denial.map_or(Permission::Allow, Permission::Deny))
            .map(ToolResult)
    }

    /// The call's time limit in seconds, if it has one.
    fn timeout(&self) -> Option<f64> {
        Some(self.0.timeout())
            .filter(|timeout| *timeout != Duration::MAX)
            .map(|timeout| timeout.as_secs_f64())
    }

    fn time_out(&self) -> ToolResult {
        ToolResult(self.0.time_out())
    }
}

#[pyclass(frozen)]
pub(crate) struct ToolResult(toolwire::ToolResult);

#[pymethods]
impl ToolResult {
    #[new]
    fn new(
        is_error: bool,
        text: &str,
        data: Option<&str>,
        media: Vec<(Vec<u8>, String)>,
    ) -> Outcome<Self> {
        let mut result =
            toolwire::ToolResult::new(if is_error { Status::Failure } else { Status::Success });
        if !text.is_empty() {
            result = result.with_text(text);
        }
        if let Some(data) = data {
            result = result.with_data(&data.parse::<Json>()?);
        }
        Ok(Self(media.iter().fold(result, |result, (bytes, kind)| result.with_media(bytes, kind))))
    }

    #[staticmethod]
    fn refusal(code: &str, feedback: &str) -> Self {
        Self(adapters::refusal(code, feedback))
    }

    #[staticmethod]
    fn from_value(py: Python<'_>, json: &str) -> Outcome<Self> {
        sized(py, json.len(), || Ok(Self(toolwire::ToolResult::from_value(&json.parse::<Json>()?))))
    }

    #[staticmethod]
    fn from_mcp(py: Python<'_>, json: &str) -> Outcome<Self> {
        sized(py, json.len(), || Ok(Self(toolwire::ToolResult::from_mcp(&json.parse::<Json>()?)?)))
    }

    #[staticmethod]
    fn from_http(py: Python<'_>, status: u16, content_type: &str, body: &[u8]) -> Self {
        Self(sized(py, body.len(), || toolwire::ToolResult::from_http(status, content_type, body)))
    }
}

//! The turn that hands out calls, and their results.

use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyString;
use toolwire::{Json, Permission, Status};

use crate::errors::Outcome;
use crate::responses::texts;
use crate::schemas::{Arguments, arguments};
use crate::sized;

#[pyclass]
pub(crate) struct Turn {
    pub(crate) turn: toolwire::Turn,
    pub(crate) bytes: usize,
}

#[pymethods]
impl Turn {
    fn next_batch(&mut self, py: Python<'_>) -> Vec<PendingCall> {
        sized(py, self.bytes, || self.turn.next_batch()).into_iter().map(PendingCall).collect()
    }

    fn answer(&mut self, call: &PendingCall, result: &ToolResult) {
        self.turn.answer(&call.0, result.0.clone());
    }

    /// The status of each call that has a result.
    fn statuses(&self) -> Vec<Option<&'static str>> {
        self.turn
            .results()
            .map(|(_, result)| result.map(|result| result.status().as_str()))
            .collect()
    }

    /// Each result that there is, as the Copilot SDK's result object in JSON.
    fn copilot_results(&self) -> Vec<String> {
        self.turn
            .results()
            .filter_map(|(_, result)| Some(result?.to_copilot().to_string()))
            .collect()
    }

    fn reply(&self) -> Vec<String> {
        texts(&self.turn.reply())
    }
}

#[pyclass(frozen)]
pub(crate) struct PendingCall(toolwire::PendingCall);

#[pymethods]
impl PendingCall {
    /// Its position in the turn, its tool's full name, and its arguments.
    fn decoded(&self) -> (usize, &str, Arguments) {
        let tool = self.0.compiled();
        (self.0.position(), tool.full_name(), arguments(tool.compiled(), self.0.arguments()))
    }

    fn is_read_only(&self) -> bool {
        self.0.is_read_only()
    }

    fn needs_permission(&self) -> bool {
        self.0.needs_permission()
    }

    /// `denial` is the hook's reason, or `None` if it allows the call.
    fn refusal(&self, denial: Option<String>) -> Option<ToolResult> {
        self.0.refusal_for(denial.map_or(Permission::Allow, Permission::Deny)).map(ToolResult)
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
pub(crate) struct ToolResult(pub(crate) toolwire::ToolResult);

#[pymethods]
impl ToolResult {
    #[new]
    fn new(
        is_error: bool,
        text: &Bound<'_, PyString>,
        data: Option<&str>,
        media: Vec<(Vec<u8>, String)>,
    ) -> Outcome<Self> {
        let mut result =
            toolwire::ToolResult::new(if is_error { Status::Failure } else { Status::Success });
        let text = text.to_string_lossy();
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
        Self(toolwire::ToolResult::refusal(code, feedback))
    }

    #[staticmethod]
    fn rejection(reason: &str) -> Self {
        Self(toolwire::ToolResult::new(Status::Rejected).with_text(reason))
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

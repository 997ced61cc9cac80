//! Responses, streams and their calls.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use toolwire::{Delta, Json};

use crate::errors::{Failure, Outcome};
use crate::schemas::finished;
use crate::sized;
use crate::toolbox::Toolbox;

/// The attributes of `toolwire.Call`.
#[derive(FromPyObject, IntoPyObject)]
pub(crate) struct Call {
    name: String,
    arguments: String,
    id: Option<String>,
    is_complete: bool,
    is_custom: bool,
    namespace: Option<String>,
    /// JSON text.
    caller: Option<String>,
    toolset_name: Option<String>,
}

impl From<&toolwire::Call> for Call {
    fn from(call: &toolwire::Call) -> Self {
        Self {
            name: call.name().to_owned(),
            arguments: call.arguments().to_owned(),
            id: call.id().map(str::to_owned),
            is_complete: call.is_complete(),
            is_custom: call.is_custom(),
            namespace: call.namespace().map(str::to_owned),
            caller: call.caller().map(Json::to_string),
            toolset_name: call.toolset_name().map(str::to_owned),
        }
    }
}

impl From<Call> for toolwire::Call {
    fn from(own: Call) -> Self {
        let mut call = Self::new(&own.name, &own.arguments)
            .with_id(&own.id.unwrap_or_default())
            .with_namespace(&own.namespace.unwrap_or_default())
            .with_toolset_name(&own.toolset_name.unwrap_or_default());
        if let Some(caller) = own.caller.and_then(|text| text.parse().ok()) {
            call = call.with_caller(caller);
        }
        let call = if own.is_complete { call } else { call.incomplete() };
        if own.is_custom { call.custom() } else { call }
    }
}

pub(crate) fn texts(messages: &[Json]) -> Vec<String> {
    messages.iter().map(Json::to_string).collect()
}

#[pyclass(frozen)]
pub(crate) struct Response(pub(crate) toolwire::Response);

#[pymethods]
impl Response {
    fn calls(&self) -> Vec<Call> {
        self.0.calls().iter().map(Call::from).collect()
    }

    fn client_items(&self) -> Vec<String> {
        texts(self.0.client_items())
    }

    fn text(&self) -> &str {
        self.0.text()
    }

    fn turn(&self) -> Vec<String> {
        texts(self.0.turn())
    }

    /// The tokens of the input and of the output, and the provider's own object as JSON.
    fn usage(&self) -> Option<(u64, u64, String)> {
        let usage = self.0.usage()?;
        Some((usage.input_tokens(), usage.output_tokens(), usage.raw().to_string()))
    }

    fn stop(&self) -> &'static str {
        self.0.stop().as_str()
    }
}

#[pyclass]
pub(crate) struct ResponseStream(Mutex<Option<toolwire::ResponseStream>>);

#[pymethods]
impl ResponseStream {
    /// With a toolbox, it also reads calls to its tools that were written as text.
    #[new]
    fn new(api: &str, toolbox: Option<&Toolbox>) -> Outcome<Self> {
        let stream = match toolbox {
            Some(own) => {
                toolwire::ResponseStream::with_text_calls(api.parse()?, own.toolbox.compiled())
            }
            None => toolwire::ResponseStream::new(api.parse()?),
        };
        Ok(Self(Some(stream).into()))
    }

    /// Gives the attributes of a `toolwire.Delta` for each thing that these bytes add.
    fn push(
        &mut self,
        py: Python<'_>,
        bytes: &[u8],
    ) -> PyResult<Vec<(&'static str, String, Option<usize>)>> {
        let stream = self.stream().as_mut().ok_or_else(finished)?;
        let deltas = sized(py, bytes.len(), || stream.push(bytes)).map_err(Failure::from)?;
        let row = |delta| match delta {
            Delta::Text(text) => Some(("text", text, None)),
            Delta::Call(index, name) => Some(("call", name, Some(index))),
            Delta::Arguments(index, text) => Some(("arguments", text, Some(index))),
            _ => None,
        };
        Ok(deltas.into_iter().filter_map(row).collect())
    }

    fn finish(&mut self) -> PyResult<Response> {
        Ok(Response(self.stream().take().ok_or_else(finished)?.finish().map_err(Failure::from)?))
    }
}

impl ResponseStream {
    fn stream(&mut self) -> &mut Option<toolwire::ResponseStream> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

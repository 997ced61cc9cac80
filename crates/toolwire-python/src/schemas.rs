//! One schema: a tool's parameters, or a structured output.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use toolwire::{Decoded, PartialDecoder};

use crate::errors::{Failure, Outcome};
use crate::input::Input;
use crate::load::load_row;
use crate::responses::Response;
use crate::settings::{Options, Target};
use crate::sized;

/// Decoded arguments as JSON text, and each repair's code and path.
pub(crate) type Arguments = (String, Vec<(&'static str, String)>);

pub(crate) fn arguments(compiled: &toolwire::Compiled, decoded: &Decoded) -> Arguments {
    let repairs =
        decoded.repairs().iter().map(|repair| (repair.code().as_str(), repair.path().to_owned()));
    (compiled.with_plain_integers(decoded).to_string(), repairs.collect())
}

/// What a schema was compiled from.
struct Origin(Input, Py<Target>, Options);

type OriginArguments<'a> = (&'a [u8], &'a Py<Target>, &'a Py<PyAny>);

impl Origin {
    fn compile<T: Send>(
        &self,
        py: Python<'_>,
        compile: fn(
            &toolwire::Schema,
            &toolwire::Target,
            &toolwire::Options,
        ) -> Result<T, toolwire::Error>,
    ) -> Outcome<T> {
        let Self(schema, target, options) = self;
        sized(py, schema.len(), || {
            Ok(compile(&schema.read(options)?.schema()?, &target.get().target, &options.0)?)
        })
    }

    fn arguments(&self) -> OriginArguments<'_> {
        (self.0.bytes(), &self.1, &self.2.1)
    }
}

#[pyclass(frozen, module = "toolwire._core")]
pub(crate) struct Compiled(toolwire::Compiled, Origin);

#[pymethods]
impl Compiled {
    #[new]
    fn new(schema: &Bound<'_, PyAny>, target: Py<Target>, options: Options) -> PyResult<Self> {
        let origin = Origin(Input::new(schema)?, target, options);
        Ok(Self(origin.compile(schema.py(), toolwire::Schema::compile_with)?, origin))
    }

    fn __getnewargs__(&self) -> OriginArguments<'_> {
        self.1.arguments()
    }

    fn schema(&self) -> String {
        self.0.schema().to_string()
    }

    fn is_strict(&self) -> bool {
        self.0.is_strict()
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        load_row(py, &self.0.report())
    }

    fn decode(&self, py: Python<'_>, text: &str) -> Outcome<Arguments> {
        sized(py, text.len(), || Ok(arguments(&self.0, &self.0.decode(text)?)))
    }

    fn encode(&self, py: Python<'_>, json: &str) -> Outcome<String> {
        sized(py, json.len(), || Ok(self.0.encode(json)?.to_string()))
    }

    fn partial(&self) -> Partial {
        Partial::new(&self.0)
    }
}

#[pyclass(frozen, module = "toolwire._core")]
pub(crate) struct Output(toolwire::Output, Origin);

#[pymethods]
impl Output {
    #[new]
    fn new(schema: &Bound<'_, PyAny>, target: Py<Target>, options: Options) -> PyResult<Self> {
        let origin = Origin(Input::new(schema)?, target, options);
        Ok(Self(origin.compile(schema.py(), toolwire::Schema::output_with)?, origin))
    }

    fn __getnewargs__(&self) -> OriginArguments<'_> {
        self.1.arguments()
    }

    fn fields(&self) -> String {
        self.0.fields(self.1.1.get().api).to_string()
    }

    fn prompt(&self) -> Option<String> {
        self.0.prompt()
    }

    fn decode(&self, py: Python<'_>, text: &str) -> Outcome<String> {
        sized(py, text.len(), || Ok(arguments(self.0.compiled(), &self.0.decode(text)?).0))
    }

    fn decode_response(&self, py: Python<'_>, response: &Response) -> Outcome<String> {
        sized(py, response.0.text().len(), || {
            Ok(arguments(self.0.compiled(), &self.0.decode_response(&response.0)?).0)
        })
    }

    fn partial(&self) -> Partial {
        Partial::new(self.0.compiled())
    }
}

#[pyclass]
pub(crate) struct Partial {
    compiled: toolwire::Compiled,
    /// `None` once it is finished.
    decoder: Option<PartialDecoder>,
}

impl Partial {
    pub(crate) fn new(compiled: &toolwire::Compiled) -> Self {
        Self { compiled: compiled.clone(), decoder: Some(compiled.partial()) }
    }
}

#[pymethods]
impl Partial {
    fn push(&mut self, piece: &str) -> PyResult<()> {
        self.decoder.as_mut().ok_or_else(finished).map(|decoder| decoder.push(piece))
    }

    fn value(&self) -> PyResult<Option<String>> {
        Ok(self.decoder.as_ref().ok_or_else(finished)?.value().map(ToString::to_string))
    }

    fn finish(&mut self) -> PyResult<String> {
        let decoded = self.decoder.take().ok_or_else(finished)?.finish().map_err(Failure::from)?;
        Ok(arguments(&self.compiled, &decoded).0)
    }
}

pub(crate) fn finished() -> PyErr {
    PyRuntimeError::new_err("the stream has been finished")
}

/// The schema as it is understood, for a tool that is put together in Python.
#[pyfunction]
pub(crate) fn mended(schema: &Bound<'_, PyAny>, options: Options) -> PyResult<String> {
    let source = Input::new(schema)?.read(&options)?;
    let (mended, _) = source.schema().and_then(|schema| schema.mended()).map_err(Failure::from)?;
    Ok(mended.to_string())
}

//! One schema: a tool's parameters, or a structured output.

use pyo3::prelude::*;
use toolwire::Decoded;

use crate::errors::{Failure, Outcome};
use crate::input::Input;
use crate::load::load_row;
use crate::responses::Response;
use crate::settings::{Options, Target};
use crate::sized;

/// Decoded arguments as JSON text, and each repair's code and path.
pub(crate) type Arguments = (String, Vec<(&'static str, String)>);

pub(crate) fn arguments(decoded: &Decoded) -> Arguments {
    let repairs =
        decoded.repairs().iter().map(|repair| (repair.code().as_str(), repair.path().to_owned()));
    (decoded.value().to_string(), repairs.collect())
}

#[pyclass(frozen)]
pub(crate) struct Compiled(toolwire::Compiled);

#[pymethods]
impl Compiled {
    #[new]
    fn new(
        py: Python<'_>,
        schema: &Bound<'_, PyAny>,
        target: &Target,
        options: Options,
    ) -> PyResult<Self> {
        let schema = Input::new(schema)?;
        Ok(sized(py, schema.len(), || {
            let schema = schema.read(&options)?.schema()?;
            Outcome::Ok(Self(schema.compile_with(&target.target, &options.0)?))
        })?)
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
        sized(py, text.len(), || Ok(arguments(&self.0.decode(text)?)))
    }

    fn encode(&self, py: Python<'_>, json: &str) -> Outcome<String> {
        sized(py, json.len(), || Ok(self.0.encode(json)?.to_string()))
    }
}

#[pyclass(frozen)]
pub(crate) struct Output {
    output: toolwire::Output,
    api: toolwire::Api,
}

#[pymethods]
impl Output {
    #[new]
    fn new(
        py: Python<'_>,
        schema: &Bound<'_, PyAny>,
        target: &Target,
        options: Options,
    ) -> PyResult<Self> {
        let schema = Input::new(schema)?;
        Ok(sized(py, schema.len(), || {
            let output =
                schema.read(&options)?.schema()?.output_with(&target.target, &options.0)?;
            Outcome::Ok(Self { output, api: target.api })
        })?)
    }

    fn fields(&self) -> String {
        self.output.fields(self.api).to_string()
    }

    fn prompt(&self) -> Option<String> {
        self.output.prompt()
    }

    fn decode(&self, py: Python<'_>, text: &str) -> Outcome<String> {
        sized(py, text.len(), || Ok(self.output.decode(text)?.value().to_string()))
    }

    fn decode_response(&self, py: Python<'_>, response: &Response) -> Outcome<String> {
        sized(py, response.0.text().len(), || {
            Ok(self.output.decode_response(&response.0)?.value().to_string())
        })
    }
}

/// The schema as it is understood, for a tool that is put together in Python.
#[pyfunction]
pub(crate) fn mended(schema: &Bound<'_, PyAny>, options: Options) -> PyResult<String> {
    let source = Input::new(schema)?.read(&options)?;
    let (mended, _) = source.schema().and_then(|schema| schema.mended()).map_err(Failure::from)?;
    Ok(mended.to_string())
}

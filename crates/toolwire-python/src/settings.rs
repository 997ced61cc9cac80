//! Targets and options.

use pyo3::prelude::*;
use toolwire::{Api, Json};

use crate::dump::dump_received;
use crate::errors::{Failure, Outcome};

#[pyclass(frozen, module = "toolwire._core")]
pub(crate) struct Target {
    pub(crate) target: toolwire::Target,
    pub(crate) api: Api,
    /// Whether it came from a file, and the model that it is for.
    origin: (bool, Option<String>),
}

#[pymethods]
impl Target {
    #[new]
    fn new(
        name: &str,
        file: Option<&[u8]>,
        api: Option<&str>,
        model: Option<&str>,
    ) -> Outcome<Self> {
        let target = file.map_or_else(|| toolwire::Target::named(name), toolwire::Target::parse)?;
        let target = model.map_or_else(|| target.clone(), |model| target.with_model(model));
        Ok(Self {
            api: api.map_or(Ok(target.api()), str::parse)?,
            target,
            origin: (file.is_some(), model.map(str::to_owned)),
        })
    }

    fn __getnewargs__(&self) -> (&str, Option<&[u8]>, &str, Option<&str>) {
        let file = self.origin.0.then(|| self.target.file().as_bytes());
        (self.target.name(), file, self.api(), self.model())
    }

    #[getter]
    fn model(&self) -> Option<&str> {
        self.origin.1.as_deref()
    }

    #[getter]
    fn api(&self) -> &'static str {
        self.api.as_str()
    }

    #[staticmethod]
    fn names() -> Vec<String> {
        toolwire::Target::all().map(|target| target.name().to_owned()).collect()
    }
}

#[pyfunction]
pub(crate) fn target_for(model: &str, provider: Option<&str>) -> Outcome<String> {
    Ok(toolwire::adapters::choose_target(provider, model)?.0.name().to_owned())
}

/// From a `toolwire.Options` or `None`, which it also keeps.
pub(crate) struct Options(pub(crate) toolwire::Options, pub(crate) Py<PyAny>);

impl FromPyObject<'_, '_> for Options {
    type Error = PyErr;

    fn extract(options: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let given = options.to_owned().unbind();
        if options.is_none() {
            return Ok(Self(toolwire::Options::new(), given));
        }
        let json = dump_received(&options)?.get().parse::<Json>();
        Ok(Self(
            json.and_then(|json| toolwire::Options::try_from(&json)).map_err(Failure::from)?,
            given,
        ))
    }
}

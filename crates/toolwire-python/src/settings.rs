//! Targets and options.

use pyo3::prelude::*;
use toolwire::{Api, Json};

use crate::dump::dump_received;
use crate::errors::{Failure, Outcome};

#[pyclass(frozen)]
pub(crate) struct Target {
    pub(crate) target: toolwire::Target,
    pub(crate) api: Api,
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
        Ok(Self { api: api.map_or(Ok(target.api()), str::parse)?, target })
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

/// From a `toolwire.Options`, or `None`.
pub(crate) struct Options(pub(crate) toolwire::Options);

impl FromPyObject<'_, '_> for Options {
    type Error = PyErr;

    fn extract(options: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if options.is_none() {
            return Ok(Self(toolwire::Options::new()));
        }
        let json = dump_received(&options)?.get().parse::<Json>();
        Ok(Self(json.and_then(|json| toolwire::Options::try_from(&json)).map_err(Failure::from)?))
    }
}

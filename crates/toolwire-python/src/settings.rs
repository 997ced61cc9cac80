//! Targets and options.

use std::collections::HashMap;

use pyo3::prelude::*;
use toolwire::{Api, Refs};

use crate::errors::Outcome;

#[pyclass(frozen)]
pub(crate) struct Target {
    pub(crate) target: toolwire::Target,
    pub(crate) api: Api,
}

#[pymethods]
impl Target {
    #[new]
    fn new(name: &str, file: Option<&[u8]>, api: Option<&str>) -> Outcome<Self> {
        let target = file.map_or_else(|| toolwire::Target::named(name), toolwire::Target::parse)?;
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
pub(crate) fn target_for(model: &str) -> String {
    toolwire::Target::for_model(model).name().to_owned()
}

/// From a `toolwire.Options`, or `None`.
pub(crate) struct Options(pub(crate) toolwire::Options);

/// The attributes of `toolwire.Options`.
#[derive(FromPyObject)]
struct Choices {
    repair: bool,
    validate: bool,
    check_formats: bool,
    keep_default_null: bool,
    inline_refs: Option<bool>,
    client_prefix: String,
    limits: HashMap<String, usize>,
}

impl FromPyObject<'_, '_> for Options {
    type Error = PyErr;

    fn extract(options: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if options.is_none() {
            return Ok(Self(toolwire::Options::new()));
        }
        Ok(Self::new(options.extract()?)?)
    }
}

impl Options {
    fn new(choices: Choices) -> Outcome<Self> {
        let mut options = toolwire::Options::new()
            .repair(choices.repair)
            .validate(choices.validate)
            .check_formats(choices.check_formats)
            .keep_default_null(choices.keep_default_null)
            .client_prefix(&choices.client_prefix);
        if let Some(inlines) = choices.inline_refs {
            options = options.refs(if inlines { Refs::Inline } else { Refs::Keep });
        }
        for (name, value) in choices.limits {
            options = options.limit(name.parse()?, value);
        }
        Ok(Self(options))
    }
}

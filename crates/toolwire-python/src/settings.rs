//! Targets and options.

use std::collections::HashMap;

use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use toolwire::{Api, Refs, Source, Syntax};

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

#[pyclass(frozen)]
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

#[pymethods]
impl Options {
    #[new]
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

/// What `dump` made, or the bytes of a text in any syntax.
#[derive(FromPyObject)]
pub(crate) enum Input {
    Json(PyBackedStr),
    Text(PyBackedBytes),
}

impl Input {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Json(json) => json.len(),
            Self::Text(text) => text.len(),
        }
    }

    pub(crate) fn read(&self, options: &Options) -> Outcome<Source> {
        Ok(match self {
            Self::Json(json) => Source::parse_with(json, Some(Syntax::Json), &options.0),
            Self::Text(text) => Source::parse_with(text, None, &options.0),
        }?)
    }
}

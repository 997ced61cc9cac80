//! Targets and options.

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use toolwire::adapters::{choose_target, explanation};
use toolwire::{Api, Json, Options, Source, Target};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{Failure, Outcome, from_json, to_json};

/// What `js/src/settings.ts` writes.
#[derive(Deserialize)]
struct Written<'a> {
    target: Choice,
    api: Option<String>,
    #[serde(borrow)]
    options: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Choice {
    name: Option<String>,
    file: Option<String>,
    model: Option<String>,
    provider: Option<String>,
}

impl Choice {
    pub(crate) fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    pub(crate) fn target(&self) -> Outcome<Target> {
        let model = self.model.as_deref();
        let named = match (&self.file, &self.name, model.or(self.provider.as_deref())) {
            (Some(file), ..) => Target::parse(file)?,
            (_, Some(name), _) => Target::named(name)?,
            (.., Some(_)) => choose_target(self.provider.as_deref(), model.unwrap_or_default())?.0,
            _ => {
                return Err(Failure::options(
                    "a target needs a name, a file, a model or a provider",
                ));
            }
        };
        Ok(model.map_or_else(|| named.clone(), |model| named.with_model(model)))
    }
}

pub(crate) struct Settings {
    pub(crate) target: Target,
    pub(crate) api: Api,
    pub(crate) options: Options,
}

impl Settings {
    pub(crate) fn read(text: &str) -> Outcome<Self> {
        let Written { target, api, options } = from_json(text)?;
        let target = target.target()?;
        let api = api.map_or(Ok(target.api()), |name| name.parse())?;
        Ok(Self { target, api, options: read_options(options.get())? })
    }

    pub(crate) fn source(&self, text: &str) -> Outcome<Source> {
        Ok(Source::parse_with(text, None, &self.options)?)
    }
}

pub(crate) fn read_options(text: &str) -> Outcome<Options> {
    Ok(Options::try_from(&text.parse::<Json>()?)?)
}

#[wasm_bindgen]
pub fn targets() -> String {
    let row = |target: Target| json!({"name": target.name(), "summary": target.summary(), "api": target.api().as_str()});
    to_json(&Target::all().map(row).collect::<Vec<_>>())
}

#[wasm_bindgen]
pub fn explain(code: &str) -> Option<String> {
    explanation(code).map(str::to_owned)
}

//! Mending and converting a history.

use serde::Deserialize;
use toolwire::{Api, CompiledTools, History, Json};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::responses::list;
use crate::settings::Choice;
use crate::tools::Tools;
use crate::{Outcome, from_json, to_json};

/// What `js/src/history.ts` writes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Settings {
    target: Choice,
    api: String,
    from_api: Option<String>,
    model: Option<String>,
}

#[wasm_bindgen]
pub fn mend_history(messages: &str, settings: &str) -> Outcome<String> {
    mend(messages, settings, None)
}

/// wasm-bindgen has no optional references, so the form with tools is a function of its own.
#[wasm_bindgen]
pub fn mend_history_with(tools: &Tools, messages: &str, settings: &str) -> Outcome<String> {
    mend(messages, settings, Some(&tools.compiled))
}

fn mend(messages: &str, settings: &str, tools: Option<&CompiledTools>) -> Outcome<String> {
    let settings: Settings = from_json(settings)?;
    let model = settings.model.as_deref().or(settings.target.model()).unwrap_or_default();
    let api: Api = settings.api.parse()?;
    let mut history = History::new(api, &settings.target.target()?.with_model(model)).model(model);
    if let Some(name) = &settings.from_api {
        history = history.from_api(name.parse()?);
    }
    if let Some(tools) = tools {
        history = history.tools(tools);
    }
    let mended = history.mend(messages.parse::<Json>()?.items())?;
    let (messages, changes) = (list(mended.messages()), to_json(&mended.changes()));
    let (system, left_out) = (to_json(&mended.system()), to_json(&mended.left_out()));
    Ok(format!(
        r#"{{"messages":{messages},"changes":{changes},"system":{system},"leftOut":{left_out}}}"#
    ))
}

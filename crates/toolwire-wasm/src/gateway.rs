//! Drivers, for `fetch`.

use serde::Deserialize;
use serde_json::value::RawValue;
use toolwire::Step;
use toolwire::adapters::choose_target;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::settings::{Choice, read_options};
use crate::{Outcome, from_json, to_json};

/// What `js/src/fetch.ts` writes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings<'a> {
    target: Option<Choice>,
    provider: Option<String>,
    upstream_api: Option<String>,
    upstream_model: Option<String>,
    max_output_tokens: Option<usize>,
    thinking: Option<bool>,
    retries: Option<usize>,
    text_calls: Option<bool>,
    prompt_tools: Option<bool>,
    streamed_tools: Option<Vec<String>>,
    max_tools: Option<usize>,
    kept_tools: Option<Vec<String>>,
    max_held_bytes: Option<usize>,
    #[serde(borrow)]
    options: &'a RawValue,
}

#[wasm_bindgen]
pub struct Gateway(toolwire::Gateway);

#[wasm_bindgen]
impl Gateway {
    #[wasm_bindgen(constructor)]
    pub fn new(settings: &str) -> Outcome<Self> {
        let settings: Settings<'_> = from_json(settings)?;
        choose_target(settings.provider.as_deref(), "")?;
        let mut gateway = toolwire::Gateway::new()
            .host(settings.provider.as_deref().unwrap_or_default())
            .options(&read_options(settings.options.get())?)
            .retries(settings.retries.unwrap_or_default())
            .text_calls(settings.text_calls.unwrap_or_default())
            .prompt_tools(settings.prompt_tools.unwrap_or_default())
            .kept_tools(settings.kept_tools.unwrap_or_default())
            .thinking(settings.thinking.unwrap_or(true))
            .streamed_tools(settings.streamed_tools.unwrap_or_default());
        if let Some(api) = settings.upstream_api {
            gateway = gateway.upstream_api(api.parse()?)?;
        }
        if let Some(model) = settings.upstream_model {
            gateway = gateway.upstream_model(&model);
        }
        if let Some(count) = settings.max_tools {
            gateway = gateway.max_tools(count);
        }
        if let Some(tokens) = settings.max_output_tokens {
            gateway = gateway.max_output_tokens(tokens);
        }
        if let Some(bytes) = settings.max_held_bytes {
            gateway = gateway.max_held_bytes(bytes);
        }
        if let Some(choice) = settings.target {
            gateway = gateway.target(&choice.target()?);
        }
        Ok(Self(gateway))
    }

    pub fn rewrites(&self, path: &str) -> bool {
        self.0.rewrites(path)
    }

    /// Headers cross as JSON: a list of names with their values.
    pub fn drive(&self, origin: &str, path: &str, headers: &str, body: &[u8]) -> Outcome<Driver> {
        Ok(Driver { driver: self.0.drive(origin, path, from_json(headers)?, body), body: None })
    }
}

#[wasm_bindgen]
pub struct Driver {
    driver: toolwire::Driver,
    body: Option<Vec<u8>>,
}

#[wasm_bindgen]
impl Driver {
    /// The next step as JSON: its kind, status, path and headers. Its bytes are for [`Self::take_body`].
    pub fn step(&mut self) -> String {
        let (no_path, no_headers) = (String::new(), Vec::new());
        let (step, body) = match self.driver.step() {
            Step::Send { path, headers, body } => (("send", 0, path, headers), body),
            Step::Read => (("read", 0, no_path, no_headers), None),
            Step::Pass => (("pass", 0, no_path, no_headers), None),
            Step::Respond { status, headers, body } => {
                (("respond", status, no_path, headers), Some(body))
            }
            Step::Begin { status, headers } => (("begin", status, no_path, headers), None),
            Step::Emit(bytes) => (("emit", 0, no_path, no_headers), Some(bytes)),
            Step::Done => (("done", 0, no_path, no_headers), None),
        };
        self.body = body;
        to_json(&step)
    }

    pub fn take_body(&mut self) -> Option<Vec<u8>> {
        self.body.take()
    }

    pub fn answered(&mut self, status: u16, headers: &str) -> Outcome<()> {
        self.driver.answered(status, from_json(headers)?);
        Ok(())
    }

    pub fn received(&mut self, bytes: &[u8]) {
        self.driver.received(bytes);
    }

    pub fn ended(&mut self) {
        self.driver.ended();
    }

    pub fn fall_back(&mut self) -> bool {
        self.driver.fall_back()
    }

    /// The report as one line and as data, and whether it tells of something that went wrong.
    pub fn report(&self) -> String {
        let (report, problem) = (self.driver.report(), self.driver.problem());
        let line = problem.map_or_else(|| report.to_string(), |own| format!("{report}; {own}"));
        to_json(&(line, &report, problem.is_some() || report.errors().next().is_some()))
    }
}

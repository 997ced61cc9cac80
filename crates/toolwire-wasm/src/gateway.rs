//! Exchanges, for `fetch`.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;
use toolwire::adapters::{BODY_HEADERS, choose_target, signature_refusal};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::settings::{Choice, read_options};
use crate::{Outcome, from_json, to_json};

/// What `js/src/fetch.ts` writes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings<'a> {
    target: Option<Choice>,
    provider: Option<String>,
    retries: Option<usize>,
    text_calls: Option<bool>,
    prompt_tools: Option<bool>,
    max_held_bytes: Option<usize>,
    #[serde(borrow)]
    options: &'a RawValue,
}

#[wasm_bindgen]
pub struct Gateway {
    gateway: toolwire::Gateway,
    provider: Option<String>,
}

#[wasm_bindgen]
impl Gateway {
    #[wasm_bindgen(constructor)]
    pub fn new(settings: &str) -> Outcome<Self> {
        let settings: Settings<'_> = from_json(settings)?;
        choose_target(settings.provider.as_deref(), "")?;
        let mut gateway = toolwire::Gateway::new()
            .options(&read_options(settings.options.get())?)
            .retries(settings.retries.unwrap_or_default())
            .text_calls(settings.text_calls.unwrap_or_default())
            .prompt_tools(settings.prompt_tools.unwrap_or_default());
        gateway =
            settings.max_held_bytes.into_iter().fold(gateway, toolwire::Gateway::max_held_bytes);
        if let Some(choice) = settings.target {
            gateway = gateway.target(&choice.target()?);
        }
        Ok(Self { gateway, provider: settings.provider })
    }

    pub fn body_headers() -> Vec<String> {
        BODY_HEADERS.map(str::to_owned).to_vec()
    }

    pub fn rewrites(&self, path: &str) -> bool {
        self.gateway.rewrites(path)
    }

    /// The body of a 400, for a request that cannot be rewritten.
    pub fn refusal(&self, path: &str, authorization: &str) -> Option<Vec<u8>> {
        signature_refusal(authorization, path)
            .map(|cause| self.gateway.error_body(path, 400, cause))
    }

    pub fn exchange(&self, url: &str, path: &str, body: &[u8]) -> Exchange {
        let gateway = self.gateway.clone().host(self.provider.as_deref().unwrap_or(url));
        let (exchange, sent) = gateway.exchange(path, body);
        Exchange { exchange, request: if let Cow::Owned(sent) = sent { Some(sent) } else { None } }
    }
}

#[wasm_bindgen]
pub struct Exchange {
    exchange: toolwire::Exchange,
    request: Option<Vec<u8>>,
}

#[wasm_bindgen]
impl Exchange {
    /// The body to send next: at first the rewritten one, and after `finish` that of a retry.
    pub fn take_request(&mut self) -> Option<Vec<u8>> {
        self.request.take()
    }

    pub fn rewrites_answer(&self) -> bool {
        self.exchange.rewrites_answer()
    }

    pub fn rewrites_stream(&self) -> bool {
        self.exchange.rewrites_stream()
    }

    pub fn push(&mut self, bytes: &[u8]) -> Outcome<Vec<u8>> {
        Ok(self.exchange.push(bytes)?)
    }

    pub fn finish(&mut self) -> Outcome<Vec<u8>> {
        let ending = self.exchange.finish()?;
        self.request = ending.retry().map(Vec::from);
        Ok(ending.bytes().to_vec())
    }

    pub fn give_up(&mut self) -> Option<Vec<u8>> {
        self.exchange.give_up()
    }

    pub fn fail(&mut self, status: u16, message: &str) -> Vec<u8> {
        self.exchange.fail(status, message)
    }

    /// The report as one line, and as data.
    pub fn report(&self) -> String {
        let report = self.exchange.report();
        to_json(&(report.to_string(), &report))
    }
}

//! One schema: a tool's parameters, or a structured output.

use serde_json::json;
use toolwire::adapters::{decode_even_if_invalid, whole_answer};
use toolwire::{Api, Compiled, Decoded, Output, PartialDecoder, Response, Source};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::settings::{Settings, read_options};
use crate::{Outcome, to_json};

#[wasm_bindgen]
pub struct Schema {
    compiled: Compiled,
    output: Option<(Output, Api)>,
}

#[wasm_bindgen]
impl Schema {
    #[wasm_bindgen(constructor)]
    pub fn new(source: &str, settings: &str, is_output: bool) -> Outcome<Self> {
        let settings = Settings::read(settings)?;
        let (schema, Settings { target, api, options }) =
            (settings.source(source)?.schema()?, settings);
        if !is_output {
            return Ok(Self { compiled: schema.compile_with(&target, &options)?, output: None });
        }
        let output = schema.output_with(&target, &options)?;
        Ok(Self { compiled: output.compiled().clone(), output: Some((output, api)) })
    }

    pub fn schema(&self) -> String {
        self.compiled.schema().to_string()
    }

    pub fn is_strict(&self) -> bool {
        self.compiled.is_strict()
    }

    pub fn changes(&self) -> String {
        to_json(&self.compiled.report())
    }

    pub fn fields(&self) -> Option<String> {
        self.output.as_ref().map(|(output, api)| output.fields(*api).to_string())
    }

    pub fn prompt(&self) -> Option<String> {
        self.output.as_ref()?.0.prompt()
    }

    /// With `takes_invalid` it also gives a value that fails only the constraints on strings.
    pub fn decode(&self, text: &str, takes_invalid: bool) -> Outcome<String> {
        let decode = if takes_invalid { decode_even_if_invalid } else { Compiled::decode };
        Ok(decode(&self.compiled, text)?.value().to_string())
    }

    /// The text of the output in a response.
    pub fn answer_in(&self, body: &[u8]) -> Outcome<Option<String>> {
        let Some((_, api)) = &self.output else { return Ok(None) };
        Ok(Some(whole_answer(&Response::parse(*api, body)?)?.to_owned()))
    }

    pub fn encode(&self, json: &str) -> Outcome<String> {
        Ok(self.compiled.encode(json)?.to_string())
    }

    pub fn partial(&self) -> Partial {
        Partial(self.compiled.partial())
    }
}

#[wasm_bindgen]
pub struct Partial(pub(crate) PartialDecoder);

#[wasm_bindgen]
impl Partial {
    pub fn push(&mut self, piece: &str) {
        self.0.push(piece);
    }

    pub fn value(&self) -> Option<String> {
        self.0.value().map(ToString::to_string)
    }
}

/// A schema in any syntax as JSON, for a tool that is put together in JavaScript.
#[wasm_bindgen]
pub fn as_json_schema(source: &str, options: &str) -> Outcome<String> {
    let schema = Source::parse_with(source, None, &read_options(options)?)?.schema()?;
    Ok(schema.mended()?.0.to_string())
}

/// A call as `{"name", "arguments", "repairs"}`.
pub(crate) fn call_row(name: &str, decoded: &Decoded) -> String {
    let (name, value, repairs) = (json!(name), decoded.value(), to_json(&decoded.repairs()));
    format!(r#"{{"name":{name},"arguments":{value},"repairs":{repairs}}}"#)
}

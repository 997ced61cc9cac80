//! The library's types for `js/src`, which wraps them in the public API.
//!
//! Values cross as JSON text, so that no digits are lost and keys keep their order. An error is
//! thrown as JSON text too.

#![allow(unreachable_pub, reason = "wasm-bindgen exports only what is `pub`")]

mod gateway;
mod history;
mod responses;
mod schemas;
mod settings;
mod tools;

use serde::{Deserialize, Serialize};
use serde_json::json;
use toolwire::adapters::ErrorRow;
use wasm_bindgen::JsValue;

/// Lets `?` cross from the library into JavaScript.
pub struct Failure(String);

type Outcome<T> = Result<T, Failure>;

impl Failure {
    fn options(message: impl ToString) -> Self {
        Self(json!({"code": "invalid-options", "message": message.to_string()}).to_string())
    }
}

/// The fields of a `ToolwireError`.
#[derive(Serialize)]
struct Thrown<'a> {
    #[serde(flatten)]
    row: ErrorRow<'a>,
    line: Option<usize>,
    column: Option<usize>,
}

impl<'a> Thrown<'a> {
    fn of(error: &'a toolwire::Error) -> Self {
        Self { row: ErrorRow::Exception(error), line: error.line(), column: error.column() }
    }
}

impl From<toolwire::Error> for Failure {
    fn from(error: toolwire::Error) -> Self {
        Self(to_json(&Thrown::of(&error)))
    }
}

impl From<Failure> for JsValue {
    fn from(Failure(row): Failure) -> Self {
        row.into()
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> Outcome<T> {
    serde_json::from_str(text).map_err(Failure::options)
}

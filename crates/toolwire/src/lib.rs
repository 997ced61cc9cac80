//! Write a tool once, and every model can call it.
//!
//! Each LLM provider takes its own subset of JSON Schema. toolwire compiles a schema into what a
//! [`Target`] takes, remembers each step, turns the model's answer back into the shape that the
//! author declared, and validates it against what the author wrote.
//!
//! ```
//! use toolwire::{Schema, Target};
//!
//! // OpenAI's strict mode has no maps and no optional properties.
//! let schema = Schema::parse(r#"{
//!     "type": "object",
//!     "properties": {
//!         "labels": {"type": "object", "additionalProperties": {"type": "string"}},
//!         "limit": {"type": "integer", "maximum": 50}
//!     },
//!     "required": ["labels"]
//! }"#)?;
//! let compiled = schema.compile(&Target::named("openai-strict")?)?;
//! println!("{:#}", compiled.schema()); // send this to the provider
//!
//! let decoded = compiled.decode(r#"{"labels": [{"key": "team", "value": "core"}], "limit": null}"#)?;
//! assert_eq!(decoded.value().to_string(), r#"{"labels":{"team":"core"}}"#);
//!
//! let error = compiled.decode(r#"{"labels": [], "limit": 80}"#).unwrap_err();
//! assert_eq!(error.to_string(), "/limit: expected at most 50, got 80");
//! # Ok::<(), toolwire::Error>(())
//! ```
//!
//! | To compile | Start from | And get |
//! |---|---|---|
//! | one tool's parameters | [`Schema::compile`] | [`Compiled`] |
//! | a structured output | [`Schema::output`] | [`Output`] |
//! | a request's tools, in an API's envelope | [`Tools::compile`] | [`CompiledTools`] |
//! | tools with handlers | [`Toolbox::builder`] | [`Toolbox`] |
//!
//! [`Response`] reads a provider's calls, [`Turn`] runs them, and [`Reply`] writes their results.
//!
//! The library opens no file or socket, and never fetches a `$ref`.
//!
//! # Features
//!
//! - `yaml`: read sources written in YAML.
//! - `openapi`: turn OpenAPI documents into tools, and their calls into HTTP requests.
//! - `schemars`: take a tool's parameters from a Rust type. It turns on `serde_json`'s
//!   `preserve_order`.
//! - `tokio`: run a turn's calls on tokio.
//! - `preserve_order`: keep key order in [`Json::to_value`]. It turns on the feature of that name
//!   in `serde_json`, for every crate in the build.

// The way there.
#[cfg(feature = "openapi")]
mod openapi;
mod source;

mod schema;

mod shape;

mod lower;

mod emit;

mod api;

// The way back.
mod codec;
mod decode;
mod partial;
mod repair;
mod response;
mod validate;

// Running a call, and answering it.
mod reply;
mod result;
mod toolbox;

// What would go wrong without it.
mod check;

// What both read.
mod describe;
mod json;
mod limits;
mod plan;
mod target;
mod util;

// What users hold.
mod compile;
mod error;
mod options;
mod problem;
mod report;

pub use api::{Api, ToolChoice};
pub use check::{Finding, Rule, Severity};
pub use compile::{Compiled, CompiledTool, CompiledTools, Decoded, Output, Schema, Tools};
pub use error::{Error, ErrorCode};
pub use json::Json;
pub use limits::Limit;
#[cfg(feature = "openapi")]
pub use openapi::{Endpoint, HttpRequest, OpenApi, Operation};
pub use options::{Options, Refs};
pub use partial::{Partial, PartialDecoder};
pub use problem::Problem;
pub use repair::{Repair, RepairCode};
pub use reply::Reply;
pub use report::{Change, ChangeCode};
pub use response::{Call, Delta, Response, ResponseStream, Stop};
pub use result::{Status, ToolResult};
pub use source::{Source, Syntax, decode_text};
pub use target::Target;
pub use toolbox::{
    Cancellation, IntoToolResult, Invocation, PendingCall, Permission, Tool, ToolError, Toolbox,
    ToolboxBuilder, Turn,
};

/// The manual's Rust examples run as tests.
#[cfg(all(doctest, feature = "openapi", feature = "schemars"))]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/repair.md")]
#[doc = include_str!("../../../docs/running.md")]
#[doc = include_str!("../../../docs/openapi.md")]
#[doc = include_str!("../../../docs/check.md")]
struct Manual;

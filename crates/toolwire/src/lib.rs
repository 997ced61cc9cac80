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
//! A [`Gateway`] does all of it for a whole request and its answer, for a client that knows nothing
//! of toolwire, and [`History`] mends a conversation that moves to another provider.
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

// Each module imports only from those above it, which a test checks. So these lines are not sorted.

// What every stage uses.
mod util;

mod limits;

mod diagnostics;

mod json;

mod options;

// What a schema means, what a tool answers, and how each API writes both.
mod schema;

mod result;

mod conversation;

mod api;

// Compiling: from the source's text to the schema that a target takes.
mod source;

mod targets;

mod lower;

// Decoding: from the model's answer to a value that the source schema admits.
mod decode;

// The public layers, built on all of the above.
mod check;

mod facade;

mod run;

mod text_calls;

mod search;

mod exchange;

mod probe;

#[doc(hidden)]
pub mod adapters;

pub use api::{Api, Delta, Response, ResponseStream, ToolChoice};
pub use check::{Finding, Rule, Severity};
pub use conversation::{Call, Stop, Usage};
pub use decode::Partial;
pub use diagnostics::{Change, ChangeCode, Error, ErrorCode, Problem, Repair, RepairCode};
pub use exchange::{
    Driver, Ending, Exchange, Fate, Gateway, Headers, History, Mended, Outcome, Report, Step,
};
pub use facade::{Compiled, CompiledTool, CompiledTools, Decoded, Output, PartialDecoder};
pub use json::Json;
pub use limits::Limit;
pub use options::{Options, Refs};
pub use result::{Status, ToolResult};
pub use run::{
    Cancellation, IntoToolResult, Invocation, PendingCall, Permission, Reply, Tool, ToolError,
    Toolbox, ToolboxBuilder, Turn,
};
#[cfg(feature = "openapi")]
pub use source::openapi::{Endpoint, HttpRequest, OpenApi, Operation};
pub use source::{Schema, Source, Syntax, Tools, decode_text};
pub use targets::Target;

/// The manual's Rust examples run as tests.
#[cfg(all(doctest, feature = "openapi", feature = "schemars"))]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/repair.md")]
#[doc = include_str!("../../../docs/running.md")]
#[doc = include_str!("../../../docs/openapi.md")]
#[doc = include_str!("../../../docs/check.md")]
struct Manual;

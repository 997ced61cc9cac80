//! The public face of the pipeline: one schema, structured output, and sets of tools.

mod compiled;
mod output;
mod request;
mod schema;
mod tool;
mod tools;

pub use compiled::{Compiled, Decoded};
pub use output::Output;
pub use request::CompiledTools;
pub use schema::Schema;
pub use tool::CompiledTool;
pub use tools::Tools;
#[cfg(feature = "openapi")]
pub(crate) use tools::unknown_tool;

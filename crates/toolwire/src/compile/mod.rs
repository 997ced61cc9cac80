//! The public face of the pipeline: one schema, structured output, and sets of tools.

mod compiled;
mod output;
mod schema;
mod tool;
mod tools;

pub use compiled::{Compiled, Decoded};
pub use output::Output;
pub use schema::Schema;
pub use tool::CompiledTool;
pub use tools::{CompiledTools, Tools};

//! The public types that tie the stages together: a compiled schema, a structured output, and the
//! compiled tools of a request.

mod compiled;
mod compiled_tool;
mod compiled_tools;
mod compiler;
mod descriptions;
mod directory;
mod logged;
mod names;
mod outline;
mod output;
mod partial;
mod schema;
mod tools;

pub use compiled::{Compiled, Decoded};
pub use compiled_tool::CompiledTool;
pub use compiled_tools::CompiledTools;
pub(crate) use compiler::{Compiler, Earlier, too_many};
pub use logged::{Logged, LoggedError};
pub use output::Output;
pub use partial::PartialDecoder;

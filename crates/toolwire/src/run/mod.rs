//! Running a model's calls: tools with handlers, one turn's calls, and the reply to them.

mod blocking;
mod handler;
#[cfg(feature = "tokio")]
mod on_tokio;
mod tool;
mod toolbox;
mod turn;

pub use crate::reply::Reply;
pub use handler::{Cancellation, IntoToolResult, Invocation, ToolError};
pub use tool::Tool;
pub use toolbox::{Toolbox, ToolboxBuilder};
pub use turn::{PendingCall, Permission, Turn};

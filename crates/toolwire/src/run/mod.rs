//! Running a model's calls: tools with handlers, one turn's calls, and the reply to them.

mod blocking;
mod handler;
#[cfg(feature = "tokio")]
mod on_tokio;
mod permission;
mod reply;
mod tool;
mod toolbox;
mod turn;

pub use handler::{Cancellation, IntoToolResult, Invocation, ToolError};
pub use permission::Permission;
pub use reply::Reply;
pub use tool::Tool;
pub use toolbox::{Toolbox, ToolboxBuilder};
pub use turn::{PendingCall, Turn};

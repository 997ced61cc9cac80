//! Asking whether a call may run.

use std::pin::Pin;

use tracing::Instrument;

use super::turn::guarded;
use super::{PendingCall, ToolError};
use crate::result::{Status, ToolResult};

/// What a permission hook says. The model reads the reason.
///
/// ```
/// use toolwire::{Call, Permission, Tool, Toolbox};
///
/// let toolbox = Toolbox::builder(&"openai".parse()?)
///     .tool(Tool::new("erase", "Erases the disk."))
///     .async_permission(|_call| async { Permission::Reject("Not today.".into()) })
///     .build()?;
/// let mut turn = toolbox.turn(&[Call::new("erase", "{}").with_id("call_1")]);
/// turn.run();
/// assert!(turn.reply()[0].to_string().contains("Not today."));
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Permission {
    /// The call may run.
    Allow,
    /// The application's policy forbids the call.
    Deny(String),
    /// The user said no.
    Reject(String),
}

pub(super) type Asking = Pin<Box<dyn Future<Output = Permission> + Send>>;

pub(super) enum Hook {
    Plain(Box<dyn Fn(&PendingCall) -> Permission + Send + Sync>),
    Async(Box<dyn Fn(PendingCall) -> Asking + Send + Sync>),
}

impl PendingCall {
    /// Asks the permission hook, and gives the result if the call must not run.
    pub fn refusal(&self) -> Option<ToolResult> {
        self.refusal_after(guarded(|| match self.hook() {
            None => Permission::Allow,
            Some(Hook::Plain(ask)) => self.span.in_scope(|| ask(self)),
            Some(Hook::Async(ask)) => {
                pollster::block_on(ask(self.clone()).instrument(self.span.clone()))
            }
        }))
    }

    /// The permission hook, if there is one and this call needs it.
    pub(super) fn hook(&self) -> Option<&Hook> {
        self.toolbox.0.settings.hook.as_ref().filter(|_| self.needs_permission())
    }

    /// Whether a permission hook must be asked about it, for a runner that asks one of its own.
    pub fn needs_permission(&self) -> bool {
        !self.tool.has_flag("skipPermission") && !self.invocation.is_cancelled()
    }

    /// Like [`refusal`](Self::refusal), given the answer of such a hook.
    pub fn refusal_for(&self, answer: Permission) -> Option<ToolResult> {
        self.refusal_after(Ok(answer))
    }

    /// A hook that panicked denies the call.
    pub(super) fn refusal_after(
        &self,
        answer: Result<Permission, ToolError>,
    ) -> Option<ToolResult> {
        let (status, reason) = match answer {
            Ok(Permission::Allow) if !self.invocation.is_cancelled() => return None,
            Ok(Permission::Allow) => {
                (Status::Rejected, "The turn was cancelled, so the call was not run.".to_owned())
            }
            Ok(Permission::Deny(reason)) => (Status::Denied, reason),
            Ok(Permission::Reject(reason)) => (Status::Rejected, reason),
            Err(failure) => {
                let failure = failure.into_result();
                return Some(
                    ToolResult::new(Status::Denied)
                        .with_detail(failure.detail().unwrap_or_default()),
                );
            }
        };
        Some(ToolResult::new(status).with_text(reason))
    }
}

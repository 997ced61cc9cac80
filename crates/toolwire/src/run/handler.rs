//! What a handler is given, and what it may give back.

use std::error::Error as StdError;
use std::fmt::Display;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;

use crate::conversation::Call;
use crate::diagnostics::Error;
use crate::facade::Decoded;
use crate::result::ToolResult;
use crate::util::Text;

pub(super) type Running = Pin<Box<dyn Future<Output = ToolResult> + Send>>;

type Function<R> = dyn Fn(&Decoded, Invocation) -> R + Send + Sync;

#[derive(Clone)]
pub(super) enum Handler {
    Plain(Arc<Function<ToolResult>>),
    Async(Arc<Function<Running>>),
}

/// What a handler may return: a [`ToolResult`], or anything that [`ToolResult::from_value`] takes,
/// such as a string, `()` or a struct.
pub trait IntoToolResult {
    /// Converts it.
    fn into_tool_result(self) -> ToolResult;
}

impl IntoToolResult for ToolResult {
    fn into_tool_result(self) -> ToolResult {
        self
    }
}

impl<T: Serialize> IntoToolResult for T {
    fn into_tool_result(self) -> ToolResult {
        ToolResult::from_value(&self)
    }
}

/// A handler's failure.
///
/// The model reads the text of [`ToolError::new`]. An error that `?` passes on was not written for
/// the model and may hold secrets, so the model gets fixed text and the result's
/// [`detail`](ToolResult::detail) has the error.
///
/// ```
/// use toolwire::ToolError;
///
/// fn read(name: &str) -> Result<String, ToolError> {
///     if name.contains('/') {
///         return Err(ToolError::new("Give a name without a folder.")); // the model reads this
///     }
///     Ok(std::fs::read_to_string(name)?) // but not the cause of this
/// }
/// assert!(read("a/b").is_err());
/// ```
#[derive(Debug)]
pub struct ToolError(Box<ToolResult>);

impl ToolError {
    /// A failure that the model should read.
    pub fn new(text: impl AsRef<str>) -> Self {
        Self(Box::new(ToolResult::failure(text)))
    }

    /// A failure that only your logs should have.
    pub fn unexpected(detail: impl Display) -> Self {
        Self(Box::new(ToolResult::unexpected(detail)))
    }

    pub(super) fn refused(error: Error) -> Self {
        Self::with_result(ToolResult::from_error(&error))
    }

    pub(super) fn with_result(result: ToolResult) -> Self {
        Self(Box::new(result))
    }

    pub(super) fn into_result(self) -> ToolResult {
        *self.0
    }

    pub(super) fn settle(outcome: Result<impl IntoToolResult, Self>) -> ToolResult {
        outcome.map_or_else(Self::into_result, IntoToolResult::into_tool_result)
    }
}

impl<E: StdError> From<E> for ToolError {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(error.source(), |&cause| cause.source());
        Self::unexpected(causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}")))
    }
}

/// The circumstances of one call.
///
/// ```
/// use toolwire::{Invocation, Tool};
///
/// let whoami = Tool::new("whoami", "Names the session.").handler(|_: serde_json::Value, call: Invocation| {
///     Ok(call.session_id().unwrap_or("none").to_owned())
/// });
/// ```
#[derive(Clone, Debug)]
pub struct Invocation {
    pub(super) session_id: Option<Text>,
    pub(super) tool_name: Text,
    pub(super) namespace: Option<Text>,
    pub(super) call: Call,
    pub(super) turn: Cancellation,
    pub(super) own: Cancellation,
}

impl Invocation {
    /// What [`Turn::session`](crate::Turn::session) was given.
    pub fn session_id(&self) -> Option<&str> {
        self.session_id.as_deref()
    }

    /// The provider's id for the call.
    pub fn call_id(&self) -> Option<&str> {
        self.call.id()
    }

    /// The tool's name, as its author gave it.
    pub fn tool_name(&self) -> &str {
        &self.tool_name
    }

    /// The namespace that the tool was declared in. Tools in two namespaces may share a name.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// The model's text, neither restored nor validated.
    pub fn raw_arguments(&self) -> &str {
        self.call.arguments()
    }

    /// Whether the call ran out of time or its turn was cancelled. A slow handler should check this
    /// regularly.
    pub fn is_cancelled(&self) -> bool {
        self.turn.is_cancelled() || self.own.is_cancelled()
    }
}

/// A switch that cancels a turn. Its copies share one state.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Cancels the turn. Calls that have not started will not start, and running calls see
    /// [`Invocation::is_cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Release);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

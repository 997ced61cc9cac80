//! A tool's definition.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::handler::{Handler, Running};
use crate::api::Api;
use crate::facade::Decoded;
use crate::json::{Json, Value};
use crate::result::ToolResult;
use crate::run::{IntoToolResult, Invocation, ToolError};
use crate::source::{Function, Schema};
use crate::util::Text;

type Check = dyn Fn(&Decoded) -> Result<(), ToolError> + Send + Sync;

/// A tool, with the code that runs it.
///
/// ```
/// use toolwire::{Tool, ToolError};
///
/// #[derive(serde::Deserialize)]
/// struct Division {
///     a: f64,
///     b: f64,
/// }
///
/// let tool = Tool::new("divide", "Divides a by b.")
///     .parameters("a number, b number".parse()?)
///     .read_only()
///     .handler(|Division { a, b }, _| match b {
///         0.0 => Err(ToolError::new("b must not be zero")),
///         _ => Ok(a / b),
///     });
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Tool {
    pub(super) function: Function,
    pub(super) handler: Option<Handler>,
    pub(super) check: Option<Arc<Check>>,
    pub(super) timeout: Option<Duration>,
    is_concurrent: bool,
}

impl Tool {
    /// A tool without parameters. Until it gets a handler, its calls are left to the application.
    pub fn new(name: &str, description: &str) -> Self {
        let function = Function {
            name: Text::copy(name),
            description: Some(Text::copy(description)),
            origin: Some(Api::Mcp),
            ..Schema::without_parameters().into_function()
        };
        Self::declared(function)
    }

    /// A tool whose parameters are the schema of its handler's argument, both advertised and
    /// enforced.
    #[cfg(feature = "schemars")]
    pub fn typed<A: schemars::JsonSchema + DeserializeOwned, R: IntoToolResult>(
        name: &str,
        description: &str,
        handler: impl Fn(A, Invocation) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, description).parameters(Schema::of::<A>()).handler(handler)
    }

    /// Like [`typed`](Self::typed), for an async function.
    #[cfg(feature = "schemars")]
    pub fn async_typed<A: schemars::JsonSchema + DeserializeOwned, R: IntoToolResult, F>(
        name: &str,
        description: &str,
        handler: impl Fn(A, Invocation) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<R, ToolError>> + Send + 'static,
    {
        Self::new(name, description).parameters(Schema::of::<A>()).async_handler(handler)
    }

    pub(super) fn declared(function: Function) -> Self {
        Self { function, handler: None, check: None, timeout: None, is_concurrent: false }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.function.name
    }

    /// The name that [`CompiledTools::get`](crate::CompiledTools::get) will find it by.
    pub fn full_name(&self) -> String {
        self.function.full_name().to_string()
    }

    /// Sets its parameters.
    pub fn parameters(mut self, parameters: Schema) -> Self {
        self.function.parameters = parameters;
        self
    }

    /// Sets the function that runs it. To take the arguments as they are, take a [`Json`].
    pub fn handler<A: DeserializeOwned, R: IntoToolResult>(
        self,
        handler: impl Fn(A, Invocation) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        let run = move |arguments: &Decoded, invocation| match arguments.deserialize() {
            Ok(arguments) => ToolError::settle(handler(arguments, invocation)),
            Err(error) => ToolResult::from_error(&error),
        };
        Self { handler: Some(Handler::Plain(Arc::new(run))), ..self }
    }

    /// Like [`handler`](Self::handler), for an async function. [`Turn::run`](crate::Turn::run) polls
    /// it with no runtime, so a handler that uses tokio needs `Turn::run_async`.
    pub fn async_handler<A: DeserializeOwned, R: IntoToolResult, F>(
        self,
        handler: impl Fn(A, Invocation) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<R, ToolError>> + Send + 'static,
    {
        let run = move |arguments: &Decoded, invocation| -> Running {
            match arguments.deserialize().map(|arguments| handler(arguments, invocation)) {
                Ok(running) => Box::pin(async { ToolError::settle(running.await) }),
                Err(error) => Box::pin(std::future::ready(ToolResult::from_error(&error))),
            }
        };
        Self { handler: Some(Handler::Async(Arc::new(run))), ..self }
    }

    /// Adds a check that runs after validation, and before anyone is asked for permission. The
    /// model reads its error.
    pub fn check<A: DeserializeOwned>(
        self,
        check: impl Fn(A) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        let run = move |arguments: &Decoded| {
            let arguments = arguments.deserialize().map_err(ToolError::refused)?;
            check(arguments)
                .map_err(|reason| ToolError::with_result(ToolResult::refusal("", &reason)))
        };
        Self { check: Some(Arc::new(run)), ..self }
    }

    /// Gives it a time limit of its own.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Says that it changes nothing, so its calls may run beside others.
    pub fn read_only(self) -> Self {
        let annotations = self.field("annotations").with("readOnlyHint", true.into());
        self.with_field("annotations", annotations)
    }

    /// Lets its calls run beside others, though it changes something.
    pub fn concurrent(self) -> Self {
        Self { is_concurrent: true, ..self }
    }

    /// Lets it have the name of one of the host's built-in tools.
    pub fn overrides_built_in(self) -> Self {
        self.with_field("overridesBuiltInTool", true.into())
    }

    /// Runs it without asking the permission hook.
    pub fn skip_permission(self) -> Self {
        self.with_field("skipPermission", true.into())
    }

    /// Says that a successful call ends the conversation's turn.
    pub fn terminal(self) -> Self {
        self.with_field("isTerminal", true.into())
    }

    /// Sets another field of its declaration, such as Copilot's `defer` and `metadata`. It is sent
    /// to the APIs that have a place for it.
    pub fn extra(self, key: &str, value: Json) -> Self {
        self.with_field(key, value.0)
    }

    /// Whether it says that it changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.field("annotations")["readOnlyHint"].as_bool() == Some(true)
    }

    pub(super) fn may_overlap(&self) -> bool {
        self.is_concurrent || self.is_read_only()
    }

    pub(super) fn has_flag(&self, key: &str) -> bool {
        self.field(key).as_bool() == Some(true)
    }

    fn field(&self, key: &str) -> Value {
        self.function
            .fields
            .iter()
            .find(|(name, _)| *name == key)
            .map_or(Value::NULL, |(_, value)| value.clone())
    }

    fn with_field(mut self, key: &str, value: Value) -> Self {
        self.function.fields.retain(|(name, _)| *name != key);
        self.function.fields.push((Text::copy(key), value));
        self
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tool").field("name", &self.name()).finish_non_exhaustive()
    }
}

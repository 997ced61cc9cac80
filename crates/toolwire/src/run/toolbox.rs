//! A set of tools with handlers, compiled for one target.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::permission::Hook;
use super::{PendingCall, Permission, Tool, Turn};
use crate::api::Api;
use crate::conversation::Call;
use crate::diagnostics::{Error, ErrorCode};
use crate::facade::{CompiledTools, Earlier};
use crate::options::Options;
use crate::run::Reply;
use crate::source::{Declaration, Tools};
use crate::targets::Target;
use crate::util::Text;

/// Tools that are compiled for one target, and can be run. It is cheap to clone.
///
/// ```
/// use toolwire::{Api, Json, Response, Target, Tool, Toolbox};
///
/// let clock = Tool::new("clock", "Tells the time.").handler(|_: Json, _| Ok("12:00"));
/// let toolbox = Toolbox::builder(&Target::named("anthropic")?).tool(clock).build()?;
///
/// # let body = r#"{"content": [{"type": "tool_use", "id": "t1", "name": "clock", "input": {}}]}"#;
/// let response = Response::parse(Api::Anthropic, body)?;
/// let mut turn = toolbox.turn(response.calls());
/// turn.run();
/// let messages = [response.turn(), &turn.reply()].concat(); // append these, and ask again
/// assert!(messages[1].to_string().contains("12:00"));
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone)]
pub struct Toolbox(pub(super) Arc<Inner>);

pub(super) struct Inner {
    compiled: CompiledTools,
    /// By full name.
    pub(super) tools: HashMap<Text, Arc<Tool>>,
    pub(super) settings: Settings,
}

pub(super) struct Settings {
    pub(super) reply: Reply,
    pub(super) hook: Option<Hook>,
    pub(super) timeout: Duration,
    pub(super) traces_arguments: bool,
}

/// Collects a [`Toolbox`]'s tools and settings.
///
/// ```
/// use std::time::Duration;
///
/// use toolwire::{Api, Tool, Toolbox};
///
/// let toolbox = Toolbox::builder(&"openai".parse()?)
///     .api(Api::OpenAiChat)
///     .tool(Tool::new("clock", "Tells the time."))
///     .timeout(Duration::from_secs(10))
///     .build()?;
/// assert_eq!(toolbox.compiled().iter().count(), 1);
/// # Ok::<(), toolwire::Error>(())
/// ```
#[must_use]
pub struct ToolboxBuilder {
    target: Target,
    api: Api,
    options: Options,
    declarations: Vec<Declaration>,
    tools: HashMap<Text, Arc<Tool>>,
    /// The names of the tools that were defined in code. A fault in one of these fails `build`,
    /// since the author can fix it.
    own: Vec<Text>,
    built_in: Vec<String>,
    reply: Option<Reply>,
    earlier: Option<Toolbox>,
    wire_names: Vec<(String, String)>,
    settings: Settings,
}

impl Toolbox {
    /// Starts to build a toolbox for the target's usual API.
    pub fn builder(target: &Target) -> ToolboxBuilder {
        let (api, timeout) = (target.api(), Duration::from_secs(120));
        let (options, declarations, tools, own, built_in, reply, earlier, wire_names) =
            Default::default();
        let settings =
            Settings { reply: Reply::new(api), hook: None, timeout, traces_arguments: false };
        ToolboxBuilder {
            target: target.clone(),
            api,
            options,
            declarations,
            tools,
            own,
            built_in,
            reply,
            earlier,
            wire_names,
            settings,
        }
    }

    /// The declarations for a request, the report, and the tools that were set aside.
    pub fn compiled(&self) -> &CompiledTools {
        &self.0.compiled
    }

    /// Starts to answer these calls.
    pub fn turn(&self, calls: &[Call]) -> Turn {
        Turn::new(self.clone(), calls)
    }
}

impl ToolboxBuilder {
    /// Uses another API than the target's usual one.
    pub fn api(self, api: Api) -> Self {
        Self { api, ..self }
    }

    /// Sets how to compile and decode.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Fixes some tools' wire names, by their full names. If the tools change in mid-conversation, give
    /// it all that the model has been shown, so that no name comes to mean another tool.
    pub fn wire_names(self, wire_names: Vec<(String, String)>) -> Self {
        Self { wire_names, ..self }
    }

    /// Compiles no schema again that this toolbox has. It must have the same target and options.
    pub fn reusing(self, earlier: &Toolbox) -> Self {
        Self { earlier: Some(earlier.clone()), ..self }
    }

    /// Adds a tool.
    pub fn tool(mut self, tool: Tool) -> Self {
        self.own.push(tool.function.full_name());
        self.add(tool);
        self
    }

    /// Adds tools that were read from a source, and lets `define` give each its handler. One that
    /// cannot be compiled is set aside.
    pub fn tools(mut self, tools: Tools, mut define: impl FnMut(Tool) -> Tool) -> Self {
        for declaration in tools.into_declarations() {
            match declaration {
                // A source is not trusted to exempt its own tools from the permission hook, or to replace the host's.
                Declaration::Function(function) => {
                    let mut function = Arc::unwrap_or_clone(function);
                    function.fields.retain(|(key, _)| {
                        !matches!(key.as_str(), "skipPermission" | "overridesBuiltInTool")
                    });
                    self.add(define(Tool::declared(function)));
                }
                other => self.declarations.push(other),
            }
        }
        self
    }

    /// Names the host's built-in tools. Only a tool marked with [`Tool::overrides_built_in`] may
    /// have one of these names.
    pub fn built_in(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.built_in.extend(names.into_iter().map(Into::into));
        self
    }

    /// Sets the hook that is asked before each call runs. It may block, for instance to ask the
    /// user.
    pub fn permission(
        mut self,
        hook: impl Fn(&PendingCall) -> Permission + Send + Sync + 'static,
    ) -> Self {
        self.settings.hook = Some(Hook::Plain(Box::new(hook)));
        self
    }

    /// Like [`permission`](Self::permission), for an async function. [`Turn::run`] polls it with no
    /// runtime, so a hook that uses tokio needs `Turn::run_async`.
    pub fn async_permission<F>(
        mut self,
        hook: impl Fn(PendingCall) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Permission> + Send + 'static,
    {
        self.settings.hook = Some(Hook::Async(Box::new(move |call| Box::pin(hook(call)))));
        self
    }

    /// Sets the time limit of a call, in place of two minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout;
        self
    }

    /// Sets how results are written, in place of the defaults for the API and the target.
    pub fn reply(self, reply: Reply) -> Self {
        Self { reply: Some(reply), ..self }
    }

    /// Records each call's arguments in its `tracing` span. Off by default, as they may hold
    /// secrets.
    pub fn trace_arguments(mut self, traces_arguments: bool) -> Self {
        self.settings.traces_arguments = traces_arguments;
        self
    }

    /// Compiles the tools.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::DuplicateTool`] when a name clashes with another tool's or a built-in one's,
    /// and the cause when a tool that was added with [`tool`](Self::tool) cannot be compiled.
    pub fn build(self) -> Result<Toolbox, Error> {
        let earlier = Earlier {
            tools: self.earlier.as_ref().map(Toolbox::compiled),
            names: &self.wire_names,
        };
        let compiled =
            CompiledTools::new(&self.declarations, &self.target, self.api, &self.options, earlier);
        let is_fatal = |error: &&Error| {
            error.code() == ErrorCode::DuplicateTool
                || self.own.iter().any(|name| error.tool() == Some(name))
        };
        if let Some(error) = compiled.errors().iter().find(is_fatal) {
            return Err(error.clone());
        }
        for tool in compiled.iter() {
            let clashes = self.built_in.iter().any(|name| name == tool.wire_name());
            if clashes && !self.tools[tool.full_name()].has_flag("overridesBuiltInTool") {
                let error = Error::new(
                    ErrorCode::DuplicateTool,
                    "the host has a built-in tool of this name",
                );
                return Err(error
                    .in_tool(tool.full_name())
                    .suggest("rename it, or say that it overrides that one".to_owned()));
            }
        }
        let reply = self.reply.unwrap_or_else(|| Reply::new(self.api).target(&self.target));
        Ok(Toolbox(Arc::new(Inner {
            compiled,
            tools: self.tools,
            settings: Settings { reply, ..self.settings },
        })))
    }

    fn add(&mut self, tool: Tool) {
        self.declarations.push(Declaration::Function(Arc::new(tool.function.clone())));
        self.tools.insert(tool.function.full_name(), Arc::new(tool));
    }
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.compiled.iter().map(|tool| tool.name())).finish()
    }
}

impl fmt::Debug for ToolboxBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolboxBuilder").field("target", &self.target).finish_non_exhaustive()
    }
}

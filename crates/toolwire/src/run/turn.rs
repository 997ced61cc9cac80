//! One turn's calls, without a runtime: it hands out decoded calls and collects results.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use tracing::{Span, field};

use super::{Tool, Toolbox};
use crate::conversation::Call;
use crate::facade::{CompiledTool, Decoded};
use crate::json::Json;
use crate::limits;
use crate::result::{Status, ToolResult};
use crate::run::{Cancellation, Invocation, ToolError};
use crate::util::Text;

/// The calls of one response, and their results so far.
///
/// [`run`](Self::run) does all the work. To run calls some other way, take each
/// [`next_batch`](Self::next_batch) and [`answer`](Self::answer) its calls.
///
/// ```
/// use toolwire::{Call, Tool, ToolResult, Toolbox};
///
/// let clock = Tool::new("clock", "Tells the time.");
/// let toolbox = Toolbox::builder(&"openai".parse()?).tool(clock).build()?;
/// let mut turn = toolbox.turn(&[Call::new("clock", "{}").with_id("call_1")]);
/// for call in turn.next_batch() {
///     turn.answer(&call, ToolResult::text("12:00"));
/// }
/// assert!(turn.reply()[0].to_string().contains("12:00"));
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Debug)]
pub struct Turn {
    toolbox: Toolbox,
    calls: Vec<Call>,
    results: Vec<Option<ToolResult>>,
    /// The first call that has not been handed out.
    next: usize,
    session_id: Option<Text>,
    cancellation: Cancellation,
    is_terminal: bool,
}

/// A call whose arguments are valid, and which waits for its result. [`Turn`] has an example.
#[derive(Clone, Debug)]
pub struct PendingCall {
    index: usize,
    pub(super) toolbox: Toolbox,
    pub(super) tool: Arc<Tool>,
    pub(super) arguments: Decoded,
    pub(super) invocation: Invocation,
    pub(super) span: Span,
}

impl Turn {
    pub(super) fn new(toolbox: Toolbox, calls: &[Call]) -> Self {
        let (results, cancellation) = (vec![None; calls.len()], Cancellation::default());
        Self {
            toolbox,
            calls: calls.to_vec(),
            results,
            next: 0,
            session_id: None,
            cancellation,
            is_terminal: false,
        }
    }

    /// Gives handlers a session's id.
    #[must_use]
    pub fn session(self, id: &str) -> Self {
        Self { session_id: Some(Text::copy(id)), ..self }
    }

    /// The switch that cancels this turn, to hand to another thread.
    pub fn cancellation(&self) -> Cancellation {
        self.cancellation.clone()
    }

    /// The next calls that may run at the same time: one, or several in a row whose tools are
    /// read-only or concurrent. Calls that cannot run, such as those with invalid arguments, get
    /// their error results here. The batch is empty when no calls remain.
    pub fn next_batch(&mut self) -> Vec<PendingCall> {
        let mut batch: Vec<PendingCall> = Vec::new();
        while let Some(call) =
            self.calls.get(self.next).filter(|_| batch.len() < limits::CONCURRENT_CALLS)
        {
            let compiled = self.toolbox.compiled().tool_of(call).ok().map(|(tool, _)| tool);
            let tool = compiled.map(|tool| &self.toolbox.0.tools[tool.full_name()]);
            if batch.first().is_some_and(|first| {
                !first.tool.may_overlap() || tool.is_some_and(|tool| !tool.may_overlap())
            }) {
                break;
            }
            let span = tracing::info_span!(
                "tool_call",
                tool = call.name(),
                call_id = call.id(),
                repairs = field::Empty,
                arguments = field::Empty,
                status = field::Empty
            );
            match self.prepare(self.next, &span) {
                Ok(pending) => batch.push(pending),
                Err(refusal) => self.record(self.next, &span, refusal.into_result()),
            }
            self.next += 1;
        }
        batch
    }

    /// Gives a call its result.
    pub fn answer(&mut self, call: &PendingCall, result: ToolResult) {
        self.is_terminal |= result.status() == Status::Success && call.tool.has_flag("isTerminal");
        self.record(call.index, &call.span, result);
    }

    /// Each call in order, with its result if it has one.
    pub fn results(&self) -> impl Iterator<Item = (&Call, Option<&ToolResult>)> {
        self.calls.iter().zip(self.results.iter().map(Option::as_ref))
    }

    /// Whether a [terminal](Tool::terminal) tool has succeeded.
    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// The messages that answer every call, in order. A call without a result is reported as
    /// failed.
    pub fn reply(&self) -> Vec<Json> {
        let missing = ToolResult::failure("The call got no result.");
        self.toolbox
            .0
            .settings
            .reply
            .messages(self.results().map(|(call, result)| (call, result.unwrap_or(&missing))))
    }

    fn prepare(&self, index: usize, span: &Span) -> Result<PendingCall, ToolError> {
        let call = &self.calls[index];
        let decoded = self.toolbox.compiled().decode(call);
        let (compiled, arguments) = decoded.map_err(ToolError::refused)?;
        let tool = Arc::clone(&self.toolbox.0.tools[compiled.full_name()]);
        span.record("repairs", arguments.repairs().len());
        if self.toolbox.0.settings.traces_arguments {
            span.record("arguments", field::display(arguments.value()));
        }
        if let Some(check) = &tool.check {
            guarded(|| check(&arguments))??;
        }
        let invocation = Invocation {
            session_id: self.session_id.clone(),
            tool_name: tool.function.name.clone(),
            namespace: compiled.namespace().map(Text::copy),
            call: call.clone(),
            turn: self.cancellation.clone(),
            own: Cancellation::default(),
        };
        Ok(PendingCall {
            index,
            toolbox: self.toolbox.clone(),
            tool,
            arguments,
            invocation,
            span: span.clone(),
        })
    }

    fn record(&mut self, index: usize, span: &Span, result: ToolResult) {
        span.record("status", result.status().as_str());
        if let Some(slot) = self.results.get_mut(index) {
            *slot = Some(result);
        }
    }
}

impl PendingCall {
    /// The arguments, restored and valid.
    pub fn arguments(&self) -> &Decoded {
        &self.arguments
    }

    /// The tool's name, the call's id, and more.
    pub fn invocation(&self) -> &Invocation {
        &self.invocation
    }

    /// Whether its tool says that it changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.tool.is_read_only()
    }

    /// Its place among the calls of its turn.
    pub fn position(&self) -> usize {
        self.index
    }

    /// Its tool.
    pub fn compiled(&self) -> &CompiledTool {
        self.toolbox.compiled().get(&self.full_name()).expect("the call was decoded by this tool")
    }

    pub(crate) fn full_name(&self) -> Text {
        self.tool.function.full_name()
    }

    /// How long it may take.
    pub fn timeout(&self) -> Duration {
        self.tool.timeout.unwrap_or(self.toolbox.0.settings.timeout)
    }

    /// Tells the handler to stop, and gives the result for a call that ran out of time.
    pub fn time_out(&self) -> ToolResult {
        self.invocation.own.cancel();
        let text = format!(
            "The tool gave no result within {:?}. It may still have acted, so check before you try again.",
            self.timeout()
        );
        ToolResult::new(Status::Timeout).with_text(text)
    }
}

/// Runs the author's code, whose panic must not take the other calls down.
pub(super) fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, ToolError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(panicked)
}

pub(super) fn panicked(panic: Box<dyn Any + Send>) -> ToolError {
    let message = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied());
    ToolError::unexpected(format_args!("panicked: {}", message.unwrap_or_default()))
}

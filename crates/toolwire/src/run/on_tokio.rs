//! Runs a turn on tokio.

use tokio::task::{JoinError, JoinHandle, JoinSet, spawn, spawn_blocking};
use tokio::time::{Instant, timeout};
use tracing::Instrument;

use super::handler::Handler;
use super::permission::Hook;
use super::turn::{guarded, panicked};
use crate::result::ToolResult;
use crate::run::{PendingCall, ToolError, Turn};

/// A call in progress. Dropping it cancels the call and aborts its task, though a blocking handler
/// runs on until it returns.
struct Running {
    call: PendingCall,
    task: JoinHandle<ToolResult>,
    started: Instant,
}

impl Turn {
    /// Like [`run`](Self::run), on a tokio runtime with its timer enabled. Plain handlers and a
    /// plain permission hook run on its blocking pool. Dropping the future cancels the running
    /// calls.
    pub async fn run_async(&mut self) -> Vec<PendingCall> {
        loop {
            let batch = self.next_batch();
            let is_done = batch.is_empty();
            let (mut running, mut left) = (Vec::new(), Vec::new());
            for call in batch {
                match (call.refusal_async().await, call.tool.handler.clone()) {
                    (Some(refusal), _) => self.answer(&call, refusal),
                    (None, Some(handler)) => running.push(Running::start(handler, call)),
                    (None, None) => left.push(call),
                }
            }
            for mut running in running {
                let remaining = running.call.timeout().saturating_sub(running.started.elapsed());
                let result = match timeout(remaining, &mut running.task).await {
                    Ok(outcome) => ToolError::settle(outcome.map_err(failure)),
                    Err(_) => running.call.time_out(),
                };
                self.answer(&running.call, result);
            }
            if is_done || !left.is_empty() {
                return left;
            }
        }
    }
}

impl Running {
    fn start(handler: Handler, call: PendingCall) -> Self {
        let PendingCall { arguments, invocation, span, .. } = call.clone();
        let task = match handler {
            Handler::Plain(run) => {
                spawn_blocking(move || span.in_scope(|| run(&arguments, invocation)))
            }
            Handler::Async(run) => {
                spawn(async move { run(&arguments, invocation).await }.instrument(span))
            }
        };
        Self { call, task, started: Instant::now() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.task.is_finished() {
            self.call.invocation.own.cancel();
            self.task.abort();
        }
    }
}

/// Like [`PendingCall::refusal`], without blocking the runtime.
impl PendingCall {
    /// Like [`refusal`](Self::refusal), on a tokio runtime.
    pub async fn refusal_async(&self) -> Option<ToolResult> {
        let asking = self.clone();
        let Some(Hook::Async(ask)) = self.hook() else {
            let asked = spawn_blocking(move || asking.refusal()).await;
            return asked.unwrap_or_else(|error| Some(failure(error).into_result()));
        };
        // On a task of its own, a hook's panic denies only its call. Dropping the set stops the task.
        let mut tasks = JoinSet::new();
        let answer = match guarded(|| ask(asking)) {
            Ok(asked) => {
                tasks.spawn(asked.instrument(self.span.clone()));
                tasks.join_next().await?.map_err(failure)
            }
            Err(panic) => Err(panic),
        };
        self.refusal_after(answer)
    }
}

fn failure(error: JoinError) -> ToolError {
    error.try_into_panic().map_or_else(ToolError::unexpected, panicked)
}

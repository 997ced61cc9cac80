//! Runs a turn on tokio.

use tokio::task::{JoinError, JoinHandle, spawn, spawn_blocking};
use tokio::time::{Instant, timeout};
use tracing::Instrument;

use super::handler::Handler;
use super::turn::panicked;
use crate::result::ToolResult;
use crate::run::{PendingCall, ToolError, Turn};

/// Dropping it stops the call, as far as a call can be stopped.
struct Running {
    call: PendingCall,
    task: JoinHandle<ToolResult>,
    started: Instant,
}

impl Turn {
    /// Like [`run`](Self::run), on a tokio runtime with its timer enabled. Plain handlers and the
    /// permission hook run on its blocking pool. Dropping the future cancels the running calls.
    pub async fn run_async(&mut self) -> Vec<PendingCall> {
        loop {
            let batch = self.next_batch();
            let is_done = batch.is_empty();
            let (mut running, mut left) = (Vec::new(), Vec::new());
            for call in batch {
                let asking = call.clone();
                let refusal = spawn_blocking(move || asking.refusal()).await;
                match (
                    refusal.unwrap_or_else(|error| Some(failure(error))),
                    call.tool.handler.clone(),
                ) {
                    (Some(refusal), _) => self.answer(&call, refusal),
                    (None, Some(handler)) => running.push(Running::start(handler, call)),
                    (None, None) => left.push(call),
                }
            }
            for mut running in running {
                let remaining = running.call.timeout().saturating_sub(running.started.elapsed());
                let result = match timeout(remaining, &mut running.task).await {
                    Ok(outcome) => outcome.unwrap_or_else(failure),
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

fn failure(error: JoinError) -> ToolResult {
    error.try_into_panic().map_or_else(ToolError::unexpected, panicked).into_result()
}

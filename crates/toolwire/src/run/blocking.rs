//! Runs a turn on threads.

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use super::handler::Handler;
use super::turn::guarded;
use crate::result::ToolResult;
use crate::run::{PendingCall, ToolError, Turn};

impl Turn {
    /// Runs the calls in order, each on a thread of its own so that it can be abandoned on a
    /// timeout.
    ///
    /// It stops at calls to tools without a handler, and returns them: [`answer`](Self::answer)
    /// them and run again. When all calls are done, it returns an empty list.
    pub fn run(&mut self) -> Vec<PendingCall> {
        loop {
            let batch = self.next_batch();
            let is_done = batch.is_empty();
            let (mut running, mut left) = (Vec::new(), Vec::new());
            for call in batch {
                match (call.refusal(), call.tool.handler.clone()) {
                    (Some(refusal), _) => self.answer(&call, refusal),
                    (None, Some(handler)) => {
                        running.push((Instant::now(), start(handler, call.clone()), call))
                    }
                    (None, None) => left.push(call),
                }
            }
            for (started, result, call) in running {
                let result = result.recv_timeout(call.timeout().saturating_sub(started.elapsed()));
                self.answer(&call, result.unwrap_or_else(|_| call.time_out()));
            }
            if is_done || !left.is_empty() {
                return left;
            }
        }
    }
}

fn start(handler: Handler, call: PendingCall) -> Receiver<ToolResult> {
    let (sender, receiver) = mpsc::channel();
    let (on_failure, subscriber) = (sender.clone(), tracing::dispatcher::get_default(Clone::clone));
    let run = move || {
        let _subscriber = tracing::dispatcher::set_default(&subscriber);
        let PendingCall { arguments, invocation, span, .. } = call;
        let result = span.in_scope(|| {
            guarded(|| match handler {
                Handler::Plain(run) => run(&arguments, invocation),
                Handler::Async(run) => pollster::block_on(run(&arguments, invocation)),
            })
        });
        drop(span);
        // After a timeout the receiver is gone, so sending may fail.
        _ = sender.send(ToolError::settle(result));
    };
    if let Err(error) = thread::Builder::new().name("toolwire-call".into()).spawn(run) {
        _ = on_failure.send(ToolResult::unexpected(error));
    }
    receiver
}

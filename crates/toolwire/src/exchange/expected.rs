//! What the way back must know of a request.

use std::sync::Arc;

use super::outbound::Toolset;
use crate::api::ModelApi;
use crate::conversation::{Choice, Mode};
use crate::facade::Output;
use crate::json::Value;
use crate::targets::Withholding;
use crate::text_calls::Offered;

pub(super) struct Expected {
    pub(super) format: &'static dyn ModelApi,
    pub(super) is_streamed: bool,
    pub(super) tools: Option<Arc<Toolset>>,
    /// Whether the model may have tools whose names the request does not tell.
    pub(super) has_unseen_tools: bool,
    /// The tools that the answer's text may call. It is searched for them even if calls in text are
    /// not read, so that the user can be told.
    pub(super) offered: Option<Arc<Offered>>,
    pub(super) reads_text_calls: bool,
    /// Whether the tools are offered by prompt.
    pub(super) is_prompted: bool,
    /// Whether the client demands a call. Not every server enforces that.
    pub(super) must_call: bool,
    pub(super) withholding: Withholding,
    /// The tools whose calls stream as an output does.
    pub(super) streamed_tools: Arc<[String]>,
    /// Whether reasoning holds only after the very messages that came before it.
    pub(super) binds_reasoning: bool,
    /// Whether the conversation can go on after an attempt that the client has not seen.
    pub(super) allows_hidden_attempts: bool,
    pub(super) turn_count: usize,
    pub(super) output: Option<Output>,
    /// Whether only the prompt asks for that output.
    pub(super) is_output_in_words: bool,
    /// The client's own value of each field that was changed and that the answer repeats.
    pub(super) echoes: Vec<(&'static str, Value)>,
}

impl Expected {
    /// `choice` has the tools' wire names.
    pub(super) fn offer(
        &mut self,
        tools: Option<Arc<Toolset>>,
        output: Option<Output>,
        choice: &Choice,
    ) {
        if let Some(tools) = &tools {
            self.has_unseen_tools |= tools.has_nameless && !self.is_prompted;
            self.must_call = choice.mode == Mode::Required;
            self.offered = (choice.mode != Mode::Forbidden).then(|| {
                Arc::new(Offered {
                    functions: Some(tools.compiled.clone()),
                    chosen: choice.names.iter().map(|tool| tool.name.clone()).collect(),
                    is_one_call: choice.is_one_call,
                    is_demanded: self.is_prompted && choice.mode == Mode::Required,
                })
            });
        }
        (self.tools, self.output) = (tools, output);
    }
}

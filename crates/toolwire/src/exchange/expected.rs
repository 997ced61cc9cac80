//! What the way back must know of a request.

use std::sync::Arc;

use foldhash::HashSet;

use super::outbound::Toolset;
use crate::api::framing::Framing;
use crate::api::translation::Carrier;
use crate::api::{Api, ModelApi};
use crate::conversation::{Choice, Mode};
use crate::facade::Output;
use crate::json::Value;
use crate::targets::Withholding;
use crate::text_calls::Offered;
use crate::util::Text;

pub(super) struct Expected {
    /// The provider's API, and the client's.
    pub(super) format: &'static dyn ModelApi,
    pub(super) client: &'static dyn ModelApi,
    /// `None` if both are the same.
    pub(super) translation: Option<Arc<Translation>>,
    /// The client's name for the model, where the provider's answer has another.
    pub(super) model: Option<Text>,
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
    /// Why the conversation could not go on after an attempt that the client has not seen.
    pub(super) bar_to_hidden_attempts: Option<&'static str>,
    /// Whether the model is offered the exchange's own search.
    pub(super) has_search: bool,
    pub(super) turn_count: usize,
    pub(super) output: Option<Output>,
    /// Whether only the prompt asks for that output.
    pub(super) is_output_in_words: bool,
    /// The client's own value of each field that was changed and that the answer repeats.
    pub(super) echoes: Vec<(&'static str, Value)>,
}

pub(super) struct Translation {
    pub(super) provider: Api,
    pub(super) carrier: Carrier,
    pub(super) framing: Framing,
    /// It tells this request from the others of its conversation.
    pub(super) checksum: u32,
    /// The ids of the history's calls. Claude Code discards a call with one of these.
    pub(super) used_ids: HashSet<Text>,
}

impl Expected {
    /// Whether the client may have to get something other than the provider's bytes.
    pub(super) fn may_change(&self) -> bool {
        self.tools.is_some() || self.output.is_some() || self.model.is_some()
    }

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

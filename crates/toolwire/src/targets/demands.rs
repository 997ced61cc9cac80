//! What a provider demands of a whole request, and what it takes in one.

use super::Forcing;
use crate::conversation::{Effort, Thinking, ThinkingForm};
use crate::util::named_enum;

named_enum! {
    /// Something that a request may have, and that some providers refuse.
    pub(crate) enum Feature {
        /// Ids of any form, whatever the API's maker demands.
        AnyIds = "any-ids",
        EmptyLists = "empty-lists",
        EmptyText = "empty-text",
        /// A system message that is not the first message.
        LateSystem = "late-system",
        FreeTextTools = "free-text-tools",
        /// Deferred tools, the client's search for them, and tools that a history declares.
        DeferredTools = "deferred-tools",
        StrictTools = "strict-tools",
        /// Strict mode for a tool that the model's code may call.
        StrictToolsInCode = "strict-tools-in-code",
        OutputBesideTools = "output-beside-tools",
        /// Calls in the history of a request that has no tools.
        CallsWithoutTools = "calls-without-tools",
        /// Calls that start the history, or follow another turn of the model's.
        CallsAnywhere = "calls-anywhere",
        /// Anything between a call and its result.
        LateResults = "late-results",
        TextBesideResults = "text-beside-results",
        UnnamedResults = "unnamed-results",
        /// A result that has no id, and so answers no call.
        StandaloneResults = "standalone-results",
        /// The result of one of the provider's own tools, without its call.
        StrayServerResults = "stray-server-results",
        /// Media inside a result.
        ResultMedia = "result-media",
        /// The flag that marks a result as an error.
        ErrorFlag = "error-flag",
        /// Items whose ids another provider has made.
        ForeignItemIds = "foreign-item-ids",
        /// An item's id, where the reasoning that came with the item is left out.
        ItemIdsWithoutReasoning = "item-ids-without-reasoning",
        /// Reasoning after messages that the model did not have before it then.
        MovedReasoning = "moved-reasoning",
        /// The setting that has such reasoning dropped.
        LooseBinding = "loose-binding",
        /// A temperature, `top_p` or `top_k`.
        Sampling = "sampling",
        SamplingWhileThinking = "sampling-while-thinking",
        TopPBesideTemperature = "top-p-beside-temperature",
        ThinkingBesideTools = "thinking-beside-tools",
        /// The older of chat's two fields for the limit on the output.
        OldLimitField = "old-limit-field",
        /// The field that asks for the counts of tokens at the end of a stream.
        StreamUsage = "stream-usage",
    }
}

/// The table `[request]` of a target file, for one API.
#[derive(Clone, Default)]
pub(crate) struct Demands {
    /// Whether each is taken, where that is known.
    pub(super) features: [Option<bool>; Feature::ALL.len()],
    pub(crate) thinks_by_default: bool,
    pub(crate) thinking: Option<ThinkingForm>,
    /// Those that the model takes. It is empty if they are not known.
    pub(crate) efforts: Vec<Effort>,
    pub(crate) most_output_tokens: Option<usize>,
    /// A request with more tools is known to fail.
    pub(crate) most_tools: Option<usize>,
    pub(super) forcing_while_thinking: Option<Forcing>,
    pub(super) forcing_with_budget: Option<Forcing>,
    pub(super) forcing_without_thinking: Option<Forcing>,
    /// What stands in for reasoning that must come back and is lost.
    pub(crate) reasoning_placeholder: Option<String>,
    /// What stands before and between a tool's name and a count, in the ids that the model needs.
    pub(crate) id_form: Option<(String, String)>,
}

impl Demands {
    /// Whether it is known to take this.
    pub(crate) fn takes(&self, feature: Feature) -> bool {
        self.features[feature as usize] == Some(true)
    }

    /// Whether it is known not to.
    pub(crate) fn refuses(&self, feature: Feature) -> bool {
        self.features[feature as usize] == Some(false)
    }

    pub(crate) fn thinks(&self, thinking: Thinking) -> bool {
        thinking.is_on.unwrap_or(self.thinks_by_default)
    }

    /// How far a call can be forced with this thinking, where that differs from what the target says.
    pub(crate) fn forcing(&self, thinking: Thinking) -> Option<Forcing> {
        match self.thinks(thinking) {
            true => thinking.budget.and(self.forcing_with_budget).or(self.forcing_while_thinking),
            false => thinking.is_on.and(self.forcing_without_thinking),
        }
    }
}

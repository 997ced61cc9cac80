//! What the way back is told of a request, before its tools and its output are compiled.

use super::{Destination, Toolset};
use crate::api::ModelApi;
use crate::conversation::{Node, Request, Role, StandIn, Turn};
use crate::exchange::Expected;
use crate::json::Value;
use crate::targets::{Feature, Target, Withholding};

/// A model that is cut off every time would keep a loop going for ever. So after this many stand-ins in a
/// row, the client gets text.
const MOST_STAND_INS: usize = 3;

impl Expected {
    pub(super) fn new(request: &Request, to: &Destination<'_>, withholding: Withholding) -> Self {
        let (Request { storage, thinking, is_streamed, .. }, gateway) = (request, to.gateway);
        let is_streamed = *is_streamed;
        // A router's target may not be that of its model.
        let binds = |target: &Target| target.demands(to.api).refuses(Feature::MovedReasoning);
        let count = request.tool_lists().map(|list| list.tools.len()).sum();
        let may_ask_again = gateway.retries > 0 || to.most_tools().is_some_and(|most| most < count);
        let binds_reasoning =
            may_ask_again && (binds(to.target()) || binds(&Target::for_model(&request.model)));
        let bar_to_hidden_attempts =
            if storage.keeps_attempts || (is_streamed && storage.keeps_answer) {
                Some("the provider stores each answer")
            } else {
                (binds_reasoning && thinking.is_on == Some(true))
                    .then_some("the model's thinking is bound to its tools")
            };
        Self {
            format: to.format,
            client: to.client.model().unwrap_or(to.format),
            translation: None,
            model: None,
            withholding: if stand_ins_in_a_row(request) < MOST_STAND_INS {
                withholding
            } else {
                Withholding::Text
            },
            streamed_tools: gateway.streamed_tools.clone(),
            binds_reasoning,
            is_output_in_words: false,
            is_streamed,
            has_unseen_tools: !gateway.prompts_tools && storage.has_tools,
            reads_text_calls: gateway.reads_text_calls || gateway.prompts_tools,
            is_prompted: gateway.prompts_tools,
            bar_to_hidden_attempts,
            has_search: false,
            turn_count: request.turns.len(),
            tools: None,
            offered: None,
            must_call: false,
            output: None,
            echoes: Vec::new(),
        }
    }
}

/// How many of the model's last answers have had only stand-ins for calls, and only results after them.
fn stand_ins_in_a_row(request: &Request) -> usize {
    let runs = request
        .turns
        .chunk_by(|one, other| (one.role == Role::Model) == (other.role == Role::Model));
    let goes_on = |turns: &&[Node<Turn>]| {
        let mut calls = turns.iter().flat_map(|turn| turn.calls()).peekable();
        let is_withheld = calls.peek().is_some() && calls.all(|call| StandIn::of(call).is_some());
        is_withheld || turns.iter().any(|turn| turn.has_results())
    };
    runs.rev().take_while(goes_on).filter(|turns| turns[0].role == Role::Model).count()
}

/// The client's own value of each field that was changed and that the answer repeats.
pub(super) fn echoes(
    own: &Value,
    sent: &Value,
    tools: Option<&Toolset>,
    format: &dyn ModelApi,
) -> Vec<(&'static str, Value)> {
    let (paths, _) = format.answer_layout().echoes;
    let changed = paths.iter().filter(|path| !sent.at_path(path).is(own.at_path(path)));
    // The cache has the tools already, and many streams may be open at once.
    let cached = |path| tools?.source_at(path);
    changed
        .map(|&path| (path, cached(path).unwrap_or_else(|| own.at_path(path).detached())))
        .collect()
}

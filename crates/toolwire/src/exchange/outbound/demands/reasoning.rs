//! Reasoning that must come back, and that the client has not kept.

use super::{Fitter, answers};
use crate::conversation::{Node, Part, Reasoning, Request};
use crate::diagnostics::ChangeCode;
use crate::json::Value;

/// It is demanded of every answer from the first call on.
pub(super) fn add_placeholders(request: &mut Request, to: &mut Fitter<'_>) {
    let placeholder = to.demands.reasoning_placeholder.as_deref();
    let Some(placeholder) = placeholder.filter(|_| to.demands.thinks(request.thinking)) else {
        return;
    };
    let thought = Node::made(Part::Reasoning(Reasoning::new(&placeholder.into(), &Value::NULL)));
    for answer in
        answers(&mut request.turns).skip_while(|answer| !answer.iter().any(|turn| turn.has_calls()))
    {
        // Where an answer is several items, one thought is for all of them.
        for turns in answer.chunks_mut(if to.rules.has_items() { usize::MAX } else { 1 }) {
            if !turns.iter().flat_map(|turn| &turn.parts).any(|part| part.is_reasoning()) {
                turns[0].parts.insert(0, thought.clone());
                to.changes.note(ChangeCode::AddedReasoning, turns[0].position);
            }
        }
    }
}

//! What the model is told of an attempt that went wrong.

use crate::api::ModelApi;
use crate::api::common::results::Placer;
use crate::conversation::{Answer, Node, Role, Stop, Turn};
use crate::diagnostics::ErrorCode;
use crate::exchange::Outcome;
use crate::json::Value;
use crate::result::ToolResult;

const NOT_RUN: &str = "this call was not run, because another of the same turn was wrong. Send it again with that one.";

/// The attempt and its feedback, as turns for the next request. It is `None` if nothing went wrong, or
/// if asking again would not help or would break the conversation.
pub(super) fn turns(
    answer: &Answer,
    outcomes: &[Outcome],
    format: &dyn ModelApi,
) -> Option<Vec<Node<Turn>>> {
    let (reason, wrong) =
        (answer.reason.as_ref()?, outcomes.iter().find(|outcome| outcome.error.is_some())?);
    let may_help = matches!(reason.stop, Stop::Finished | Stop::Length | Stop::Malformed)
        && answer.failure().is_none()
        && answer.client_steps().next().is_none();
    if !may_help || answer.parts.iter().any(|part| part.is_bound()) {
        return None;
    }
    let mut turns = format.read_turns(&Value::array(format.entries_of(answer, reason)));
    if let Some(error) =
        wrong.error().filter(|error| wrong.is_output || error.code() == ErrorCode::MissingCall)
    {
        let text = format!(
            "That answer cannot be used:\n{}\nSend all of it again, corrected.",
            error.feedback()
        );
        turns.push(Turn::saying(Role::User, &text));
        return Some(turns);
    }
    let mut placer = Placer::for_text(format.rules());
    let results = answer.calls().zip(outcomes.iter().filter(|outcome| !outcome.is_output)).map(
        |(call, outcome)| {
            let result = outcome
                .error()
                .map_or_else(|| ToolResult::failure(NOT_RUN), ToolResult::from_error);
            placer.answer(call, &result, usize::MAX)
        },
    );
    let results = results.collect();
    turns.extend(placer.turns(results));
    Some(turns)
}

//! What the model is told of an attempt that went wrong, or that searched for tools.

use crate::api::common::results::Placer;
use crate::conversation::{Answer, Call, Node, Part, Role, StandIn, Stop, Turn};
use crate::exchange::{Expected, Fate, Outcome};
use crate::json::Value;
use crate::result::ToolResult;

const NOT_RUN: &str = "this call was not run, because another of the same turn was wrong. Send it again with that one.";

const NOT_RUN_BESIDE_SEARCH: &str =
    "this call was not run, because the same turn searched for tools. Send it again.";

/// The attempt and its feedback, as turns for the next request. It is `None` if
/// asking again would not help or would break the conversation.
pub(super) fn turns(
    answer: &Answer,
    outcomes: &[Outcome],
    expected: &Expected,
) -> Option<Vec<Node<Turn>>> {
    let wrong = outcomes.iter().find(|outcome| outcome.error.is_some() || outcome.is_search)?;
    let has_ended_well =
        answer.failure().is_none() && matches!(answer.stop(), Some(Stop::Finished | Stop::Length));
    let may_help =
        (has_ended_well || answer.is_malformed()) && answer.client_steps().next().is_none();
    let is_bound =
        |part: &Node<Part>| part.is_bound() || (expected.binds_reasoning && part.is_reasoning());
    if !may_help || answer.parts.iter().any(is_bound) {
        return None;
    }
    let format = expected.format;
    let entries = answer.reason.as_ref().map(|reason| format.entries_of(answer, reason));
    let mut turns = format.read_turns(&Value::array(entries.unwrap_or_default()));
    if wrong.is_output || answer.calls().next().is_none() || answer.reason.is_none() {
        let text = format!(
            "That answer cannot be used:\n{}\nSend all of it again, corrected.",
            wrong.error()?.feedback()
        );
        turns.push(Turn::saying(Role::User, &text));
        return Some(turns);
    }
    let mut placer = Placer::for_text(format.rules());
    let not_run = if wrong.is_search { NOT_RUN_BESIDE_SEARCH } else { NOT_RUN };
    let result = |(call, outcome): (&Call, &Outcome)| {
        let result =
            match (expected.tools.as_ref().and_then(|tools| tools.search(call)), outcome.error()) {
                (Some(found), _) => ToolResult::text(found),
                // The history cannot hold arguments that do not parse.
                (_, Some(error)) if outcome.fate == Fate::Withheld => {
                    let (tool, text) = (call.tool.name.clone(), call.arguments.clone());
                    ToolResult::failure(
                        StandIn { tool, error: error.feedback().into(), text }.reason().as_str(),
                    )
                }
                (_, Some(error)) => ToolResult::from_error(error),
                (_, None) => ToolResult::failure(not_run),
            };
        placer.answer(call, &result, usize::MAX)
    };
    let results = answer
        .calls()
        .zip(outcomes.iter().filter(|outcome| !outcome.is_output))
        .map(result)
        .collect();
    turns.extend(placer.turns(results));
    Some(turns)
}

//! Text that is empty.

use super::Fitter;
use crate::conversation::{Node, Part, Request, Role};
use crate::diagnostics::ChangeCode;
use crate::json::Value;

pub(in crate::exchange::outbound) const NOTHING: &str = "(empty)";

pub(super) fn drop_empty_text(request: &mut Request, to: &mut Fitter<'_>) {
    let is_empty = |part: &Node<Part>| part.prose().is_some_and(Value::is_empty_string);
    let has_empty = |part: &Node<Part>| {
        part.as_result().is_some_and(|result| result.content.iter().any(is_empty))
    };
    for turn in request.turns.iter_mut().filter(|turn| turn.role != Role::System) {
        if !turn.parts.is_empty()
            && !turn.parts.iter().any(|part| is_empty(part) || has_empty(part))
        {
            continue;
        }
        to.changes.note(ChangeCode::DroppedEmpty, turn.position);
        turn.parts.retain(|part| !is_empty(part));
        for part in turn.parts.iter_mut().filter(|part| has_empty(part)) {
            let Part::Result(result) = &mut **part else { continue };
            result.content.retain(|part| !is_empty(part));
            if result.content.is_empty() {
                result.content.push(Part::saying(NOTHING));
            }
        }
        // Without the user's turn, the model would go on with its own.
        if turn.parts.is_empty() && turn.role == Role::User {
            turn.parts.push(Part::saying(NOTHING));
        }
    }
    request.turns.retain(|turn| turn.role != Role::Model || !turn.parts.is_empty());
}

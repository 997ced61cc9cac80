//! The ids under which a provider has stored items. An item that has lost its id is taken as a new one.

use super::{Fitter, answers};
use crate::conversation::{ItemId, Node, Request, Turn};
use crate::diagnostics::ChangeCode;

pub(super) fn drop_foreign_ids(request: &mut Request, to: &mut Fitter<'_>) {
    for turn in request.turns.iter_mut().filter(|turn| turn.item_id == ItemId::Foreign) {
        drop_id(turn, to);
    }
    // Only its maker can read reasoning.
    request.turns.retain(|turn| turn.item_id != ItemId::Dropped || !has_reasoning(turn));
}

/// Beside its reasoning an item keeps its id, since the reasoning then demands it.
pub(super) fn drop_ids_without_reasoning(request: &mut Request, to: &mut Fitter<'_>) {
    let is_stored = request.storage.has_history;
    for answer in
        answers(&mut request.turns).filter(|answer| !is_stored && !answer.iter().any(has_reasoning))
    {
        answer
            .iter_mut()
            .filter(|turn| turn.item_id == ItemId::Native)
            .for_each(|turn| drop_id(turn, to));
    }
}

fn drop_id(turn: &mut Node<Turn>, to: &mut Fitter<'_>) {
    turn.item_id = ItemId::Dropped;
    to.changes.note(ChangeCode::DroppedReference, turn.position);
}

fn has_reasoning(turn: &Node<Turn>) -> bool {
    turn.parts.iter().any(|part| part.is_reasoning())
}

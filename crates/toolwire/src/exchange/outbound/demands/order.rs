//! The order and the roles of turns.

use std::mem;

use super::{Fitter, runs};
use crate::conversation::{Node, Part, Request, Role, Turn};
use crate::diagnostics::ChangeCode;
use crate::exchange::outbound::history::FILLER;

/// The user's turn, where a history starts with calls.
pub(in crate::exchange::outbound) const OPENING: &str = "Go on.";

/// A late message stays where it is, as the user's. At the front it would defeat the prompt cache.
pub(super) fn keep_system_first(request: &mut Request, to: &mut Fitter<'_>) {
    let is_text = |turn: &Node<Turn>| {
        turn.role == Role::System && turn.parts.iter().all(|part| part.prose().is_some())
    };
    let leading = request.turns.iter().take_while(|turn| is_text(turn)).count();
    for turn in request.turns.drain(..leading) {
        to.changes.note(ChangeCode::RearrangedTurn, turn.position);
        let system = request.system.get_or_insert_with(|| Turn::made(Role::System, Vec::new()));
        system
            .parts
            .extend(turn.parts.iter().filter_map(|part| part.prose().cloned()).map(Part::saying));
    }
    request.turns.retain(|turn| !(is_text(turn) && turn.parts.is_empty()));
    for turn in request.turns.iter_mut().filter(|turn| is_text(turn)) {
        turn.role = Role::User;
        to.changes.note(ChangeCode::RearrangedTurn, turn.position);
    }
}

/// What stood between calls and their results goes before the calls if it is the model's, and else after
/// the results.
pub(super) fn put_results_after_calls(request: &mut Request, to: &mut Fitter<'_>) {
    let rank = |turn: &Node<Turn>| {
        if turn.role == Role::Model { turn.has_calls() } else { !turn.has_results() }
    };
    for run in runs(&mut request.turns).filter(|run| !run.is_sorted_by_key(rank)) {
        to.changes.note(ChangeCode::MovedResults, run[0].position);
        run.sort_by_key(rank);
    }
}

/// The model's turns up to its calls become one, which has as many calls as the next has results.
pub(super) fn put_calls_after_user(request: &mut Request, to: &mut Fitter<'_>) {
    for mut turn in mem::take(&mut request.turns) {
        let has_calls =
            turn.has_calls() || request.turns.last().is_some_and(|last| last.has_calls());
        let mut earlier = Vec::new();
        while let Some(last) = request
            .turns
            .pop_if(|last| has_calls && last.role == Role::Model && turn.role == Role::Model)
        {
            earlier.push(last.into_value().parts);
        }
        if let Some(mut parts) = earlier.pop() {
            parts.extend(earlier.into_iter().rev().flatten().chain(mem::take(&mut turn.parts)));
            turn.parts = parts;
            to.changes.note(ChangeCode::RearrangedTurn, turn.position);
        }
        request.turns.push(turn);
    }
    if !request.storage.has_history && request.turns.first().is_some_and(|first| first.has_calls())
    {
        request.turns.insert(0, Turn::saying(Role::User, OPENING));
        to.changes.note(ChangeCode::RearrangedTurn, 0);
    }
}

pub(super) fn part_text_from_results(request: &mut Request, to: &mut Fitter<'_>) {
    let is_content = |part: &Node<Part>| matches!(**part, Part::Text(_) | Part::Media(_));
    for mut turn in mem::take(&mut request.turns) {
        let position = turn.position;
        if turn.role == Role::User && turn.has_results() && turn.parts.iter().any(is_content) {
            let content;
            (content, turn.parts) = mem::take(&mut turn.parts).into_iter().partition(is_content);
            request.turns.push(mem::replace(&mut turn, Turn::made(Role::User, content)));
            to.changes.note(ChangeCode::RearrangedTurn, position);
        }
        // Such an API would join the two turns again.
        let follows_results =
            request.turns.last().is_some_and(|last| last.role == Role::User && last.has_results());
        if to.rules.alternates()
            && follows_results
            && turn.role == Role::User
            && !turn.has_results()
        {
            request.turns.push(Turn::saying(Role::Model, FILLER));
        }
        request.turns.push(turn);
    }
}

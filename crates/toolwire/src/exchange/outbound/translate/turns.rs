//! The client's messages as turns that every API takes: one for each speaker, and the system's text apart.

use std::mem;

use super::parts::Converter;
use crate::api::common::Placement;
use crate::conversation::{Node, Part, Request, Role, Turn};
use crate::diagnostics::Error;
use crate::exchange::outbound::demands::{NOTHING, OPENING};
use crate::exchange::outbound::{Changes, Recipient};
use crate::targets::Feature;

pub(super) fn convert(
    request: &mut Request,
    to: Recipient<'_>,
    changes: &mut Changes,
) -> Result<(), Error> {
    let (mut system, mut turns) = (Vec::new(), Vec::<Node<Turn>>::new());
    let mut converter = Converter::new(to, changes)?;
    for given in request.system.take().into_iter().chain(mem::take(&mut request.turns)) {
        let is_leading = given.role == Role::System && turns.is_empty();
        // A late message stays where it is. At the front it would defeat the prompt cache.
        let role = match given.role {
            Role::System if !is_leading && !to.demands.takes(Feature::LateSystem) => Role::User,
            own => own,
        };
        if is_leading {
            converter.add(&given, role, &mut system)?;
            continue;
        }
        let mut turn = turns
            .pop_if(|last| last.role == role)
            .unwrap_or_else(|| Turn::made(role, Vec::new()).at(given.position));
        converter.add(&given, role, &mut turn.parts)?;
        // Without the user's turn, the model would go on with its own.
        if turn.parts.is_empty()
            && given.role == Role::User
            && given.parts.iter().all(|part| part.is_blank())
        {
            turn.parts.push(Part::saying(NOTHING));
        }
        turns.extend((!turn.parts.is_empty()).then_some(turn));
    }
    request.system = (!system.is_empty()).then(|| Turn::made(Role::System, system));
    for mut turn in turns {
        if turn.role == Role::Model {
            arrange_answer(&mut turn.parts, to);
        }
        match request.turns.last_mut() {
            _ if turn.parts.is_empty() => {}
            Some(last) if last.role == turn.role => last.parts.append(&mut turn.parts),
            _ => request.turns.push(turn),
        }
    }
    // The start of an answer that the model is to go on with may not end in white space.
    let start = request.turns.last_mut().filter(|last| last.role == Role::Model && has_blocks(to));
    if let Some(last) = start.and_then(|turn| turn.parts.last_mut()) {
        let trimmed = last.prose().map(|text| text.text().trim_end().to_owned());
        last.set_prose(&trimmed.unwrap_or_default());
    }
    let must_open = |first: &Node<Turn>| first.role == Role::Model && has_blocks(to);
    if request.turns.first().is_none_or(must_open) {
        request.turns.insert(0, Turn::saying(Role::User, OPENING));
    }
    Ok(())
}

fn has_blocks(to: Recipient<'_>) -> bool {
    matches!(to.rules.placement, Placement::Blocks { .. })
}

fn arrange_answer(parts: &mut Vec<Node<Part>>, to: Recipient<'_>) {
    // Reasoning is refused without what followed it, unless it only carries a signature.
    if !to.rules.has_signatures || parts.iter().all(|part| part.is_reasoning()) {
        while parts.pop_if(|last| last.is_reasoning()).is_some() {}
    }
    // Text after a call would part that from its result.
    if let Some(first_call) =
        parts.iter().position(|part| part.as_call().is_some()).filter(|_| has_blocks(to))
    {
        parts[first_call..].sort_by_key(|part| part.prose().is_none());
    }
}

/// Whether the history ends with results, and the model has not thought since the user last spoke alone.
pub(super) fn is_in_loop_without_thoughts(request: &Request) -> bool {
    let in_loop = request
        .turns
        .iter()
        .rev()
        .take_while(|turn| turn.role == Role::Model || turn.has_results());
    let first_answer = in_loop.filter(|turn| turn.role == Role::Model).last();
    first_answer.is_some_and(|turn| !turn.parts.iter().any(|part| part.is_reasoning()))
}

//! What a result must have, and what it may not.

use std::mem;

use foldhash::HashSet;

use super::Fitter;
use crate::api::common::Rules;
use crate::api::common::results::Placer;
use crate::conversation::{CallResult, Node, Part, Request, StepKind};
use crate::diagnostics::ChangeCode;
use crate::result::{Media, Status};
use crate::targets::Feature;

pub(super) fn drop_stray_server_results(request: &mut Request, to: &mut Fitter<'_>) {
    if request.storage.has_history {
        return;
    }
    let mut called = HashSet::default();
    request.turns.retain_mut(|turn| {
        let calls = turn.parts.iter().filter_map(|part| match &**part {
            Part::Step(step) if step.kind != StepKind::Result => Some(step.id.clone()),
            _ => None,
        });
        called.extend(calls);
        let is_stray =
            |part: &Node<Part>| matches!(&**part, Part::Step(step) if !called.contains(&step.id));
        if !turn.parts.iter().any(is_stray) {
            return true;
        }
        turn.parts.retain(|part| !is_stray(part));
        to.changes.note(ChangeCode::DroppedReference, turn.position);
        !turn.parts.is_empty()
    });
}

/// The mended history has given each result its call's name, whether or not it says so.
pub(super) fn name_results(request: &mut Request, _: &mut Fitter<'_>) {
    let lacks_name = |part: &Part| {
        part.as_result().is_some_and(|own| !own.is_named && !own.call.name().is_empty())
    };
    request.edit_parts(lacks_name, |part| {
        if let Part::Result(result) = &mut **part {
            result.is_named = true;
        }
    });
}

/// Each result is written anew, since a client may also have flagged its success.
pub(super) fn put_errors_into_words(request: &mut Request, to: &mut Fitter<'_>) {
    let rules = Rules { has_error_flag: false, ..*to.rules };
    for turn in request.turns.iter_mut().filter(|turn| turn.has_results()) {
        let position = turn.position;
        for part in &mut turn.parts {
            let Some(mut result) = part.as_result().cloned() else { continue };
            if result.is_error {
                Placer::for_text(&rules).place(&mut result, Status::Failure, usize::MAX);
                to.changes.note(ChangeCode::RewrittenResult, position);
            }
            *part = Node::made(CallResult { is_error: false, ..result }.into());
        }
    }
}

/// Media that a result may not hold follows all results of its round.
pub(super) fn move_media(request: &mut Request, to: &mut Fitter<'_>) {
    let Fitter { is_translated, rules, target, demands, changes } = to;
    let takes_media = |media: &Media| target.takes_media(&media.media_type, !media.is_inline());
    let takes_in_result = |media: &Media| {
        !demands.refuses(Feature::ResultMedia)
            && target.takes_in_result(&media.media_type, !media.is_inline())
    };
    let is_refused =
        |part: &Node<Part>| matches!(&**part, Part::Media(media) if !takes_in_result(media));
    let has_refused = |part: &Node<Part>| {
        part.as_result().is_some_and(|result| result.content.iter().any(is_refused))
    };
    // A result from another API is written anew, and so must say how its call ended.
    let needs_placing =
        |part: &Node<Part>| has_refused(part) || (*is_translated && part.as_result().is_some());
    let mut placer = Placer::new(rules, &takes_media, &takes_in_result);
    for mut turn in mem::take(&mut request.turns) {
        if !turn.has_results() {
            placer.attach(&mut request.turns);
        } else if turn.parts.iter().any(needs_placing) {
            if turn.parts.iter().any(has_refused) {
                changes.note(ChangeCode::RewrittenResult, turn.position);
            }
            for part in turn.parts.iter_mut().filter(|part| needs_placing(part)) {
                let Part::Result(result) = &mut **part else { continue };
                placer.place(
                    result,
                    if result.is_error { Status::Failure } else { Status::Success },
                    usize::MAX,
                );
            }
        }
        request.turns.push(turn);
    }
    placer.attach(&mut request.turns);
}

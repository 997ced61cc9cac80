//! Meets what a target is known to demand of a history, with one small pass for each demand.
//!
//! The history is [mended](super::history) already, so each call has its result. No pass looks ahead, so
//! when a client appends to its history, the result is appended to as well.

mod empty;
mod items;
mod order;
mod reasoning;
mod results;

use super::{Changes, Recipient};
use crate::api::common::Rules;
use crate::conversation::{Node, Request, Role, Turn};
use crate::targets::{Demands, Feature, Target};

pub(super) use empty::NOTHING;
pub(super) use order::OPENING;

/// What every pass needs.
struct Fitter<'a> {
    is_translated: bool,
    rules: &'static Rules,
    target: &'a Target,
    demands: &'a Demands,
    changes: &'a mut Changes,
}

type Pass = fn(&mut Request, &mut Fitter<'_>);

/// The pass for each feature that a target may refuse.
const PASSES: [(Feature, Pass); 10] = [
    (Feature::StrayServerResults, results::drop_stray_server_results),
    (Feature::EmptyText, empty::drop_empty_text),
    (Feature::LateSystem, order::keep_system_first),
    (Feature::ForeignItemIds, items::drop_foreign_ids),
    (Feature::ItemIdsWithoutReasoning, items::drop_ids_without_reasoning),
    (Feature::UnnamedResults, results::name_results),
    (Feature::ErrorFlag, results::put_errors_into_words),
    (Feature::LateResults, order::put_results_after_calls),
    (Feature::CallsAnywhere, order::put_calls_after_user),
    (Feature::TextBesideResults, order::part_text_from_results),
];

pub(in crate::exchange) fn fit(request: &mut Request, to: Recipient<'_>, changes: &mut Changes) {
    let Recipient { rules, target, demands, .. } = to;
    let fitter = &mut Fitter { is_translated: to.is_translated(), rules, target, demands, changes };
    results::move_media(request, fitter);
    for (_, pass) in PASSES.iter().filter(|(feature, _)| demands.refuses(*feature)) {
        pass(request, fitter);
    }
    reasoning::add_placeholders(request, fitter);
}

/// The runs of turns that are all the model's, or all not.
fn runs(turns: &mut [Node<Turn>]) -> impl Iterator<Item = &mut [Node<Turn>]> {
    turns.chunk_by_mut(|one, other| (one.role == Role::Model) == (other.role == Role::Model))
}

fn answers(turns: &mut [Node<Turn>]) -> impl Iterator<Item = &mut [Node<Turn>]> {
    runs(turns).filter(|run| run[0].role == Role::Model)
}

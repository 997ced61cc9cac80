//! Decides how each union is written.

use super::overlap::Overlap;
use crate::diagnostics::{ChangeCode, Log};
use crate::lower::plan::{Form, Plan, Style, WireId};
use crate::schema::Types;
use crate::targets::{Capabilities, Structure};

pub(super) fn settle(
    plan: &mut Plan,
    order: &[WireId],
    capabilities: &Capabilities,
    log: &mut Log,
) {
    if !order.iter().any(|&id| matches!(plan[id].form, Form::Union(_))) {
        return;
    }
    let mut overlap = Overlap::new(plan);
    let mut restyled = Vec::new();
    let mut reordered = Vec::new();
    for &id in order {
        let Form::Union(union) = &plan[id].form else { continue };
        let (branches, span) = (&union.branches[..], plan[id].span);
        match union.style {
            Style::OneOf => {
                // A lowered branch may admit more than its source, so `oneOf` needs proof.
                let is_proven = pairs(branches).all(|(a, b)| {
                    plan[a].is_null() || plan[b].is_null() || overlap.are_disjoint(a, b)
                });
                let has_one_null = branches.iter().all(|&a| {
                    !plan[a].is_null()
                        || branches.iter().all(|&b| a == b || overlap.are_disjoint(a, b))
                });
                if !(is_proven && has_one_null && capabilities.takes_keyword("oneOf")) {
                    log.note(ChangeCode::RewrittenUnion, span, "oneOf");
                    restyled.push((id, !is_proven));
                }
            }
            Style::TypeList | Style::Untyped
                if !can_be_one_node(plan, branches, union.style, capabilities) =>
            {
                if !branches.iter().any(|&branch| matches!(plan[branch].form, Form::Absent)) {
                    log.note(ChangeCode::RewrittenUnion, span, "type");
                }
                restyled.push((id, false));
            }
            _ => {}
        }
        let has_objects = || {
            branches.iter().filter(|&&branch| plan[branch].types().overlaps(Types::OBJECT)).count()
                > 1
        };
        if !capabilities.takes(Structure::SharedFirstKey)
            && has_objects()
            && pairs(branches).any(|(a, b)| start_alike(plan, a, b, &mut overlap))
        {
            reordered.extend(branches.iter().map(|&branch| plan.resolve(branch)));
        }
    }
    for (id, loses_exclusivity) in restyled {
        if let Form::Union(union) = &mut plan[id].form {
            union.style = Style::AnyOf;
        }
        plan[id]
            .words
            .notes
            .extend(loses_exclusivity.then(|| "Must fit exactly one alternative.".into()));
    }
    reordered.into_iter().for_each(|object| discriminator_first(plan, object, log));
}

fn pairs(branches: &[WireId]) -> impl Iterator<Item = (WireId, WireId)> {
    branches
        .iter()
        .enumerate()
        .flat_map(|(index, &b)| branches[..index].iter().map(move |&a| (a, b)))
}

/// Whether the branches can be written as one schema, with a list of types or no `type`. Each
/// keyword must then still apply to its own branch alone.
fn can_be_one_node(
    plan: &Plan,
    branches: &[WireId],
    style: Style,
    capabilities: &Capabilities,
) -> bool {
    let mut seen = Types::NONE;
    let has_own_type = |&branch: &WireId| {
        let wire = &plan[branch];
        let is_joinable = match wire.form {
            Form::Choice(_) | Form::Union(_) | Form::Ref(_) => false,
            Form::Any(_) => style == Style::Untyped,
            _ => !wire.is_wrapper() && !wire.has_keyword("not"),
        };
        let is_new = !seen.overlaps(wire.types());
        seen = seen | wire.types();
        is_joinable && is_new
    };
    let form = if style == Style::Untyped { Structure::UntypedNode } else { Structure::TypeList };
    capabilities.takes(form)
        && branches.iter().all(has_own_type)
        // A list of all types is written as no `type`.
        && (seen != Types::ALL || capabilities.takes(Structure::UntypedNode))
}

/// Whether two objects have the same first key, and its value does not tell them apart.
fn start_alike(plan: &Plan, a: WireId, b: WireId, overlap: &mut Overlap<'_>) -> bool {
    let first = |id: WireId| match &plan[plan.resolve(id)].form {
        Form::Object(object) => object.fields.first(),
        _ => None,
    };
    first(a)
        .zip(first(b))
        .is_some_and(|(a, b)| a.0 == b.0 && !overlap.are_disjoint(a.1.node, b.1.node))
}

fn discriminator_first(plan: &mut Plan, id: WireId, log: &mut Log) {
    let Form::Object(object) = &plan[id].form else { return };
    let is_constant = |node: WireId| matches!(&plan[plan.resolve(node)].form, Form::Choice(choice) if choice.values.len() == 1);
    let position = object.fields.values().position(|field| is_constant(field.node));
    let span = plan[id].span;
    if let (Some(position @ 1..), Form::Object(object)) = (position, &mut plan[id].form) {
        object.fields.move_index(position, 0);
        log.note(ChangeCode::ReorderedProperties, span, object.field(0).0.clone());
    }
}

//! Wraps branches that lowering made look alike, so that each value has one reading.
//!
//! A string and JSON text are such a pair, and so are a real null and the null that means absence.

use smallvec::{SmallVec, smallvec};

use super::overlap::Overlap;
use crate::diagnostics::{ChangeCode, Log};
use crate::lower::plan::{Form, Object, Plan, StandsFor, Union, Wire, WireId};
use crate::util::Text;

/// Tags branches until none clash. A wrapper is a new object that may look like another branch, so
/// one round may not be enough.
pub(super) fn separate(plan: &mut Plan, order: &mut Vec<WireId>, log: &mut Log) {
    loop {
        mark_verbatim(plan, order);
        let mut overlap = Overlap::new(plan);
        let mut clashing: Vec<(WireId, usize)> = Vec::new();
        for &id in order.iter() {
            if let (Form::Union(union), false) = (&plan[id].form, plan[id].is_verbatim) {
                clashing.extend(
                    branches_to_tag(plan, union, &mut overlap).into_iter().map(|index| (id, index)),
                );
            }
        }
        if clashing.is_empty() {
            return;
        }
        clashing.into_iter().for_each(|(union, index)| tag(plan, union, index, log));
        *order = plan.walk();
    }
}

/// Sets `is_verbatim` on every node. This is a greatest fixed point: a recursion is verbatim unless
/// some node on it is not.
fn mark_verbatim(plan: &mut Plan, order: &[WireId]) {
    order.iter().for_each(|&id| plan[id].is_verbatim = true);
    loop {
        let mut has_changed = false;
        for &id in order.iter().rev() {
            if plan[id].is_verbatim && !is_verbatim(plan, &plan[id]) {
                plan[id].is_verbatim = false;
                has_changed = true;
            }
        }
        if !has_changed || plan.definitions.is_empty() {
            return;
        }
    }
}

fn is_verbatim(plan: &Plan, wire: &Wire) -> bool {
    let is_itself = match &wire.form {
        Form::Absent | Form::Text | Form::Entries(_) => false,
        Form::Choice(choice) => choice.aliases.is_none(),
        Form::Object(object) => object.fields.iter().all(|(name, field)| field.keeps_name(name)),
        Form::Ref(target) => plan[*target].is_verbatim,
        Form::Any(_) | Form::Typed(_) => return true,
        Form::List(_) | Form::Union(_) => true,
    };
    is_itself && wire.children().all(|child| plan[child].is_verbatim)
}

fn branches_to_tag(plan: &Plan, union: &Union, overlap: &mut Overlap<'_>) -> Vec<usize> {
    if let [a, b] = union.branches[..]
        && !plan[a].types().overlaps(plan[b].types())
    {
        return Vec::new();
    }
    // Of two branches that clash, the one that lowering changed more gets the tag. Absence and
    // existing wrappers never do.
    let willingness = |wire: &Wire| match wire.form {
        Form::Absent => 0,
        _ if wire.is_wrapper() => 0,
        _ if wire.is_verbatim => 1,
        Form::Text | Form::Entries(_) => 3,
        _ => 2,
    };
    let mut chosen: SmallVec<[bool; 16]> = smallvec![false; union.branches.len()];
    for (later, &b) in union.branches.iter().enumerate() {
        for (earlier, &a) in union.branches[..later].iter().enumerate() {
            let (first, second) = (willingness(&plan[a]), willingness(&plan[b]));
            if !chosen[earlier] && !chosen[later] && first + second > 0 && overlap.clash(a, b) {
                chosen[if first > second { earlier } else { later }] = true;
            }
        }
    }
    (0..chosen.len()).filter(|&index| chosen[index]).collect()
}

fn tag(plan: &mut Plan, id: WireId, index: usize, log: &mut Log) {
    let Form::Union(union) = &plan[id].form else { return };
    let branch = union.branches[index];
    let stem = match &plan[branch].form {
        Form::Text => "json",
        Form::Entries(_) => "entries",
        Form::Object(object) if object.stands_for == StandsFor::Tuple => "tuple",
        _ => "value",
    };
    let is_taken = |name: &str| {
        union.branches.iter().any(|&other| matches!(&plan[plan.resolve(other)].form, Form::Object(object) if object.fields.contains_key(name)))
    };
    let name: Text = if is_taken(stem) {
        let mut numbered = (index + 1..).map(|number| format!("option_{number}"));
        numbered.find(|name| !is_taken(name)).unwrap_or_default().into()
    } else {
        stem.into()
    };
    let is_beside_absence =
        union.branches.iter().any(|&other| matches!(plan[other].form, Form::Absent));
    if is_beside_absence
        && (plan[branch].is_null() || matches!(plan[branch].form, Form::Ref(_) | Form::Any(_)))
    {
        plan[id].note(format!("null leaves it out; {{\"{name}\":null}} sets it to null."));
    }
    let span = plan[branch].span;
    log.note(ChangeCode::TaggedBranch, span, name.clone());
    let wrapper = plan.nodes.add(Wire::new(Form::Object(Object::wrapper(name, branch)), span));
    plan[wrapper].sources = plan[branch].sources.clone();
    if let Form::Union(union) = &mut plan[id].form {
        union.branches[index] = wrapper;
    }
}

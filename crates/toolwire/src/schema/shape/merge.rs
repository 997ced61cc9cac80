//! Merges the descriptions, annotations and constraints of several nodes.

use thin_vec::ThinVec;

use super::Shape;
use crate::schema::{Constraint, ConstraintKind, Node, Types};
use crate::util::Text;

pub(super) fn annotate(shape: &mut Shape, node: &Node) {
    shape.description = join_descriptions(shape.description.take(), node.description.clone());
    for annotation in &node.annotations {
        if shape.annotation(&annotation.0).is_none() {
            shape.annotations.push(annotation.clone());
        }
    }
}

/// Joins two descriptions word for word, unless one already contains the other.
pub(crate) fn join_descriptions(first: Option<Text>, second: Option<Text>) -> Option<Text> {
    match (first, second) {
        (Some(first), Some(second)) if first.contains(&*second) => Some(first),
        (Some(first), Some(second)) if !second.contains(&*first) => {
            Some(format!("{first}\n{second}").into())
        }
        (first, second) => second.or(first),
    }
}

/// Adds a constraint. Of two bounds of the same kind, only the stricter is kept.
pub(super) fn tighten(constraints: &mut ThinVec<Constraint>, new: &Constraint) {
    let same_kind = |old: &&mut Constraint| {
        old.kind == new.kind && (new.kind.side().is_some() || old.value == new.value)
    };
    match constraints.iter_mut().find(same_kind) {
        Some(old)
            if Some(new.value.as_decimal().cmp(&old.value.as_decimal())) == new.kind.side() =>
        {
            *old = new.clone()
        }
        Some(_) => {}
        None => constraints.push(new.clone()),
    }
}

/// The types whose lower bound lies above their upper one.
pub(super) fn contradicted(constraints: &[Constraint]) -> Types {
    if constraints.len() < 2 {
        return Types::NONE;
    }
    let on_side =
        |side| constraints.iter().filter(move |constraint| constraint.kind.side() == Some(side));
    let crosses = |low: &Constraint, high: &Constraint| {
        let order = low.value.as_decimal().cmp(&high.value.as_decimal());
        low.kind.applies_to() == high.kind.applies_to()
            && (order.is_gt()
                || (order.is_eq()
                    && [low.kind, high.kind].into_iter().any(ConstraintKind::is_exclusive)))
    };
    let crossed = on_side(std::cmp::Ordering::Greater)
        .filter(|low| on_side(std::cmp::Ordering::Less).any(|high| crosses(low, high)));
    crossed.map(|low| low.kind.applies_to()).collect()
}

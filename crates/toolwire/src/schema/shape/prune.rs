//! Finds the shapes that admit nothing, and cuts them out, so that lowering never meets one.

use smallvec::{SmallVec, smallvec};

use super::merge::tighten;
use super::{Plain, Shape, ShapeId, ShapeKind};
use crate::diagnostics::{ChangeCode, Log};
use crate::json::Value;
use crate::schema::{Additional, Constraint, ConstraintKind, Types};
use crate::util::{Arena, Span};

/// Fails if the root admits nothing, with the shapes from there to the innermost cause.
pub(super) fn prune(
    shapes: &mut Arena<Shape>,
    root: ShapeId,
    log: &mut Log,
) -> Result<(), Vec<ShapeId>> {
    let inhabited = inhabited(shapes);
    if !inhabited[root.index()] {
        return Err(trail(shapes, root, &inhabited));
    }
    if inhabited.iter().all(|&is_inhabited| is_inhabited) {
        return Ok(());
    }
    let lives = |id: &ShapeId| inhabited[id.index()];
    for id in shapes.ids() {
        let span = shapes[id].span;
        match &mut shapes[id].kind {
            kind if !lives(&id) => *kind = ShapeKind::Never,
            ShapeKind::Union { branches, .. } => branches.retain(lives),
            ShapeKind::Plain(plain) => {
                plain.types = inhabited_types(plain, &inhabited);
                prune_object(plain, lives, span, log);
                prune_array(plain, lives, span);
            }
            ShapeKind::Never | ShapeKind::Alias(_) => {}
        }
    }
    Ok(())
}

/// For each shape, whether it admits any value. This is a least fixed point, so a recursion that
/// can never end admits nothing.
fn inhabited(shapes: &Arena<Shape>) -> SmallVec<[bool; 64]> {
    let mut inhabited: SmallVec<[bool; 64]> = smallvec![false; shapes.len()];
    let holds = |id: ShapeId, inhabited: &[bool]| match &shapes[id].kind {
        ShapeKind::Never => false,
        ShapeKind::Alias(target) => inhabited[target.index()],
        ShapeKind::Union { branches, .. } => {
            branches.iter().any(|branch| inhabited[branch.index()])
        }
        ShapeKind::Plain(plain) => inhabited_types(plain, inhabited) != Types::NONE,
    };
    // Children mostly come after their parents, so one pass backwards settles most schemas.
    let mut pending: Vec<ShapeId> = Vec::new();
    for id in shapes.ids().rev() {
        inhabited[id.index()] = holds(id, &inhabited);
        pending.extend((!inhabited[id.index()]).then_some(id));
    }
    let mut parents = vec![Vec::new(); if pending.is_empty() { 0 } else { shapes.len() }];
    for &id in &pending {
        shapes[id].children().into_iter().for_each(|child| parents[child.index()].push(id));
    }
    while let Some(id) = pending.pop() {
        if !inhabited[id.index()] && holds(id, &inhabited) {
            inhabited[id.index()] = true;
            pending.append(&mut parents[id.index()]);
        }
    }
    inhabited
}

fn inhabited_types(plain: &Plain, inhabited: &[bool]) -> Types {
    if plain.values.as_ref().is_some_and(Vec::is_empty) {
        return Types::NONE;
    }
    if plain.object.is_none() && plain.array.is_none() {
        return plain.types;
    }
    let empty = needed(plain).filter(|(_, child)| !inhabited[child.index()]);
    plain.types - empty.map(|(container, _)| container).collect()
}

/// The children that every object, or every array, of this shape has.
fn needed(plain: &Plain) -> impl Iterator<Item = (Types, ShapeId)> {
    let required = plain.object().properties.values().filter(|property| property.is_required);
    let items = plain.array().prefix.iter().chain(&plain.array().rest);
    let items = items.take(plain.bound(ConstraintKind::MinItems).unwrap_or(0));
    required
        .map(|property| (Types::OBJECT, property.shape))
        .chain(items.map(|item| (Types::ARRAY, *item)))
}

fn trail(shapes: &Arena<Shape>, root: ShapeId, inhabited: &[bool]) -> Vec<ShapeId> {
    let cause = |id: &ShapeId| match &shapes[*id].kind {
        ShapeKind::Alias(target) => Some(*target),
        ShapeKind::Plain(plain) => {
            needed(plain).map(|(_, child)| child).find(|child| !inhabited[child.index()])
        }
        ShapeKind::Never | ShapeKind::Union { .. } => None,
    };
    // `take` stops the search in a recursion that never ends, which has no innermost shape.
    std::iter::successors(Some(root), cause).take(shapes.len() + 1).collect()
}

fn prune_object(plain: &mut Plain, lives: impl Fn(&ShapeId) -> bool, span: Span, log: &mut Log) {
    let Some(object) = &mut plain.object else { return };
    let properties = std::mem::take(&mut object.properties);
    let (kept, forbidden): (Vec<_>, Vec<_>) =
        properties.into_iter().partition(|(_, property)| lives(&property.shape));
    object.properties = kept.into_iter().collect();
    object.forbidden = forbidden.into_iter().map(|(name, _)| name).collect();
    for name in &object.forbidden {
        log.note(
            ChangeCode::IgnoredKeyword,
            span,
            format!("the property `{name}`, which admits nothing"),
        );
    }
    object.conditional.retain(|_, property| lives(&property.shape));
    object.patterns.retain(|(_, shape)| lives(shape));
    if object.keys.take_if(|keys| !lives(keys)).is_some() {
        object.patterns.clear();
        object.additional = Additional::Forbidden;
    }
    if object.additional.schema().is_some_and(|others| !lives(&others)) {
        object.additional = Additional::Forbidden;
    }
}

fn prune_array(plain: &mut Plain, lives: impl Fn(&ShapeId) -> bool, span: Span) {
    let Some(array) = &mut plain.array else { return };
    if let Some(length) = array.prefix.iter().chain(&array.rest).position(|item| !lives(item)) {
        array.prefix.truncate(length);
        array.rest = None;
        let bound = Value::integer(length as u64).at(span);
        tighten(&mut plain.constraints, &Constraint::new(ConstraintKind::MaxItems, bound));
    }
}

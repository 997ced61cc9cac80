//! Says why a schema admits no value, by the keywords that clash.

use super::merge::contradicted;
use super::{Shape, ShapeId};
use crate::json::Member;
use crate::schema::{Constraint, Graph, Types, constrains};
use crate::util::{Arena, listed};

/// `trail` leads from the root to the innermost shape that admits nothing.
pub(super) fn cause(graph: &Graph, shapes: &Arena<Shape>, trail: &[ShapeId]) -> String {
    let [outer @ .., last] = trail else { return String::new() };
    if outer.contains(last) {
        return "`required` or `minItems` makes a recursion that cannot end".to_owned();
    }
    if let Some(clash) = clash(graph, &shapes[*last]) {
        return clash;
    }
    let parent = outer.iter().rev().find_map(|&id| shapes[id].plain());
    let property = parent.and_then(|parent| {
        parent.object().properties.iter().find(|(_, property)| trail.contains(&property.shape))
    });
    match property {
        Some((name, _)) => {
            format!(
                "`required` has `{name}`, which `additionalProperties` or its own schema forbids"
            )
        }
        None if parent.is_some() => "`minItems` asks for an item that `items` forbids".to_owned(),
        None => "it is `false`".to_owned(),
    }
}

/// Why one shape admits nothing, if its own keywords tell.
pub(crate) fn clash(graph: &Graph, shape: &Shape) -> Option<String> {
    match &clashing(graph, shape)[..] {
        [] => None,
        [only] => Some(format!("nothing fits {only}")),
        several => Some(format!("{} cannot hold together", listed(several, "and"))),
    }
}

/// Each keyword that takes part, with its value, also from `allOf` and references.
fn clashing(graph: &Graph, shape: &Shape) -> Vec<String> {
    const SHOWN: usize = 6;
    /// Each bound is tried against all the others, so their number is capped.
    const TRIED: usize = 64;
    let (mut applying, mut next) = (shape.sources.to_vec(), 0);
    while let Some(&node) = applying.get(next).filter(|_| next < TRIED) {
        let logic = graph[node].logic.iter();
        for &member in
            logic.flat_map(|logic| logic.all_of.iter().chain(&logic.references)).take(TRIED)
        {
            applying.extend((!applying.contains(&member)).then_some(member));
        }
        next += 1;
    }
    let nodes = || applying.iter().map(|&node| &graph[node]);
    let constraints: &[Constraint] =
        &nodes().flat_map(|node| &node.constraints).take(TRIED).cloned().collect::<Vec<_>>();
    let has_no_type = nodes().fold(Types::ALL, |types, node| types & node.types) == Types::NONE;
    // A bound takes part if the others alone would leave some type alive.
    let takes_part = |position: &usize| {
        let mut others = constraints.to_vec();
        others.remove(*position);
        contradicted(&others) != contradicted(constraints)
    };
    let bounds: Vec<&str> = match contradicted(constraints) {
        Types::NONE => Vec::new(),
        _ => (0..constraints.len())
            .filter(takes_part)
            .map(|at| constraints[at].kind.as_str())
            .collect(),
    };
    let is_involved = |(key, _): &&Member| match &bounds[..] {
        [] if has_no_type => *key == "type",
        [] => constrains(key) && !matches!(&**key, "allOf" | "$ref"),
        bounds => bounds.contains(&key.as_str()),
    };
    let members = nodes().flat_map(|node| node.source.members());
    let show = |(key, value): &Member| format!("`{key}` {}", value.excerpt());
    members.filter(is_involved).take(SHOWN).map(show).collect()
}

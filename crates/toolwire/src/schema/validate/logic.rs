//! Keywords that apply further schemas to the same value.

use super::{Covered, Validator, expected_types};
use crate::diagnostics::Problem;
use crate::json::{Member, Value, quoted};
use crate::schema::{Condition, Graph, Logic, NodeId, Types};
use crate::util::Path;

impl Validator<'_> {
    pub(super) fn logic(
        &mut self,
        logic: &Logic,
        value: &Value,
        path: &Path<'_>,
        mut covered: Covered<'_>,
    ) -> bool {
        let mut accepted = self.all(&logic.references, |v, &target| {
            v.reference(target, value, path, covered.as_deref_mut())
        });
        if self.goes_on(accepted) {
            accepted &=
                self.all(&logic.all_of, |v, &id| v.check(id, value, path, covered.as_deref_mut()));
        }
        if let (true, Some(branches)) = (self.goes_on(accepted), &logic.any_of) {
            // Each branch that matches covers children, so `unevaluated*` needs all to be tried.
            let enough = if covered.is_some() { usize::MAX } else { 1 };
            accepted &= self.count_matches(branches, value, enough, covered.as_deref_mut()) > 0
                || self.explain_union(branches, value, path);
        }
        if let (true, Some(branches)) = (self.goes_on(accepted), &logic.one_of) {
            accepted &= match self.count_matches(branches, value, 2, covered.as_deref_mut()) {
                0 => self.explain_union(branches, value, path),
                1 => true,
                _ => {
                    let graph = self.graph;
                    self.refuse(path, || too_many_matches(graph, branches, value))
                }
            };
        }
        if let Some(forbidden) =
            logic.not.filter(|&id| self.goes_on(accepted) && self.accepts(id, value))
        {
            let source = &self.graph[forbidden].source;
            accepted = self.refuse(path, || format!("it must not match {}", source.excerpt()));
        }
        if let (true, Some(Condition { test, then, otherwise })) =
            (self.goes_on(accepted), logic.condition)
        {
            let branch =
                if self.attempt(test, value, covered.as_deref_mut()) { then } else { otherwise };
            accepted &= branch.is_none_or(|id| self.check(id, value, path, covered));
        }
        accepted
    }

    fn reference(
        &mut self,
        target: NodeId,
        value: &Value,
        path: &Path<'_>,
        covered: Covered<'_>,
    ) -> bool {
        // Ordinary values are validated long before the cache would pay off.
        const REMEMBER_AFTER: usize = 1000;
        if self.steps < REMEMBER_AFTER || covered.is_some() {
            return self.check(target, value, path, covered);
        }
        let key = (target, value.address());
        let wants_reasons = self.problems.as_ref().is_some_and(Vec::is_empty);
        if let Some(&known) = self.verdicts.get(&key).filter(|known| **known || !wants_reasons) {
            return known;
        }
        let accepted = self.check(target, value, path, None);
        self.verdicts.insert(key, accepted);
        accepted
    }

    fn count_matches(
        &mut self,
        branches: &[NodeId],
        value: &Value,
        enough: usize,
        mut covered: Covered<'_>,
    ) -> usize {
        branches
            .iter()
            .filter(|&&id| self.attempt(id, value, covered.as_deref_mut()))
            .take(enough)
            .count()
    }

    /// Reports the problems of the branch that was evidently meant. Always `false`.
    fn explain_union(&mut self, branches: &[NodeId], value: &Value, path: &Path<'_>) -> bool {
        if self.problems.is_none() {
            return false;
        }
        let graph = self.graph;
        let candidates = branches.iter().filter(|&&id| types_of(graph, id).admits(value));
        let ranked: Vec<(isize, NodeId)> =
            candidates.map(|&id| (self.likeness(id, value), id)).collect();
        let Some(best) = ranked.iter().map(|(likeness, _)| *likeness).max() else {
            let types: Types = branches.iter().map(|&id| types_of(graph, id)).collect();
            return self.refuse(path, || match types {
                Types::NONE => "no value is allowed here".to_owned(),
                _ => format!("expected {}, got {}", expected_types(types), value.excerpt()),
            });
        };
        let mut meant = ranked.iter().filter(|(likeness, _)| *likeness == best).map(|(_, id)| *id);
        match (meant.next(), meant.clone().next()) {
            (Some(only), None) => {
                self.problems_with(only, value, path).into_iter().for_each(|p| self.record(p))
            }
            (first, _) => self.explain_tie(first.into_iter().chain(meant), value, path),
        }
        false
    }

    /// Reports the first problem of each branch, when several branches are equally likely.
    fn explain_tie(
        &mut self,
        branches: impl Iterator<Item = NodeId>,
        value: &Value,
        path: &Path<'_>,
    ) {
        const SHOWN: usize = 8;
        // A message costs far more than a verdict, and nested unions multiply the messages.
        if !self.spend(100) {
            return;
        }
        let first = |branch| self.problems_with(branch, value, path).into_iter().next();
        let reasons = branches.take(SHOWN).filter_map(first).collect();
        self.record(Problem::alternatives(&path.to_string(), reasons));
    }

    /// Scores how much an object looks like a branch. A discriminator outweighs other properties.
    fn likeness(&mut self, branch: NodeId, value: &Value) -> isize {
        let graph = self.graph;
        let Some(object) = &graph[through_references(graph, branch)].object else { return 0 };
        let score = |(name, member): &Member| {
            let Some(&schema) = object.properties.get(name) else { return 0 };
            match is_tag(graph, schema) {
                true if self.accepts(schema, member) => 100,
                true => -100,
                false => 1,
            }
        };
        value.members().iter().map(score).sum()
    }
}

/// Whether a property admits a single value, as a discriminator does.
fn is_tag(graph: &Graph, id: NodeId) -> bool {
    let node = &graph[through_references(graph, id)];
    node.constant.is_some() || node.values.as_ref().is_some_and(|values| values.items().len() == 1)
}

/// The message for a value that fits several branches of `oneOf`. It names a missing discriminator:
/// one with a default is optional, though it may be all that tells the branches apart.
fn too_many_matches(graph: &Graph, branches: &[NodeId], value: &Value) -> String {
    let objects =
        branches.iter().filter_map(|&id| graph[through_references(graph, id)].object.as_ref());
    let missing_tag = objects.flat_map(|object| &object.properties).find(|(name, schema)| {
        value.as_object().is_some() && is_tag(graph, **schema) && !value.has(name)
    });
    match missing_tag {
        Some((name, _)) => {
            format!(
                "it fits more than one alternative; give {} a value to choose one",
                quoted(name)
            )
        }
        None => "it fits more than one alternative, and must fit exactly one".to_owned(),
    }
}

fn through_references(graph: &Graph, mut id: NodeId) -> NodeId {
    while let (false, Some(logic)) = (graph[id].has_assertions(), &graph[id].logic)
        && let Some(&target) = logic.references.first()
    {
        id = target;
    }
    id
}

/// The types that a branch may admit, judging only by its `type` and that of its reference.
fn types_of(graph: &Graph, id: NodeId) -> Types {
    graph[id].types & graph[through_references(graph, id)].types
}

//! Finds out whether one value on the wire could fit two nodes. When in doubt, it answers yes.
//!
//! It goes by structure alone, exactly as [`codec`](crate::decode::codec) does when it picks a
//! branch.

use foldhash::HashSet;

use crate::limits;
use crate::lower::plan::{Form, Object, Plan, WireId};
use crate::schema::Additional;

pub(super) struct Overlap<'a> {
    plan: &'a Plan,
    /// Pairs under comparison, or already found harmless.
    seen: HashSet<(WireId, WireId)>,
    steps: usize,
}

impl<'a> Overlap<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        Self { plan, seen: HashSet::default(), steps: 0 }
    }

    /// Whether no value on the wire fits both nodes.
    pub(super) fn are_disjoint(&mut self, a: WireId, b: WireId) -> bool {
        self.disjoint(a, b, 0)
    }

    /// Whether some value on the wire fits both nodes, and decodes differently in each.
    pub(super) fn clash(&mut self, a: WireId, b: WireId) -> bool {
        self.seen.clear();
        self.differ(a, b, 0)
    }

    fn gives_up(&mut self, depth: usize, deepest: usize) -> bool {
        self.steps += 1;
        self.steps > limits::OVERLAP_STEPS || depth > deepest
    }

    fn disjoint(&mut self, a: WireId, b: WireId, depth: usize) -> bool {
        let plan = self.plan;
        let (a, b) = (plan.resolve(a), plan.resolve(b));
        match (&plan[a].form, &plan[b].form) {
            _ if !plan[a].types().overlaps(plan[b].types()) => true,
            // Discriminators sit near the top, so a shallow search is enough.
            _ if self.gives_up(depth, 6) => false,
            (Form::Union(union), _) => {
                union.branches.iter().all(|&branch| self.disjoint(branch, b, depth + 1))
            }
            (_, Form::Union(_)) => self.disjoint(b, a, depth),
            (Form::Choice(a), Form::Choice(b)) => {
                self.steps += a.values.len() * b.values.len() / 16;
                !a.on_wire().iter().any(|value| b.on_wire().contains(value))
            }
            (Form::Object(a), Form::Object(b)) => {
                self.shuts_out(a, b, depth) || self.shuts_out(b, a, depth)
            }
            _ => false,
        }
    }

    /// Whether `a` needs a key that `b` cannot have, or cannot have with the same value.
    fn shuts_out(&mut self, a: &Object, b: &Object, depth: usize) -> bool {
        a.fields.iter().filter(|(_, field)| field.is_required).any(|(name, field)| {
            match b.fields.get(name) {
                Some(other) => self.disjoint(field.node, other.node, depth + 2),
                None => b.additional == Additional::Forbidden,
            }
        })
    }

    /// The recursive step of [`Self::clash`].
    fn differ(&mut self, a: WireId, b: WireId, depth: usize) -> bool {
        let plan = self.plan;
        let (a, b) = (plan.resolve(a), plan.resolve(b));
        if a == b
            || (plan[a].is_verbatim && plan[b].is_verbatim)
            || !plan[a].types().overlaps(plan[b].types())
        {
            return false;
        }
        if self.gives_up(depth, limits::OVERLAP_NESTING) {
            return true;
        }
        if !self.seen.insert((a, b)) {
            return false;
        }
        let deeper = depth + 1;
        match (&plan[a].form, &plan[b].form) {
            (Form::Union(union), _) => {
                union.branches.iter().any(|&branch| self.differ(branch, b, deeper))
            }
            (_, Form::Union(union)) => {
                union.branches.iter().any(|&branch| self.differ(a, branch, deeper))
            }
            (Form::Absent, Form::Absent) | (Form::Text, Form::Text) => false,
            (Form::Text, Form::Choice(choice)) | (Form::Choice(choice), Form::Text) => choice
                .on_wire()
                .iter()
                .filter_map(|value| value.as_text())
                .any(|text| plan.parse(text).is_ok()),
            (Form::Choice(a), Form::Choice(b)) => a
                .on_wire()
                .iter()
                .zip(&a.values)
                .any(|(wire, value)| b.restore(wire).is_some_and(|other| other != value)),
            (Form::Entries(a), Form::Entries(b)) => self.differ(*a, *b, deeper),
            (Form::List(a), Form::List(b)) => (0..=a.prefix.len().max(b.prefix.len()))
                .any(|index| self.either_differs(a.item(index), b.item(index), deeper)),
            (Form::Object(one), Form::Object(other)) => {
                !self.disjoint(a, b, 0)
                    && (one.stands_for != other.stands_for
                        || self.keys_differ(one, other, deeper)
                        || self.keys_differ(other, one, deeper))
            }
            _ => true,
        }
    }

    /// Like [`Self::differ`], where `None` stands for a node that takes any value unchanged.
    fn either_differs(&mut self, a: Option<WireId>, b: Option<WireId>, depth: usize) -> bool {
        match (a, b) {
            (Some(a), Some(b)) => self.differ(a, b, depth),
            _ => a.or(b).is_some_and(|only| !self.plan[only].is_verbatim),
        }
    }

    fn keys_differ(&mut self, a: &Object, b: &Object, depth: usize) -> bool {
        let both_are_open =
            a.additional != Additional::Forbidden && b.additional != Additional::Forbidden;
        (both_are_open && self.either_differs(a.additional.schema(), b.additional.schema(), depth))
            || a.fields.iter().any(|(name, field)| match b.fields.get(name) {
                Some(other) => {
                    field.holds != other.holds || self.differ(field.node, other.node, depth)
                }
                None if b.additional == Additional::Forbidden => false,
                None => {
                    !field.keeps_name(name)
                        || self.either_differs(Some(field.node), b.additional.schema(), depth)
                }
            })
    }
}

//! Fits a schema into the target's limits: lowers it, measures the plan, and if that is too large
//! tries again with a little less structure.

use super::passes::{self, SchemaCounts};
use super::{Depth, Job, Lowering, Progress};
use crate::diagnostics::Log;
use crate::json::Value;
use crate::limits::{self, Limit};
use crate::lower::plan::Plan;
use crate::options::Refs;
use crate::schema::Types;
use crate::schema::shape::{ShapeId, Shapes};
use crate::targets::{Capabilities, Quota, Structure};
use crate::util::Text;

pub(crate) struct Lowered {
    pub(crate) plan: Plan,
    pub(crate) log: Log,
    pub(crate) counts: SchemaCounts,
    /// A limit that the plan still exceeds. Set only if the target has a fallback, or if no attempt
    /// helped.
    pub(crate) exceeded: Option<Quota>,
    /// Whether [`Job::saves_unions`] would give a plan with fewer unions.
    pub(crate) can_save_unions: bool,
}

/// The settings for one attempt at lowering. Each retry moves a field towards a smaller plan, and
/// only `containers` is ever reset, once. So the attempts come to an end.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    /// How many levels of a recursive shape are unrolled, on a target without recursion.
    pub(super) copies: usize,
    /// How deep objects and arrays may nest. Deeper values travel as JSON text.
    pub(super) containers: usize,
    /// How deep objects alone may nest.
    pub(super) objects: usize,
    /// Whether references to definitions are kept. References into the middle of the schema are
    /// inlined either way.
    pub(super) prefers_references: bool,
    /// Whether a reference that is not kept may be inlined. If not, its value travels as JSON text,
    /// and its target is described once and named from then on.
    inlines_references: bool,
    /// Whether every reference is kept, even one into the middle of the schema.
    shares_everything: bool,
    /// Whether `not`, `if` and the like may stay as keywords.
    pub(super) keeps_subschemas: bool,
    /// Whether a value of any type may become a union of the scalars and JSON text.
    pub(super) spells_out_any: bool,
    /// The source's size by [`weight`]. The plan's allowance is relative to it.
    source_bytes: usize,
    inlined_bytes: usize,
}

impl Attempt {
    pub(super) fn first(Job { graph, capabilities, options, saves_unions, .. }: Job<'_>) -> Self {
        let nodes = graph.nodes.ids().map(|id| &graph[id]);
        Self {
            copies: 3,
            containers: limits::COMPILED_NESTING,
            objects: capabilities.limit(Quota::ObjectDepth),
            prefers_references: capabilities.takes_keyword("$ref")
                && options.refs.unwrap_or(capabilities.refs) == Refs::Keep,
            inlines_references: true,
            shares_everything: false,
            keeps_subschemas: true,
            spells_out_any: !saves_unions
                && capabilities.limit(Quota::UnionBranches) >= Types::NAMED.len(),
            inlined_bytes: graph.limits.get(Limit::InlinedBytes),
            source_bytes: nodes
                .map(|node| {
                    weight(node.description.as_ref(), node.values.as_ref().map(|all| all.items()))
                })
                .sum(),
        }
    }

    /// Whether the plan so far is too large. Unrolling a recursion, or inlining where a reference
    /// would do, is only a convenience, and so gets a smaller allowance than inlining that is
    /// needed.
    pub(super) fn is_outgrown(&self, progress: Progress) -> bool {
        let room = match self.containers {
            0 => usize::MAX,
            _ if progress.has_unrolled && self.copies > 1 => {
                self.source_bytes + limits::REPEATED_BYTES
            }
            _ if self.prefers_references && !self.shares_everything => {
                2 * self.source_bytes + self.inlined_bytes.min(limits::REPEATED_BYTES)
            }
            _ => 2 * self.source_bytes + self.inlined_bytes,
        };
        progress.bytes > room
    }

    pub(super) fn keeps_reference(
        &self,
        shapes: &Shapes,
        capabilities: &Capabilities,
        id: ShapeId,
    ) -> bool {
        match &shapes[id].name {
            None => false,
            Some(_) if !capabilities.takes_keyword("$ref") => false,
            Some(_) if shapes.cycles.contains(id) => capabilities.takes(Structure::Recursion),
            Some(name) => self.shares_everything || (name.is_definition && self.prefers_references),
        }
    }

    /// Whether a shape may be written out here. `unrolling` holds the recursive shapes around it.
    pub(super) fn can_inline(
        &self,
        shapes: &Shapes,
        id: ShapeId,
        unrolling: &[ShapeId],
        depth: Depth,
    ) -> bool {
        depth.shapes < limits::LOWERING_NESTING
            && (self.inlines_references || shapes[id].name.is_none())
            && unrolling.iter().filter(|open| **open == id).count() < self.copies
    }

    /// Changes a setting so that the next plan is smaller. Returns `false` if nothing is left to
    /// change.
    fn shrink(&mut self, progress: Progress, can_share: bool) -> bool {
        if progress.has_unrolled && self.copies > 1 {
            self.copies -= 1;
        } else if can_share && !self.shares_everything {
            self.shares_everything = true;
        } else if self.containers > 0 {
            self.containers = self.containers.min(progress.deepest) * 3 / 4;
            if self.containers == 0 && progress.has_inlined {
                // Before making the whole value JSON text, try that for the references' targets
                // only.
                (self.inlines_references, self.containers) = (false, limits::COMPILED_NESTING);
            }
        } else {
            return false;
        }
        true
    }
}

/// Roughly how many bytes a node takes in the compiled schema. It does not use spans, because a
/// schema must compile the same however it is indented.
pub(super) fn weight(description: Option<&Text>, values: Option<&[Value]>) -> usize {
    let value = |value: &Value| 4 + value.as_str().map_or(4, str::len);
    40 + description.map_or(0, |text| text.len())
        + values.unwrap_or_default().iter().map(value).sum::<usize>()
}

/// Lowers a schema, retrying until the plan is within the target's limits or no retry would help.
pub(crate) fn lower(job: Job<'_>) -> Lowered {
    let capabilities = job.capabilities;
    let can_share = capabilities.takes_keyword("$ref");
    let mut attempt = Attempt::first(job);
    loop {
        let (outcome, progress) = Lowering::new(job, attempt).run(job.role);
        let Some((mut plan, mut log)) = outcome else {
            attempt.shrink(progress, can_share);
            continue;
        };
        passes::run(&mut plan, capabilities, &mut log);
        let counts = SchemaCounts::of(&plan);
        let exceeded = counts.exceeded(capabilities);
        let tries_again = match exceeded {
            _ if counts.has_stale_subschemas => std::mem::take(&mut attempt.keeps_subschemas),
            None => false,
            // Tags and wrappers add levels that lowering could not foresee.
            Some(Quota::ObjectDepth) => decrease(&mut attempt.objects),
            Some(Quota::SchemaDepth) => {
                attempt.containers = attempt.containers.min(progress.deepest);
                decrease(&mut attempt.containers)
            }
            Some(Quota::UnionParameters | Quota::Properties | Quota::Characters)
                if progress.has_spelt_out_any =>
            {
                std::mem::take(&mut attempt.spells_out_any)
            }
            Some(_)
                if capabilities.fallback.is_some()
                    && !(progress.has_unrolled && attempt.copies > 1) =>
            {
                false
            }
            Some(_) => attempt.shrink(progress, false),
        };
        if !tries_again {
            return Lowered {
                plan,
                log,
                counts,
                exceeded,
                can_save_unions: progress.has_spelt_out_any,
            };
        }
    }
}

fn decrease(count: &mut usize) -> bool {
    count.checked_sub(1).map(|fewer| *count = fewer).is_some()
}

//! Lowers, measures, and gives up the least that brings the result within the target's limits.

use super::passes::{self, Usage};
use super::{Depth, Job, Lowering, Progress};
use crate::diagnostics::Log;
use crate::json::Value;
use crate::limits::{self, Limit};
use crate::lower::plan::Plan;
use crate::options::Refs;
use crate::schema::shape::{ShapeId, Shapes};
use crate::targets::{Capabilities, Quota, Structure};
use crate::util::Text;

pub(crate) struct Lowered {
    pub(crate) plan: Plan,
    pub(crate) log: Log,
    pub(crate) usage: Usage,
    /// A limit that the plan is over. Set only if the target has a fallback, or nothing helped.
    pub(crate) exceeded: Option<Quota>,
}

/// Each field moves towards a smaller plan, and only `containers` starts over, once. So the attempts
/// come to an end.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    /// Copies of a recursive shape inside one another, on a target without recursion.
    pub(super) copies: usize,
    pub(super) containers: usize,
    pub(super) objects: usize,
    /// References to definitions stay so, and those into the middle of the schema are inlined.
    pub(super) prefers_references: bool,
    /// Otherwise a reference's target is described once, and named from then on.
    inlines_references: bool,
    /// Every reference stays one.
    shares_everything: bool,
    /// `not`, `if` and the like may stay keywords.
    pub(super) keeps_subschemas: bool,
    source_bytes: usize,
    inlined_bytes: usize,
}

impl Attempt {
    pub(super) fn first(Job { graph, capabilities, options, .. }: Job<'_>) -> Self {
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
            inlined_bytes: graph.limits.get(Limit::InlinedBytes),
            source_bytes: nodes
                .map(|node| {
                    weight(node.description.as_ref(), node.values.as_deref().map(Value::items))
                })
                .sum(),
        }
    }

    /// Repeating a recursion, or inlining where a reference would do, is a convenience. It gets
    /// less room than showing everything once.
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

    /// `unrolling` has the recursive shapes around this one.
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

    /// Tells whether there was anything left to give up.
    fn shrink(&mut self, progress: Progress, can_share: bool) -> bool {
        if progress.has_unrolled && self.copies > 1 {
            self.copies -= 1;
        } else if can_share && !self.shares_everything {
            self.shares_everything = true;
        } else if self.containers > 0 {
            self.containers = self.containers.min(progress.deepest) * 3 / 4;
            if self.containers == 0 && progress.has_inlined {
                // Before the whole value becomes JSON text, only the parts that it repeats do.
                (self.inlines_references, self.containers) = (false, limits::COMPILED_NESTING);
            }
        } else {
            return false;
        }
        true
    }
}

/// Roughly what a node costs once it is written. It does not go by spans, because the same
/// schema must compile the same however it is indented.
pub(super) fn weight(description: Option<&Text>, values: Option<&[Value]>) -> usize {
    let value = |value: &Value| 4 + value.as_str().map_or(4, str::len);
    40 + description.map_or(0, |text| text.len())
        + values.unwrap_or_default().iter().map(value).sum::<usize>()
}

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
        let usage = Usage::of(&plan);
        let exceeded = usage.exceeded(capabilities);
        let tries_again = match exceeded {
            _ if usage.has_stale_subschemas => std::mem::take(&mut attempt.keeps_subschemas),
            None => false,
            // Tags and wrappers add levels that lowering could not foresee.
            Some(Quota::ObjectDepth) => decrease(&mut attempt.objects),
            Some(Quota::SchemaDepth) => {
                attempt.containers = attempt.containers.min(progress.deepest);
                decrease(&mut attempt.containers)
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
            return Lowered { plan, log, usage, exceeded };
        }
    }
}

fn decrease(count: &mut usize) -> bool {
    count.checked_sub(1).map(|fewer| *count = fewer).is_some()
}

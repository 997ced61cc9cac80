//! Tells, without building anything, that an attempt would be in vain. It counts only what is sure
//! to be written, so a good forecast promises nothing.

use foldhash::HashSet;

use super::fit::{Attempt, weight};
use super::{Depth, Job, Progress};
use crate::schema::Types;
use crate::schema::shape::{Kind, Plain, ShapeId};
use crate::targets::{Quota, Structure};

/// How far an attempt that inlines too much would get.
pub(super) fn failure(job: Job<'_>, attempt: Attempt) -> Option<Progress> {
    let shapes = job.shapes;
    let is_inlined =
        |id| shapes[id].name.is_some() && !attempt.keeps_reference(shapes, job.rules, id);
    // With no containers the whole value is JSON text, which always fits.
    if attempt.containers == 0 || !shapes.arena.ids().any(is_inlined) {
        return None;
    }
    Some(Forecast::of(job, attempt, usize::MAX).progress)
        .filter(|progress| attempt.is_outgrown(*progress))
}

/// Whether it has more optional properties than the target takes, even with nothing repeated.
/// Most large schemas have, and then need only be lowered for the fallback.
pub(crate) fn has_too_many_optional(job: Job<'_>) -> bool {
    let most = job.rules.limit(Quota::OptionalParameters);
    job.shapes.arena.len() > most
        && job.rules.takes(Structure::OptionalProperty)
        && job.rules.takes(Structure::AllOptionalObject)
        && Forecast::of(job, Attempt::first(job).without_repeats(), most).optional > most
}

struct Forecast<'a> {
    job: Job<'a>,
    attempt: Attempt,
    unrolling: Vec<ShapeId>,
    /// Those of `defined` that are yet to be counted.
    definitions: Vec<ShapeId>,
    defined: HashSet<ShapeId>,
    progress: Progress,
    optional: usize,
    /// Past this there is no need to go on.
    most_optional: usize,
}

impl<'a> Forecast<'a> {
    fn of(job: Job<'a>, attempt: Attempt, most_optional: usize) -> Self {
        let (unrolling, definitions, defined, progress) = Default::default();
        let mut forecast = Self {
            job,
            attempt,
            unrolling,
            definitions,
            defined,
            progress,
            optional: 0,
            most_optional,
        };
        forecast.inside(job.shapes.root, Depth::TOP);
        while let Some(definition) = forecast.definitions.pop() {
            forecast.inside(definition, Depth::TOP);
        }
        forecast
    }

    fn shape(&mut self, id: ShapeId, depth: Depth) {
        let shape = &self.job.shapes[id];
        let is_recursive = shape.name.is_some() && self.job.shapes.cycles.contains(id);
        if self.attempt.keeps_reference(self.job.shapes, self.job.rules, id) {
            if self.defined.insert(id) {
                self.definitions.push(id);
            }
            return;
        }
        if self.attempt.is_outgrown(self.progress)
            || self.optional > self.most_optional
            || !self.attempt.can_inline(self.job.shapes, id, &self.unrolling, depth)
        {
            return;
        }
        self.progress.bytes += weight(shape.description.as_ref(), shape.values());
        self.progress.has_inlined |= shape.name.is_some();
        self.progress.has_unrolled |= is_recursive;
        self.unrolling.extend(is_recursive.then_some(id));
        self.inside(id, Depth { shapes: depth.shapes + 1, ..depth });
        self.unrolling.truncate(self.unrolling.len() - usize::from(is_recursive));
    }

    fn inside(&mut self, id: ShapeId, depth: Depth) {
        match &self.job.shapes[id].kind {
            Kind::Alias(target) => self.shape(*target, depth),
            Kind::Union { branches, .. } => branches.iter().for_each(|&one| self.shape(one, depth)),
            Kind::Plain(plain @ Plain { is_typed: true, values: None, .. })
                if depth.containers < self.attempt.containers =>
            {
                self.children(plain, depth);
            }
            _ => {}
        }
    }

    fn children(&mut self, plain: &Plain, depth: Depth) {
        if plain.types.overlaps(Types::ARRAY) && plain.array().prefix.is_empty() {
            plain.array().rest.into_iter().for_each(|item| self.child(item, depth.in_list()));
        }
        if plain.types.overlaps(Types::OBJECT) && depth.objects < self.attempt.objects {
            for property in plain.object().properties.values() {
                self.optional += usize::from(!property.is_required);
                self.child(property.shape, depth.in_object());
            }
        }
    }

    fn child(&mut self, id: ShapeId, depth: Depth) {
        self.progress.deepest = self.progress.deepest.max(depth.containers);
        self.shape(id, depth);
    }
}

//! Tells, without building anything, that an attempt would inline too much.

use super::fit::{Attempt, weight};
use super::{Depth, Job, Progress};
use crate::schema::Types;
use crate::shape::{Kind, Plain, ShapeId};

/// How far a hopeless attempt would get. It counts only what is sure to be written, so `None`
/// promises nothing.
pub(super) fn failure(job: Job<'_>, attempt: Attempt) -> Option<Progress> {
    let shapes = job.shapes;
    let is_inlined =
        |id| shapes[id].name.is_some() && !attempt.keeps_reference(shapes, job.rules, id);
    // With no containers the whole value is JSON text, which always fits.
    if attempt.containers == 0 || !shapes.arena.ids().any(is_inlined) {
        return None;
    }
    let mut forecast =
        Forecast { job, attempt, unrolling: Vec::new(), progress: Progress::default() };
    forecast.inside(shapes.root, Depth::TOP);
    Some(forecast.progress).filter(|progress| attempt.is_outgrown(*progress))
}

struct Forecast<'a> {
    job: Job<'a>,
    attempt: Attempt,
    unrolling: Vec<ShapeId>,
    progress: Progress,
}

impl Forecast<'_> {
    fn shape(&mut self, id: ShapeId, depth: Depth) {
        let shape = &self.job.shapes[id];
        let is_recursive = shape.name.is_some() && self.job.shapes.cycles.contains(id);
        if self.attempt.is_outgrown(self.progress)
            || self.attempt.keeps_reference(self.job.shapes, self.job.rules, id)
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
        let objects = self.attempt.objects;
        let mut child = |id: ShapeId, depth: Depth| {
            self.progress.deepest = self.progress.deepest.max(depth.containers);
            self.shape(id, depth);
        };
        if plain.types.overlaps(Types::ARRAY) && plain.array().prefix.is_empty() {
            plain.array().rest.into_iter().for_each(|item| child(item, depth.in_list()));
        }
        if plain.types.overlaps(Types::OBJECT) && depth.objects < objects {
            plain.object().properties.values().for_each(|one| child(one.shape, depth.in_object()));
        }
    }
}

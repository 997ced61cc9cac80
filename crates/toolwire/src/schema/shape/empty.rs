//! Objects that are closed to all keys, which their authors rarely mean.

use super::{Applicator, ShapeId, Shapes};
use crate::schema::{Additional, ConstraintKind, Types};

impl Shapes {
    pub(crate) fn is_always_empty(&self, id: ShapeId) -> bool {
        let is_empty = self[id].plain().is_some_and(|plain| {
            let object = plain.object();
            let has_no_keys = object.additional == Additional::Forbidden
                && !object.declares_names()
                && object.patterns.is_empty();
            plain.types.overlaps(Types::OBJECT)
                && (has_no_keys || plain.bound(ConstraintKind::MaxProperties) == Some(0))
        });
        // A tool may take no arguments, in one of its forms or in all.
        is_empty && id != self.root && !self.root_branches().contains(&id)
    }

    /// The branches of a union at the root.
    fn root_branches(&self) -> &[ShapeId] {
        let applicators = self[self.root].plain().map_or(&[][..], |plain| &plain.applicators);
        let branches = applicators.iter().find_map(|applicator| match applicator {
            Applicator::Combinations(branches) => Some(&branches[..]),
            _ => None,
        });
        branches.unwrap_or_default()
    }
}

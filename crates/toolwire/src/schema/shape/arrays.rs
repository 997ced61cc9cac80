//! The intersection of what several nodes say about an array.

use smallvec::SmallVec;

use super::build::{Builder, Conjunction};
use super::{Applicator, ArrayShape, Plain, Sources};
use crate::schema::{ArrayKeywords, NodeId};
use crate::util::Span;

impl Builder<'_> {
    pub(super) fn array(&mut self, atoms: &[NodeId], plain: &mut Plain, span: Span) {
        let graph = self.graph;
        let parts: SmallVec<[&ArrayKeywords; 2]> =
            atoms.iter().filter_map(|&atom| graph[atom].array.as_deref()).collect();
        let Some(length) = parts.iter().map(|part| part.prefix.len()).max() else { return };
        let at = |index: usize| {
            parts.iter().filter_map(move |part| part.prefix.get(index).copied().or(part.rest))
        };
        let prefix =
            (0..length).map(|index| self.shape_of(Conjunction::of(at(index)), span)).collect();

        plain
            .applicators
            .extend(parts.iter().filter_map(|part| part.contains).map(Applicator::Contains));
        let mut rest: Sources = at(length).collect();
        let unevaluated: Sources = parts.iter().filter_map(|part| part.unevaluated).collect();
        if rest.is_empty() {
            // An applicator such as `contains`, or another `unevaluatedItems`, may evaluate items
            // after the prefix. Only without those does `unevaluatedItems` mean `items`.
            if unevaluated.len() == 1 && plain.applicators.is_empty() {
                rest = unevaluated;
            } else {
                let left = unevaluated.into_iter().filter(|&id| !graph[id].admits_everything());
                plain.applicators.extend(left.map(Applicator::Unevaluated));
            }
        }
        let rest = (!rest.is_empty()).then(|| self.shape_of(Conjunction::of(rest), span));
        plain.array = Some(Box::new(ArrayShape { prefix, rest }));
    }
}

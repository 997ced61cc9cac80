//! Which nodes of a graph can reach themselves.

use smallvec::SmallVec;

use super::{Arena, Id};

/// Where one node leads. Most lead to few others.
pub(crate) type Edges<T> = SmallVec<[Id<T>; 4]>;

/// Strongly connected components, by Tarjan's method. It keeps its own stack, because a chain
/// of references can be longer than the call stack is deep.
#[derive(Default)]
pub(crate) struct Cycles {
    /// For each node on a cycle, a number that it shares with the rest of its component.
    component: Vec<Option<usize>>,
    /// Every node after those that it leads to, except along a cycle.
    finished: Vec<usize>,
}

impl Cycles {
    pub(crate) fn find<T>(arena: &Arena<T>, edges: impl Fn(&T) -> Edges<T>) -> Self {
        const UNSEEN: usize = 0;
        const FINISHED: usize = usize::MAX;
        let mut cycles =
            Self { component: vec![None; arena.len()], finished: Vec::with_capacity(arena.len()) };
        // A node's rank is its place on `open`, counted from 1.
        let mut rank = vec![UNSEEN; arena.len()];
        let mut open = Vec::new();
        // Each visit: the node, its edges yet to follow, and the lowest rank that it has reached.
        let mut visits = vec![(usize::MAX, arena.ids().rev().collect::<Edges<T>>(), FINISHED)];
        while let Some((node, pending, lowest)) = visits.last_mut() {
            if let Some(next) = pending.pop() {
                if rank[next.index()] == UNSEEN {
                    open.push(next.index());
                    rank[next.index()] = open.len();
                    visits.push((next.index(), edges(&arena[next]), FINISHED));
                } else {
                    *lowest = rank[next.index()].min(*lowest);
                }
                continue;
            }
            let (node, lowest) = (*node, *lowest);
            visits.pop();
            let Some((_, _, parents_lowest)) = visits.last_mut() else { break };
            if lowest < rank[node] {
                *parents_lowest = lowest.min(*parents_lowest);
                continue;
            }
            for member in open.drain(rank[node] - 1..) {
                cycles.component[member] = (lowest != FINISHED).then_some(node);
                cycles.finished.push(member);
                rank[member] = FINISHED;
            }
        }
        cycles
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.component.iter().all(Option::is_none)
    }

    pub(crate) fn contains<T>(&self, node: Id<T>) -> bool {
        self.component_of(node).is_some()
    }

    pub(crate) fn joins<T>(&self, a: Id<T>, b: Id<T>) -> bool {
        self.contains(a) && self.component_of(a) == self.component_of(b)
    }

    pub(crate) fn leaves_first<T>(&self) -> impl Iterator<Item = Id<T>> {
        self.finished.iter().copied().map(Id::new)
    }

    fn component_of<T>(&self, node: Id<T>) -> Option<usize> {
        self.component.get(node.index()).copied().flatten()
    }
}

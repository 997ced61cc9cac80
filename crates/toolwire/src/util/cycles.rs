//! Which nodes of a graph can reach themselves.

use smallvec::SmallVec;

use super::{Arena, Id};

/// The successors of one node. Most nodes have few.
pub(crate) type Edges<T> = SmallVec<[Id<T>; 4]>;

/// Strongly connected components, by Tarjan's method. It keeps its own stack, because a chain
/// of references can be longer than the call stack is deep.
#[derive(Default)]
pub(crate) struct Cycles {
    /// For each node on a cycle, a number that it shares with the rest of its component.
    component: Vec<Option<usize>>,
    /// The nodes, each after its successors, except along a cycle.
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

    /// Whether both nodes lie on a common cycle.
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

#[cfg(test)]
mod tests {
    use super::*;

    struct Node(Vec<usize>);

    fn find(edges: impl IntoIterator<Item = Vec<usize>>) -> Cycles {
        let mut arena = Arena::with_capacity(0);
        edges.into_iter().for_each(|targets| _ = arena.add(Node(targets)));
        Cycles::find(&arena, |Node(targets)| targets.iter().copied().map(Id::new).collect())
    }

    fn id(index: usize) -> Id<Node> {
        Id::new(index)
    }

    #[test]
    fn a_node_between_two_cycles_is_on_neither() {
        let cycles = find([vec![1], vec![0, 2], vec![3], vec![3]]);
        assert_eq!([0, 1, 2, 3].map(|node| cycles.contains(id(node))), [true, true, false, true]);
        assert!(cycles.joins(id(0), id(1)) && !cycles.joins(id(1), id(3)));
    }

    #[test]
    fn a_diamond_has_no_cycle_and_its_leaf_comes_first() {
        let cycles = find([vec![1, 2], vec![3], vec![3], vec![]]);
        let order: Vec<usize> = cycles.leaves_first::<Node>().map(Id::index).collect();
        assert!(cycles.is_empty());
        assert_eq!((order[0], order[3], order.len()), (3, 0, 4));
    }

    #[test]
    fn a_long_ring_needs_no_deep_stack() {
        const LENGTH: usize = 200_000;
        let cycles = find((0..LENGTH).map(|node| vec![(node + 1) % LENGTH]));
        assert!(cycles.joins(id(0), id(LENGTH - 1)));
    }
}

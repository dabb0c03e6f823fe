//! The order of evaluation: each node in the outermost loop that can compute it.

use rustc_hash::FxHashMap;

use super::{Graph, Id, Node};

#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    /// The nodes outside every loop, operands first.
    pub top: Vec<Id>,
    bodies: FxHashMap<Id, Vec<Id>>,
}

impl Schedule {
    pub fn new(graph: &Graph, roots: &[Id]) -> Self {
        let mut top = graph.reachable(roots);
        let mut bodies = FxHashMap::default();
        for &id in &top {
            if let Node::Loop(_, level, body) = graph[id] {
                let mut block =
                    graph.reachable_where(&[body], |id| graph.levels(id).contains(level));
                block.retain(|&id| graph.levels(id).innermost() == Some(level));
                bodies.insert(id, block);
            }
        }
        top.retain(|&id| graph.levels(id).innermost().is_none());
        Self { top, bodies }
    }

    /// The nodes that a loop computes at each position, operands first. Two loops may share some.
    /// The loop's own body is missing if it is the same at every position.
    pub fn body(&self, of: Id) -> &[Id] {
        &self.bodies[&of]
    }

    /// How many operations one evaluation takes on `len` tokens.
    pub fn operations(&self, graph: &Graph, len: usize) -> f64 {
        self.operations_in(&self.top, graph, len as f64, &mut FxHashMap::default())
    }

    fn operations_in(
        &self,
        block: &[Id],
        graph: &Graph,
        len: f64,
        loops: &mut FxHashMap<Id, f64>,
    ) -> f64 {
        let cost = |&id: &Id| match graph[id] {
            Node::Constant(_) | Node::Len | Node::State(_) | Node::List(_) | Node::Position(_) => {
                0.0
            }
            Node::Loop(..) => loops.get(&id).copied().unwrap_or_else(|| {
                let cost = len * (1.0 + self.operations_in(self.body(id), graph, len, loops));
                loops.insert(id, cost);
                cost
            }),
            Node::Inverse(_) => len,
            Node::Increasing(_) => len * (1.0 + len.log2()),
            _ => 1.0,
        };
        block.iter().map(cost).sum()
    }
}

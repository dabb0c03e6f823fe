//! Traversing a graph, and copying it with changes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Graph, Id, Level, Node};

impl Graph {
    /// The nodes that `roots` need, operands first.
    pub fn reachable(&self, roots: &[Id]) -> Vec<Id> {
        self.reachable_where(roots, |_| true)
    }

    /// `reachable`, without the nodes that `enter` rejects and whatever only they lead to.
    pub fn reachable_where(&self, roots: &[Id], mut enter: impl FnMut(Id) -> bool) -> Vec<Id> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            if seen.insert(id) && enter(id) {
                found.push(id);
                pending.extend(self[id].operands());
            }
        }
        found.sort_unstable();
        found
    }

    /// Copies what `root` needs from `source`. `rewrite` sees each node with its old id and its new
    /// operands, and adds it or something else.
    pub fn import(
        &mut self,
        source: &Graph,
        root: Id,
        rewrite: impl FnMut(&mut Graph, Id, Node) -> Id,
    ) -> Id {
        self.import_nodes(source, &source.reachable(&[root]), rewrite)[&root]
    }

    /// `import` for the result of `reachable`, which a caller that copies often can keep. Returns
    /// each node's copy.
    pub fn import_nodes(
        &mut self,
        source: &Graph,
        nodes: &[Id],
        mut rewrite: impl FnMut(&mut Graph, Id, Node) -> Id,
    ) -> FxHashMap<Id, Id> {
        let mut copies = FxHashMap::with_capacity_and_hasher(nodes.len(), Default::default());
        for &id in nodes {
            self.span = source.span_of(id);
            let node = source[id].map(|operand| copies[&operand]);
            copies.insert(id, rewrite(self, id, node));
        }
        copies
    }

    /// Adds `node` to a graph for states of exactly `len` tokens.
    pub fn add_at_size(&mut self, node: Node, len: usize) -> Id {
        match node {
            Node::Len => self.int(len as i64),
            Node::Element([vector, position]) => match (self.integer(position), &self[vector]) {
                (Some(outside), _) if !(1..=len as i64).contains(&outside) => {
                    self.add(Node::Constant(super::Value::zero(self.type_of(vector).scalar())))
                }
                (Some(at), Node::List(list)) => {
                    self.int(list.get(at as usize - 1).copied().unwrap_or(0))
                }
                (Some(_), _) => self.element_inside(vector, position),
                (None, _) if self.is_inside(position) => self.element_inside(vector, position),
                (None, _) => self.add(node),
            },
            _ => self.add(node),
        }
    }

    /// `root` with `position` in place of a loop's. `varying` are the nodes under `root` that depend
    /// on that loop, operands first, and none of them is a loop.
    pub(super) fn substitute(
        &mut self,
        varying: &[Id],
        level: Level,
        position: Id,
        root: Id,
    ) -> Id {
        let mut copies = FxHashMap::default();
        let blamed = self.span;
        for &id in varying {
            self.span = self.span_of(id);
            let copy = match self[id].map(|operand| *copies.get(&operand).unwrap_or(&operand)) {
                Node::Position(own) if own == level => position,
                node => self.add(node),
            };
            copies.insert(id, copy);
        }
        self.span = blamed;
        *copies.get(&root).unwrap_or(&root)
    }
}

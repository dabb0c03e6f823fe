//! Keeping values in memory where a program has very many loops.
//!
//! Register allocation takes time and memory for each value in each loop that it outlives. That is
//! quadratic for a sum of thousands of sums, unless each value is stored as soon as it is known.

use cranelift_codegen::ir::InstBuilder;
use rustc_hash::FxHashSet;

use super::Job;
use super::translate::{MUTABLE, Translator, machine_type};
use crate::graph::{Id, Node};

/// A block of more loops than this spills its values.
const MAX_LOOPS: usize = 64;

/// The nodes that are in memory, each in the word that its id numbers.
pub(super) struct Spills {
    /// In bytes, from the start of the scratch space.
    start: i64,
    nodes: FxHashSet<Id>,
}

impl Spills {
    pub fn new(job: Job) -> Self {
        Self { start: 8 * job.stored_words() as i64, nodes: FxHashSet::default() }
    }
}

impl Job<'_> {
    pub(super) fn has_many_loops(&self, nodes: &[Id]) -> bool {
        let is_loop = |id: Id| {
            matches!(self.graph[id], Node::Loop(..) | Node::Inverse(_) | Node::Increasing(_))
        };
        nodes.iter().filter(|&&id| is_loop(id)).nth(MAX_LOOPS).is_some()
    }

    /// The words of scratch space that spilt values may need.
    pub(super) fn spill_words(&self) -> usize {
        if self.has_many_loops(&self.graph.reachable(self.roots)) { self.graph.size() } else { 0 }
    }
}

impl Translator<'_, '_> {
    /// Stores a node that has just been computed, unless it is a leaf or a vector's address.
    pub(super) fn spill(&mut self, id: Id) {
        let graph = self.job.graph;
        if !graph[id].operands().is_empty() && !graph.type_of(id).is_vector() {
            let (value, address) = (self.get(id), self.slot(id));
            self.builder.ins().store(MUTABLE, value, self.arguments.scratch, address);
            self.spills.nodes.insert(id);
        }
    }

    /// Notes that a node was computed anew, in a block that does not spill.
    pub(super) fn keep(&mut self, id: Id) {
        self.spills.nodes.remove(&id);
    }

    /// Brings those of `nodes` that were spilt back into registers.
    pub(super) fn reload(&mut self, nodes: &[Id]) {
        for &id in nodes {
            if self.spills.nodes.contains(&id) {
                let (kind, address) =
                    (machine_type(self.job.graph.type_of(id).scalar()), self.slot(id));
                let value = self.builder.ins().load(kind, MUTABLE, self.arguments.scratch, address);
                self.registers.insert(id, value);
            }
        }
    }

    fn slot(&self, id: Id) -> i32 {
        i32::try_from(self.spills.start + 8 * id.index() as i64)
            .expect("scratch space is within its limit")
    }
}

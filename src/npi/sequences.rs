//! Sets of the observation sequences that occur within one call.
//!
//! Every call starts from the zero state, so such a sequence is all that a decision depends on.
//! Equal sequences are stored once, and equal beginnings are shared: a set is a forest.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::interpreter::{Observation, Policy, Step, Table, interpret};
use super::run::MAX_STEPS;
use super::vocabulary::Vocabulary;
use super::{Style, Task};
use crate::error::{Error, Result};
use crate::neural::npi::{Batch, Level, Network};

/// How many steps the network is asked about at a time: few enough to stay in the cache.
const CHUNK: usize = 1024;

/// The number of a [`Node`]. A parent's is lower than its children's.
pub(super) type NodeId = u32;

/// A sequence: the last observation, and the node of those before it.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub parent: Option<NodeId>,
    pub depth: u32,
    pub program: u16,
    pub observation: Observation,
    /// The reference program's step at the end of the sequence.
    pub step: Step,
}

#[derive(Default)]
pub(super) struct Sequences {
    nodes: Vec<Node>,
    ids: FxHashMap<(Option<NodeId>, u16, Observation), NodeId>,
}

/// The network's decision at the end of a sequence.
#[derive(Clone, Copy)]
pub(super) struct Judgement {
    pub node: NodeId,
    pub step: Option<Step>,
    /// How far the logits are from another decision.
    pub margin: f32,
}

impl std::ops::Index<NodeId> for Sequences {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl Sequences {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.len() as NodeId
    }

    /// How many of the sequences reach the end of their call.
    pub fn complete(&self) -> usize {
        self.nodes.iter().filter(|node| node.step == Step::Return).count()
    }

    pub fn insert(
        &mut self,
        parent: Option<NodeId>,
        program: u16,
        observation: Observation,
        step: Step,
    ) -> NodeId {
        *self.ids.entry((parent, program, observation)).or_insert_with(|| {
            let depth = parent.map_or(0, |parent| self.nodes[parent as usize].depth + 1);
            self.nodes.push(Node { parent, depth, program, observation, step });
            self.nodes.len() as NodeId - 1
        })
    }

    /// A node, then its parent, and so on to the start of the call.
    pub fn ancestry(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// Adds the sequences in the reference program's trace on an input. `visit` gets each step's.
    pub fn record(
        &mut self,
        task: &Task,
        style: Style,
        input: &str,
        visit: impl FnMut(NodeId),
    ) -> Result<u64> {
        let mut recorder = Recorder {
            reference: task.reference(style),
            vocabulary: task.vocabulary(),
            sequences: self,
            visit,
        };
        interpret(&mut recorder, &mut *task.rules().parse(input)?, MAX_STEPS, |_, _| ())
            .map_err(|halt| Error::Invalid(format!("the reference program {halt}")))
    }

    /// The given sequences and their beginnings as a batch, with the node behind each of its rows.
    pub fn batch(&self, ends: &[NodeId], vocabulary: &Vocabulary) -> (Batch, Vec<NodeId>) {
        let mut seen = FxHashSet::default();
        let mut rows = Vec::new();
        for &end in ends {
            rows.extend(self.ancestry(end).take_while(|&id| seen.insert(id)));
        }
        rows.sort_unstable_by_key(|&id| (self[id].depth, id));

        let mut batch = Batch::default();
        let mut inputs = FxHashMap::default();
        let mut above: &[NodeId] = &[];
        for ids in rows.chunk_by(|&a, &b| self[a].depth == self[b].depth) {
            let mut level = Level::default();
            for &id in ids {
                let Node { parent, program, observation, .. } = self[id];
                level.inputs.push(*inputs.entry((program, observation)).or_insert_with(|| {
                    batch.inputs.push(vocabulary.input(program, observation));
                    batch.inputs.len() as i64 - 1
                }));
                level
                    .parents
                    .extend(parent.map(|id| above.partition_point(|&row| row < id) as i64));
            }
            batch.levels.push(level);
            above = ids;
        }
        (batch, rows)
    }

    /// The network's decision on each of the given sequences, which must be in ascending order.
    pub fn judge(&self, network: &Network, ids: &[NodeId], words: &Vocabulary) -> Vec<Judgement> {
        let judge_chunk = |chunk: &[NodeId]| {
            let (batch, rows) = self.batch(chunk, words);
            let decisions = rows.into_iter().zip(network.decide(&batch));
            decisions
                .filter(|(node, _)| chunk.binary_search(node).is_ok())
                .map(|(node, decision)| Judgement {
                    node,
                    step: words.decode(decision.call),
                    margin: decision.margin,
                })
                .sorted_unstable_by_key(|judgement| judgement.node)
        };
        ids.chunks(CHUNK).flat_map(judge_chunk).collect()
    }

    /// The sequences on which the network does not take the reference step by the given margin.
    pub fn failures(&self, judgements: &[Judgement], margin: f32) -> Vec<NodeId> {
        let agrees =
            |each: &Judgement| each.step == Some(self[each.node].step) && each.margin >= margin;
        judgements.iter().filter(|each| !agrees(each)).map(|each| each.node).collect()
    }
}

/// The reference program, noting the sequences that it meets.
struct Recorder<'a, F> {
    reference: &'a Table,
    vocabulary: &'a Vocabulary,
    sequences: &'a mut Sequences,
    visit: F,
}

impl<F: FnMut(NodeId)> Policy for Recorder<'_, F> {
    type State = (u16, u32, Option<NodeId>);

    fn enter(&mut self, program: u16) -> Self::State {
        (program, self.reference.entry(program), None)
    }

    fn decide(&mut self, state: &mut Self::State, observation: Observation) -> Option<Step> {
        let (program, point, node) = state;
        let step = self.reference.decide(point, observation)?;
        let id = self.sequences.insert(*node, *program, self.vocabulary.visible(observation), step);
        *node = Some(id);
        (self.visit)(id);
        Some(step)
    }
}

#[cfg(all(test, feature = "torch"))]
mod tests {
    use super::*;
    use crate::npi::Size;

    #[test]
    fn a_batch_decides_as_each_call_does_step_by_step_from_the_zero_state() {
        let task = Task::named("quicksort").unwrap();
        let words = task.vocabulary();
        let network = Network::new(words.shape(Size { layers: 2, units: 8 }), 1).unwrap();
        let mut sequences = Sequences::default();
        sequences.record(&task, Style::Iterative, "3 1 4 1 5", |_| ()).unwrap();
        for judgement in sequences.judge(&network, &sequences.ids().step_by(2).collect_vec(), words)
        {
            let mut last = None;
            for id in sequences.ancestry(judgement.node).collect_vec().into_iter().rev() {
                let input = words.input(sequences[id].program, sequences[id].observation);
                last = Some(network.step(input, last.as_ref().map(|(_, memory)| memory)));
            }
            let (decision, _) = last.unwrap();
            assert_eq!(words.decode(decision.call), judgement.step);
            assert!((decision.margin - judgement.margin).abs() < 1e-5);
        }
    }
}

//! Builds the verification set: every observation sequence that can occur within one call.
//!
//! The reference program is run on observations alone. A primitive leads to every observation that
//! its declared effect allows, and a call to every one that the callee can return with. The latter
//! are a least fixed point, because programs call themselves.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rustc_hash::{FxHashMap, FxHashSet};

use super::interpreter::{Observation, Step, Table, Transition};
use super::sequences::Sequences;
use super::{Random, Style, Task};
use crate::error::{Result, refuse};

/// The most steps in a verification set.
const MAX_NODES: usize = 5_000_000;

/// How large a verification set is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SetSize {
    /// The observation sequences from the start of a call to its return.
    pub sequences: usize,
    /// The decisions along them, with shared beginnings counted once.
    pub decisions: usize,
}

impl SetSize {
    pub(super) fn of(set: &Sequences) -> Self {
        Self { sequences: set.complete(), decisions: set.len() }
    }
}

impl Task {
    /// The size of a style's verification set, or `None` if a loop makes it infinite.
    pub fn verification_set_size(&self, style: Style) -> Result<Option<SetSize>> {
        Ok(verification_set(self, style)?.as_ref().map(SetSize::of))
    }

    /// Tests the declared effects against the environment, by random primitives on random inputs.
    /// Verification rests on them, and runs this first.
    pub fn check_effects(&self, inputs: usize, seed: u64) -> Result<()> {
        let random = &mut Random::seed_from_u64(seed);
        let words = self.vocabulary();
        let primitives = words.names.primitives.len() as u16;
        let describe = |observation| words.describe(observation, words.names.features.len());
        let start = self.rules().start();
        let mut tested = FxHashSet::default();
        for size in (1..=6).cycle().take(inputs) {
            let input = self.random_input(size, random);
            let mut world = self.rules().parse(&input)?;
            let mut before = world.observe();
            if !start.contains(&before) {
                refuse!("`{input}` starts with {}, which is not declared", describe(before));
            }
            for _ in 0..10 * primitives {
                let primitive = random.random_range(0..primitives);
                let after = world.act(primitive);
                let is_new = tested.insert((primitive, before, after));
                if is_new && !self.after(primitive, before).contains(&after) {
                    refuse!(
                        "`{}` led from {} to {}, which its declared effect does not allow",
                        words.signature(Step::Act(primitive)),
                        describe(before),
                        describe(after)
                    );
                }
                before = after;
            }
        }
        Ok(())
    }
}

/// The set, in depth-first order, or `None` if the style has a loop.
pub(super) fn verification_set(task: &Task, style: Style) -> Result<Option<Sequences>> {
    if task.rules().first_loop(style).is_some() {
        return Ok(None);
    }
    task.check_effects(1000, 0)?;
    let mut analysis = Analysis {
        task,
        reference: task.reference(style),
        effects: FxHashMap::default(),
        exits: task
            .rules()
            .start()
            .into_iter()
            .map(|first| ((0, first), BTreeSet::new()))
            .collect(),
    };
    while analysis.grow() {}
    analysis.unfold().map(Some)
}

struct Analysis<'a> {
    task: &'a Task,
    reference: &'a Table,
    effects: FxHashMap<(u16, Observation), Vec<Observation>>,
    /// For each program and observation that it can be called with, those it can return with.
    exits: BTreeMap<(u16, Observation), BTreeSet<Observation>>,
}

impl Analysis<'_> {
    /// What the same call can observe after a step, as far as is known.
    fn after(&mut self, step: Step, before: Observation) -> Vec<Observation> {
        match step {
            Step::Act(primitive) => {
                let declared = || self.task.after(primitive, before);
                self.effects.entry((primitive, before)).or_insert_with(declared).clone()
            }
            Step::Call(program) => {
                self.exits.entry((program, before)).or_default().iter().copied().collect()
            }
            Step::Return => Vec::new(),
        }
    }

    fn calls(&self) -> Vec<(u16, Observation)> {
        self.exits.keys().copied().collect()
    }

    /// Follows every known call to its returns, and says whether that found a new call or exit.
    fn grow(&mut self) -> bool {
        let calls = self.calls();
        let mut grew = false;
        for &(program, first) in calls.iter().rev() {
            let mut pending = vec![(self.reference.entry(program), first)];
            let mut seen = FxHashSet::default();
            while let Some((state, observation)) = pending.pop() {
                let Transition { step, next } = self.reference.transition(state, observation);
                if step == Step::Return {
                    grew |= self.exits.entry((program, first)).or_default().insert(observation);
                }
                let successors = self.after(step, observation).into_iter().map(|then| (next, then));
                pending.extend(successors.filter(|&successor| seen.insert(successor)));
            }
        }
        grew || self.exits.len() > calls.len()
    }

    /// Lists every path through every call.
    fn unfold(mut self) -> Result<Sequences> {
        let mut set = Sequences::default();
        let mut visited = 0;
        for (program, first) in self.calls() {
            let mut pending = vec![(None, self.reference.entry(program), first)];
            while let Some((parent, state, observation)) = pending.pop() {
                let Transition { step, next } = self.reference.transition(state, observation);
                let visible = self.task.vocabulary().visible(observation);
                let node = Some(set.insert(parent, program, visible, step));
                visited += 1;
                if visited > MAX_NODES {
                    refuse!(
                        "the verification set has over {MAX_NODES} decisions, the limit: \
                         split the longest program, or declare narrower effects"
                    );
                }
                pending.extend(
                    self.after(step, observation).into_iter().map(|then| (node, next, then)),
                );
            }
        }
        Ok(set)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::npi::controller::Controller;

    #[test]
    fn the_set_holds_every_trace_and_a_controller_read_from_it_loses_no_decision() {
        let random = &mut Random::seed_from_u64(1);
        for task in Task::shipped() {
            let mut set = verification_set(&task, Style::Recursive).unwrap().unwrap();
            let size = set.len();
            for input_size in (1..=15).cycle().take(1000) {
                let input = task.random_input(input_size, random);
                set.record(&task, Style::Recursive, &input, |_| ()).unwrap();
                assert_eq!(set.len(), size, "{} on {input}", task.name());
            }

            let decisions = set.ids().map(|id| set[id].step).collect_vec();
            let table =
                Controller::read(&set, &decisions, task.vocabulary()).table(task.vocabulary());
            let mut states: Vec<u32> = Vec::new();
            for node in set.ids().map(|id| set[id]) {
                let state = node.parent.map_or(table.entry(node.program), |id| states[id as usize]);
                let Transition { step, next } = table.transition(state, node.observation);
                assert_eq!(step, node.step);
                states.push(next);
            }
        }
    }
}

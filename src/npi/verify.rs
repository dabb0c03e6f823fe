//! Checks a network on the whole verification set.
//!
//! If it takes the reference step on every sequence there, then by induction on the steps of a run
//! it sees only sequences of the set, and takes the reference step on every input.

use std::fmt;

use itertools::Itertools;
use rand::SeedableRng;

use super::controller::Controller;
use super::run::{Ending, RunOptions, run_network};
use super::sequences::{Judgement, NodeId, Sequences};
use super::verification_set::{SetSize, verification_set};
use super::{Model, Random, Style, Task};
use crate::error::Result;
use crate::neural::npi::Network;

/// The least lead, in logits, that counts as a decision. Rounding differs between batch sizes and
/// processors, by far less than this.
pub(super) const MARGIN: f32 = 0.01;

/// The search for a refuting input tries each size up to this, for so many reference steps.
const SEARCH_SIZES: usize = 10;
const SEARCH_STEPS: u64 = 500_000;
/// How many refuting inputs are run in the hope of a wrong answer, and not just a wrong step.
const SEARCH_RUNS: usize = 50;

/// What verification found.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The network takes the reference program's steps on the task's whole domain.
    Verified(SetSize),
    /// On this input the network departs from the reference program.
    Refuted {
        /// The input.
        input: String,
        /// How the reference program's run ends.
        expected: Ending,
        /// How the network's run ends.
        actual: Ending,
        /// The first wrong step.
        mismatch: Mismatch,
    },
    /// The network fails on a sequence of the set, but no input was found that leads to it.
    Unknown(Mismatch),
    /// The named program has a loop, so the set is infinite.
    Infinite(String),
}

/// A sequence on which the network does not clearly take the reference step.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    /// The program that is running.
    pub program: String,
    /// Each observation since its call, with the reference program's step.
    pub sequence: Vec<(String, String)>,
    /// What the network does on the last of them.
    pub decision: String,
}

impl Verdict {
    /// Whether the model is right on every input.
    pub fn is_verified(&self) -> bool {
        matches!(self, Verdict::Verified(_))
    }
}

impl Model {
    /// Checks the weights, whatever was known before. If they pass, the model gets its controller,
    /// and otherwise it loses any that it had.
    pub fn verify(&mut self) -> Result<Verdict> {
        let task = self.task().clone();
        let Some(mut set) = verification_set(&task, self.style())? else {
            self.set_controller(None);
            return Ok(infinite(&task, self.style()));
        };
        let network = self.network()?;
        let judgements = set.judge(&network, &set.ids().collect_vec(), task.vocabulary());
        self.conclude(&network, &mut set, &judgements)
    }

    /// The verdict from this model's network's judgements on every node of the verification set.
    pub(super) fn conclude(
        &mut self,
        network: &Network,
        set: &mut Sequences,
        judgements: &[Judgement],
    ) -> Result<Verdict> {
        let failures = set.failures(judgements, MARGIN);
        let Some(&shortest) = failures.iter().min_by_key(|&&id| set[id].depth) else {
            let decisions = judgements.iter().filter_map(|each| each.step).collect_vec();
            self.set_controller(Some(Controller::read(set, &decisions, self.task().vocabulary())));
            return Ok(Verdict::Verified(SetSize::of(set)));
        };
        self.set_controller(None);
        let refuted = self.refute(network, set, judgements)?;
        Ok(refuted.unwrap_or_else(|| Verdict::Unknown(self.mismatch(set, judgements, shortest))))
    }

    /// Looks for a small input whose reference trace has a sequence that the network gets wrong.
    fn refute(
        &self,
        network: &Network,
        set: &mut Sequences,
        judgements: &[Judgement],
    ) -> Result<Option<Verdict>> {
        let (task, style) = (self.task(), self.style());
        let random = &mut Random::seed_from_u64(0);
        let is_wrong = judgements.iter().map(|each| each.step != Some(set[each.node].step));
        let is_wrong = is_wrong.collect_vec();
        let mut first_found = None;
        let mut tried = Vec::new();
        for size in 1..=SEARCH_SIZES {
            let mut steps = 0;
            while steps < SEARCH_STEPS && tried.len() < SEARCH_RUNS * size / SEARCH_SIZES {
                let input = task.random_input(size, random);
                let mut first_wrong = None;
                steps += set.record(task, style, &input, |id| {
                    if is_wrong.get(id as usize) == Some(&true) {
                        first_wrong.get_or_insert(id);
                    }
                })?;
                let Some(node) = first_wrong.filter(|_| !tried.contains(&input)) else { continue };
                tried.push(input.clone());
                let expected = task.run(style, &input, RunOptions::default())?;
                let actual = run_network(task, style, network, &input, RunOptions::default())?;
                let answers_differ = outcome(&expected) != outcome(&actual);
                let mismatch = self.mismatch(set, judgements, node);
                let verdict = Verdict::Refuted { input, expected, actual, mismatch };
                if answers_differ {
                    return Ok(Some(verdict));
                }
                first_found.get_or_insert(verdict);
            }
        }
        Ok(first_found)
    }

    fn mismatch(&self, set: &Sequences, judgements: &[Judgement], id: NodeId) -> Mismatch {
        let words = self.task().vocabulary();
        let visible = words.visible_features().len();
        let describe = |id| {
            (words.describe(set[id].observation, visible), words.signature(set[id].step).to_owned())
        };
        let mut sequence = set.ancestry(id).map(describe).collect_vec();
        sequence.reverse();
        let decision = match judgements[id as usize].step {
            None => "a call that the task does not have".to_owned(),
            Some(step) if step == set[id].step => "too close to call".to_owned(),
            Some(step) => words.signature(step).to_owned(),
        };
        let program = words.names.programs[usize::from(set[id].program)].clone();
        Mismatch { program, sequence, decision }
    }
}

pub(super) fn infinite(task: &Task, style: Style) -> Verdict {
    Verdict::Infinite(task.rules().first_loop(style).expect("the style has a loop").to_owned())
}

fn outcome(ending: &Ending) -> String {
    match ending {
        Ok(finished) => format!("answers `{}`", finished.answer),
        Err(halt) => halt.to_string(),
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Verdict::Verified(SetSize { sequences, decisions }) => write!(
                f,
                "verified: the network takes the reference program's step on all {sequences} \
                 observation sequences ({decisions} decisions)"
            ),
            Verdict::Refuted { input, expected, actual, mismatch } => write!(
                f,
                "refuted by the input `{input}`\nthe reference program {}\nthe network {}\n{mismatch}",
                outcome(expected),
                outcome(actual)
            ),
            Verdict::Unknown(mismatch) => write!(
                f,
                "unknown: the network fails on a sequence that no input was found to cause\n{mismatch}"
            ),
            Verdict::Infinite(program) => write!(
                f,
                "unknown: the verification set is infinite, because {program} has a loop in this \
                 style; the recursive style has none"
            ),
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "in a call of {}, the reference program sees and does:", self.program)?;
        for (observation, step) in &self.sequence {
            writeln!(f, "  {observation}: {step}")?;
        }
        write!(f, "but the network's last step is: {}", self.decision)
    }
}

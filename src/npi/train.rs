//! Trains a network on execution traces until it agrees with them exactly, and by default until it
//! verifies.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::curriculum::Curriculum;
use super::sequences::{Judgement, NodeId, Sequences};
use super::verification_set::verification_set;
use super::verify::{MARGIN, infinite};
use super::{Model, Random, Size, Style, Task, Verdict};
use crate::error::{Result, refuse};
use crate::neural::npi::{Learner, Network};

/// The sequences drawn for each optimizer step.
const BATCH: usize = 96;
/// The lead, in logits, at which a decision counts as learnt.
const FIT_MARGIN: f32 = 3.0;
/// The most verification failures that join the training data in one round.
const FEEDBACK: usize = 256;
/// The steps between looks at what the network gets wrong.
const ROUND: usize = 50;
/// After so many steps without headway, training starts again from new weights, with the data that it
/// has gathered and twice the patience.
const PATIENCE: usize = 1000;
/// The size of the sample of the verification set that has to pass before all of it is checked.
const SPOT_CHECK: usize = 4096;

/// How to train.
#[derive(Clone, Debug)]
pub struct Training {
    /// The style of the traces.
    pub style: Style,
    /// Sets the initial weights, the training inputs and the batches.
    pub seed: u64,
    /// The network's size.
    pub size: Size,
    /// The most optimizer steps to take.
    pub max_steps: usize,
    /// Whether verification failures become training data. A style with a loop has none.
    pub feedback: bool,
    /// The inputs to trace. With none, the task's own training set is used.
    pub inputs: Vec<String>,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            style: Style::Recursive,
            seed: 0,
            size: Size::SMALL,
            max_steps: 30_000,
            feedback: true,
            inputs: Vec::new(),
        }
    }
}

/// Where training stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The optimizer steps so far.
    pub steps: usize,
    /// How often training was stuck, and started again from new weights.
    pub restarts: usize,
    /// The distinct decisions in the training data.
    pub decisions: usize,
    /// How many of those the network does not yet take with confidence.
    pub wrong: usize,
}

impl Progress {
    /// New data is headway too, since it comes only when the old is nearly learnt.
    fn is_no_better_than(self, earlier: Progress) -> bool {
        self.decisions == earlier.decisions && self.wrong >= earlier.wrong
    }
}

/// The result of training.
pub struct Trained {
    /// The model, with its controller if it verified.
    pub model: Model,
    /// Where training ended.
    pub progress: Progress,
    /// What verification says of the model.
    pub verdict: Verdict,
}

impl Task {
    /// Trains and verifies a model, on the calling thread. This needs libtorch.
    pub fn train(&self, training: &Training, report: impl FnMut(Progress)) -> Result<Trained> {
        let set = verification_set(self, training.style)?;
        let is_finite = set.is_some();
        let mut trainer = Trainer::new(self, training, set)?;
        let (progress, judgements) = trainer.train(is_finite && training.feedback, report)?;
        let mut model = Model::new(self, training.style, training.size, trainer.network.weights());
        let verdict = if is_finite {
            let judgements = judgements.unwrap_or_else(|| trainer.judge(&trainer.everything));
            model.conclude(&trainer.network, &mut trainer.sequences, &judgements)?
        } else {
            infinite(self, training.style)
        };
        Ok(Trained { model, progress, verdict })
    }
}

struct Trainer<'a> {
    task: &'a Task,
    max_steps: usize,
    size: Size,
    network: Network,
    learner: Learner,
    random: Random,
    /// The verification set if it is finite, and else the traces' sequences.
    sequences: Sequences,
    everything: Vec<NodeId>,
    /// The training data, in ascending order.
    pool: Vec<NodeId>,
}

impl<'a> Trainer<'a> {
    fn new(task: &'a Task, training: &Training, set: Option<Sequences>) -> Result<Self> {
        let network =
            Network::new(task.vocabulary().shape(training.size.checked()?), training.seed)?;
        let mut random = Random::seed_from_u64(training.seed);
        // The weights were drawn from stream 0 of the same seed.
        random.set_stream(1);
        let inputs = match training.inputs.as_slice() {
            [] => task.rules().training_inputs(&mut random),
            inputs => inputs.to_vec(),
        };
        let set_size = set.as_ref().map(Sequences::len);
        let mut sequences = set.unwrap_or_default();
        let mut pool = BTreeSet::new();
        for input in &inputs {
            sequences.record(task, training.style, input, |id| _ = pool.insert(id))?;
            if set_size.is_some_and(|size| size < sequences.len()) {
                refuse!("the trace of `{input}` has an observation that no declared effect allows");
            }
        }
        if pool.is_empty() {
            refuse!("{} has no training inputs", task.name());
        }
        Ok(Self {
            task,
            max_steps: training.max_steps,
            size: training.size,
            learner: network.learner(),
            network,
            random,
            everything: sequences.ids().collect(),
            sequences,
            pool: pool.into_iter().collect(),
        })
    }

    /// Also returns the judgements on the whole verification set, if training ended because the
    /// network passed them.
    fn train(
        &mut self,
        feedback: bool,
        mut report: impl FnMut(Progress),
    ) -> Result<(Progress, Option<Vec<Judgement>>)> {
        let (mut steps, mut restarts) = (0, 0);
        let mut best: Option<Progress> = None;

        loop {
            let mut wrong = self.sequences.failures(&self.judge(&self.pool), FIT_MARGIN);
            let progress =
                Progress { steps, restarts, decisions: self.pool.len(), wrong: wrong.len() };
            report(progress);
            if steps == self.max_steps || (wrong.is_empty() && !feedback) {
                return Ok((progress, None));
            }
            match best {
                Some(earlier) if progress.is_no_better_than(earlier) => {
                    if steps - earlier.steps >= PATIENCE << restarts {
                        self.restart()?;
                        (restarts, best) = (restarts + 1, None);
                        continue;
                    }
                }
                _ => best = Some(progress),
            }
            // Failures are fed back once the network is nearly right on what it has, for before
            // then they say little about what the data lacks.
            if feedback && wrong.len() <= self.pool.len() / 20 {
                let sample = self.everything.sample(&mut self.random, SPOT_CHECK);
                let sample = sample.copied().sorted_unstable().collect_vec();
                let mut judgements = self.judge(&sample);
                if wrong.is_empty() && self.sequences.failures(&judgements, MARGIN).is_empty() {
                    judgements = self.judge(&self.everything);
                    if self.sequences.failures(&judgements, MARGIN).is_empty() {
                        return Ok((progress, Some(judgements)));
                    }
                }
                let failures = self.sequences.failures(&judgements, FIT_MARGIN);
                let chosen = failures.sample(&mut self.random, FEEDBACK).copied().collect_vec();
                self.pool.extend(&chosen);
                self.pool.sort_unstable();
                self.pool.dedup();
                wrong.extend(chosen);
            }
            let round = ROUND.min(self.max_steps - steps);
            self.learn(round, &Curriculum::new(&self.sequences, &self.pool, &wrong));
            steps += round;
        }
    }

    fn restart(&mut self) -> Result<()> {
        self.network = Network::new(self.task.vocabulary().shape(self.size), self.random.random())?;
        self.learner = self.network.learner();
        Ok(())
    }

    fn judge(&self, ids: &[NodeId]) -> Vec<Judgement> {
        self.sequences.judge(&self.network, ids, self.task.vocabulary())
    }

    fn learn(&mut self, steps: usize, curriculum: &Curriculum) {
        let words = self.task.vocabulary();
        for _ in 0..steps {
            let ends = (0..BATCH).map(|_| curriculum.draw(&mut self.random)).collect_vec();
            let (batch, rows) = self.sequences.batch(&ends, words);
            let targets =
                rows.iter().map(|&id| words.encode(self.sequences[id].step)).collect_vec();
            self.network.learn(&mut self.learner, &batch, &targets);
        }
    }
}

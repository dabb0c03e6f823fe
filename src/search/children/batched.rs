//! Children scored by a trained model: those that it has not met lately go to it in one batch.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use crate::graph::ROUNDING_SLACK;
use crate::search::steps::Steps;

/// IDA* meets most states again in its next iteration, so this many values are remembered.
const REMEMBERED: usize = 1 << 18;
/// A node with more children than hold this many tokens takes several batches.
const MAX_BATCH_TOKENS: usize = 1 << 20;
const MAX_VALUE: f64 = (1_u64 << 40) as f64;

/// A trained model, made ready for states of one size.
pub(crate) trait Evaluator: Send + Sync {
    /// A copy with scratch space of its own, for another thread.
    fn fork(&self) -> Box<dyn Evaluator>;

    /// The value of each of `states`, which lie end to end. None depends on the rest of the batch.
    fn evaluate(&mut self, states: &[i16]) -> Vec<f64>;

    /// About how many operations one state takes.
    fn operations(&self) -> f64;
}

/// A model's value as a search takes it: rounded like any real heuristic.
pub(crate) fn round_estimate(value: f64) -> i64 {
    (value - ROUNDING_SLACK).ceil().clamp(-MAX_VALUE, MAX_VALUE) as i64
}

/// What one thread scores with.
pub(super) struct Batch {
    evaluator: Box<dyn Evaluator>,
    remembered: FxHashMap<u128, i64>,
    states: Vec<i16>,
    /// The move and the hash of each of `states`.
    waiting: Vec<(usize, u128)>,
}

impl Batch {
    pub fn new(evaluator: &dyn Evaluator) -> Self {
        let (remembered, states, waiting) = Default::default();
        Self { evaluator: evaluator.fork(), remembered, states, waiting }
    }

    pub fn value(&mut self, state: &[i16]) -> i64 {
        round_estimate(self.evaluator.evaluate(state)[0])
    }

    #[inline(never)]
    pub fn score(
        &mut self,
        state: &[i16],
        wanted: impl Iterator<Item = u32>,
        steps: &Steps,
        child: &mut [i16],
        values: &mut [i64],
    ) {
        for step in wanted.map(|step| step as usize) {
            steps.apply(step, state, child);
            let hash = xxh3_128(bytemuck::cast_slice(child));
            if let Some(&value) = self.remembered.get(&hash) {
                values[step] = value;
                continue;
            }
            self.waiting.push((step, hash));
            self.states.extend_from_slice(child);
            if self.states.len() >= MAX_BATCH_TOKENS {
                self.flush(values);
            }
        }
        if !self.waiting.is_empty() {
            self.flush(values);
        }
    }

    fn flush(&mut self, values: &mut [i64]) {
        if self.remembered.len() >= REMEMBERED {
            self.remembered.clear();
        }
        let estimates = self.evaluator.evaluate(&self.states);
        for ((step, hash), estimate) in self.waiting.drain(..).zip(estimates) {
            values[step] = round_estimate(estimate);
            self.remembered.insert(hash, values[step]);
        }
        self.states.clear();
    }
}

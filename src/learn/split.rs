//! Training one sketch on most of the data, and testing it on the rest.

use std::time::Instant;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::data::{Dataset, Example, front};
use super::model::{HoleModel, Job, Skip, Trainer};
use super::ranking::{TrainedSketch, predict};
use crate::check::Typed;
use crate::error::{Result, refuse};

/// One example in this many is held out.
const HELD_OUT_EVERY: usize = 5;

pub(crate) struct Split<'a> {
    /// In random order.
    pub(super) training: Vec<&'a Example>,
    held_out: Vec<&'a Example>,
    trainer: Trainer,
    seed: u64,
}

/// How much one training may take.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// How much data it trains on, and at most tests on.
    pub elements: usize,
    pub steps: usize,
    pub deadline: Option<Instant>,
}

impl<'a> Split<'a> {
    pub fn new(data: &'a Dataset, model: HoleModel, seed: u64) -> Result<Self> {
        let (trainer, count) = (model.trainer()?, data.examples.len());
        if count < HELD_OUT_EVERY {
            refuse!(
                "ranking sketches needs at least {HELD_OUT_EVERY} examples, but there are {count}"
            );
        }
        let mut held_out = data.examples.iter().collect_vec();
        held_out.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        Ok(Self { training: held_out.split_off(count / HELD_OUT_EVERY), held_out, trainer, seed })
    }

    /// The mean squared error on held-out examples, and what was learnt.
    pub fn train(
        &self,
        sketch: &Typed,
        Effort { elements, steps, deadline }: Effort,
    ) -> std::result::Result<(f64, TrainedSketch), Skip> {
        let examples = sample(&self.training, elements);
        let job = Job { sketch, examples, steps, seed: self.seed, deadline };
        job.check_time()?;
        let holes = (self.trainer)(&job)?;
        let held_out = sample(&self.held_out, elements);
        let predictions = predict(sketch, &*holes, held_out)?;
        let errors = predictions.iter().zip(held_out).map(|(value, example)| value - example.label);
        let loss = errors.map(|error| error * error).sum::<f64>() / held_out.len() as f64;
        if loss.is_finite() {
            Ok((loss, TrainedSketch::new(sketch, holes)))
        } else {
            Err(Skip::Overflow)
        }
    }
}

/// The first examples, with about `elements` elements: more if the vectors are so long that this
/// would be only a few.
fn sample<'a>(examples: &'a [&'a Example], elements: usize) -> &'a [&'a Example] {
    let count = front(examples, elements).len().max(4 * elements.isqrt());
    &examples[..count.min(examples.len())]
}

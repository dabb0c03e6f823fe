//! The built-in losses: how far a program's values are from the labels.

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::check::Typed;

use crate::learn::{Dataset, Example};
use crate::program::Program;

/// A loss on the differences between a program's values and the labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Metric {
    /// The mean squared error.
    #[default]
    Mse,
    /// The mean absolute error.
    Mae,
    /// The share of rows that are wrong.
    ZeroOne,
    /// The greatest absolute error.
    WorstCase,
}

/// The data in random order, ready to run programs on.
pub(super) struct Rows<'a> {
    data: &'a Dataset,
    pub examples: Vec<&'a Example>,

    metric: Metric,
    /// The length of the longest row.
    longest: usize,
    /// An error up to this is only the rounding of the labels, and counts as none.
    slack: f64,
}

impl<'a> Rows<'a> {
    pub fn new(data: &'a Dataset, metric: Metric, seed: u64) -> Self {
        let mut examples = data.examples.iter().collect_vec();
        examples.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));

        Self { data, examples, metric, longest: data.longest(), slack: slack(data) }
    }

    /// The loss on the first `count` rows, or nothing once it is known to exceed `cutoff`.
    pub fn score(&self, program: &Program, count: usize, cutoff: f64) -> Option<f64> {
        let typed = self.data.admit(program, self.longest).ok()?;
        let count = count.min(self.examples.len());
        let mut total = 0.0;
        for error in self.errors(&typed).take(count) {
            total = self.add(total, error?);
            if self.finish(total, count) > cutoff {
                return None;
            }
        }
        Some(self.finish(total, count)).filter(|loss| loss.is_finite())
    }

    /// The rows that a program gets wrong.
    pub fn misses(&self, program: &Program) -> Vec<&'a Example> {
        let Ok(typed) = self.data.admit(program, self.longest) else {
            return Vec::new();
        };
        let is_wrong = |error: &Option<f64>| error.is_none_or(|error| error.abs() > self.slack);
        let rows = self.errors(&typed).zip(&self.examples).filter(|(error, _)| is_wrong(error));
        rows.map(|(_, &example)| example).collect()
    }

    /// The loss, with one more row's error, before it is averaged.
    #[inline]
    pub fn add(&self, total: f64, error: f64) -> f64 {
        let error = if error.abs() <= self.slack { 0.0 } else { error.abs() };
        match self.metric {
            Metric::Mse => total + error * error,
            Metric::Mae => total + error,
            Metric::ZeroOne => total + f64::from(u8::from(error != 0.0)),
            Metric::WorstCase if error <= total => total,
            Metric::WorstCase => error,
        }
    }

    fn finish(&self, total: f64, count: usize) -> f64 {
        if self.metric == Metric::WorstCase { total } else { total / count as f64 }
    }

    /// Each row's error, unless the program overflows on it.
    fn errors(&self, typed: &Typed) -> impl Iterator<Item = Option<f64>> {
        let values = self.data.run(typed, self.longest, self.examples.iter().copied());
        values.zip(&self.examples).map(|(value, example)| Some(value? - example.label))
    }
}

/// Labels that are written with a few decimals were rounded, and the elements may have been too. So
/// 20 units in their last place are allowed, but never more than 0.2% of their standard deviation.
fn slack(data: &Dataset) -> f64 {
    let labels = || data.rows().map(|(_, label)| label);
    if labels().all(|label| label.fract() == 0.0) {
        return 1e-9;
    }
    let fits =
        |&unit: &f64| labels().all(|label| ((label / unit).round() - label / unit).abs() < 1e-4);
    let unit = (1..=10).map(|decimals| 0.1_f64.powi(decimals)).find(fits).unwrap_or(0.0);
    let mean_magnitude = labels().map(f64::abs).sum::<f64>() / data.examples.len() as f64;
    (20.0 * unit).min(0.002 * data.label_variance().sqrt()).max(1e-11 * mean_magnitude)
}

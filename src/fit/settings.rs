//! Everything that decides what `fit` finds.

use serde::{Deserialize, Serialize};

use super::Metric;
use crate::enumerate::BaseSynthesizer;
use crate::error::{Result, refuse};
use crate::grammar::Grammar;
use crate::learn::{Dataset, HoleModel};
use crate::program::Program;

/// By default, sketches are as large as this, unless there would be more than so many of them.
const LARGEST_SKETCH: usize = 12;
const MOST_SKETCHES: f64 = 20_000.0;

/// The settings of [`fit`](crate::fit). Unless time runs out, they fix its result, on any number of
/// threads.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FitSettings {
    /// The loss, unless one of your own is given.
    pub metric: Metric,
    /// The search ends as soon as a program's loss is at most this. 0 by default.
    pub target: f64,
    /// Failing that, a smaller program wins if its loss is within this share of the least.
    pub tolerance: f64,
    /// The language to search in. `vectors` by default.
    pub grammar: Grammar,
    /// A sketch to fill, in place of the first search.
    pub sketch: Option<Program>,
    /// What stands in for a hole in the first search.
    pub hole_model: HoleModel,
    /// The base synthesizer of both searches.
    pub enumerator: BaseSynthesizer,
    /// The largest sketch. By default it suits the grammar.
    pub sketch_size: Option<usize>,
    /// The largest body for a hole.
    pub body_size: usize,
    /// The most bodies for one sketch. One that must be interpreted counts as 200.
    pub candidates: u64,
    /// Sets the held-out rows, the rows that bodies are first tried on, and the first weights.
    pub seed: u64,
    /// The seconds after which the search returns its best so far. 55 by default.
    pub time: Option<f64>,
}

impl Default for FitSettings {
    fn default() -> Self {
        Self {
            metric: Metric::default(),
            target: 0.0,
            tolerance: 0.01,
            grammar: Grammar::load("vectors").expect("a test loads every shipped grammar"),
            sketch: None,
            hole_model: HoleModel::default(),
            enumerator: BaseSynthesizer::default(),
            sketch_size: None,
            body_size: 9,
            candidates: 20_000_000,
            seed: 0,
            time: Some(55.0),
        }
    }
}

impl FitSettings {
    pub(super) fn check(&self, data: &Dataset) -> Result<()> {
        if data.examples.is_empty() {
            refuse!("there are no rows to fit");
        }
        if self.body_size == 0 || self.sketch_size == Some(0) || self.candidates == 0 {
            refuse!("the sketch size, the body size and the candidates must be at least 1");
        }
        if self.target.is_nan() || !(self.tolerance >= 0.0 && self.tolerance.is_finite()) {
            refuse!("the target must be a number, and the tolerance a number from 0 up");
        }
        crate::run::Caps::check(self.time, None)
    }

    pub(super) fn largest_sketch(&self) -> Result<usize> {
        if let Some(size) = self.sketch_size {
            return Ok(size);
        }
        let census = self.grammar.abstraction().census(None, 2 * LARGEST_SKETCH)?;
        let total = |size: usize| (1..=size).map(|size| census.count(size)).sum::<f64>();
        let least = (1..=2 * LARGEST_SKETCH).find(|&size| total(size) > 0.0).unwrap_or(1);
        let fitting = (least..=LARGEST_SKETCH).rev().find(|&size| total(size) <= MOST_SKETCHES);
        Ok(fitting.unwrap_or(least))
    }
}

//! Labelled vectors, and how a puzzle's distances become some.

use rand::seq::{IndexedRandom, index};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::error::{Result, refuse};
use crate::graph::{Scalar, Value};
use crate::puzzle::{LayerLimits, Layers, PuzzleFamily, check_size};
use crate::run::Monitor;

/// A search for training states stores at most about this many tokens, whatever its branching.
const MAX_STORED_TOKENS: usize = 80_000_000;

/// No cap stops it before it has this many states.
const LEAST_STATES: usize = 2000;
/// When its table next grows, it takes about this many more bytes for each state.
const GROWTH_BYTES: usize = 22;

const TYPICAL_STATES: usize = 36;

/// A vector and its label.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Example {
    pub state: Vec<f64>,
    pub label: f64,
}

/// Vectors of any lengths, each with the number that a program should map it to.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    pub(crate) examples: Vec<Example>,
    /// `Real` if any element is.
    pub(crate) tokens: Scalar,
}

/// How many training states to take from a puzzle of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrainingSize {
    /// The number of tokens.
    pub size: usize,
    /// The number of states, if the search finds so many.
    pub states: usize,
    /// The most states that the search from the goals expands.
    pub expansions: usize,
}

impl TrainingSize {
    /// Section 5.1.4 of the thesis.
    pub const THESIS: [Self; 3] = [
        Self { size: 10, states: 20_000, expansions: 1_000_000 },
        Self { size: 11, states: 10_000, expansions: 1_000_000 },
        Self { size: 12, states: 8_000, expansions: 1_000_000 },
    ];
}

/// Which of the states that a breadth-first search found are trained on.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Sampling {
    /// As many from each distance as the layers allow, and none twice.
    #[default]
    EvenDepths,
    /// Only the farthest, as in the thesis. Every label of one size is then the same.
    LastLayer,
}

impl Dataset {
    /// Takes each vector with its label.
    pub fn new(rows: impl IntoIterator<Item = (Vec<Value>, f64)>) -> Result<Self> {
        let mut data = Self { examples: Vec::new(), tokens: Scalar::Int };
        for (number, (vector, label)) in (1..).zip(rows) {
            if let Err(cause) = check_size(vector.len()) {
                refuse!("example {number}: {cause}");
            }
            let state: Vec<f64> = vector.iter().map(|element| element.as_real()).collect();
            if !state.iter().chain([&label]).all(|value| value.is_finite()) {
                refuse!("example {number} holds a number that is not finite");
            }
            if vector.iter().any(|element| element.scalar() == Scalar::Real) {
                data.tokens = Scalar::Real;
            }
            data.examples.push(Example { state, label });
        }
        Ok(data)
    }

    /// States of a puzzle at several sizes, labelled with their distances from the goals.
    #[doc(hidden)]
    pub fn from_distances(
        family: &PuzzleFamily,
        sizes: &[TrainingSize],
        sampling: Sampling,
        seed: u64,
    ) -> Result<Self> {
        Self::from_distances_watched(family, sizes, sampling, seed, &Monitor::idle())
    }

    /// [`from_distances`](Self::from_distances), which saves each size, and stops at the caps.
    pub(crate) fn from_distances_watched(
        family: &PuzzleFamily,
        sizes: &[TrainingSize],
        sampling: Sampling,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Self> {
        monitor.report("finding distances", 0, 0);
        let searches = sizes.len().min(rayon::current_num_threads());
        let must_stop = |states: usize| {
            states >= LEAST_STATES && monitor.alarm().is_late_for(searches * states * GROWTH_BYTES)
        };
        let of_size = |&TrainingSize { size, states, expansions }: &TrainingSize| {
            let stored = MAX_STORED_TOKENS / size.max(1);
            let limits = LayerLimits { expansions, states: stored, ..LayerLimits::default() };
            let layers = family.at_size(size)?.layers_until(limits, &must_stop);
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            random.set_stream(size as u64);
            Ok(sample(&layers, states, sampling, &mut random))
        };
        // Sizes are usually listed rising, and the longest search should start first.
        let saved =
            |(number, size)| monitor.stage(&format!("distances {number}"), |_| of_size(size));
        let samples: Vec<Result<Vec<Example>>> =
            sizes.par_iter().enumerate().rev().map(saved).collect();
        let samples: Vec<Vec<Example>> = samples.into_iter().rev().collect::<Result<_>>()?;
        Ok(Self { examples: samples.into_iter().flatten().collect(), tokens: Scalar::Int })
    }

    /// Each vector and its label.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (&[f64], f64)> {
        self.examples.iter().map(|example| (&example.state[..], example.label))
    }

    /// A few dozen of the vectors, for the enumeration of sketches to tell them apart on.
    pub(crate) fn typical_states(&self) -> Vec<Vec<Value>> {
        let chosen = self.examples.sample(&mut ChaCha8Rng::seed_from_u64(0), TYPICAL_STATES);
        chosen.map(|example| self.values(example)).collect()
    }

    /// An example's vector, as programs read it.
    pub(crate) fn values(&self, example: &Example) -> Vec<Value> {
        example.state.iter().map(|&element| Value::of(self.tokens, element)).collect()
    }

    /// The mean squared error of the best constant.
    #[doc(hidden)]
    pub fn label_variance(&self) -> f64 {
        mean_and_variance(self.rows().map(|(_, label)| label)).1
    }
}

fn sample(
    layers: &Layers,
    count: usize,
    sampling: Sampling,
    random: &mut impl Rng,
) -> Vec<Example> {
    let mut layers: Vec<_> = match sampling {
        Sampling::EvenDepths => layers.iter().collect(),
        Sampling::LastLayer => layers.iter().next_back().into_iter().collect(),
    };
    // What a small layer lacks of its share goes to the larger ones.
    layers.sort_by_key(|layer| layer.count());
    let mut examples = Vec::new();
    for (done, layer) in layers.iter().enumerate() {
        let share = ((count - examples.len()) / (layers.len() - done)).min(layer.count());
        examples.extend(index::sample(random, layer.count(), share).iter().map(|number| Example {
            state: layer.state(number).into_iter().map(f64::from).collect(),
            label: layer.distance() as f64,
        }));
    }
    examples
}

impl AsRef<[f64]> for Example {
    fn as_ref(&self) -> &[f64] {
        &self.state
    }
}

/// The fewest states from the front that hold `elements` elements, or all of them.
pub(crate) fn front<S: AsRef<[f64]>>(states: &[S], elements: usize) -> &[S] {
    let mut held = 0;
    let last = states.iter().position(|state| {
        held += state.as_ref().len();
        held >= elements
    });
    last.map_or(states, |last| &states[..=last])
}

/// Cuts `states` into runs of about `elements` elements.
pub(crate) fn batches<S: AsRef<[f64]>>(
    mut states: &[S],
    elements: usize,
) -> impl Iterator<Item = &[S]> + Clone {
    std::iter::from_fn(move || {
        let batch = states.split_off(..front(states, elements).len())?;
        (!batch.is_empty()).then_some(batch)
    })
}

/// Both are 0 if there are no values.
pub(crate) fn mean_and_variance(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let values: Vec<f64> = values.into_iter().collect();
    let count = values.len().max(1) as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}

//! The first search: trains the holes of each sketch on labelled vectors, and ranks the sketches.
//!
//! A sketch is unrolled on a batch of states into a [`Circuit`], which holds only what depends on
//! its holes. A hole model, behind the trait [`Holes`], trains on circuits. The search sees no more
//! of a model than that trait.

mod circuit;
mod data;
mod fingerprint;
mod halving;
mod linear;
mod model;
mod ranking;
mod split;
mod tables;
#[cfg(test)]
mod tests;
mod unroll;

#[cfg(feature = "torch")]
pub(crate) use {
    data::{front, mean_and_variance},
    linear::{DistinctInputs, LinearForm},
    model::{Holes, Job},
};

pub(crate) use circuit::{Circuit, HoleCall, Step};
pub use data::{Dataset, Sampling, TrainingSize};
pub(crate) use data::{Example, batches};
pub(crate) use halving::{REPORTED_SKETCHES, RankSettings, rank_sketches};
pub use model::HoleModel;
pub(crate) use model::Skip;
pub(crate) use ranking::{RankedSketch, Ranking, TrainedSketch};
pub(crate) use split::{Effort, Split};

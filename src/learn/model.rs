//! What the search asks of a hole model.

use std::fmt::Debug;
use std::time::Instant;

use serde::de::DeserializeOwned;

use super::circuit::Circuit;
use super::data::Example;
use super::tables::Tables;
use crate::check::{HoleSite, Typed};
use crate::error::{Result, refuse};

/// What stands in for a hole while sketches are ranked.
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
pub enum HoleModel {
    /// Neural networks, trained by gradient descent. The default with the `torch` feature.
    #[cfg_attr(feature = "torch", default)]
    Networks,
    /// Tables fitted by least squares, for the sketches that are linear in their holes.
    #[cfg_attr(not(feature = "torch"), default)]
    Tables,
}

/// Why a sketch is not in a ranking.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error, serde::Serialize, serde::Deserialize,
)]
#[non_exhaustive]
pub enum Skip {
    /// It differs from the sketch at this index, which is no larger, only by what holes absorb: a
    /// constant, a sign, or the order of their arguments.
    #[error("it can learn just what an earlier sketch can")]
    SameAs(usize),
    /// Tables cannot stand in for its holes.
    #[error("it is not linear in its holes, so it needs networks")]
    NotLinear,
    /// No gradient passes through a position.
    #[error("a hole gives a position, which cannot be trained")]
    HoleAsPosition,
    /// A function with a hole in it is called on different types.
    #[error("one hole is used both with numbers and with vectors")]
    MixedCalls,
    /// Its loops nest too deeply for vectors of this length.
    #[error("it takes too many operations on this data")]
    TooLarge,
    /// A value or the loss is not finite.
    #[error("its values overflow on this data")]
    Overflow,
    /// The deadline came first.
    #[error("time ran out")]
    OutOfTime,
}

/// One training of one sketch, from the start.
pub(crate) struct Job<'a> {
    pub sketch: &'a Typed,
    /// In random order.
    pub examples: &'a [&'a Example],
    /// How many gradient steps the job is worth.
    pub steps: usize,
    #[cfg_attr(not(feature = "torch"), expect(dead_code, reason = "tables start from zero"))]
    pub seed: u64,
    pub deadline: Option<Instant>,
}

impl Job<'_> {
    pub fn check_time(&self) -> std::result::Result<(), Skip> {
        let late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if late { Err(Skip::OutOfTime) } else { Ok(()) }
    }
}

/// The trained holes of one sketch.
pub(crate) trait Holes: Debug + Send + Sync {
    /// Minimises the sketch's squared error on the job's examples.
    fn train(job: &Job) -> std::result::Result<Self, Skip>
    where
        Self: Sized;

    /// What [`HoleModel::restore`] takes.
    fn stored(&self) -> (HoleModel, serde_json::Value);

    /// Whether holes that were read from a file can be called at these sites.
    fn fits(&self, sites: &[HoleSite]) -> bool;

    /// The result of a circuit that calls these holes.
    fn evaluate(&self, circuit: &Circuit) -> Vec<f64>;
}

pub(super) type Trainer = fn(&Job) -> std::result::Result<Box<dyn Holes>, Skip>;

impl HoleModel {
    pub(super) fn trainer(self) -> Result<Trainer> {
        match self {
            Self::Tables => Ok(|job| Ok(Box::new(Tables::train(job)?))),
            #[cfg(feature = "torch")]
            Self::Networks => Ok(|job| Ok(Box::new(crate::neural::Networks::train(job)?))),
            #[cfg(not(feature = "torch"))]
            Self::Networks => Err(crate::Error::NeedsTorch("training holes as networks")),
        }
    }

    pub(super) fn restore(self, stored: &serde_json::Value) -> Result<Box<dyn Holes>> {
        fn read<H: Holes + DeserializeOwned + 'static>(
            stored: &serde_json::Value,
        ) -> Result<Box<dyn Holes>> {
            match H::deserialize(stored) {
                Ok(holes) => Ok(Box::new(holes)),
                Err(cause) => refuse!("its trained holes are damaged ({cause})"),
            }
        }
        match self {
            Self::Tables => read::<Tables>(stored),
            #[cfg(feature = "torch")]
            Self::Networks => read::<crate::neural::Networks>(stored),
            #[cfg(not(feature = "torch"))]
            Self::Networks => Err(crate::Error::NeedsTorch("running holes that are networks")),
        }
    }
}

impl HoleSite {
    /// Whether the hole takes or gives a vector.
    pub(crate) fn is_recurrent(&self) -> bool {
        self.inputs.iter().chain([&self.result]).any(|ty| ty.is_vector())
    }
}

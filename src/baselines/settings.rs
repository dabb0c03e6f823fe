//! The choice of a method, and what only the baselines need.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, refuse};
use crate::learn::HoleModel;
use crate::synth::Settings;

const MAX_UNITS: usize = 2048;

/// A way to get a heuristic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// Ranks sketches with networks, then fills the best with formulas.
    #[default]
    #[value(name = "neurosketcher")]
    #[serde(rename = "neurosketcher")]
    NeuroSketcher,
    /// Enumerates whole programs and scores each by IDA*, with no sketch.
    Bus,
    /// The best sketch with its networks left in, as the thesis uses NEAR. Gives a model.
    Near,
    /// NEAR proper: top-down A*, guided by the trained loss of each partial program.
    NearAstar,
    /// A recurrent network. Gives a model.
    Lstm,
    /// A network for one size. Gives a model.
    FeedForward,
}

impl Method {
    /// Whether it is run by [`train`](crate::train), and not by [`synthesize`](crate::synthesize).
    pub fn gives_model(self) -> bool {
        self == Self::Near || self.is_network()
    }

    pub(super) fn is_network(self) -> bool {
        matches!(self, Self::Lstm | Self::FeedForward)
    }
}

/// Its name on the command line.
impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.to_possible_value().expect("no method is hidden").get_name())
    }
}

/// How a token enters an LSTM or a feed-forward network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    /// As the number that it is.
    #[default]
    Integer,
    /// As an input for each token of the puzzle, which ties the network to one size.
    OneHot,
}

/// What only the baselines read. The defaults are the thesis's, where it gives them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BaselineSettings {
    /// A network's inputs.
    pub encoding: Encoding,
    /// How often a network sees each training state.
    pub epochs: usize,
    /// The states in each of its steps.
    pub batch: usize,
    /// Adam's.
    pub learning_rate: f64,
    /// The width of the LSTM.
    pub recurrent_units: usize,
    /// The width of the two hidden layers.
    pub hidden_units: usize,
    /// How many partial programs NEAR's A* trains before it completes the best one greedily.
    pub relaxations: usize,
    /// The gradient steps for each.
    pub relaxation_steps: usize,
}

impl Default for BaselineSettings {
    fn default() -> Self {
        Self {
            encoding: Encoding::Integer,
            epochs: 20,
            batch: 128,
            learning_rate: 0.001,
            recurrent_units: 32,
            hidden_units: 128,
            relaxations: 400,
            relaxation_steps: 60,
        }
    }
}

impl Settings {
    /// Refuses what the method cannot do, or would ignore.
    pub(crate) fn check_method(&self) -> Result<()> {
        let (method, own) = (self.method, &self.baseline);
        if own.encoding == Encoding::OneHot && !method.is_network() {
            refuse!("one-hot inputs are for lstm and feed-forward, not for {method}");
        }
        if self.sketch.is_some() && !matches!(method, Method::NeuroSketcher | Method::Near) {
            refuse!("{method} takes no sketch");
        }
        if self.max_factor.is_some() && !matches!(method, Method::NeuroSketcher | Method::Bus) {
            refuse!("{method} cannot keep to a proved bound");
        }
        if !cfg!(feature = "torch") && (method.is_network() || method == Method::NearAstar) {
            return Err(Error::NeedsTorch("this method"));
        }
        if method == Method::NearAstar && self.hole_model == HoleModel::Tables {
            refuse!("near-astar needs networks: tables cannot stand for most partial programs");
        }
        if [own.epochs, own.batch, own.relaxations, own.relaxation_steps].contains(&0) {
            refuse!("epochs, batch, relaxations and relaxation_steps must be at least 1");
        }
        if ![own.recurrent_units, own.hidden_units].iter().all(|n| (1..=MAX_UNITS).contains(n)) {
            refuse!("a layer must have from 1 to {MAX_UNITS} units");
        }
        if !(own.learning_rate > 0.0 && own.learning_rate.is_finite()) {
            refuse!("the learning rate must be a positive number");
        }
        Ok(())
    }
}

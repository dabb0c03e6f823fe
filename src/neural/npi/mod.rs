//! The core of the Neural Programmer-Interpreter, and the plain data that goes in and out of it.

// Without libtorch nothing reads the batches.
#![cfg_attr(not(feature = "torch"), allow(dead_code))]

#[cfg_attr(not(feature = "torch"), path = "absent.rs")]
mod network;

use serde::{Deserialize, Serialize};

pub(crate) use network::{Learner, Memory, Network};

use crate::error::{Result, refuse};

/// The integer arguments of every call.
pub(crate) const ARGUMENTS: usize = 3;

/// A program's number, then its arguments.
pub(crate) type Call = [u8; 1 + ARGUMENTS];

/// The size of a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// The LSTM's layers.
    pub layers: usize,
    /// The units in each of them, and in the encoder.
    pub units: usize,
}

impl Size {
    /// The default, which trains in seconds on one core.
    pub const SMALL: Size = Size { layers: 1, units: 64 };
    /// The size that the papers use.
    pub const PAPER: Size = Size { layers: 2, units: 256 };

    pub(crate) fn checked(self) -> Result<Self> {
        if !(1..=4).contains(&self.layers) || !(1..=1024).contains(&self.units) {
            refuse!("a network has from 1 to 4 layers of from 1 to 1,024 units");
        }
        Ok(self)
    }
}

/// All that sets the shapes of the weights.
pub(crate) struct Shape {
    /// The number of values of each feature of the observation.
    pub features: Vec<usize>,
    pub programs: usize,
    pub argument_values: usize,
    pub size: Size,
}

/// What the network is given at one step: the call that is running, and the observation.
pub(crate) struct Input {
    pub call: Call,
    pub features: Vec<u8>,
}

/// A forest of input sequences. Its rows are the levels' steps, one level after another.
#[derive(Default)]
pub(crate) struct Batch {
    /// The distinct inputs.
    pub inputs: Vec<Input>,
    pub levels: Vec<Level>,
}

/// The steps that are equally far into their calls.
#[derive(Default)]
pub(crate) struct Level {
    /// Each step's place in [`Batch::inputs`].
    pub inputs: Vec<i64>,
    /// Each step's predecessor in the level before. The first level has none.
    pub parents: Vec<i64>,
}

/// What the network says at one step.
pub(crate) struct Decision {
    /// `None` is a return.
    pub call: Option<Call>,
    /// The least change in a logit that would alter the decision.
    pub margin: f32,
}

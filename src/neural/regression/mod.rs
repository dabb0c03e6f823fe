//! Networks from a whole state to its distance: the thesis's appendices A and C.
//!
//! They are trained through libtorch. A search runs them without it, because on so small a batch
//! calling libtorch costs far more than the arithmetic.

#[cfg(feature = "torch")]
mod adam;
mod inference;
#[cfg(feature = "torch")]
mod training;

use serde::{Deserialize, Serialize};

pub(crate) use inference::Inference;
#[cfg(feature = "torch")]
pub(crate) use training::train;

/// The shape of a network. Two hidden layers with ReLUs follow the reader.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Architecture {
    pub reader: Reader,
    /// With one-hot inputs, the least and the greatest token.
    pub one_hot: Option<[i16; 2]>,
    pub hidden_units: usize,
}

/// How a state reaches the hidden layers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reader {
    /// An LSTM takes a token a step, from the last to the first.
    Lstm { units: usize },
    /// All the tokens at once.
    Flat { size: usize },
}

/// How a network is trained.
#[cfg_attr(not(feature = "torch"), expect(dead_code))]
pub(crate) struct Schedule {
    pub epochs: usize,
    pub batch: usize,
    pub learning_rate: f64,
    pub seed: u64,
}

impl Architecture {
    /// The number of inputs for each token.
    #[inline]
    pub fn token_width(&self) -> usize {
        self.one_hot.map_or(1, |[least, greatest]| usize::from(greatest.abs_diff(least)) + 1)
    }

    /// The one input of a token that need not be zero, and its value.
    #[inline(always)]
    fn encode(&self, token: i16) -> (usize, f32) {
        match self.one_hot {
            Some([least, _]) => (token.abs_diff(least).into(), 1.0),
            None => (0, token.into()),
        }
    }

    /// The widths of the layers after the reader, from its output to the result.
    pub fn head_widths(&self) -> [usize; 4] {
        let read = match self.reader {
            Reader::Lstm { units } => units,
            Reader::Flat { size } => size.saturating_mul(self.token_width()),
        };
        [read, self.hidden_units, self.hidden_units, 1]
    }
}

#[cfg(not(feature = "torch"))]
pub(crate) fn train(
    _: Architecture,
    _: &crate::Dataset,
    _: &Schedule,
    _: &crate::run::Monitor,
) -> crate::Result<(super::Weights, f64)> {
    Err(crate::Error::NeedsTorch("training a network"))
}

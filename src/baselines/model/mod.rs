//! Trained models as heuristics.

mod file;
mod neurosymbolic;

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Result, about, refuse};
use crate::graph::{Interval, Scalar};
use crate::learn::{HoleModel, TrainedSketch};
use crate::neural::Weights;
use crate::neural::regression::{Architecture, Inference, Reader};
use crate::program::{Program, environment};
use crate::puzzle::{PuzzleFamily, check_size};
use crate::search::Evaluator;
use neurosymbolic::Neurosymbolic;

/// An LSTM, a feed-forward network, or a sketch with its trained holes left in. [`train`](crate::train)
/// makes one, and has an example.
#[derive(Clone)]
pub struct Model {
    /// What messages call it.
    name: Arc<str>,
    contents: Arc<Contents>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    loss: f64,
    /// The one size that it can run on, if it has one.
    size: Option<usize>,
    kind: Kind,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Network { architecture: Architecture, weights: Weights },
    Neurosymbolic { sketch: Program, hole_model: HoleModel, holes: serde_json::Value },
}

/// A model in a checkpoint.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredModel(Arc<Contents>);

impl Model {
    pub(super) fn stored(self) -> StoredModel {
        StoredModel(self.contents)
    }

    pub(super) fn restored(StoredModel(contents): StoredModel) -> Self {
        Self { name: "this model".into(), contents }
    }

    fn new(kind: Kind, size: Option<usize>, loss: f64) -> Self {
        Self::restored(StoredModel(Arc::new(Contents { loss, size, kind })))
    }

    pub(super) fn network(
        architecture: Architecture,
        weights: Weights,
        size: Option<usize>,
        loss: f64,
    ) -> Self {
        Self::new(Kind::Network { architecture, weights }, size, loss)
    }

    pub(crate) fn neurosymbolic(sketch: &Program, trained: &TrainedSketch, loss: f64) -> Self {
        let (hole_model, holes) = trained.stored_holes();
        Self::new(Kind::Neurosymbolic { sketch: sketch.clone(), hole_model, holes }, None, loss)
    }

    /// Its mean squared error: a network's on its training states, a sketch's on held-out ones.
    pub fn loss(&self) -> f64 {
        self.contents.loss
    }

    /// The one size that it can run on, if it is feed-forward or has one-hot inputs.
    pub fn size(&self) -> Option<usize> {
        self.contents.size
    }

    /// Its value on each state, unrounded. A sketch may need the goal and parameters of `puzzle`.
    pub fn predict(
        &self,
        states: &[impl AsRef<[i16]>],
        puzzle: Option<&PuzzleFamily>,
    ) -> Result<Vec<f64>> {
        let mut values = Vec::with_capacity(states.len());
        for same_size in states.chunk_by(|a, b| a.as_ref().len() == b.as_ref().len()) {
            let first = same_size[0].as_ref();
            check_size(first.len())?;
            let tokens = same_size.iter().flat_map(AsRef::as_ref).copied().collect_vec();
            let range = Interval::around(tokens.iter().map(|&token| token.into()));
            values.extend(self.evaluator(first, range, puzzle)?.evaluate(&tokens));
        }
        Ok(values)
    }

    /// Makes it ready for states as long as `typical`, with these `tokens`.
    pub(crate) fn evaluator(
        &self,
        typical: &[i16],
        tokens: Interval,
        puzzle: Option<&PuzzleFamily>,
    ) -> Result<Box<dyn Evaluator>> {
        let (name, size) = (&self.name, typical.len());
        if let Some(own) = self.size().filter(|&own| own != size) {
            refuse!(
                "{name} ({self}) is for states of {own} tokens, not {size}. \
                 Only NEAR's models and LSTMs with integer inputs run on other sizes"
            );
        }
        let named = &about(name);
        match &self.contents.kind {
            Kind::Network { architecture, weights } => {
                if let Some([least, greatest]) = architecture.one_hot
                    && !tokens.within(Interval::new(least.into(), greatest.into()))
                {
                    refuse!("{name} ({self}) knows only the tokens from {least} to {greatest}");
                }
                if matches!(architecture.reader, Reader::Flat { size: own } if own != size) {
                    refuse!(
                        "{name} is damaged: its first layer is not for states of {size} tokens"
                    );
                }
                Ok(Box::new(Inference::new(*architecture, weights, size).map_err(named)?))
            }
            Kind::Neurosymbolic { sketch, hole_model, holes } => {
                let typed = sketch.check(&environment(puzzle, Scalar::Int))?;
                typed.check_operations(size)?;
                let trained = TrainedSketch::restore(&typed, *hole_model, holes).map_err(named)?;
                Ok(Box::new(Neurosymbolic::new(trained, &typed, typical).map_err(named)?))
            }
        }
    }
}

/// Says in a line what kind of model it is.
impl fmt::Display for Model {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.contents.kind {
            Kind::Network { architecture: Architecture { reader, one_hot, .. }, .. } => {
                let kind = match reader {
                    Reader::Lstm { .. } => "an LSTM",
                    Reader::Flat { .. } => "a feed-forward network",
                };
                let encoding = if one_hot.is_some() { "one-hot" } else { "integer" };
                write!(out, "{kind} with {encoding} inputs")
            }
            Kind::Neurosymbolic { sketch, .. } => {
                write!(out, "{} with trained holes", sketch.to_string().replace('\n', " "))
            }
        }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Model({self})")
    }
}

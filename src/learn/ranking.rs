//! What the first search returns.

use std::sync::Arc;

use super::circuit::{BATCH_ELEMENTS, Circuit, Column, HoleCall, Step};
use super::data::batches;
use super::model::{HoleModel, Holes, Skip};
use crate::check::Typed;
use crate::error::{Error, Result, refuse};
use crate::puzzle::check_size;

/// Sketches in the order that they are worth filling.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// First those within the tolerance of the best, smallest first; then the rest, by the same
    /// rule applied again and again.
    pub ranked: Vec<RankedSketch>,
    /// The index of every other sketch, with the reason.
    pub skipped: Vec<(usize, Skip)>,

    /// Whether the deadline cut any training short.
    pub out_of_time: bool,
}

/// A sketch and how well it fits.
#[derive(Clone, Debug)]
pub struct RankedSketch {
    /// Its place in the list that was ranked.
    pub index: usize,
    /// Its mean squared error on examples that it was not trained on.
    pub loss: f64,
    /// How many rounds of training it took part in. Each is longer than the last, and sees more data.
    pub rounds: usize,
    /// What it learnt. To bound memory, this is dropped for sketches far down a long ranking.
    pub trained: Option<TrainedSketch>,
}

/// A sketch with a trained model in each hole.
#[derive(Clone, Debug)]
pub struct TrainedSketch {
    sketch: Arc<Typed>,
    holes: Arc<dyn Holes>,
}

impl TrainedSketch {
    pub(super) fn new(sketch: &Typed, holes: Box<dyn Holes>) -> Self {
        Self { sketch: Arc::new(sketch.clone()), holes: holes.into() }
    }

    /// `sketch` with the holes that [`stored_holes`](Self::stored_holes) gave.
    pub(crate) fn restore(
        sketch: &Typed,
        model: HoleModel,
        holes: &serde_json::Value,
    ) -> Result<Self> {
        let holes = model.restore(holes)?;
        if !holes.fits(&sketch.holes) {
            refuse!("its trained holes do not fit its sketch");
        }
        Ok(Self::new(sketch, holes))
    }

    pub(crate) fn stored_holes(&self) -> (HoleModel, serde_json::Value) {
        self.holes.stored()
    }

    pub(crate) fn sketch(&self) -> &Typed {
        &self.sketch
    }

    /// The sketch's value on each state, unrounded. The states may have any lengths.
    pub fn predict<T: Copy + Into<f64>>(&self, states: &[impl AsRef<[T]>]) -> Result<Vec<f64>> {
        states.iter().try_for_each(|state| check_size(state.as_ref().len()))?;
        let convert = |state: &[T]| state.iter().map(|&token| token.into()).collect();
        let states: Vec<Vec<f64>> = states.iter().map(|state| convert(state.as_ref())).collect();
        predict(&self.sketch, &*self.holes, &states)
            .map_err(|cause| Error::Invalid(format!("the trained sketch cannot run: {cause}")))
    }

    /// What a hole, counted from 0, gives on each of `inputs` in a state of `len` tokens. An input
    /// has a number for each of the hole's arguments. A condition's value is its probability.
    ///
    /// A hole that takes or gives a vector reads each run of `len` inputs as the elements of one
    /// call, and gives one number or `len` numbers for it.
    pub fn hole_values(
        &self,
        hole: usize,
        len: usize,
        inputs: &[impl AsRef<[f64]>],
    ) -> Result<Vec<f64>> {
        check_size(len)?;
        let sites = &self.sketch.holes;
        let Some(site) = sites.get(hole) else {
            refuse!("there is no hole {hole}: the sketch has {}, counted from 0", sites.len());
        };
        let (arity, is_recurrent) = (site.inputs.len(), site.is_recurrent());
        if inputs.iter().any(|input| input.as_ref().len() != arity) {
            refuse!("each input of hole {hole} must have {arity} numbers");
        }
        let per_call = if is_recurrent { len } else { 1 };
        if !inputs.len().is_multiple_of(per_call) {
            refuse!("hole {hole} works on vectors, so it needs {len} inputs for each call");
        }
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let lengths = vec![len; inputs.len() / per_call];
        let argument = |at: usize| Column {
            rank: is_recurrent.into(),
            step: Step::Known(inputs.iter().map(|input| input.as_ref()[at]).collect()),
        };
        let call = HoleCall {
            number: hole,
            result: site.result,
            is_recurrent,
            arguments: (0..arity).collect(),
            lengths: lengths.clone(),
        };
        let call = Column { rank: site.result.is_vector().into(), step: Step::Hole(call) };
        let columns = (0..arity).map(argument).chain([call]).collect();
        Ok(self.holes.evaluate(&Circuit { lengths, columns }))
    }
}

pub(super) fn predict(
    sketch: &Typed,
    holes: &dyn Holes,
    states: &[impl AsRef<[f64]>],
) -> std::result::Result<Vec<f64>, Skip> {
    let mut predictions = Vec::with_capacity(states.len());
    for batch in batches(states, BATCH_ELEMENTS) {
        predictions.extend(holes.evaluate(&Circuit::unroll(sketch, batch)?));
    }
    Ok(predictions)
}

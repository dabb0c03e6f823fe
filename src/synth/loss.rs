//! What the second search minimises. It need not be differentiable.

use crate::graph::{Layout, Value};
use crate::program::Program;
use crate::sketch::Sketch;

/// A measure of how bad a program is. Any closure from a program to an `Option<f64>` is one.
pub trait Loss: Sync {
    /// The loss, or nothing if the program is unfit. It may also give nothing once the loss is known
    /// to exceed `cutoff`, which is how losers are dropped early.
    fn score(&self, program: &Program, cutoff: f64) -> Option<f64>;
}

impl<F: Fn(&Program) -> Option<f64> + Sync> Loss for F {
    fn score(&self, program: &Program, _cutoff: f64) -> Option<f64> {
        self(program)
    }
}

/// A loss as the search for a sketch's bodies needs it.
pub(crate) trait SketchLoss: Loss {
    /// A few dozen typical inputs, of several lengths, on which bodies are told apart.
    fn typical_states(&self) -> &[Vec<Value>];

    /// A faster way to score this sketch's candidates, if there is one.
    fn tabulate(&self, _sketch: &Sketch) -> Option<Box<dyn TableLoss + '_>> {
        None
    }

    /// Whether adding a constant to a program leaves its loss as it is.
    fn ignores_constants(&self) -> bool {
        false
    }
}

/// Scores the candidates for one sketch from their holes' tables alone, without compiling them.
pub(crate) trait TableLoss: Sync {
    /// The length of the states, and the arguments of each hole's table.
    fn layouts(&self) -> (usize, &[Layout]);

    /// What one thread scores with.
    fn scorer(&self) -> TableScorer<'_>;

    /// A scorer for a much cheaper estimate of the same positive loss, if there is one.
    fn glancer(&self) -> Option<TableScorer<'_>> {
        None
    }
}

/// Takes a table for each hole and a cut-off, and gives what `Loss::score` would.
pub(crate) type TableScorer<'a> =
    Box<dyn FnMut(&[&[i32]], f64) -> Result<Option<f64>, Unsuited> + Send + 'a>;

/// These tables cannot stand for their candidate, which must be scored as a program.
pub(crate) struct Unsuited;

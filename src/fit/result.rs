//! What `fit` found, and the files that hold it.

use std::path::Path;

use serde::Serialize;

use super::FitSettings;
use crate::error::Result;
use crate::files;
use crate::program::Program;
use crate::synth::{FoundSketch, Stop};

/// The version of a fit's `result.json`.
pub(super) const FORMAT: u32 = 1;

/// The result of [`fit`](crate::fit), which is also `result.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fit {
    /// The version of this format.
    pub format: u32,
    /// The settings of the run.
    pub settings: FitSettings,
    /// Why it ended.
    pub stopped: Stop,
    /// Whether the best program's loss is within the target. By default, whether it is exact.
    pub reached_target: bool,
    /// The best sketches, best first.
    pub sketches: Vec<FoundSketch>,
    /// How many candidates were tried, counting each again in each pass.
    pub candidates: u64,
    /// The smallest of `programs` whose loss is within the tolerance of the least.
    pub best: FittedProgram,
    /// Size against loss: each program that beats all the smaller ones found, smallest first.
    pub programs: Vec<FittedProgram>,
}

/// A program and how well it fits.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FittedProgram {
    /// The program. It reads a row's vector as `state`.
    pub program: Program,
    /// Its size in the grammar.
    pub size: usize,
    /// Its loss on all the rows.
    pub loss: f64,
}

impl Fit {
    /// Writes `best.heur` and `result.json` into `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        files::write(&folder.join("best.heur"), format!("{}\n", self.best.program))?;
        files::write_json(&folder.join("result.json"), self)
    }
}

/// The programs that no other beats in both size and loss, smallest first.
#[derive(Default)]
pub(super) struct Front {
    pub programs: Vec<FittedProgram>,
}

impl Front {
    /// The loss that a newcomer of this size must beat.
    pub fn cutoff(&self, size: usize) -> f64 {
        let rival = self.programs.iter().rfind(|one| one.size <= size);
        rival.map_or(f64::INFINITY, |rival| rival.loss)
    }

    /// Returns whether the newcomer has the least loss of all.
    pub fn offer(&mut self, new: FittedProgram) -> bool {
        // A sum taken in another order may be better in its last bits.
        if new.loss.is_nan() || new.loss + 1e-12 * new.loss.abs() >= self.cutoff(new.size) {
            return false;
        }
        self.programs.retain(|old| old.size < new.size || old.loss < new.loss);
        let at = self.programs.partition_point(|old| old.size < new.size);
        self.programs.insert(at, new);
        at + 1 == self.programs.len()
    }

    pub fn choice(&self, tolerance: f64) -> Option<FittedProgram> {
        let least = self.programs.last()?.loss;
        let is_close = |one: &&FittedProgram| one.loss <= least + tolerance * least.abs();
        self.programs.iter().find(is_close).or(self.programs.last()).cloned()
    }
}

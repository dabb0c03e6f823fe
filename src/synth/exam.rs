//! The losses of the default search, which weigh a search's effort against its solutions' length.

use serde::{Deserialize, Serialize};

use super::loss::Loss;
use super::work::{EXPANSION, Meter, Work};
use crate::graph::Scalar;
use crate::program::{Program, Rounding};
use crate::puzzle::Puzzle;
use crate::run::Monitor;
use crate::search::{Beam, FastPath, Kernel};

/// An unsolved instance counts as this many times the limit.
const UNSOLVED_PENALTY: f64 = 3.0;
/// Past a cap on length, the loss rises with this power of the excess.
const CAP_POWER: f64 = 40.0;
/// Straight-line code repays its compilation after about this many expansions.
const UNROLLING_PAYS: f64 = 10_000.0;

/// What the default search minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Objective {
    /// Mean expansions times the square root of the mean solution length. Where search is hard, those
    /// off the solution's path count 50 times, since they multiply on larger sizes.
    #[default]
    Balanced,
    /// Mean expansions.
    Expansions,
    /// Mean expansions times the modelled cost of one: a repeatable stand-in for time. With a beam,
    /// slower heuristics get narrower ones.
    Time,
}

/// How expansions and length make one number.
#[derive(Clone, Copy)]
pub(crate) struct Weighing {
    pub counts_operations: bool,
    /// How many times an expansion off the solution's path counts.
    pub waste_weight: f64,
    pub length_power: f64,
    /// Lengths are taken relative to this, so that a loss stays near the expansions.
    pub usual_length: f64,
    pub max_length: f64,
}

impl Weighing {
    pub fn factor(&self, length: f64) -> f64 {
        let excess = (length / self.max_length).clamp(1.0, 1e3);
        (length.max(1.0) / self.usual_length.max(1.0)).powf(self.length_power)
            * excess.powf(CAP_POWER)
    }
}

/// How a heuristic did in an exam.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Marks {
    pub loss: f64,
    /// The share of the instances that it solved.
    pub solved: f64,
    /// The mean, with penalties for the unsolved.
    pub expanded: f64,
    pub median: f64,
    /// The expansions' standard deviation over their mean.
    pub variation: f64,
    /// The mean cost of its solutions.
    pub length: f64,
    /// The modelled work of one expansion.
    pub work: f64,
}

impl Marks {
    /// What stands in until a heuristic has been tried on this size.
    pub fn guessed(size: usize) -> Self {
        let (length, expanded) = (size as f64, 400.0);
        Self {
            loss: expanded,
            solved: 0.0,
            expanded,
            median: expanded,
            variation: 0.0,
            length,
            work: EXPANSION,
        }
    }
}

/// IDA* on some instances, as a race: a candidate is dropped once it is far enough behind the
/// cut-off that it is unlikely to catch up.
pub(crate) struct Exam<'a> {
    pub puzzle: &'a Puzzle,
    pub starts: Vec<Vec<i16>>,
    pub limit: u64,
    /// The search to sit the exam with, if not IDA*.
    pub beam: Option<Beam>,
    pub usual_expansions: f64,
    /// A kernel whose expansions take more modelled work than this loses any race.
    pub max_work: f64,
    pub weighing: Weighing,
    pub meter: &'a Meter,
    pub monitor: &'a Monitor<'a>,
}

impl Exam<'_> {
    pub fn marks(&self, program: &Program, cutoff: f64) -> Option<Marks> {
        if let Some(beam) = self.beam {
            return super::beam::marks(self, beam, program, cutoff);
        }
        let (kernel, work) = self.kernel(program)?;
        if cutoff.is_finite() && work > self.max_work {
            return None;
        }
        let Weighing { counts_operations, waste_weight, usual_length, .. } = self.weighing;
        let price = if counts_operations { EXPANSION + kernel.operations / 3.0 } else { 1.0 };
        let mut searcher = kernel.searcher();
        let count = self.starts.len() as f64;
        let (mut expansions, mut total, mut solved, mut cost) = (Vec::new(), 0.0, 0.0, 0.0);
        let mut length = usual_length.min(self.weighing.max_length);
        for (start, done) in self.starts.iter().zip(1..) {
            let done = f64::from(done);
            // Few instances say little of either mean, so both get the benefit of the doubt.
            let hopeful = self.weighing.factor(length * (1.0 - 0.2 / done.sqrt()));
            let allowed = cutoff / price / hopeful * count.min(done + 2.0 * done.sqrt() + 1.0);
            if total > allowed || self.monitor.is_late() {
                return None;
            }
            let left = allowed - total;
            let limit = self.limit.min(left.min(left / waste_weight + 4.0 * length) as u64);
            let tally = searcher.search(start, limit);
            self.meter.charge(work * (tally.expanded + 2) as f64);
            let (expanded, on_path) = match tally.end {
                Ok(()) => {
                    solved += 1.0;
                    cost += self.puzzle.cost_of(searcher.path(&tally)) as f64;
                    length = cost / solved;
                    (tally.expanded as f64, tally.depth as f64)
                }
                Err(_) if limit < self.limit => return None,
                Err(_) => (UNSOLVED_PENALTY * self.limit as f64, 0.0),
            };
            total += on_path + waste_weight * (expanded - on_path);
            expansions.push(expanded);
        }
        // Solving only the easy instances must not pass for finding short solutions.
        let judged = (cost + (count - solved) * length.max(usual_length)) / count;
        let loss = (total / count).max(1.0) * price * self.weighing.factor(judged);
        expansions.sort_by(f64::total_cmp);
        let moment = |power| expansions.iter().map(|one| one.powi(power)).sum::<f64>() / count;
        let (expanded, median) = (moment(1).max(1.0), expansions[expansions.len() / 2].max(1.0));
        let variation = (moment(2) / expanded.powi(2) - 1.0).max(0.0).sqrt();
        let marks =
            Marks { loss, solved: solved / count, expanded, median, variation, length, work };
        (loss <= cutoff).then_some(marks)
    }

    /// With no cap on length, and no price on time.
    pub fn plain(self) -> Self {
        let max_length = f64::INFINITY;
        Self {
            weighing: Weighing { max_length, counts_operations: false, ..self.weighing },
            ..self
        }
    }

    /// About how many times larger a worthwhile gain is in this loss than in IDA*'s.
    pub fn magnification(&self) -> f64 {
        if self.beam.is_some() { super::beam::MAGNIFICATION } else { 1.0 }
    }

    /// The kernel that gets through this exam soonest, compilation included, and the modelled work of
    /// one expansion.
    pub fn kernel(&self, program: &Program) -> Option<(Kernel<'_>, f64)> {
        let Puzzle { family, size, .. } = self.puzzle;
        let typed = program.typed(Some(family), Scalar::Int, Rounding::Up).ok()?.at_size(*size);
        let expansions = self.usual_expansions * self.starts.len() as f64;
        let work = Work::least(program, &typed, self.puzzle, expansions);
        let without: &[FastPath] = match () {
            () if self.weighing.counts_operations => &[],
            () if !work.plans => &[FastPath::Increments],
            () if expansions < UNROLLING_PAYS => &[FastPath::Unrolling],
            () => &[],
        };
        self.meter.charge(work.compiling);
        Some((Kernel::new(&typed, self.puzzle, without, None).ok()?, work.expansion))
    }
}

impl Loss for Exam<'_> {
    fn score(&self, program: &Program, cutoff: f64) -> Option<f64> {
        Some(self.marks(program, cutoff)?.loss)
    }
}

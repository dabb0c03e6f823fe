//! The losses of the default search, which weigh a search's effort against its solutions' length.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use super::loss::Loss;
use super::monitor::Monitor;
use crate::graph::Scalar;
use crate::program::{Program, Rounding};
use crate::puzzle::Puzzle;
use crate::search::{Beam, FastPath, Kernel};
use crate::syntax::{Expr, Kind};

/// An unsolved instance counts as this many times the limit.
const UNSOLVED_PENALTY: f64 = 3.0;
/// Past a cap on length, the loss rises with this power of the excess.
const CAP_POWER: f64 = 40.0;
/// Planning what each move changes pays once evaluating every child takes this many operations.
const PLANNING_PAYS: f64 = 1.5e6;
/// Straight-line code repays its compilation after about this many expansions.
const UNROLLING_PAYS: f64 = 10_000.0;
/// A kernel may take this much work for one expansion, and no more.
pub(super) const MAX_EXPANSION_WORK: f64 = 30_000.0;

/// What the default search minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Objective {
    /// Mean expansions times the square root of the mean solution length.
    #[default]
    Balanced,
    /// Mean expansions.
    Expansions,
    /// Mean expansions times the modelled cost of one: a repeatable stand-in for time. With a beam,
    /// slower heuristics get narrower ones.
    Time,
}

/// Counts modelled work, in units of about a nanosecond. The total does not depend on threads.
#[derive(Default)]
pub(crate) struct Meter(AtomicU64);

impl Meter {
    pub fn charge(&self, work: f64) {
        self.0.fetch_add(work as u64, Ordering::Relaxed);
    }

    pub fn spent(&self) -> f64 {
        self.0.load(Ordering::Relaxed) as f64
    }
}

/// How expansions and length make one number.
#[derive(Clone, Copy)]
pub(crate) struct Weighing {
    pub counts_operations: bool,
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
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marks {
    pub loss: f64,
    /// The share of the instances that it solved.
    pub solved: f64,
    /// The mean, with penalties for the unsolved.
    pub expanded: f64,
    /// The expansions' standard deviation over their mean.
    pub variation: f64,
    /// The mean cost of its solutions.
    pub length: f64,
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
    pub weighing: Weighing,
    pub meter: &'a Meter,
    pub monitor: &'a Monitor<'a>,
}

impl Exam<'_> {
    pub fn marks(&self, program: &Program, cutoff: f64) -> Option<Marks> {
        if let Some(beam) = self.beam {
            return super::beam::marks(self, beam, program, cutoff);
        }
        let kernel = self.kernel(program)?;
        let work = 15.0 + kernel.operations / 3.0;
        if work > MAX_EXPANSION_WORK && cutoff.is_finite() {
            return None;
        }
        let price = if self.weighing.counts_operations { work } else { 1.0 };
        let mut searcher = kernel.searcher();
        let count = self.starts.len() as f64;
        let (mut total, mut squares, mut solved, mut cost) = (0.0, 0.0, 0.0, 0.0);
        let mut length = self.weighing.usual_length.min(self.weighing.max_length);
        for (start, done) in self.starts.iter().zip(1..) {
            let done = f64::from(done);
            // Few instances say little of either mean, so both get the benefit of the doubt.
            let hopeful = self.weighing.factor(length * (1.0 - 0.2 / done.sqrt()));
            let allowed = cutoff / price / hopeful * count.min(done + 2.0 * done.sqrt() + 1.0);
            if total > allowed || self.monitor.is_late() {
                return None;
            }
            let limit = self.limit.min((allowed - total) as u64);
            let tally = searcher.search(start, limit);
            self.meter.charge(work * (tally.expanded + 2) as f64);
            let expanded = match tally.end {
                Ok(()) => {
                    solved += 1.0;
                    cost += self.puzzle.cost_of(searcher.path(&tally)) as f64;
                    length = cost / solved;
                    tally.expanded as f64
                }
                Err(_) if limit < self.limit => return None,
                Err(_) => UNSOLVED_PENALTY * self.limit as f64,
            };
            total += expanded;
            squares += expanded * expanded;
        }
        let expanded = (total / count).max(1.0);
        let variation = (squares / count / expanded.powi(2) - 1.0).max(0.0).sqrt();
        // Solving only the easy instances must not pass for finding short solutions.
        let judged = (cost + (count - solved) * length.max(self.weighing.usual_length)) / count;
        let loss = expanded * price * self.weighing.factor(judged);
        let marks = Marks { loss, solved: solved / count, expanded, variation, length };
        (loss <= cutoff).then_some(marks)
    }

    /// The kernel that gets through this exam soonest, compilation included.
    pub fn kernel(&self, program: &Program) -> Option<Kernel<'_>> {
        let Puzzle { family, size, moves, .. } = self.puzzle;
        let typed = program.typed(Some(family), Scalar::Int, Rounding::Up).ok()?.at_size(*size);
        let expansions = self.usual_expansions * self.starts.len() as f64;
        let rescoring = expansions * moves.len() as f64 * typed.operations(*size);
        let shares_reads = program.tree.expressions().any(has_shared_read);
        let (without, work_per_part): (&[FastPath], f64) = match () {
            () if self.weighing.counts_operations => (&[], 3000.0),
            () if shares_reads || rescoring < PLANNING_PAYS => (&[FastPath::Increments], 300.0),
            () if expansions < UNROLLING_PAYS => (&[FastPath::Unrolling], 2000.0),
            () => (&[], 3000.0),
        };
        let kernel = Kernel::new(&typed, self.puzzle, without, None).ok();
        let parts = program.size() * size + 4 * moves.len();
        self.meter.charge(300_000.0 + work_per_part * parts as f64);
        kernel
    }
}

impl Loss for Exam<'_> {
    fn score(&self, program: &Program, cutoff: f64) -> Option<f64> {
        Some(self.marks(program, cutoff)?.loss)
    }
}

/// Whether all the terms of some map read one place, as in `state[1]`. A move may then change them
/// all, and planning what it changes costs more than it saves.
fn has_shared_read(expr: &Expr) -> bool {
    let mut bodies = expr.walk().filter_map(|part| Some(part.binder()?.body));
    bodies.any(|body| body.walk().any(|part| part.kind == Kind::Index))
}

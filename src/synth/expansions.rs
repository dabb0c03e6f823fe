//! The loss that matters for a heuristic: how many nodes IDA* expands with it, or what the
//! solutions cost that a beam finds.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::Rung;
use super::loss::{Loss, SketchLoss, TableLoss, TableScorer, Unsuited};
use crate::error::Result;
use crate::graph::{Layout, Scalar, Value};
use crate::program::{Program, Rounding};
use crate::puzzle::{Puzzle, PuzzleFamily};
use crate::run::Alarm;
use crate::search::{Beam, Kernel, Race, RaceLayout, RaceRules, Searcher};
use crate::sketch::Sketch;

/// A hole with more distinct inputs than this costs more to enumerate than to compile.
const MAX_HOLE_ENTRIES: usize = 4096;

/// The mean expansions on some instances. An unsolved one counts as if every instance had reached
/// the limit on top of its own, so a candidate that solves more always ranks higher.
pub(crate) struct Expansions {
    pub puzzle: Puzzle,
    pub starts: Vec<Vec<i16>>,
    pub limit: u64,
    beam: Option<Beam>,
    typical: Vec<Vec<Value>>,
    alarm: Alarm,
}

impl Expansions {
    /// Each `stream` of a seed has its own instances, and none is among those of `solve --random`.
    pub fn new(family: &PuzzleFamily, rung: Rung, seed: u64, stream: u64) -> Result<Self> {
        let puzzle = family.at_size(rung.size)?;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(1 << 32 | stream);
        let starts = (0..rung.instances).map(|_| puzzle.random_state(&mut random)).collect();
        let mut typical = Vec::new();
        for scale in [1, 2, 7] {
            let size = family.sizes().find(|&size| size >= scale * rung.size);
            if let Some(larger) = size.and_then(|size| family.at_size(size).ok()) {
                typical.extend((0..4).map(|_| shuffled(&larger, &mut random)));
            }
        }
        Ok(Self { puzzle, starts, limit: rung.limit, beam: None, typical, alarm: Alarm::default() })
    }

    /// A long scoring then gives nothing once the alarm has gone.
    pub fn until(self, alarm: &Alarm) -> Self {
        Self { alarm: alarm.clone(), ..self }
    }

    /// With a beam, the loss is the mean cost of its solutions instead.
    pub fn with_beam(self, beam: Option<Beam>) -> Self {
        Self { beam, limit: super::beam::limit_for(beam, self.limit), ..self }
    }

    pub fn kernel(&self, program: &Program) -> Result<Kernel<'_>> {
        let typed = program.typed(Some(&self.puzzle.family), Scalar::Int, Rounding::Up)?;
        let kernel = Kernel::new(&typed.at_size(self.puzzle.size), &self.puzzle, &[], None)?;
        self.beam.into_iter().try_fold(kernel, Kernel::with_beam)
    }

    /// What one search adds to the total.
    fn charge(&self, expanded: u64, cost: Option<u64>) -> u64 {
        let penalty = self.limit.saturating_mul(self.starts.len() as u64 + 1);
        match self.beam {
            Some(_) => cost.unwrap_or_else(|| penalty.saturating_mul(self.puzzle.greatest_cost())),
            None => cost.map_or(penalty, |_| expanded),
        }
    }

    fn total(&self, searcher: &mut Searcher, starts: &[Vec<i16>], budget: u64) -> Option<u64> {
        starts.iter().try_fold(0_u64, |total, start| {
            (!self.alarm.is_late()).then_some(())?;
            Some(total.saturating_add(self.charge_within(searcher, start, budget - total)))
                .filter(|&total| total <= budget)
        })
    }

    /// One search's charge, or else some amount past `budget`.
    fn charge_within(&self, searcher: &mut Searcher, start: &[i16], budget: u64) -> u64 {
        // Each layer of a beam adds at least 1 to the cost.
        let width = self.beam.map_or(1, |beam| beam.width as u64);
        let tally = searcher.search(start, self.limit.min(width.saturating_mul(budget)));
        let cost = tally.end.ok().map(|()| self.puzzle.cost_of(searcher.path(&tally)));
        self.charge(tally.expanded, cost)
    }

    /// `score`, for a caller with one program and many threads.
    pub fn score_in_parallel(&self, program: &Program, cutoff: f64) -> Option<f64> {
        let (kernel, total) = (self.kernel(program).ok()?, AtomicU64::new(0));
        mean(&self.starts, cutoff, |budget| {
            let add = |searcher: &mut Searcher, start: &Vec<i16>| {
                (!self.alarm.is_late()).then_some(())?;
                let charge =
                    self.charge_within(searcher, start, budget.checked_sub(total.load(Relaxed))?);
                total
                    .try_update(Relaxed, Relaxed, |total| Some(total.saturating_add(charge)))
                    .ok()
                    .map(drop)
            };
            self.starts.iter().par_bridge().try_for_each_init(|| kernel.searcher(), add)?;
            Some(total.load(Relaxed)).filter(|&total| total <= budget)
        })
    }
}

/// The mean charge for `starts`, from a function that totals the charges within a budget.
fn mean(starts: &[Vec<i16>], cutoff: f64, total: impl FnOnce(u64) -> Option<u64>) -> Option<f64> {
    let count = starts.len() as f64;
    Some(total((cutoff * count).ceil() as u64)? as f64 / count)
}

impl Loss for Expansions {
    fn score(&self, program: &Program, cutoff: f64) -> Option<f64> {
        let kernel = self.kernel(program).ok()?;
        mean(&self.starts, cutoff, |budget| {
            self.total(&mut kernel.searcher(), &self.starts, budget)
        })
    }
}

impl SketchLoss for Expansions {
    fn typical_states(&self) -> &[Vec<Value>] {
        &self.typical
    }

    fn tabulate(&self, sketch: &Sketch) -> Option<Box<dyn TableLoss + '_>> {
        let typed = sketch.typed.clone().rounded().at_size(self.puzzle.size);
        let kernel = Kernel::for_sketch(&typed, &self.puzzle, MAX_HOLE_ENTRIES)?;
        let kernel = self.beam.into_iter().try_fold(kernel, Kernel::with_beam).ok()?;
        let race = RaceLayout::new(&kernel).filter(|_| self.beam.is_none());
        Some(Box::new(Tabulated { loss: self, race, kernel }))
    }

    fn ignores_constants(&self) -> bool {
        true
    }
}

struct Tabulated<'a> {
    loss: &'a Expansions,
    kernel: Kernel<'a>,
    race: Option<RaceLayout>,
}

impl TableLoss for Tabulated<'_> {
    fn layouts(&self) -> (usize, &[Layout]) {
        (self.loss.puzzle.size, &self.kernel.holes)
    }

    fn scorer(&self) -> TableScorer<'_> {
        self.scorer_on(&self.loss.starts)
    }

    fn glancer(&self) -> Option<TableScorer<'_>> {
        let few = self.loss.starts.len() / 5;
        (few > 0).then(|| self.scorer_on(&self.loss.starts[..few]))
    }
}

impl Tabulated<'_> {
    fn scorer_on<'a>(&'a self, starts: &'a [Vec<i16>]) -> TableScorer<'a> {
        let (loss, mut searcher) = (self.loss, None);
        let mut race = self.race.as_ref().and_then(Race::new);
        Box::new(move |tables, cutoff| {
            if let Some(race) = &mut race
                && race.fill(tables)
            {
                let (limit, charge) = (loss.limit, &|expanded, cost| loss.charge(expanded, cost));
                return Ok(mean(starts, cutoff, |budget| {
                    race.run(&RaceRules { starts, limit, budget, charge })
                }));
            }
            let searcher = searcher.get_or_insert_with(|| self.kernel.searcher());
            let fits = tables.iter().enumerate().all(|(hole, table)| searcher.fill(hole, table));
            fits.then(|| mean(starts, cutoff, |budget| loss.total(searcher, starts, budget)))
                .ok_or(Unsuited)
        })
    }
}

/// A state that need not be solvable, which would be slow to ensure on a large puzzle.
fn shuffled(puzzle: &Puzzle, random: &mut impl Rng) -> Vec<Value> {
    let is_signed = puzzle.is_signed();
    let flip =
        |&token: &i16| Value::from(if is_signed && random.random() { -token } else { token });
    let mut state: Vec<Value> = puzzle.goal().iter().map(flip).collect();
    state.shuffle(random);
    state
}

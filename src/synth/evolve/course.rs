//! The ladder of levels: which one the search is on, and the exams that it sets there.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::Refinement;
use super::population::Heat;
use crate::error::{Result, refuse};
use crate::graph::Value;
use crate::program::{Program, Rounding};
use crate::puzzle::{Puzzle, PuzzleFamily};
use crate::search::Beam;
use crate::synth::Settings;
use crate::synth::exam::{Exam, Marks, Meter, Objective, Weighing};
use crate::synth::loss::Loss;
use crate::synth::monitor::Monitor;
use crate::synth::sizes::{Level, levels};

/// A level is mastered after so many rounds, if the leader needs no more expansions than this.
const STAY: usize = 3;
const MASTERED: f64 = 120.0;
/// A level is within reach when the leader solves this share of it, within the limit.
const WITHIN_REACH: f64 = 0.6;
const REACHING_LIMIT: u64 = 200_000;
/// Sizes below this multiple of the first are entered without mastering the one before.
const SMALL: usize = 2;
/// Training pays where the leader needs no more expansions than this.
const AFFORDABLE: f64 = 20_000.0;
/// A search is given up at this multiple of the leader's mean expansions.
const PATIENCE: f64 = 25.0;
/// A heat has instances enough for about this relative error, within these bounds.
const PRECISION: f64 = 0.05;
const INSTANCES: (f64, f64) = (24.0, 80.0);
/// But the leader spends no more than about this many expansions on it.
const HEAT_EXPANSIONS: f64 = 200_000.0;
const GAUGING_INSTANCES: usize = 32;

struct Step {
    level: Level,
    puzzle: Puzzle,
    max_length: f64,
    /// How the leader last did here.
    usual: Marks,
}

pub(super) struct Course<'a> {
    steps: Vec<Step>,
    at: usize,
    /// The rounds begun on this level.
    stay: usize,
    beam: Option<Beam>,
    refinement: &'a Refinement,
    /// Draws the instances that leaders are gauged on.
    random: ChaCha8Rng,
    pub meter: &'a Meter,
}

impl<'a> Course<'a> {
    pub fn new(
        family: &PuzzleFamily,
        settings: &Settings,
        refinement: &'a Refinement,
        meter: &'a Meter,
    ) -> Result<Self> {
        let step = |level: Level| {
            let puzzle = family.at_size(level.size)?;
            let goal = puzzle.goal().iter().map(|&token| Value::from(token)).collect_vec();
            let cap = |cap: &Program| cap.evaluate_on(&goal, Some(family), Rounding::Raw);
            let max_length = refinement.max_length.as_ref().map(cap).transpose()?;
            let max_length = max_length.map_or(f64::INFINITY, Value::as_real);
            if max_length <= 0.0 {
                refuse!("max_length must be positive, but is {max_length} at size {}", level.size);
            }
            let (length, expanded) = (level.size as f64, 400.0);
            let usual = Marks { loss: expanded, solved: 0.0, expanded, variation: 0.0, length };
            Ok(Step { level, puzzle, max_length, usual })
        };
        let levels = levels(family, settings.rungs[0].size, refinement.largest_size);
        let steps = levels.into_iter().map(step).collect::<Result<_>>()?;
        let mut random = ChaCha8Rng::seed_from_u64(settings.seed);
        random.set_stream(3 << 32);
        Ok(Self { steps, at: 0, stay: 0, beam: settings.beam, refinement, random, meter })
    }

    pub fn puzzle(&self) -> &Puzzle {
        &self.steps[self.at].puzzle
    }

    /// The puzzles of the levels so far.
    pub fn puzzles(&self) -> impl DoubleEndedIterator<Item = &Puzzle> {
        self.steps[..=self.at].iter().map(|step| &step.puzzle)
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.puzzles().map(Puzzle::size).dedup().collect()
    }

    pub fn standing(&self) -> String {
        let Step { level, usual: Marks { expanded, length, .. }, .. } = &self.steps[self.at];
        format!("{level}, {expanded:.0} expansions, length {length:.1}")
    }

    /// The power of length in the loss that was asked for.
    pub fn length_power(&self) -> f64 {
        let Refinement { objective, max_length, .. } = self.refinement;
        if *objective == Objective::Balanced && max_length.is_none() { 0.5 } else { 0.0 }
    }

    /// Measures the leader, whose marks set the next exams' limits and numbers of instances.
    pub fn gauge(&mut self, leader: &Program, monitor: &Monitor) {
        let limit = self.limit(self.at);
        if let Some(new) = self.try_out(self.at, leader, limit, monitor) {
            let old = self.steps[self.at].usual;
            let blend = |old: f64, new: f64| (old.max(0.1) * new.max(0.1)).sqrt();
            let expanded = blend(old.expanded, new.expanded);
            self.steps[self.at].usual =
                Marks { expanded, variation: blend(old.variation, new.variation), ..new };
        }
    }

    /// A beam solves small puzzles well however it breaks ties, so ranking there would only lose the
    /// heuristics that break them best. It starts as high as `leader` can go.
    pub fn skip_easy_levels(&mut self, leader: &Program, monitor: &Monitor) {
        while self.beam.is_some() && self.climb(leader, monitor) {}
    }

    /// Starts a round. Moves up a level, if this one has no more to teach and the next is within
    /// reach. The first size rewards what fails later, so it is left as soon as that is affordable.
    pub fn climb(&mut self, leader: &Program, monitor: &Monitor) -> bool {
        let has_stayed = self.beam.is_some() || self.stay >= STAY;
        self.stay += 1;
        let Some(next) = self.steps.get(self.at + 1) else { return false };
        let is_small = next.level.size < SMALL * self.steps[0].level.size;
        let is_mastered = self.beam.is_some() || self.steps[self.at].usual.expanded <= MASTERED;
        if !(self.is_first_size(self.at) || has_stayed && (is_small || is_mastered)) {
            return false;
        }
        let (limit, most) = match has_stayed {
            true => (REACHING_LIMIT, f64::INFINITY),
            false => (REACHING_LIMIT / 4, AFFORDABLE),
        };
        let marks = self.try_out(self.at + 1, leader, limit, monitor);
        let marks = marks.filter(|marks| marks.solved >= WITHIN_REACH && marks.expanded <= most);
        let Some(marks) = marks else { return false };
        (self.at, self.stay) = (self.at + 1, 1);
        self.steps[self.at].usual = marks;
        true
    }

    /// A short heat on the level below, where losers are cheap and size-bound ones show, and then
    /// two on this level.
    pub fn heats<'h>(
        &'h self,
        length_power: f64,
        random: &mut impl Rng,
        monitor: &'h Monitor,
    ) -> [Heat<'h>; 3] {
        let below = self.at.saturating_sub(1);
        let is_cheap = self.steps[self.at].usual.expanded < AFFORDABLE / 5.0;
        let below = if self.is_first_size(below) && is_cheap { self.at } else { below };
        let plan = [(below, 0.6, 0.15), (self.at, 0.8, 0.3), (self.at, 1.6, 0.55)];
        plan.map(|(at, scale, share)| {
            let starts = self.starts(at, scale * self.instances(at), random);
            let error = self.steps[at].usual.variation / (starts.len() as f64).sqrt();
            let exam = self.exam(at, starts, self.limit(at), length_power, monitor);
            Heat { loss: self.loss(exam), share, lenience: 1.0 + error.min(0.2) }
        })
    }

    /// A long exam on this level, patient enough to show what rare traps cost.
    pub fn last_exam<'e>(&'e self, random: &mut impl Rng, monitor: &'e Monitor) -> Exam<'e> {
        let starts = self.starts(self.at, 10.0 * self.instances(self.at), random);
        self.exam(self.at, starts, 8 * self.limit(self.at), self.length_power(), monitor)
    }

    /// Every candidate is scored through this.
    pub fn loss<'e>(&self, exam: Exam<'e>) -> Box<dyn Loss + 'e> {
        Box::new(exam)
    }

    /// Whether the leader nearly walks straight to the goal, on a size past the first.
    pub fn is_easy(&self) -> bool {
        !self.is_first_size(self.at) && self.steps[self.at].usual.expanded <= MASTERED
    }

    fn is_first_size(&self, at: usize) -> bool {
        self.steps[at].level.size == self.steps[0].level.size
    }

    fn try_out(
        &mut self,
        at: usize,
        leader: &Program,
        limit: u64,
        monitor: &Monitor,
    ) -> Option<Marks> {
        let mut random = ChaCha8Rng::seed_from_u64(self.random.random());
        let starts = self.starts(at, self.instances(at).min(GAUGING_INSTANCES as f64), &mut random);
        self.exam(at, starts, limit, 0.0, monitor).marks(leader, f64::INFINITY)
    }

    fn instances(&self, at: usize) -> f64 {
        let Marks { expanded, variation, .. } = self.steps[at].usual;
        let wanted = (variation / PRECISION).powi(2).clamp(INSTANCES.0, INSTANCES.1);
        wanted.min(HEAT_EXPANSIONS / expanded).max(10.0)
    }

    fn limit(&self, at: usize) -> u64 {
        ((PATIENCE * self.steps[at].usual.expanded) as u64).clamp(500, REACHING_LIMIT)
    }

    pub fn starts(&self, at: usize, count: f64, random: &mut impl Rng) -> Vec<Vec<i16>> {
        let Step { level, puzzle, .. } = &self.steps[at];
        (0..count as usize).map(|_| level.draw(puzzle, random)).collect()
    }

    fn exam<'e>(
        &'e self,
        at: usize,
        starts: Vec<Vec<i16>>,
        limit: u64,
        length_power: f64,
        monitor: &'e Monitor,
    ) -> Exam<'e> {
        let Step { puzzle, max_length, usual, .. } = &self.steps[at];
        let weighing = Weighing {
            counts_operations: self.refinement.objective == Objective::Time,
            length_power,
            usual_length: usual.length,
            max_length: *max_length,
        };
        let (meter, usual_expansions) = (self.meter, usual.expanded);
        Exam { puzzle, starts, limit, beam: self.beam, usual_expansions, weighing, meter, monitor }
    }
}

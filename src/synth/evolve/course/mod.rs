//! The ladder of levels: which one the search is on, and when it climbs.

mod exams;

pub(super) use exams::Aim;

use std::cmp::Ordering;
use std::sync::Arc;

use itertools::Itertools;
use rand::prelude::*;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Refinement;
use super::vocabulary::Vocabulary;
use crate::error::{Result, refuse};
use crate::graph::Value;
use crate::program::{Program, Rounding};
use crate::puzzle::{Puzzle, PuzzleFamily};
use crate::run::Monitor;
use crate::search::Beam;
use crate::synth::Settings;
use crate::synth::exam::Marks;
use crate::synth::loss::Loss;
use crate::synth::sizes::{Level, levels};
use crate::synth::work::Meter;

/// A level is mastered after so many rounds, if the leader needs no more expansions for each token.
const STAY: usize = 2;
const MASTERED: f64 = 5.0;
/// A level is within reach when the leader solves this share of it, within the limit.
const WITHIN_REACH: f64 = 0.6;
const REACHING_LIMIT: u64 = 200_000;
/// Sizes below this multiple of the first are entered without mastering the one before.
const SMALL: usize = 2;
/// The leader may owe its place to this size alone, so this many members try to climb.
const CLIMBERS: usize = 30;
/// How many instances show how a leader does.
const GAUGING_INSTANCES: usize = 32;

/// How far a search has come.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Standing {
    at: usize,
    /// The rounds begun on this level.
    stay: usize,
    /// How the leader last did on each level.
    usual: Vec<Marks>,
}

impl Standing {
    fn new(steps: &[Step]) -> Self {
        let usual = steps.iter().map(|step| Marks::guessed(step.level.size)).collect();
        Self { at: 0, stay: 0, usual }
    }

    pub fn level(&self) -> usize {
        self.at
    }

    /// The higher level first, and then the fewer expansions.
    pub fn rank(&self, other: &Self) -> Ordering {
        other.at.cmp(&self.at).then(self.here().expanded.total_cmp(&other.here().expanded))
    }

    fn here(&self) -> &Marks {
        &self.usual[self.at]
    }
}

struct Step {
    level: Level,
    puzzle: Puzzle,
    max_length: f64,
}

pub(super) struct Course<'a> {
    steps: Arc<[Step]>,
    pub standing: Standing,
    beam: Option<Beam>,
    pub refinement: &'a Refinement,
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
            Ok(Step { level, puzzle, max_length })
        };
        let levels = levels(family, settings.rungs[0].size, refinement.largest());
        let steps: Arc<[Step]> = levels.into_iter().map(step).collect::<Result<_>>()?;
        Ok(Self { standing: Standing::new(&steps), steps, beam: settings.beam, refinement, meter })
    }

    /// The same ladder, from its foot.
    pub fn afresh<'b>(&self, refinement: &'b Refinement, meter: &'b Meter) -> Course<'b> {
        let (steps, standing) = (self.steps.clone(), Standing::new(&self.steps));
        Course { steps, standing, beam: self.beam, refinement, meter }
    }

    pub fn vocabulary(&self) -> Vocabulary {
        let puzzles = self.steps.iter().map(|step| &step.puzzle).collect_vec();
        Vocabulary::new(&puzzles, self.beam.is_some())
    }

    pub fn puzzle(&self) -> &Puzzle {
        &self.steps[self.standing.at].puzzle
    }

    /// The puzzles of the levels so far.
    pub fn puzzles(&self) -> impl DoubleEndedIterator<Item = &Puzzle> {
        self.steps[..=self.standing.at].iter().map(|step| &step.puzzle)
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.puzzles().map(Puzzle::size).dedup().collect()
    }

    pub fn describe(&self) -> String {
        let (level, Marks { expanded, length, .. }) =
            (self.steps[self.standing.at].level, self.standing.here());
        format!("{level}, {expanded:.0} expansions, length {length:.1}")
    }

    /// A beam solves small puzzles well however it breaks ties, so ranking there would only lose the
    /// heuristics that break them best. It starts as high as `leader` can go.
    pub fn skip_easy_levels(&mut self, leader: &Program, random: &mut impl Rng, monitor: &Monitor) {
        while self.beam.is_some() && self.climb(&[leader], random, monitor).is_some() {}
    }

    /// Starts a round. Moves up a level, if this one has no more to teach and one of the `members` can
    /// reach the next. Gives the numbers of those that go on, the best there first. The first size
    /// rewards what fails later, so it is left as soon as can be.
    pub fn climb(
        &mut self,
        members: &[&Program],
        random: &mut impl Rng,
        monitor: &Monitor,
    ) -> Option<Vec<usize>> {
        let (at, has_stayed) =
            (self.standing.at, self.beam.is_some() || self.standing.stay >= STAY);
        self.standing.stay += 1;
        let is_small = self.steps.get(at + 1)?.level.size < SMALL * self.steps[0].level.size;
        let is_asked_for = self.refinement.largest_size.is_some();
        let is_ready = has_stayed && (is_small || is_asked_for || self.is_mastered());
        if !(self.is_first_size(at) || is_ready) {
            return None;
        }
        let mut climbers = (0..members.len()).collect_vec();
        if members.len() > CLIMBERS {
            let screening = self.screening(at + 1, random, monitor);
            let loss = |one: &&Program| screening.score(one, f64::MAX).unwrap_or(f64::MAX);
            let losses: Vec<f64> = members.par_iter().map(loss).collect();
            climbers.sort_by(|&a, &b| losses[a].total_cmp(&losses[b]));
            climbers.truncate(CLIMBERS);
        }
        let exam = self.entrance(at + 1, random, monitor);
        let try_to_reach = |place: usize, cutoff: f64| {
            let marks = exam.marks(members[climbers[place]], cutoff)?;
            (marks.solved >= WITHIN_REACH).then_some((place, marks))
        };
        // Past twice the limit, too few are solved.
        let first = try_to_reach(0, f64::INFINITY);
        let cutoff = first.map_or(2.0 * REACHING_LIMIT as f64, |(_, marks)| marks.loss);
        let others = (1..climbers.len()).into_par_iter().with_max_len(1);
        let others: Vec<_> = others.filter_map(|place| try_to_reach(place, cutoff)).collect();
        let reached = first.into_iter().chain(others);
        let (place, marks) = reached.min_by(|a, b| a.1.loss.total_cmp(&b.1.loss))?;
        (self.standing.at, self.standing.stay) = (at + 1, 1);
        self.standing.usual[at + 1] = marks;
        climbers[..=place].rotate_right(1);
        Some(climbers)
    }

    /// Whether the leader nearly walks straight to the goal, on a size past the first.
    pub fn is_easy(&self) -> bool {
        !self.is_first_size(self.standing.at) && self.is_mastered()
    }

    /// Whether the leader often has to turn back, on a size past the first.
    pub fn is_hard(&self) -> bool {
        !self.is_first_size(self.standing.at) && !self.is_mastered()
    }

    fn is_mastered(&self) -> bool {
        self.beam.is_some()
            || self.standing.here().expanded <= MASTERED * self.puzzle().size() as f64
    }

    fn is_first_size(&self, at: usize) -> bool {
        self.steps[at].level.size == self.steps[0].level.size
    }
}

//! The exams that are set on a level: their instances, their limits and what they reward.

use rand::prelude::*;

use super::{Course, GAUGING_INSTANCES, REACHING_LIMIT, Step};
use crate::program::Program;
use crate::run::Monitor;
use crate::synth::evolve::formula::Formula;
use crate::synth::evolve::population::Heat;
use crate::synth::exam::{Exam, Marks, Objective, Weighing};
use crate::synth::loss::Loss;
use crate::synth::sizes::Level;
use crate::synth::work::{MAX_EXPANSION, affordable};

/// The instances of a screening, and its limit.
const SCREENING: (usize, u64) = (12, 4000);
/// A level is cheap if the leader needs fewer expansions than the one, and dear past the other.
const CHEAP: f64 = 4000.0;
const DEAR: f64 = 20_000.0;
/// A search is given up at this multiple of the leader's mean expansions.
const PATIENCE: f64 = 25.0;
/// A heat has instances enough for about this relative error, within these bounds.
const PRECISION: f64 = 0.03;
const INSTANCES: (f64, f64) = (24.0, 200.0);
/// But it has more than the fewest only while they cost the leader less than this much work, and the
/// leader never spends more than about this many expansions on it.
const HEAT_WORK: f64 = 6e6;
const HEAT_EXPANSIONS: f64 = 200_000.0;
/// Where rare instances decide, the last heat has up to this many.
const LONG_HEAT: f64 = 1500.0;
/// The last exam has about this much work for each finalist, and instances within these bounds.
const LAST_WORK: f64 = 4e8;
const LAST_INSTANCES: (f64, f64) = (100.0, 8000.0);

/// A step of tuning has instances for about this many expansions, within these bounds, and gives one up
/// at this multiple of the median.
const TUNING_EXPANSIONS: f64 = 20_000.0;
const TUNING_INSTANCES: (f64, f64) = (24.0, 100.0);
const TUNING_PATIENCE: f64 = 8.0;
/// On a level that is not mastered, an expansion off the solution's path counts this many times.
/// The wasted ones multiply as the puzzle grows.
const WASTE_WEIGHT: f64 = 50.0;

/// What an exam rewards.
#[derive(Clone, Copy)]
pub(in crate::synth::evolve) enum Aim {
    /// The loss in the settings.
    Asked,
    /// That loss with this power of length, and with every expansion counted once.
    Length(f64),
}

impl Course<'_> {
    /// Measures the leader, whose marks set the next exams' limits and numbers of instances.
    pub fn gauge(&mut self, leader: &Program, random: &mut impl Rng, monitor: &Monitor) {
        let (at, old) = (self.standing.at, *self.standing.here());
        if let Some(new) = self.try_out(at, leader, self.limit(at), random, monitor) {
            let blend = |old: f64, new: f64| (old.max(0.1) * new.max(0.1)).sqrt();
            self.standing.usual[at] = Marks {
                expanded: blend(old.expanded, new.expanded),
                median: blend(old.median, new.median),
                variation: blend(old.variation, new.variation),
                ..new
            };
        }
    }

    /// Short scrambles on a new level, which show cheaply what is bound to the old one. A poor
    /// heuristic solves too few random states to be told from a worthless one.
    pub(super) fn screening<'e>(
        &'e self,
        at: usize,
        random: &mut impl Rng,
        monitor: &'e Monitor,
    ) -> Exam<'e> {
        let Step { level, puzzle, .. } = &self.steps[at];
        let level = Level { scramble: level.scramble.or(Some(2 * level.size)), ..*level };
        let starts = (0..SCREENING.0).map(|_| level.draw(puzzle, random)).collect();
        let exam = self.exam(at, starts, SCREENING.1, Aim::Length(0.0), monitor);
        let usual_expansions = SCREENING.1 as f64;
        let max_work = affordable(puzzle, 10.0 * usual_expansions * SCREENING.0 as f64);
        Exam { usual_expansions, max_work, ..exam.plain() }
    }

    /// The exam that lets a heuristic onto a level.
    pub(super) fn entrance<'e>(
        &'e self,
        at: usize,
        random: &mut impl Rng,
        monitor: &'e Monitor,
    ) -> Exam<'e> {
        let starts = self.starts(at, GAUGING_INSTANCES as f64, random);
        self.exam(at, starts, REACHING_LIMIT, Aim::Length(0.0), monitor).plain()
    }

    /// A short heat on the level below, where losers are cheap and size-bound ones show, and then
    /// two on this level.
    pub fn heats<'h>(
        &'h self,
        aim: Aim,
        random: &mut impl Rng,
        monitor: &'h Monitor,
    ) -> [Heat<'h>; 3] {
        let (at, below) = (self.standing.at, self.standing.at.saturating_sub(1));
        let is_cheap = self.standing.here().expanded < CHEAP;
        let below = if self.is_first_size(below) && is_cheap { at } else { below };
        let long = LONG_HEAT.min(2.0 * HEAT_EXPANSIONS / self.standing.here().expanded);
        let last = if self.fears_waste(aim) { long } else { 0.0 }.max(1.6 * self.instances(at));
        let heats =
            [(below, 0.6 * self.instances(below)), (at, 0.8 * self.instances(at)), (at, last)];
        let total: f64 = heats.iter().map(|(_, count)| count).sum();
        heats.map(|(at, count)| {
            let (starts, share) = (self.starts(at, count, random), count / total);
            let error = self.standing.usual[at].variation / (starts.len() as f64).sqrt();
            let loss = self.exam(at, starts, self.limit(at), aim, monitor);
            Heat { loss, share, lenience: 1.0 + error.min(0.2) }
        })
    }

    /// A short and impatient exam. Its terms are on trial, so they are not charged for their time.
    pub fn tuning_exam<'e>(
        &'e self,
        aim: Aim,
        random: &mut impl Rng,
        monitor: &'e Monitor,
    ) -> Exam<'e> {
        // Where the leader is still poor, a few instances say nothing and many take too long.
        let is_dear = self.standing.here().expanded > DEAR && self.beam.is_none();
        let at = self.standing.at.saturating_sub(is_dear.into());
        let median = self.standing.usual[at].median;
        let count = (TUNING_EXPANSIONS / median).clamp(TUNING_INSTANCES.0, TUNING_INSTANCES.1);
        let count = count.min(HEAT_EXPANSIONS / median).max(8.0);
        let starts = self.starts(at, count, random);
        let limit = ((TUNING_PATIENCE * median) as u64).clamp(100, REACHING_LIMIT);
        let exam = self.exam(at, starts, limit, aim, monitor);
        Exam { weighing: Weighing { counts_operations: false, ..exam.weighing }, ..exam }
    }

    /// A long exam on this level, patient enough to show what rare traps cost. Where search is hard,
    /// waste alone decides. In the other exams, length keeps formulas low, so that flaws show.
    pub fn last_exam<'e>(&'e self, random: &mut impl Rng, monitor: &'e Monitor) -> Exam<'e> {
        let at = self.standing.at;
        let Marks { expanded, work, .. } = self.standing.here();
        let affordable = LAST_WORK / (work * expanded);
        let starts = self.starts(at, affordable.clamp(LAST_INSTANCES.0, LAST_INSTANCES.1), random);
        let exam = self.exam(at, starts, 8 * self.limit(at), Aim::Asked, monitor);
        let mut exam = Exam { max_work: MAX_EXPANSION, ..exam };
        if self.fears_waste(Aim::Asked) {
            exam.weighing.length_power = 0.0;
        }
        exam
    }

    /// Plain expansions, for the front. That takes in far slower heuristics than the ranking does, so
    /// it has fewer instances.
    pub fn survey<'e>(&'e self, random: &mut impl Rng, monitor: &'e Monitor) -> Exam<'e> {
        let at = self.standing.at;
        let starts = self.starts(at, 3.0 * self.instances(at), random);
        let exam = self.exam(at, starts, 8 * self.limit(at), Aim::Length(0.0), monitor);
        Exam { max_work: MAX_EXPANSION, ..exam.plain() }
    }

    /// Whether the first size is better served by weights that are as much smaller. If so, larger
    /// sizes will want them larger. The exam is brief and decides much, so no cap cuts it short.
    pub fn wants_proportion(&self, of: &Formula, random: &mut impl Rng) -> bool {
        let (size, monitor) = (self.puzzle().size(), &Monitor::idle());
        if self.is_first_size(self.standing.at) || self.beam.is_some() {
            return false;
        }
        let starts = self.starts(0, INSTANCES.1, random);
        let exam = self.exam(0, starts, self.limit(0), Aim::Length(0.5), monitor);
        let fixed = of.program().and_then(|fixed| exam.score(&fixed, f64::INFINITY));
        let in_proportion = |cutoff| exam.score(&of.in_proportion(size).program()?, cutoff);
        fixed.and_then(in_proportion).is_some()
    }

    fn length_power(&self, aim: Aim) -> f64 {
        match aim {
            Aim::Asked if self.is_balanced() => 0.5,
            Aim::Asked => 0.0,
            Aim::Length(power) => power,
        }
    }

    fn fears_waste(&self, aim: Aim) -> bool {
        matches!(aim, Aim::Asked) && self.is_balanced() && !self.is_mastered()
    }

    fn is_balanced(&self) -> bool {
        self.refinement.objective == Objective::Balanced && self.refinement.max_length.is_none()
    }

    fn try_out(
        &self,
        at: usize,
        leader: &Program,
        limit: u64,
        random: &mut impl Rng,
        monitor: &Monitor,
    ) -> Option<Marks> {
        let starts = self.starts(at, self.instances(at).min(GAUGING_INSTANCES as f64), random);
        self.exam(at, starts, limit, Aim::Length(0.0), monitor).marks(leader, f64::INFINITY)
    }

    fn instances(&self, at: usize) -> f64 {
        let Marks { expanded, variation, work, .. } = self.standing.usual[at];
        let wanted = (variation / PRECISION).powi(2).min(HEAT_WORK / (work * expanded));
        let wanted = wanted.clamp(INSTANCES.0, INSTANCES.1);
        wanted.min(HEAT_EXPANSIONS / expanded).max(10.0)
    }

    fn limit(&self, at: usize) -> u64 {
        ((PATIENCE * self.standing.usual[at].expanded) as u64).clamp(500, REACHING_LIMIT)
    }

    pub fn starts(&self, at: usize, count: f64, random: &mut impl Rng) -> Vec<Vec<i16>> {
        let Step { level, puzzle, .. } = &self.steps[at];
        (0..count as usize).map(|_| level.draw(puzzle, random)).collect()
    }

    pub(super) fn exam<'e>(
        &'e self,
        at: usize,
        starts: Vec<Vec<i16>>,
        limit: u64,
        aim: Aim,
        monitor: &'e Monitor,
    ) -> Exam<'e> {
        let (Step { puzzle, max_length, .. }, usual) = (&self.steps[at], self.standing.usual[at]);
        let weighing = Weighing {
            counts_operations: self.refinement.objective == Objective::Time,
            waste_weight: if self.fears_waste(aim) { WASTE_WEIGHT } else { 1.0 },
            length_power: self.length_power(aim),
            usual_length: usual.length,
            max_length: *max_length,
        };
        let (meter, beam, usual_expansions) = (self.meter, self.beam, usual.expanded);
        let max_work = affordable(puzzle, usual_expansions * starts.len() as f64);
        Exam { puzzle, starts, limit, beam, usual_expansions, max_work, weighing, meter, monitor }
    }
}

//! The exams that are set on a level: their instances, their limits and what they reward.

use itertools::Itertools;
use rand::prelude::*;

use super::{AFFORDABLE, Course, GAUGING_INSTANCES, REACHING_LIMIT, Step};
use crate::program::Program;
use crate::run::Monitor;
use crate::synth::evolve::Refinement;
use crate::synth::evolve::formula::Formula;
use crate::synth::evolve::population::Heat;
use crate::synth::exam::{Exam, Marks, Objective, Weighing};
use crate::synth::loss::Loss;

/// A search is given up at this multiple of the leader's mean expansions.
const PATIENCE: f64 = 25.0;
/// A heat has instances enough for about this relative error, within these bounds.
const PRECISION: f64 = 0.03;
const INSTANCES: (f64, f64) = (24.0, 200.0);
/// But it has more than the fewest only while they cost the leader less than this much work, and the
/// leader never spends more than about this many expansions on it.
const HEAT_WORK: f64 = 6e6;
const HEAT_EXPANSIONS: f64 = 200_000.0;
const LAST_INSTANCES: (f64, f64) = (100.0, 800.0);

/// A step of tuning has instances for about this many expansions, within these bounds, and gives one up
/// at this multiple of the median.
const TUNING_EXPANSIONS: f64 = 8000.0;
const TUNING_INSTANCES: (f64, f64) = (24.0, 100.0);
const TUNING_PATIENCE: f64 = 8.0;
/// On a level that is not mastered, an expansion off the solution's path counts this many times.
/// Those are the expansions that multiply as the puzzle grows.
const WASTE_WEIGHT: f64 = 10.0;
/// So many searches are tried in one hunt for traps. The latest are kept, and make up this share of an
/// exam.
const HUNTED: f64 = 100.0;
const TRAPS: usize = 400;
const TRAP_SHARE: f64 = 0.8;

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

    pub fn hunt_traps(&mut self, of: &Program, aim: Aim, random: &mut impl Rng, monitor: &Monitor) {
        if self.waste_weight(aim) == 1.0 {
            return;
        }
        let (at, usual) = (self.standing.at, self.standing.here());
        let starts = self.starts(at, HUNTED.min(HEAT_EXPANSIONS / usual.median), random);
        let found = self.exam(at, starts, usual.median as u64, aim, monitor).traps(of);
        let traps = &mut self.standing.traps;
        traps.extend(found);
        traps.drain(..traps.len().saturating_sub(TRAPS));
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
        let is_cheap = self.standing.here().expanded < AFFORDABLE / 5.0;
        let below = if self.is_first_size(below) && is_cheap { at } else { below };
        [(below, 0.6, 0.15), (at, 0.8, 0.3), (at, 1.6, 0.55)].map(|(at, scale, share)| {
            let starts = self.starts_and_traps(at, scale * self.instances(at), aim, random);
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
        let (at, median) = (self.standing.at, self.standing.here().median);
        let count = (TUNING_EXPANSIONS / median).clamp(TUNING_INSTANCES.0, TUNING_INSTANCES.1);
        let count = count.min(HEAT_EXPANSIONS / median).max(8.0);
        let starts = self.starts_and_traps(at, count, aim, random);
        let limit = ((TUNING_PATIENCE * median) as u64).clamp(100, REACHING_LIMIT);
        let exam = self.exam(at, starts, limit, aim, monitor);
        Exam { weighing: Weighing { counts_operations: false, ..exam.weighing }, ..exam }
    }

    /// A long exam on this level, patient enough to show what rare traps cost.
    pub fn last_exam<'e>(&'e self, random: &mut impl Rng, monitor: &'e Monitor) -> Exam<'e> {
        let at = self.standing.at;
        let affordable = 10.0 * HEAT_EXPANSIONS / self.standing.here().expanded;
        let starts = self.starts_and_traps(
            at,
            affordable.clamp(LAST_INSTANCES.0, LAST_INSTANCES.1),
            Aim::Asked,
            random,
        );
        self.exam(at, starts, 8 * self.limit(at), Aim::Asked, monitor)
    }

    /// Plain expansions, for the front. That takes in far slower heuristics than the ranking does, so
    /// it has fewer instances.
    pub fn survey<'e>(&'e self, random: &mut impl Rng, monitor: &'e Monitor) -> Exam<'e> {
        let at = self.standing.at;
        let starts = self.starts(at, 3.0 * self.instances(at), random);
        let exam = self.exam(at, starts, 8 * self.limit(at), Aim::Length(0.0), monitor);
        let plain =
            Weighing { max_length: f64::INFINITY, counts_operations: false, ..exam.weighing };
        Exam { weighing: plain, ..exam }
    }

    /// Whether the size below this one is better served by weights that are as much smaller. If so,
    /// larger sizes will want them larger.
    pub fn wants_proportion(&self, of: &Formula, random: &mut impl Rng, monitor: &Monitor) -> bool {
        let (size, below) = (self.puzzle().size(), self.standing.at.saturating_sub(1));
        if self.steps[below].level.size == size || self.beam.is_some() {
            return false;
        }
        let starts = self.starts(below, 4.0 * self.instances(below), random);
        let exam = self.exam(below, starts, self.limit(below), Aim::Length(0.5), monitor);
        let fixed = of.program().and_then(|fixed| exam.score(&fixed, f64::INFINITY));
        let in_proportion = |cutoff| exam.score(&of.in_proportion(size).program()?, cutoff);
        fixed.and_then(in_proportion).is_some()
    }

    fn length_power(&self, aim: Aim) -> f64 {
        let Refinement { objective, max_length, .. } = self.refinement;
        match aim {
            Aim::Asked if *objective == Objective::Balanced && max_length.is_none() => 0.5,
            Aim::Asked => 0.0,
            Aim::Length(power) => power,
        }
    }

    fn waste_weight(&self, aim: Aim) -> f64 {
        let is_balanced = matches!(aim, Aim::Asked) && self.length_power(aim) > 0.0;
        if is_balanced && !self.is_mastered() { WASTE_WEIGHT } else { 1.0 }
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

    fn starts_and_traps(
        &self,
        at: usize,
        count: f64,
        aim: Aim,
        random: &mut impl Rng,
    ) -> Vec<Vec<i16>> {
        let applies = at == self.standing.at && self.waste_weight(aim) > 1.0;
        let wanted = if applies { (TRAP_SHARE * count) as usize } else { 0 };
        let mut starts = self.standing.traps.sample(random, wanted).cloned().collect_vec();
        starts.extend(self.starts(at, count - starts.len() as f64, random));
        starts.shuffle(random);
        starts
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
            waste_weight: self.waste_weight(aim),
            length_power: self.length_power(aim),
            usual_length: usual.length,
            max_length: *max_length,
        };
        let (meter, usual_expansions) = (self.meter, usual.expanded);
        Exam { puzzle, starts, limit, beam: self.beam, usual_expansions, weighing, meter, monitor }
    }
}

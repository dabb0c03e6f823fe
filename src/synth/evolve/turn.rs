//! What local search can do in one turn: climb, breed or tune.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::course::{Aim, Course};
use super::formula::Formula;
use super::population::{Member, Population};
use super::samples::Samples;
use super::tuning::Tuning;
use super::vocabulary::Vocabulary;
use crate::run::Monitor;
use crate::syntax::Expr;
use crate::synth::Objective;

/// Breeding gives way to tuning, and to a checkpoint, after this much work.
const TURN_WORK: f64 = 1.5e9;
/// Mutations tried in a generation, and the work of making one for each token and operator.
const TRIES: usize = 160;
const TRY_WORK: f64 = 300.0;
/// One tuning takes so many steps with so many new terms, out of at most so many offers. It takes a
/// few more with the terms that it keeps.
const CHOOSING_STEPS: usize = 14;
const NEW_TERMS: usize = 10;
const OFFERS: usize = 100;
const SETTLING_STEPS: usize = 5;
/// Where only the order of values matters, tuning scales them up, so that rounding hides no change.
const UNROUNDED: f64 = 8.0;
/// The share of tunings with costly terms, where searches are short.
const COSTLY_SHARE: f64 = 0.6;
/// The share of tunings that add a root where search is hard, or drop one where it is not.
const TOGGLING_SHARE: f64 = 0.4;
/// The share of tunings that start from the leader, and not from another member.
const LEADER_SHARE: f64 = 0.7;

pub(super) struct Turn<'a, 'c> {
    pub course: &'a mut Course<'c>,
    pub vocabulary: &'a Vocabulary,
    pub population: Population<'a>,
    pub aim: Aim,
    pub random: ChaCha8Rng,
    /// The reading of the meter at which the round ends.
    pub end: f64,
    /// The round's share of the time, and the whole search's.
    pub clock: &'a Monitor<'a>,
    pub monitor: &'a Monitor<'a>,
    pub candidates: u64,
}

impl Turn<'_, '_> {
    pub fn is_over(&self) -> bool {
        self.course.meter.spent() >= self.end || self.clock.is_late()
    }

    /// Ranks the founders, on the second size if any of them can reach it.
    pub fn begin(&mut self) {
        self.course.skip_easy_levels(self.population.leader(), &mut self.random, self.monitor);
        if !self.climb() {
            self.generation(Vec::new());
        }
    }

    /// Climbs a level if it is time to, and says whether it did.
    pub fn climb(&mut self) -> bool {
        let members = &mut self.population.members;
        let programs = members.iter().map(|member| &member.program).collect_vec();
        let Some(climbers) = self.course.climb(&programs, &mut self.random, self.monitor) else {
            return false;
        };
        *members = climbers.into_iter().map(|number| members[number].clone()).collect();
        self.generation(Vec::new());
        true
    }

    /// Generations of mutation.
    pub fn breed(&mut self) {
        let (meter, puzzle) = (self.course.meter, self.course.puzzle());
        let [samples, finer] = [5, 16].map(|fours| Samples::new(puzzle, fours, &mut self.random));
        let end = meter.spent() + TURN_WORK;
        self.population.simplify_leaders(&[finer]);
        loop {
            let operators = self.population.leader().size();
            meter.charge(TRY_WORK * (TRIES * samples.size() * operators) as f64);
            let children = self.population.breed(TRIES, &samples, &mut self.random);
            self.generation(children);
            if meter.spent() >= end || self.is_over() {
                break;
            }
        }
    }

    /// Offers new terms to one member, and tunes all its weights. The result joins the members.
    pub fn tune(&mut self) -> Option<()> {
        let samples = &Samples::new(self.course.puzzle(), 60, &mut self.random);
        self.course.meter.charge(TRY_WORK * (OFFERS * 100 * samples.size()) as f64);
        let formula = self.formula_to_tune(samples)?;
        let mut tuning = self.with_offers(&formula, samples)?;
        self.take_steps(&mut tuning, CHOOSING_STEPS);
        let max_terms = self.population.max_terms.max(formula.terms.len());
        self.favourites().for_each(|term| tuning.favour(term));
        tuning.prune(max_terms);
        self.take_steps(&mut tuning, SETTLING_STEPS);
        // Where time counts, a term that tuning kept may not be worth its cost.
        let is_timed = self.course.refinement.objective == Objective::Time;
        let counts =
            [max_terms].into_iter().chain((2..max_terms.min(4)).rev().filter(|_| is_timed));
        let tuned = counts.filter_map(|count| {
            if count < max_terms {
                tuning.prune(count);
            }
            let tuned = tuning.finish();
            if self.vocabulary.is_scale_free { tuned.with_whole_weights() } else { tuned }.program()
        });
        self.population.members.extend(tuned.dedup().map(Member::new));
        self.generation(Vec::new());
        Some(())
    }

    fn formula_to_tune(&mut self, samples: &Samples) -> Option<Formula> {
        let parent = match self.random.random_bool(LEADER_SHARE) {
            true => &self.population.members[0],
            false => self.population.members.choose(&mut self.random)?,
        };
        let formula = parent.formula.clone()?;
        // Where the search nearly walks straight to the goal, a root fits the size in hand a little
        // better than a weight does, and fails on larger ones.
        if formula.is_rooted != self.course.is_hard() && self.random.random_bool(TOGGLING_SHARE) {
            return formula.with_root_toggled(samples);
        }
        Some(if self.vocabulary.is_scale_free { formula.scaled(UNROUNDED) } else { formula })
    }

    fn with_offers(&mut self, formula: &Formula, samples: &Samples) -> Option<Tuning> {
        let is_costly = self.course.is_easy() && self.random.random_bool(COSTLY_SHARE);
        let mut mutator = || self.population.mutator(samples, self.random.random());
        let mut offers = if is_costly { mutator().costly_offers(formula) } else { Vec::new() };
        let wanted = NEW_TERMS + offers.len() / 2;
        offers.extend((0..OFFERS).filter_map(|_| mutator().offer(formula)));
        Tuning::new(
            formula,
            self.favourites().cloned().chain(offers),
            wanted,
            self.vocabulary,
            samples,
        )
    }

    /// On a small size, counts can stand in for a curve. On a large one nearly all is far apart, and
    /// only a curve still guides a hard search. It comes with the count that it could stand in for, or
    /// it would be weighed for both jobs, and be too heavy on a large size.
    fn favourites(&self) -> impl Iterator<Item = &Expr> {
        self.vocabulary.library.spread.iter().filter(|_| self.course.is_hard())
    }

    fn take_steps(&mut self, tuning: &mut Tuning, steps: usize) {
        for _ in 0..steps {
            let exam = self.course.tuning_exam(self.aim, &mut self.random, self.clock);
            self.candidates += tuning.step(&exam, &mut self.random) as u64;
            // A round may run over, since a tuning that is cut short gains little.
            if self.clock.is_late() || self.course.meter.spent() >= self.end * 1.1 {
                break;
            }
        }
    }

    /// Races the members and `children`, and keeps the best.
    fn generation(&mut self, children: Vec<(Member, usize)>) {
        let Self { population, course, random, monitor, aim, .. } = self;
        self.candidates += children.len() as u64;
        let heats = course.heats(*aim, random, monitor);
        population.select(children, &heats, || monitor.is_late());
        drop(heats);
        course.gauge(population.leader(), random, monitor);
    }
}

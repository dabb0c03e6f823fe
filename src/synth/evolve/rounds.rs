//! The rounds of local search, in each of which breeding and tuning take turns.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::course::{Aim, Course, Standing};
use super::mutate::{Mutator, Vocabulary};
use super::population::{Member, Population};
use super::samples::Samples;
use super::simplify::simplified;
use super::tuning::Tuning;
use super::{Refinement, Stream};
use crate::error::Result;
use crate::program::Program;
use crate::run::Monitor;
use crate::synth::Objective;

/// The modelled work of an effort of 1.
const WORK: f64 = 1.5e11;
/// The work is spent in equal rounds. Before each of the first few, the search may climb a level.
const ROUNDS: usize = 14;
const CLIMBING_ROUNDS: usize = 10;
/// These rounds look for one good term, whatever its solutions' length. Short solutions and extra
/// terms both pay at once on small sizes, and would crowd out bodies that scale.
const EARLY_ROUNDS: usize = 2;
/// The leader may owe its place to this size alone, so this many members try to climb.
const CLIMBERS: usize = 30;
/// The last rounds have these powers of length in the loss, to fill out the front.
const SHORTENING_POWERS: [f64; 2] = [4.0, 10.0];
/// Breeding gives way to tuning, and to a checkpoint, after this much work.
const TURN_WORK: f64 = 1.5e9;
/// Mutations tried in a generation, and the work of making one for each token and operator.
const TRIES: usize = 160;
const TRY_WORK: f64 = 300.0;
/// One tuning takes so many steps, with so many new terms out of at most so many offers.
const TUNING_STEPS: usize = 16;
const NEW_TERMS: usize = 10;
const OFFERS: usize = 100;
/// Where only the order of values matters, tuning scales them up, so that rounding hides no change.
const UNROUNDED: f64 = 8.0;
/// Traps are sought before one in so many of those steps.
const STEPS_PER_HUNT: usize = 4;
/// The share of tunings with costly terms, where searches are short and where they are not.
const COSTLY_SHARES: (f64, f64) = (0.6, 0.06);
/// The share of tunings that start from the leader, and not from another member.
const LEADER_SHARE: f64 = 0.7;

/// All that a search needs to resume. Each turn has its own random stream.
#[derive(Serialize, Deserialize)]
pub(super) struct State {
    round: usize,
    is_round_open: bool,
    turns: u64,
    spent: f64,
    spent_on_tuning: f64,
    members: Vec<Program>,
    pub standing: Standing,
    /// The leaders of earlier rounds, earliest first.
    past_leaders: Vec<Program>,
    /// The best at the end of the main rounds, best first.
    pub finalists: Vec<Program>,
    /// The best under heavier weights on length, by falling length.
    pub shortened: Vec<Program>,
    /// How many were scored.
    pub candidates: u64,
}

pub(super) struct Rounds<'a> {
    pub course: Course<'a>,
    pub refinement: &'a Refinement,
    pub vocabulary: Vocabulary,
    pub founders: Vec<Program>,
    pub seed: u64,
}

/// A round in progress.
struct Turn<'a, 'r> {
    rounds: &'r mut Rounds<'a>,
    population: Population,
    aim: Aim,
    random: ChaCha8Rng,
    /// The reading of the meter at which the round ends.
    end: f64,
    /// The round's share of the time, and the whole search's.
    clock: &'r Monitor<'r>,
    monitor: &'r Monitor<'r>,
    candidates: u64,
}

impl Rounds<'_> {
    pub fn run(&mut self, monitor: &Monitor) -> Result<State> {
        let mut state = match monitor.load::<State>("state")? {
            Some(state) => state,
            None => self.start(),
        };
        self.course.standing = state.standing.clone();
        self.course.meter.charge(state.spent);
        let mutates = self.refinement.effort > 0.0;
        let rounds = if mutates { ROUNDS } else { ROUNDS - SHORTENING_POWERS.len() };
        while state.round < rounds {
            let clock = monitor.share(1.0 / (rounds - state.round) as f64);
            let round = state.round;
            while state.round == round {
                self.take_turn(&mut state, &clock, monitor);
                monitor.save("state", || &state);
            }
        }
        Ok(state)
    }

    fn start(&self) -> State {
        State {
            round: 0,
            is_round_open: false,
            turns: 0,
            spent: 0.0,
            spent_on_tuning: 0.0,
            members: self.founders.clone(),
            standing: self.course.standing.clone(),
            past_leaders: Vec::new(),
            finalists: Vec::new(),
            shortened: Vec::new(),
            candidates: 0,
        }
    }

    fn take_turn(&mut self, state: &mut State, clock: &Monitor, monitor: &Monitor) {
        let shortening = state.round.checked_sub(ROUNDS - SHORTENING_POWERS.len());
        let is_early = state.round < EARLY_ROUNDS;
        let aim = match shortening {
            Some(number) => Aim::Length(SHORTENING_POWERS[number]),
            None if is_early => Aim::Length(0.0),
            None => Aim::Asked,
        };
        let (meter, work) = (self.course.meter, self.refinement.effort * WORK / ROUNDS as f64);
        let max_terms = if is_early { 1 } else { self.refinement.terms };
        // Where moves have conditions, no vector kernel takes a formula of many terms.
        let may_tune =
            !is_early && !self.course.puzzle().has_conditions() && self.refinement.tuning > 0.0;
        let tuning_is_due = state.spent_on_tuning < self.refinement.tuning * state.spent;
        let mut turn = Turn {
            population: Population::new(
                std::mem::take(&mut state.members),
                &self.founders,
                max_terms,
            ),
            aim,
            random: Stream::Turn(state.turns).random(self.seed, monitor.shard()),
            end: work * (state.round + 1) as f64,
            rounds: self,
            clock,
            monitor,
            candidates: 0,
        };
        if !state.is_round_open {
            turn.open(state.round);
        }
        if work > 0.0 && !clock.is_late() && may_tune && tuning_is_due {
            let before = meter.spent();
            turn.tune();
            state.spent_on_tuning += meter.spent() - before;
        } else if work > 0.0 && !clock.is_late() {
            turn.breed();
        }
        let (is_over, Turn { population, candidates, .. }) = (turn.is_over(), turn);
        state.members = population.members.into_iter().map(|member| member.program).collect();
        (state.spent, state.standing) = (meter.spent(), self.course.standing.clone());
        (state.turns, state.candidates) = (state.turns + 1, state.candidates + candidates);
        state.is_round_open = !is_over;
        let stage = format!("{}: {}", self.course.describe(), state.members[0]);
        monitor.report(&stage, state.candidates, 0);
        if is_over {
            state.close_round(shortening.is_some());
        }
    }
}

impl State {
    fn close_round(&mut self, is_shortening: bool) {
        self.round += 1;
        if is_shortening {
            self.shortened.extend(self.members.iter().take(4).rev().cloned());
            return;
        }
        self.past_leaders.push(self.members[0].clone());
        if self.round == ROUNDS - SHORTENING_POWERS.len() {
            self.finalists =
                self.members.iter().chain(self.past_leaders.iter().rev()).cloned().collect();
        }
    }
}

impl Turn<'_, '_> {
    fn is_over(&self) -> bool {
        self.rounds.course.meter.spent() >= self.end || self.clock.is_late()
    }

    /// Climbs a level if it is time to.
    fn open(&mut self, round: usize) {
        if round == 0 {
            let Self { population, random, monitor, rounds, .. } = self;
            rounds.course.skip_easy_levels(population.leader(), random, monitor);
            self.generation(Vec::new());
        }
        let Self { population, random, monitor, rounds, .. } = self;
        // What wins on the first size may all be bound to it, so there the founders try too.
        let members = population.members.iter().map(|member| &member.program).take(CLIMBERS);
        let founders = rounds.founders.iter().filter(|_| rounds.course.sizes().len() == 1);
        let climbers = members.chain(founders).cloned().collect_vec();
        if round < CLIMBING_ROUNDS
            && let Some(climber) = rounds.course.climb(&climbers, random, monitor)
        {
            let climber = climbers[climber].clone();
            let place = population.members.iter().position(|member| member.program == climber);
            if let Some(place) = place {
                population.members.remove(place);
            }
            population.members.insert(0, Member::new(climber));
            // What lost on the first size gets a hearing on the second.
            if round == 0 {
                let leader = population.leader().clone();
                let others = rounds.founders.iter().filter(|founder| **founder != leader);
                population.members.truncate(1);
                population.members.extend(others.cloned().map(Member::new));
            }
            self.generation(Vec::new());
        }
    }

    /// Generations of mutation.
    fn breed(&mut self) {
        let Self { population, rounds, random, aim, monitor, .. } = self;
        rounds.course.hunt_traps(population.leader(), *aim, random, monitor);
        let (meter, puzzle) = (self.rounds.course.meter, self.rounds.course.puzzle());
        let [samples, finer] = [5, 16].map(|fours| Samples::new(puzzle, fours, &mut self.random));
        let (finer, end) = ([finer], meter.spent() + TURN_WORK);
        self.population.simplify_leaders(|formula| simplified(formula, &finer));
        // Where the search nearly walks straight to the goal, a curve such as `isqrt(sum(…))` fits
        // the size in hand a little better than a weight does, and fails on larger ones.
        let may_curve = !self.rounds.course.is_easy();
        loop {
            let Self { population, rounds, random, .. } = self;
            meter.charge(TRY_WORK * (TRIES * samples.size() * population.leader().size()) as f64);
            let children = population.breed(TRIES, &rounds.vocabulary, &samples, may_curve, random);
            self.generation(children);
            if meter.spent() >= end || self.is_over() {
                break;
            }
        }
    }

    /// Offers new terms to one member, and tunes all its weights. The result joins the members.
    fn tune(&mut self) -> Option<()> {
        let Self { population, rounds, random, .. } = self;
        let samples = &Samples::new(rounds.course.puzzle(), 60, random);
        rounds.course.meter.charge(TRY_WORK * (OFFERS * 100 * samples.size()) as f64);
        let parent = match random.random_bool(LEADER_SHARE) {
            true => &population.members[0],
            false => population.members.choose(random)?,
        };
        let (formula, mut latest) = (parent.formula.as_ref()?, parent.program.clone());
        let mutator = |random: &mut ChaCha8Rng| {
            let (donor, vocabulary) = (population.donor(random), &rounds.vocabulary);
            let random = ChaCha8Rng::seed_from_u64(random.random());
            Mutator { random, vocabulary, samples, donor, may_curve: false }
        };
        let costly_share = if rounds.course.is_easy() { COSTLY_SHARES.0 } else { COSTLY_SHARES.1 };
        let is_costly = random.random_bool(costly_share);
        let mut offers =
            if is_costly { mutator(random).costly_offers(formula) } else { Vec::new() };
        let wanted = NEW_TERMS + offers.len() / 2;
        offers.extend((0..OFFERS).filter_map(|_| mutator(random).offer(formula)));
        let max_terms = population.max_terms.max(formula.terms.len());
        let is_scale_free = rounds.vocabulary.is_scale_free;
        let formula =
            &if is_scale_free { formula.clone().scaled(UNROUNDED) } else { formula.clone() };
        let mut tuning = Tuning::new(formula, offers.into_iter(), wanted, samples)?;
        for step in 0..TUNING_STEPS {
            let (course, random) = (&mut self.rounds.course, &mut self.random);
            if step % STEPS_PER_HUNT == 0 {
                course.hunt_traps(&latest, self.aim, random, self.monitor);
            }
            let exam = course.tuning_exam(self.aim, random, self.clock);
            self.candidates += tuning.step(&exam, random) as u64;
            latest = tuning.program()?;
            // A round may run over, since a tuning that is cut short gains little.
            if self.clock.is_late() || course.meter.spent() >= self.end * 1.1 {
                break;
            }
        }
        // Where time counts, a term that tuning kept may not be worth its cost.
        let is_timed = self.rounds.refinement.objective == Objective::Time;
        let fewer = (2..max_terms.min(4)).filter(|_| is_timed);
        let tuned = fewer.chain([max_terms]).map(|terms| tuning.clone().finish(terms));
        let tuned = tuned.map(|one| if is_scale_free { one.with_whole_weights() } else { one });
        self.population
            .members
            .extend(tuned.filter_map(|one| one.program()).dedup().map(Member::new));
        self.generation(Vec::new());
        Some(())
    }

    /// Races the members and `children`, and keeps the best.
    fn generation(&mut self, children: Vec<(Member, usize)>) {
        let Self { population, rounds, random, monitor, aim, .. } = self;
        self.candidates += children.len() as u64;
        let heats = rounds.course.heats(*aim, random, monitor);
        population.select(children, &heats, || monitor.is_late());
        drop(heats);
        rounds.course.gauge(population.leader(), random, monitor);
    }
}

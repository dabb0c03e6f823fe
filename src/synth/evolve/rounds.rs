//! The rounds of local search, in each of which breeding and tuning take turns.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Stream;
use super::course::{Aim, Course, Standing};
use super::formula::Formula;
use super::population::Population;
use super::turn::Turn;
use super::vocabulary::Vocabulary;
use crate::error::Result;
use crate::program::Program;
use crate::run::Monitor;

/// The modelled work of an effort of 1.
const WORK: f64 = 1.5e11;
/// The work is spent in equal rounds. Before each of the first few, the search may climb a level.
const ROUNDS: usize = 14;
const CLIMBING_ROUNDS: usize = 10;
/// The last rounds have these powers of length in the loss, to fill out the front.
const SHORTENING_POWERS: [f64; 2] = [4.0, 10.0];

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

struct Rounds<'a, 'c> {
    course: &'a mut Course<'c>,
    vocabulary: Vocabulary,
    founders: &'a [Program],
    /// The founders, taken apart.
    donors: Vec<Formula>,
    seed: u64,
    shortens: bool,
}

/// Improves the `founders`, and leaves `course` on the level that they reached. If it `shortens`, the
/// last rounds look for short solutions.
pub(super) fn run(
    course: &mut Course,
    founders: &[Program],
    seed: u64,
    shortens: bool,
    monitor: &Monitor,
) -> Result<State> {
    let state = monitor.stage("rounds", |monitor| {
        let donors = founders.iter().filter_map(Formula::of).collect();
        Rounds { vocabulary: course.vocabulary(), course, founders, donors, seed, shortens }
            .run(monitor)
    })?;
    course.standing = state.standing.clone();
    Ok(state)
}

impl Rounds<'_, '_> {
    fn run(&mut self, monitor: &Monitor) -> Result<State> {
        let mut state = monitor.load::<State>("state")?.unwrap_or_else(|| self.start());
        self.course.standing = state.standing.clone();
        self.course.meter.charge(state.spent);
        let rounds = if self.shortens { ROUNDS } else { ROUNDS - SHORTENING_POWERS.len() };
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
            members: self.founders.to_vec(),
            standing: self.course.standing.clone(),
            past_leaders: Vec::new(),
            finalists: Vec::new(),
            shortened: Vec::new(),
            candidates: 0,
        }
    }

    fn take_turn(&mut self, state: &mut State, clock: &Monitor, monitor: &Monitor) {
        let shortening = state.round.checked_sub(ROUNDS - SHORTENING_POWERS.len());
        let aim = shortening.map_or(Aim::Asked, |number| Aim::Length(SHORTENING_POWERS[number]));
        let (meter, refinement) = (self.course.meter, self.course.refinement);
        let work = refinement.effort * WORK / ROUNDS as f64;
        let members = std::mem::take(&mut state.members);
        let mut turn = Turn {
            population: Population::new(members, &self.donors, &self.vocabulary, refinement.terms),
            course: self.course,
            vocabulary: &self.vocabulary,
            aim,
            random: Stream::Turn(state.turns).random(self.seed, monitor.shard()),
            end: work * (state.round + 1) as f64,
            clock,
            monitor,
            candidates: 0,
        };
        match state.round {
            _ if state.is_round_open => {}
            0 => turn.begin(),
            1..CLIMBING_ROUNDS => _ = turn.climb(),
            _ => {}
        }
        // Ranking the founders is not mutation's work, but it makes tuning the first to go.
        let tuning_is_due = state.spent_on_tuning < refinement.tuning * meter.spent();
        if work > 0.0 && !clock.is_late() && tuning_is_due {
            let before = meter.spent();
            turn.tune();
            state.spent_on_tuning += meter.spent() - before;
        } else if work > 0.0 && !clock.is_late() {
            turn.breed();
        }
        let (is_over, Turn { population, candidates, .. }) = (turn.is_over(), turn);
        state.members = population.members.into_iter().map(|member| member.program).collect_vec();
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

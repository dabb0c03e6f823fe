//! Which states can reach a goal, and drawing them at random. All of it follows from the moves.

mod blank;
mod chain;
mod giant;
mod group;
mod permutation;
#[cfg(test)]
mod tests;

use std::fmt;

use rand::seq::IteratorRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use super::{LayerLimits, Layers, LayersEnd, Puzzle, Referee};
use blank::BlankPaths;
use group::GoalOrbits;

/// How much a search back from the goals may do, in tokens touched, to list all solvable states.
const LISTING_WORK: usize = 100_000_000;
const MAX_LISTED_STATES: usize = 1_000_000;

/// The same for the search forward from one state, which runs for each instance.
const PROBING_WORK: usize = 2_000_000;

/// The fewest moves that a random walk tries.
const WALK_LENGTH: usize = 10_000;

#[derive(Debug)]
pub(crate) enum Solvability {
    /// Every move is always allowed, so the moves generate a group.
    Group(GoalOrbits),
    /// A blank slides along a graph's edges. Its round trips generate a group, which on a grid is
    /// the familiar parity rule.
    Sliding(BlankPaths, GoalOrbits),
    /// The solvable states are few enough to list.
    Listed(Layers),
    /// They lie within the orbits of the group that ignores the conditions, if that is known.
    Open(Option<GoalOrbits>),
}

/// How [`Puzzle::random_states`] draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawing {
    /// Every solvable state is as likely as any other.
    Uniform,
    /// A goal is drawn, and then uniformly one of the states that reach it.
    UniformForEachGoal,
    /// From a random goal, this many random moves are tried backwards.
    RandomWalk(usize),
}

impl Solvability {
    fn new(puzzle: &Puzzle) -> Self {
        if let Some(paths) = BlankPaths::new(puzzle) {
            let trips = paths.round_trips(puzzle);
            let goals = puzzle.goals.iter().map(|goal| paths.bring_home(goal));
            let trips: Vec<_> = trips.iter().map(Vec::as_slice).collect();
            if let Some(orbits) = GoalOrbits::new(puzzle, &trips, goals) {
                return Self::Sliding(paths, orbits);
            }
        }
        let generators: Vec<_> = puzzle.moves.iter().map(|step| &step.changes[..]).collect();
        let goals = puzzle.goals.iter().map(<[i16]>::to_vec);
        match GoalOrbits::new(puzzle, &generators, goals) {
            Some(orbits) if !puzzle.has_conditions() => Self::Group(orbits),
            orbits => {
                let expansions = LISTING_WORK / puzzle.expansion_work();
                let states = MAX_LISTED_STATES;
                let layers =
                    puzzle.layers(LayerLimits { expansions, states, ..Default::default() });
                match layers.end() {
                    LayersEnd::Exhausted => Self::Listed(layers),
                    _ => Self::Open(orbits),
                }
            }
        }
    }
}

impl Puzzle {
    /// Whether a quick argument shows that no goal can be reached from `state`, which must pass
    /// [`check_state`](Self::check_state).
    pub fn is_known_unsolvable(&self, state: &[i16]) -> bool {
        match self.solvability() {
            Solvability::Group(orbits) => orbits.excludes(state),
            Solvability::Sliding(paths, orbits) => orbits.excludes(&paths.bring_home(state)),
            Solvability::Listed(layers) => layers.distance(state).is_none(),
            Solvability::Open(orbits) => {
                orbits.as_ref().is_some_and(|orbits| orbits.excludes(state))
                    || self.is_shut_in(state)
            }
        }
    }

    /// `count` random solvable states. A seed always gives the same ones.
    pub fn random_states(&self, count: usize, seed: u64) -> Vec<Vec<i16>> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        (0..count).map(|_| self.random_state(&mut random)).collect()
    }

    /// How random states are drawn.
    #[doc(hidden)]
    pub fn drawing(&self) -> Drawing {
        match self.solvability() {
            Solvability::Group(orbits) | Solvability::Sliding(_, orbits) => orbits.drawing(),
            Solvability::Listed(_) => Drawing::Uniform,
            Solvability::Open(_) => Drawing::RandomWalk(self.walk_length()),
        }
    }

    /// A random solvable state.
    pub(crate) fn random_state(&self, random: &mut impl Rng) -> Vec<i16> {
        match self.solvability() {
            Solvability::Group(orbits) => orbits.draw(random),
            Solvability::Sliding(paths, orbits) => {
                paths.send_out(orbits.draw(random), random.random_range(0..self.size))
            }
            Solvability::Listed(layers) => layers.state(random.random_range(0..layers.count())),
            Solvability::Open(_) => self.walk_back(random),
        }
    }

    /// [`BlankPaths::colours`], if a blank slides.
    pub(crate) fn blank_colours(&self) -> Option<(i16, Vec<bool>)> {
        BlankPaths::new(self)?.colours(self)
    }

    fn solvability(&self) -> &Solvability {
        self.solvability.get_or_init(|| Solvability::new(self))
    }

    /// About how many tokens it takes to make all of a state's children.
    fn expansion_work(&self) -> usize {
        self.size * self.moves.len().max(1)
    }

    /// Whether `start` reaches only a few states, and no goal.
    fn is_shut_in(&self, start: &[i16]) -> bool {
        let mut referee = Referee::new(self);
        let mut seen = FxHashSet::from_iter([start.to_vec()]);
        let mut pending = vec![start.to_vec()];
        for _ in 0..=(PROBING_WORK / self.expansion_work()).max(1) {
            let Some(state) = pending.pop() else { return true };
            if self.is_goal(&state) {
                break;
            }
            let allowed = (0..self.moves.len()).filter(|&number| referee.allows(number, &state));
            let children = allowed.map(|number| self.moves[number].apply(&state));
            pending.extend(children.filter(|child| seen.insert(child.clone())));
        }
        false
    }

    fn walk_length(&self) -> usize {
        WALK_LENGTH.max(20 * self.moves.len())
    }

    fn walk_back(&self, random: &mut impl Rng) -> Vec<i16> {
        let mut referee = Referee::new(self);
        let mut state = self.goals.iter().choose(random).unwrap_or(self.goal()).to_vec();
        for _ in 0..self.walk_length() {
            // Sometimes standing still keeps the walk from fixing the state's parity.
            let number = random.random_range(0..=self.moves.len());
            if number < self.moves.len() && referee.allows_arrival(number, &state) {
                state = self.moves[number].undo(&state);
            }
        }
        state
    }
}

impl fmt::Display for Drawing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Uniform => formatter.write_str("uniformly from the solvable states"),
            Self::UniformForEachGoal => formatter
                .write_str("by picking a goal, then uniformly one of the states that reach it"),
            Self::RandomWalk(length) => write!(
                formatter,
                "by trying {length} random moves backwards from a goal, which is not uniform"
            ),
        }
    }
}

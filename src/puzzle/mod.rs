//! Puzzles. The rest of the crate sees one only as moves and goals, never by name.

mod conditions;
mod family;
mod goals;
mod layers;
mod moves;
mod state_set;

pub(crate) use conditions::Referee;
pub use family::PuzzleFamily;
pub(crate) use goals::Goals;
pub use layers::{Layer, LayerLimits, Layers, LayersEnd};
pub(crate) use moves::{Change, Move};

use rand::Rng;
use rand::seq::SliceRandom;

use crate::error::{Result, refuse};
use crate::graph::{Domain, Graph, Interval};

/// The most tokens in a state.
pub(crate) const MAX_TOKENS: usize = 4096;

pub(crate) fn check_size(size: usize) -> Result<()> {
    match size {
        0 => refuse!("a state needs at least one token"),
        1..=MAX_TOKENS => Ok(()),
        _ => refuse!("a state of {size} tokens is past the limit of 4,096"),
    }
}

/// A puzzle of one size.
#[derive(Debug)]
pub struct Puzzle {
    pub(crate) family: PuzzleFamily,
    pub(crate) size: usize,
    /// In the order that a search tries them.
    pub(crate) moves: Vec<Move>,
    /// Holds each move's condition, for this size.
    pub(crate) conditions: Graph,
    pub(crate) goals: Goals,
}

impl Puzzle {
    /// The number of tokens.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The first goal.
    pub fn goal(&self) -> &[i16] {
        self.goals.first()
    }

    /// Whether `state` is one of the goals.
    pub fn is_goal(&self, state: &[i16]) -> bool {
        self.goals.contains(state)
    }

    /// The total cost of the moves with these numbers.
    pub(crate) fn cost_of(&self, path: &[u32]) -> u64 {
        path.iter().map(|&step| u64::from(self.moves[step as usize].cost)).sum()
    }

    /// Whether any move flips a token's sign.
    pub(crate) fn is_signed(&self) -> bool {
        self.moves.iter().any(|step| step.changes.iter().any(|change| change.negated))
    }

    /// The range of the tokens in any state.
    pub(crate) fn tokens(&self) -> Interval {
        let tokens = Interval::around(self.goal().iter().map(|&token| token.into()));
        let flipped = Interval::new(-tokens.high, -tokens.low);
        if self.is_signed() { tokens.union(flipped) } else { tokens }
    }

    /// What range analysis may assume of this puzzle's states.
    pub(crate) fn domain(&self) -> Domain {
        Domain::new(Interval::point(self.size as i64), self.tokens())
    }

    /// Refuses a state that is not an arrangement of this puzzle's tokens.
    pub fn check_state(&self, state: &[i16]) -> Result<()> {
        let sorted = |tokens: &[i16]| {
            let mut tokens = tokens.to_vec();
            tokens.sort_unstable();
            tokens
        };
        if sorted(state) != sorted(self.goal()) {
            refuse!("this state is not an arrangement of the puzzle's {} tokens", self.size);
        }
        Ok(())
    }

    /// Whether a quick argument shows that no goal can be reached from `state`.
    pub fn is_known_unsolvable(&self, _state: &[i16]) -> bool {
        false
    }

    /// A random solvable state.
    pub(crate) fn random_state(&self, random: &mut impl Rng) -> Vec<i16> {
        let mut state = self.goal().to_vec();
        state.shuffle(random);
        state
    }
}

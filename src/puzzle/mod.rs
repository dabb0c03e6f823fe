//! Puzzles. The rest of the crate sees one only as moves and goals, never by name.

mod conditions;
mod family;
mod goals;
mod import;
mod inventory;
pub(crate) mod language;
mod layers;
mod moves;
mod solvability;
mod state_set;
#[cfg(test)]
mod tests;

pub(crate) use conditions::{Guard, Referee};
pub use family::PuzzleFamily;
pub(crate) use goals::Goals;
pub(crate) use inventory::Inventory;
pub use layers::{Layer, LayerLimits, Layers, LayersEnd};
pub(crate) use moves::{Change, Move};
pub use solvability::Drawing;

use std::sync::OnceLock;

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
///
/// ```
/// let topspin = neurosketch::PuzzleFamily::load("topspin")?.with_parameter("window", 3)?.at_size(5)?;
/// let (label, cost, child) = topspin.successors(topspin.goal())?.remove(0);
/// assert_eq!((label, cost, &child[..]), ("1", 1, &[3, 2, 1, 4, 5][..]));
/// for state in topspin.random_states(3, 0) {
///     topspin.check_state(&state)?;
///     assert!(!topspin.is_known_unsolvable(&state));
/// }
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Debug)]
pub struct Puzzle {
    pub(crate) family: PuzzleFamily,
    pub(crate) size: usize,
    /// In the order that a search tries them.
    pub(crate) moves: Vec<Move>,
    /// Holds each move's condition, for this size.
    pub(crate) conditions: Graph,
    pub(crate) goals: Goals,
    /// Each move's condition again, taken apart.
    pub(crate) guards: Vec<Guard>,
    pub(crate) inventory: Inventory,
    /// Worked out when it is first needed.
    solvability: OnceLock<solvability::Solvability>,
}

impl Puzzle {
    /// The limit on `changed_positions`.
    #[doc(hidden)]
    pub const MAX_CHANGED_POSITIONS: usize = 100_000_000;

    /// How many positions its moves change in all, which is what takes memory.
    #[doc(hidden)]
    pub fn changed_positions(&self) -> usize {
        self.moves.iter().map(|step| step.changes.len()).sum()
    }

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

    /// What the puzzle calls the moves of a solution.
    pub fn labels(&self, moves: &[usize]) -> impl Iterator<Item = &str> {
        moves.iter().map(|&number| self.moves[number].label.as_str())
    }

    /// The total cost of the moves with these numbers.
    pub(crate) fn cost_of(&self, path: &[u32]) -> u64 {
        path.iter().map(|&step| u64::from(self.moves[step as usize].cost)).sum()
    }

    /// The cost of the dearest move.
    pub(crate) fn greatest_cost(&self) -> u64 {
        self.moves.iter().map(|step| step.cost.into()).max().unwrap_or(1)
    }

    /// Whether any move flips a token's sign.
    pub(crate) fn is_signed(&self) -> bool {
        self.inventory.is_signed
    }

    /// Whether any move is allowed only in some states.
    pub(crate) fn has_conditions(&self) -> bool {
        self.moves.iter().any(|step| step.condition.is_some())
    }

    /// The range of the tokens in any state.
    pub(crate) fn tokens(&self) -> Interval {
        self.inventory.tokens()
    }

    /// What range analysis may assume of this puzzle's states.
    pub(crate) fn domain(&self) -> Domain {
        Domain::new(Interval::point(self.size as i64), self.tokens())
    }

    /// Refuses a state that is not an arrangement of this puzzle's tokens.
    pub fn check_state(&self, state: &[i16]) -> Result<()> {
        if state.len() != self.size {
            refuse!("this state has {} tokens, not {}", state.len(), self.size);
        }
        match self.inventory.mismatch(state.iter().map(|&token| token.into())) {
            Some(mismatch) => refuse!("this is no state of {}: {mismatch}", self.family.name()),
            None => Ok(()),
        }
    }

    /// The moves that a state allows, in the order of a search: each one's label, its cost and the
    /// state after it.
    pub fn successors(&self, state: &[i16]) -> Result<Vec<(&str, u32, Vec<i16>)>> {
        self.check_state(state)?;
        let mut referee = Referee::new(self);
        let allowed = self.moves.iter().zip(0..).filter(|&(_, at)| referee.allows(at, state));
        Ok(allowed.map(|(step, _)| (step.label.as_str(), step.cost, step.apply(state))).collect())
    }
}

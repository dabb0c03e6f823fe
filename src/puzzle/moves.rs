//! A move: a permutation of positions that may also flip signs.

use crate::graph::Id;

/// After the move, position `to` holds what `from` held. Positions count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Change {
    pub to: u16,
    pub from: u16,
    pub negated: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Move {
    /// What a solution calls it.
    pub label: String,
    /// The positions that change, in rising order of `to`.
    pub changes: Vec<Change>,
    /// At least 1.
    pub cost: u32,
    /// A `Bool` in the puzzle's `conditions`, if the move is not always allowed.
    pub condition: Option<Id>,
    /// The move that a search skips after this one, because it would undo it.
    pub undone_by: Option<usize>,
}

impl Move {
    /// The state after the move, whether or not its condition holds.
    pub fn apply(&self, state: &[i16]) -> Vec<i16> {
        let mut child = state.to_vec();
        for &Change { to, from, negated } in &self.changes {
            let token = state[usize::from(from)];
            child[usize::from(to)] = if negated { -token } else { token };
        }
        child
    }
}

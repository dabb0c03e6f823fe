//! A move: a permutation of positions that may also flip signs.

use crate::graph::Id;

/// After the move, position `to` holds what `from` held. Positions count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Change {
    pub to: u16,
    pub from: u16,
    pub negated: bool,
}

impl Change {
    /// The token as it arrives.
    #[inline]
    pub fn carry(self, token: i16) -> i16 {
        if self.negated { -token } else { token }
    }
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
        for change in &self.changes {
            child[usize::from(change.to)] = change.carry(state[usize::from(change.from)]);
        }
        child
    }

    /// The state that the move turns into `state`.
    pub fn undo(&self, state: &[i16]) -> Vec<i16> {
        let mut parent = state.to_vec();
        for change in &self.changes {
            parent[usize::from(change.from)] = change.carry(state[usize::from(change.to)]);
        }
        parent
    }
}

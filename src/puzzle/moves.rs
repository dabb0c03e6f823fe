//! A move: a permutation of positions that may also flip signs.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::conditions::Guard;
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

    /// What the move brings to a position, unless it leaves that alone.
    pub fn change_at(&self, position: u16) -> Option<Change> {
        let at = self.changes.binary_search_by_key(&position, |change| change.to).ok()?;
        Some(self.changes[at])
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

/// Of many moves that are one permutation, only this many are tried as the undoing move.
const MAX_CANDIDATES: usize = 64;

/// Sets each `undone_by` to a move that is the inverse permutation. Making that next would restore
/// the parent, so skipping it loses no cheapest solution, whatever the conditions and costs.
pub(super) fn pair_inverses(moves: &mut [Move], guards: &[Guard], size: usize) {
    let by_changes = LazyCell::new(|| {
        let mut numbers = FxHashMap::<&[Change], Vec<usize>>::default();
        for (number, step) in moves.iter().enumerate() {
            numbers.entry(&step.changes).or_default().push(number);
        }
        numbers
    });
    let mut arriving = vec![Change { to: 0, from: 0, negated: false }; size];
    let undoing = moves.iter().enumerate().map(|(number, step)| {
        for &Change { to, from, negated } in &step.changes {
            arriving[usize::from(from)] = Change { to: from, from: to, negated };
        }
        let inverse = step.changes.iter().map(|change| arriving[usize::from(change.to)]);
        if step.condition.is_none() && inverse.clone().eq(step.changes.iter().copied()) {
            return Some(number);
        }
        // The best one to skip is the one most surely allowed next.
        let known = guards[number].tokens_after(step);
        let candidates = by_changes.get(&inverse.collect::<Vec<_>>()[..])?;
        candidates.iter().copied().take(MAX_CANDIDATES).min_by_key(|&other| {
            let unproven = guards[other].tokens.iter().filter(|test| !known.contains(test));
            (unproven.count(), !guards[other].is_plain(), other == number)
        })
    });
    let undoing: Vec<Option<usize>> = undoing.collect();
    drop(by_changes);
    for (step, undone_by) in moves.iter_mut().zip(undoing) {
        step.undone_by = undone_by;
    }
}

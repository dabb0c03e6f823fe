//! Permutations of positions that may flip signs, and what their cycles say.

use crate::puzzle::Change;

/// A permutation of the positions' sides: 2p is position p, and 2p + 1 is the same flipped.
/// Applying it makes new[i] = old[p[i]].
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Permutation(pub Vec<u16>);

/// A cycle of positions.
pub(super) struct Cycle {
    pub start: usize,
    pub length: usize,
    /// Whether a token comes round flipped.
    pub flips: bool,
}

impl Permutation {
    pub fn identity(size: usize) -> Self {
        Self((0..2 * size as u16).collect())
    }

    pub fn of(changes: &[Change], size: usize) -> Self {
        let mut permutation = Self::identity(size);
        permutation.follow_with(changes);
        permutation
    }

    /// Makes `changes` after this, in time proportional to their number.
    pub fn follow_with(&mut self, changes: &[Change]) {
        let source = |change: &Change| 2 * usize::from(change.from) + usize::from(change.negated);
        let sides: Vec<u16> = changes.iter().map(|change| self.0[source(change)]).collect();
        for (change, side) in changes.iter().zip(sides) {
            self.0[2 * usize::from(change.to)..][..2].copy_from_slice(&[side, side ^ 1]);
        }
    }

    /// Rearranges anything that has an entry for each side.
    pub fn apply<T: Copy>(&self, sides: &[T]) -> Vec<T> {
        self.0.iter().map(|&side| sides[usize::from(side)]).collect()
    }

    /// This, and then `other`. As functions on sides, `other` acts first.
    pub fn then(&self, other: &Self) -> Self {
        Self(other.apply(&self.0))
    }

    pub fn inverse(&self) -> Self {
        let mut inverse = self.clone();
        self.0.iter().zip(0..).for_each(|(&side, at)| inverse.0[usize::from(side)] = at);
        inverse
    }

    pub fn image(&self, side: usize) -> usize {
        self.0[side].into()
    }

    pub fn cycles(&self) -> Vec<Cycle> {
        let mut seen = vec![false; self.0.len() / 2];
        let cycle_from = |start: usize| {
            let (mut side, mut length) = (2 * start, 0);
            while !std::mem::replace(&mut seen[side / 2], true) {
                (side, length) = (self.image(side), length + 1);
            }
            (length > 0).then_some(Cycle { start, length, flips: side % 2 == 1 })
        };
        (0..self.0.len() / 2).filter_map(cycle_from).collect()
    }
}

/// The token that each side of a state shows.
pub(super) fn sides(state: &[i16]) -> Vec<i16> {
    state.iter().flat_map(|&token| [token, -token]).collect()
}

/// Points joined into orbits.
pub(super) struct Partition {
    parents: Vec<usize>,
    pub parts: usize,
}

impl Partition {
    pub fn new(points: usize) -> Self {
        Self { parents: (0..points).collect(), parts: points }
    }

    /// The least point of the orbit.
    pub fn leader(&mut self, mut point: usize) -> usize {
        while self.parents[point] != point {
            self.parents[point] = self.parents[self.parents[point]];
            point = self.parents[point];
        }
        point
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.leader(a), self.leader(b));
        self.parents[a.max(b)] = a.min(b);
        self.parts -= usize::from(a != b);
    }
}

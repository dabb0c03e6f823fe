//! Puzzles in which every move swaps one blank token with a neighbour, on any connected graph.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::puzzle::{Change, Puzzle};

/// A way for the blank to go between its home, the first position, and any other.
#[derive(Debug)]
pub(crate) struct BlankPaths {
    blank: i16,
    /// Each position's next one on the way home.
    homeward: Vec<usize>,
}

impl BlankPaths {
    /// Nothing, unless the puzzle is of this kind and the blank can always go back.
    pub fn new(puzzle: &Puzzle) -> Option<Self> {
        let blank = puzzle.guards.first()?.tokens.first()?.1;
        puzzle.goal().iter().filter(|&&token| token == blank).exactly_one().ok()?;
        let mut neighbours = vec![Vec::new(); puzzle.size];
        let mut edges = FxHashSet::default();
        for (step, guard) in puzzle.moves.iter().zip(&puzzle.guards) {
            let (&[(from, token)], [a, b]) = (&guard.tokens[..], &step.changes[..]) else {
                return None;
            };
            let to = usize::from([a, b].iter().find(|end| usize::from(end.from) == from)?.to);
            if token != blank || !guard.is_plain() || a.negated || b.negated {
                return None;
            }
            neighbours[from].push(to);
            edges.insert((from, to));
        }
        let mut homeward = vec![None; puzzle.size];
        homeward[0] = Some(0);
        let (mut reached, mut next) = (vec![0], 0);
        while let Some(&at) = reached.get(next) {
            for &neighbour in &neighbours[at] {
                if homeward[neighbour].is_none() {
                    homeward[neighbour] = Some(at);
                    reached.push(neighbour);
                }
            }
            next += 1;
        }
        let homeward = homeward.into_iter().collect::<Option<_>>()?;
        let is_two_way = edges.iter().all(|&(from, to)| edges.contains(&(to, from)));
        is_two_way.then_some(Self { blank, homeward })
    }

    /// The positions from `start` to home.
    fn path(&self, start: usize) -> Vec<usize> {
        std::iter::successors(Some(start), |&at| (at != 0).then(|| self.homeward[at])).collect()
    }

    /// The blank, and a colour for each position, if every move joins the two colours. The parity of
    /// a state plus the colour under its blank then never changes.
    pub fn colours(&self, puzzle: &Puzzle) -> Option<(i16, Vec<bool>)> {
        let colours =
            (0..puzzle.size).map(|at| self.path(at).len().is_multiple_of(2)).collect_vec();
        let joins = |end: &Change| colours[usize::from(end.from)] != colours[usize::from(end.to)];
        puzzle.moves.iter().all(|step| joins(&step.changes[0])).then_some((self.blank, colours))
    }

    pub fn bring_home(&self, state: &[i16]) -> Vec<i16> {
        let mut state = state.to_vec();
        let start = state.iter().position(|&token| token == self.blank).unwrap_or(0);
        slide(&mut state, self.path(start));
        state
    }

    /// Takes the blank from home to `end`.
    pub fn send_out(&self, mut state: Vec<i16>, end: usize) -> Vec<i16> {
        slide(&mut state, self.path(end).into_iter().rev());
        state
    }

    /// For each edge that no path uses, what going out, over it and home again does. These generate
    /// all round trips.
    pub fn round_trips(&self, puzzle: &Puzzle) -> Vec<Vec<Change>> {
        let edges = puzzle.moves.iter().map(|step| &step.changes[0]);
        let edges = edges.map(|end| (usize::from(end.to), usize::from(end.from))).unique();
        let mut sources = (0..puzzle.size as u16).collect_vec();
        let round_trip = |(a, b): (usize, usize)| {
            let walk = self.path(a).into_iter().rev().chain(self.path(b)).collect_vec();
            slide(&mut sources, walk.iter().copied());
            let changes = walk.into_iter().sorted().map(|at| {
                let to = at as u16;
                Change { to, from: std::mem::replace(&mut sources[at], to), negated: false }
            });
            changes.filter(|change| change.to != change.from).collect()
        };
        edges
            .filter(|&(a, b)| self.homeward[a] != b && self.homeward[b] != a)
            .map(round_trip)
            .collect()
    }
}

fn slide<T>(tokens: &mut [T], walk: impl IntoIterator<Item = usize>) {
    walk.into_iter().tuple_windows().for_each(|(from, to)| tokens.swap(from, to));
}

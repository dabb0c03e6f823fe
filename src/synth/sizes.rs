//! Picks the sizes to train on, from measurements of the puzzle.

use itertools::Itertools;
use rand::prelude::*;

use crate::error::{Result, refuse};
use crate::learn::TrainingSize;
use crate::puzzle::{LayerLimits, LayersEnd, Puzzle, PuzzleFamily, Referee};

/// With fewer states than this, a search succeeds whatever its heuristic.
const ENOUGH_STATES: usize = 100_000;
/// Each level is about this many times the size of the one before.
const GROWTH: f64 = 1.5;
/// The second level is this many times the size of the first.
const SECOND_LEVEL: f64 = 1.4;
/// The levels below uniformly random states, for a puzzle that has no smaller size.
const SCRAMBLES: [usize; 4] = [5, 8, 12, 18];

/// Instances of one difficulty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Level {
    pub size: usize,
    /// How many random moves lead from an instance to the goal, unless it is any solvable state.
    pub scramble: Option<usize>,
}

impl Level {
    /// A random instance. `puzzle` has this level's size.
    pub fn draw(self, puzzle: &Puzzle, random: &mut impl Rng) -> Vec<i16> {
        match self.scramble {
            Some(moves) => scrambled(puzzle, puzzle.goal(), moves, random),
            None => puzzle.random_state(random),
        }
    }
}

impl std::fmt::Display for Level {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.scramble {
            Some(moves) => write!(out, "scrambles of {moves} moves"),
            None => write!(out, "size {}", self.size),
        }
    }
}

/// A state from which so many random moves lead to `end`.
pub(super) fn scrambled(
    puzzle: &Puzzle,
    end: &[i16],
    moves: usize,
    random: &mut impl Rng,
) -> Vec<i16> {
    let mut referee = Referee::new(puzzle);
    (0..moves).fold(end.to_vec(), |state, _| {
        let arrivals = (0..puzzle.moves.len()).filter(|&at| referee.allows_arrival(at, &state));
        arrivals.choose(random).map_or_else(|| state.clone(), |at| puzzle.moves[at].undo(&state))
    })
}

/// The smallest size at which heuristics matter. An even size is preferred, here and on the levels,
/// because parity often decides which states can be solved.
pub(super) fn base_size(family: &PuzzleFamily, largest: usize) -> Result<usize> {
    let limits = LayerLimits { states: ENOUGH_STATES, ..LayerLimits::default() };
    let (mut base, mut refusal) = (None, None);
    for size in family.sizes() {
        if base.is_some() && size > largest {
            break;
        }
        match family.at_size(size) {
            Ok(puzzle) if puzzle.layers(limits).end() == LayersEnd::Exhausted => base = Some(size),
            Ok(_) if size % 2 == 1 && size < largest && family.at_size(size + 1).is_ok() => {
                return Ok(size + 1);
            }
            Ok(_) => return Ok(size),
            Err(cause) if size > largest => return Err(cause),
            Err(cause) => refusal = Some(cause),
        }
    }
    match (base, refusal) {
        (Some(size), _) => Ok(size),
        (None, Some(cause)) => Err(cause),
        (None, None) => refuse!("{} has no size that meets its requirements", family.name()),
    }
}

/// The states that holes are trained on: of the base size, and of those just above it.
pub(super) fn training(family: &PuzzleFamily, base: usize, largest: usize) -> Vec<TrainingSize> {
    let sizes = (base..=largest.clamp(base, base + 2)).filter(|&size| family.at_size(size).is_ok());
    sizes.map(|size| TrainingSize { size, states: 6000, expansions: 30_000 }).collect()
}

/// The levels that a search may climb, easiest first.
pub(super) fn levels(family: &PuzzleFamily, base: usize, largest: usize) -> Vec<Level> {
    let valid = family.sizes().skip_while(|&size| size < base).take_while(|&size| size <= largest);
    let valid = valid.collect_vec();
    let aims = std::iter::successors(Some(largest as f64), |aim| Some(aim / GROWTH));
    let second = SECOND_LEVEL * base as f64;
    let aims = aims.take_while(|&aim| aim > 1.2 * second).chain([second, largest as f64]);
    let nearest = aims.filter_map(|aim| {
        let even = 2 * (aim / 2.0).round() as usize;
        valid.iter().copied().min_by_key(|size| size.abs_diff(even))
    });
    let sizes = nearest.filter(|&size| family.at_size(size).is_ok()).chain([base]);
    let scrambles = SCRAMBLES.into_iter().filter(|_| family.fixed_size().is_some());
    let scrambles = scrambles.map(|moves| Level { size: base, scramble: Some(moves) });
    scrambles.chain(sizes.sorted().dedup().map(|size| Level { size, scramble: None })).collect()
}

//! The policy that the thesis mentions and does not run, as a yardstick for solution length.

use cpu_time::ThreadTime;

use super::Attempt;
use crate::error::{Result, refuse};
use crate::npi::pancake_flips;
use crate::puzzle::{Move, Puzzle};

/// Solves `start` by bringing the largest unsorted token to the top and flipping it home, again and
/// again. Any puzzle will do whose moves include those flips, and whose goals the sorted state.
pub fn pancake_sort(puzzle: &Puzzle, start: &[i16]) -> Result<Attempt> {
    puzzle.check_state(start)?;
    let clock = ThreadTime::now();
    let flips = pancake_flips(start);
    let time = clock.elapsed();
    let name = puzzle.family.name();
    let (mut state, mut cost) = (start.to_vec(), 0);
    for flip in flips {
        let Some(step) = puzzle.moves.iter().find(|step| reverses_first(step, flip)) else {
            refuse!("pancake-sort reverses the first {flip} tokens, which no move of {name} does");
        };
        state = step.apply(&state);
        cost += u64::from(step.cost);
    }
    if !puzzle.is_goal(&state) {
        refuse!("pancake-sort ends in rising order, which is not a goal of {name}");
    }
    Ok(Attempt { cost: Ok(cost), expanded: None, generated: None, time })
}

/// Whether a move is always allowed, and does nothing but reverse the first `count` tokens.
fn reverses_first(step: &Move, count: usize) -> bool {
    let mut changes = step.changes.iter();
    step.condition.is_none()
        && changes.len() == count / 2 * 2
        && changes.all(|one| usize::from(one.to + one.from) + 1 == count && !one.negated)
}

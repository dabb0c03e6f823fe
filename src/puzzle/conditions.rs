//! Which moves a state allows.

use super::Puzzle;
use crate::graph::{Interpreter, Value};

/// Evaluates the moves' conditions outside a compiled search.
pub(crate) struct Referee<'a> {
    puzzle: &'a Puzzle,
    interpreter: Interpreter<'a>,
}

impl<'a> Referee<'a> {
    pub fn new(puzzle: &'a Puzzle) -> Self {
        let roots: Vec<_> = puzzle.moves.iter().filter_map(|step| step.condition).collect();
        Self { puzzle, interpreter: Interpreter::new(&puzzle.conditions, &roots) }
    }

    /// Whether the move of this number may be made from `state`.
    pub fn allows(&mut self, number: usize, state: &[i16]) -> bool {
        self.puzzle.moves[number].condition.is_none_or(|condition| {
            let state: Vec<Value> = state.iter().map(|&token| token.into()).collect();
            self.interpreter.run(&state, &[]).expect("range analysis rules out overflow");
            self.interpreter.value(condition) == Value::Bool(true)
        })
    }

    /// Whether the move of this number may be made from the state that it turns into `state`.
    #[inline]
    pub fn allows_arrival(&mut self, number: usize, state: &[i16]) -> bool {
        let step = &self.puzzle.moves[number];
        step.condition.is_none() || self.allows(number, &step.undo(state))
    }
}

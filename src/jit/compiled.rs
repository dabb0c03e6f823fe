//! A heuristic as a native function that is safe to call.

use std::cell::RefCell;

use super::{Job, StateRoutine};
use crate::error::{Result, refuse};
use crate::graph::{Domain, Interval, Scalar};
use crate::program::{Program, Rounding};
use crate::puzzle::{Puzzle, PuzzleFamily, check_size};

/// A heuristic compiled for states of one size. It can be shared between threads, and frees its
/// code when dropped.
///
/// ```
/// let gap = neurosketch::Program::load("gap")?.compile(5)?;
/// assert_eq!(gap.call(&[5, 2, 4, 1, 3])?, 5);
/// # Ok::<(), neurosketch::Error>(())
/// ```
pub struct Compiled {
    routine: StateRoutine,
    size: usize,
    /// The tokens that cannot make it overflow, unless that is all of them.
    tokens: Option<Interval>,
}

impl Program {
    /// Compiles the program for states of `size` tokens.
    pub fn compile(&self, size: usize) -> Result<Compiled> {
        check_size(size)?;
        Compiled::new(self, None, size, Interval::new(-(size as i64), size as i64))
    }

    /// Compiles the program with a puzzle's size, goal and parameters.
    pub fn compile_for(&self, puzzle: &Puzzle) -> Result<Compiled> {
        Compiled::new(self, Some(&puzzle.family), puzzle.size, puzzle.tokens())
    }
}

impl Compiled {
    /// The code takes any tokens if it can, and those in `usual` otherwise.
    fn new(
        program: &Program,
        family: Option<&PuzzleFamily>,
        size: usize,
        usual: Interval,
    ) -> Result<Self> {
        let typed = program.typed(family, Scalar::Int, Rounding::Up)?.at_size(size);
        let domain = |tokens| Domain::new(Interval::point(size as i64), tokens);
        let any = Interval::ANY_TOKEN;
        let tokens = match typed.admit(&domain(any)) {
            Ok(_) => None,
            Err(_) => typed.admit(&domain(usual)).map(|_| Some(usual))?,
        };
        let domain = &domain(tokens.unwrap_or(any));
        let job = Job { graph: &typed.graph, roots: &[typed.root], domain, layouts: &[] };
        Ok(Self { routine: StateRoutine::new(job, None)?, size, tokens })
    }

    /// The heuristic's value. A state of another size is an error, and so is one with tokens so
    /// large that a value could overflow.
    pub fn call(&self, state: &[i16]) -> Result<i64> {
        thread_local!(static SCRATCH: RefCell<Vec<i64>> = const { RefCell::new(Vec::new()) });
        if state.len() != self.size {
            refuse!("this heuristic was compiled for {} tokens, not {}", self.size, state.len());
        }
        if let Some(range @ Interval { low, high }) = self.tokens
            && !state.iter().all(|&token| range.contains(token.into()))
        {
            refuse!("this heuristic could overflow on tokens outside {low}..={high}");
        }
        let mut value = [0];
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.resize(scratch.len().max(self.routine.scratch_words), 0);
            // SAFETY: the tokens were checked above, and there are no holes.
            unsafe { self.routine.run(state, &[], &mut value, scratch) };
        });
        Ok(value[0])
    }
}

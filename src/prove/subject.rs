//! A heuristic that can be run on a puzzle's states.

use crate::check::Typed;
use crate::error::Result;
use crate::graph::{Interpreter, Interval, Value};
use crate::jit::Compiled;
use crate::program::Program;
use crate::puzzle::Puzzle;

/// The most operations that evaluating all the goals may take.
const GOAL_WORK: f64 = 1e9;

/// A proof looks at dozens of sizes, and at few states of each if the program is long. So one with
/// more nodes than this is not worth compiling.
const MAX_COMPILED_NODES: usize = 1000;

/// How many compiled operations take as long as an interpreted one.
const INTERPRETING_COST: f64 = 40.0;

pub(super) struct Subject {
    pub puzzle: Puzzle,
    /// What one evaluation costs, in compiled operations.
    pub operations: f64,
    code: Code,
}

enum Code {
    Native(Compiled),
    Interpreted(Typed),
}

/// Gives the heuristic's value on a state of the puzzle.
pub(super) type Evaluator<'a> = Box<dyn FnMut(&[i16]) -> i64 + 'a>;

impl Subject {
    pub fn new(program: &Program, typed: &Typed, puzzle: Puzzle) -> Result<Self> {
        let operations = typed.operations(puzzle.size);
        if typed.graph.size() <= MAX_COMPILED_NODES {
            let code = Code::Native(program.compile_for(&puzzle)?);
            return Ok(Self { puzzle, operations, code });
        }
        let typed = typed.at_size(puzzle.size);
        typed.admit(&puzzle.domain())?;
        Ok(Self {
            puzzle,
            operations: INTERPRETING_COST * operations,
            code: Code::Interpreted(typed),
        })
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        const ADMITTED: &str = "range analysis rules out overflow on the puzzle's states";
        match &self.code {
            Code::Native(compiled) => Box::new(|state| compiled.call(state).expect(ADMITTED)),
            Code::Interpreted(typed) => {
                let mut interpreter = Interpreter::new(&typed.graph, &[typed.root]);
                Box::new(move |state| {
                    let state: Vec<Value> = state.iter().map(|&token| token.into()).collect();
                    interpreter.run(&state, &[]).expect(ADMITTED);
                    interpreter.value(typed.root).as_int()
                })
            }
        }
    }

    /// Hmin and Hmax, unless the goals are too many for so slow a program.
    pub fn goal_values(&self) -> Option<Interval> {
        let goals = || self.puzzle.goals.iter();
        let is_affordable = goals().skip(1).count() as f64 * self.operations <= GOAL_WORK;
        is_affordable.then(|| Interval::around(goals().map(self.evaluator())))
    }
}

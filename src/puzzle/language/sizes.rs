//! The sizes that meet a puzzle's requirements.

use super::Rules;
use super::evaluate::Evaluator;
use crate::check::MAX_OPERATIONS;
use crate::error::{Result, refuse};
use crate::graph::{Id, Interpreter, Schedule, Value};
use crate::puzzle::{MAX_TOKENS, check_size};

impl Rules {
    /// Refuses a size that the puzzle does not have.
    pub fn check_size(&self, name: &str, size: usize) -> Result<()> {
        check_size(size)?;
        if let Some(fixed) = self.fixed_size.filter(|&fixed| fixed != size) {
            refuse!("{name} has {fixed} tokens, not {size}");
        }
        let evaluator = Evaluator::new(self, size);
        let mut formulas = evaluator.formulas(self.tests())?;
        formulas.run(&[])?;
        match self.requirements.iter().find(|&&(test, _)| formulas.integer(test) == 0) {
            Some((_, message)) => refuse!("{name} has no size {size}: {message}"),
            None => Ok(()),
        }
    }

    /// The sizes that [`check_size`](Self::check_size) accepts, in rising order.
    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        let (tests, state) = (self.tests(), vec![Value::Int(0); MAX_TOKENS]);
        let mut interpreter = Interpreter::new(&self.graph, &tests);
        self.possible_sizes().filter(move |&size| {
            interpreter.run(&state[..size], &[]).is_ok()
                && tests.iter().all(|&test| interpreter.value(test) == Value::Bool(true))
        })
    }

    /// Refuses requirements that would take too long to test on all the sizes.
    pub(super) fn admit_requirements(&self) -> Result<()> {
        let (tests, sizes) = (self.tests(), self.possible_sizes());
        let each = Schedule::new(&self.graph, &tests).operations(&self.graph, *sizes.end());
        if (each + tests.len() as f64) * sizes.count() as f64 > MAX_OPERATIONS {
            refuse!(
                "testing the requirements of {} on every size passes the limit of 10^9 operations",
                self.source.name
            );
        }
        Ok(())
    }

    fn possible_sizes(&self) -> std::ops::RangeInclusive<usize> {
        self.fixed_size.map_or(1..=MAX_TOKENS, |size| size..=size)
    }

    fn tests(&self) -> Vec<Id> {
        self.requirements.iter().map(|&(test, _)| test).collect()
    }
}

//! A program's values on the rows of a data set.

use crate::check::Typed;
use crate::error::{Result, refuse};
use crate::graph::{Interpreter, Scalar, Value};
use crate::jit::Unrounded;
use crate::learn::{Dataset, Example};
use crate::program::{Program, Rounding};

/// Most candidates are dropped after a few rows. One that lasts for this many elements has cost as
/// much to interpret as it would to compile, and is compiled for the rest.
const INTERPRETED_ELEMENTS: usize = 2000;

impl Dataset {
    /// A program's value on each vector, unrounded, for a loss of your own to compare with the labels.
    pub fn predictions(&self, program: &Program) -> Result<Vec<f64>> {
        let longest = self.longest();
        let typed = self.admit(program, longest)?;
        let checked = |(row, value): (usize, Option<f64>)| match value {
            Some(value) => Ok(value),
            None => refuse!("the program overflows on row {}", row + 1),
        };
        self.run(&typed, longest, self.examples.iter()).enumerate().map(checked).collect()
    }

    pub(super) fn longest(&self) -> usize {
        self.rows().map(|(vector, _)| vector.len()).max().unwrap_or(0)
    }

    /// Checks a program, and that it is not too slow on vectors of this length.
    pub(super) fn admit(&self, program: &Program, longest: usize) -> Result<Typed> {
        let typed = program.typed(None, self.tokens, Rounding::Raw)?;
        typed.check_operations(longest)?;
        Ok(typed)
    }

    /// The value on each of `examples`, unless the program overflows on it.
    pub(super) fn run<'a>(
        &self,
        typed: &Typed,
        longest: usize,
        examples: impl Iterator<Item = &'a Example>,
    ) -> impl Iterator<Item = Option<f64>> {
        let mut interpreter = Interpreter::new(&typed.graph, &[typed.root]);
        let (mut elements, mut compiled) = (0, None);
        let (mut tokens, mut values) = (Vec::new(), Vec::new());
        examples.map(move |Example { state, .. }| {
            elements += state.len();
            if self.tokens == Scalar::Int
                && elements > INTERPRETED_ELEMENTS
                && state.iter().all(|element| element.abs() <= i16::MAX.into())
                && let Some(native) = compiled.get_or_insert_with(|| Unrounded::new(typed, longest))
            {
                tokens.clear();
                tokens.extend(state.iter().map(|&element| element as i16));
                return Some(native.call(&tokens));
            }
            values.clear();
            values.extend(state.iter().map(|&element| Value::of(self.tokens, element)));
            interpreter.run(&values, &[]).ok()?;
            Some(interpreter.value(typed.root).as_real())
        })
    }
}

//! `neurosketch eval`.

use std::io::Write;

use clap::Args;
use neurosketch::{Error, Heuristic, Result, Value};

use crate::Outcome;
use crate::options::{OptionalPuzzle, Raw};

/// Prints a heuristic's value on one state.
#[derive(Args)]
pub struct Eval {
    /// A shipped name, a program's or a model's file, or the program's text.
    #[arg(allow_hyphen_values = true)]
    heuristic: String,
    /// The numbers, such as "5 2 4 1 3".
    #[arg(long, allow_hyphen_values = true)]
    state: String,
    #[command(flatten)]
    puzzle: OptionalPuzzle,
    #[command(flatten)]
    raw: Raw,
}

impl Eval {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let puzzle = self.puzzle.load()?;
        let heuristic = Heuristic::load_for(&self.heuristic, puzzle.as_ref())?;
        let state = numbers(&self.state)?;
        let value = heuristic.evaluate_on(&state, puzzle.as_ref(), self.raw.rounding())?;
        Ok(writeln!(out, "{value}")?)
    }
}

fn numbers(text: &str) -> Result<Vec<Value>> {
    let words = text.split(|letter: char| letter.is_whitespace() || ",;[]()".contains(letter));
    let number = |word: &str| {
        let value = match word.contains(['.', 'e', 'E']) {
            true => word.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Real),
            false => word.parse().ok().map(Value::Int),
        };
        value.ok_or_else(|| Error::Invalid(format!("`{word}` in --state is not a 64-bit number")))
    };
    words.filter(|word| !word.is_empty()).map(number).collect()
}

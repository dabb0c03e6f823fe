//! `neurosketch emit`.

use std::io::Write;

use clap::Args;
use neurosketch::{EmitOptions, Error, Language, Program, Rounding};

use crate::Outcome;
use crate::options::{OptionalPuzzle, Raw};

/// Prints a heuristic as source code with no dependencies.
#[derive(Args)]
pub struct Emit {
    /// A shipped name, a file or the program's text.
    #[arg(allow_hyphen_values = true)]
    heuristic: String,
    /// The language to write.
    #[arg(long = "lang", value_enum, default_value_t, ignore_case = true)]
    language: Language,
    #[command(flatten)]
    puzzle: OptionalPuzzle,
    #[command(flatten)]
    raw: Raw,
    /// Writes a whole IDA* program in Rust for this puzzle: a shipped name or a file.
    #[arg(long, value_name = "PUZZLE", conflicts_with_all = ["puzzle", "raw"])]
    solver: Option<String>,
    /// The one number of tokens that the solver takes. Without it, it takes any.
    #[arg(long, value_name = "N", requires = "solver")]
    size: Option<usize>,
}

impl Emit {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        if let Some(word) = &self.solver {
            if self.language != Language::Rust {
                return Err(Error::Invalid("--solver writes only Rust".to_owned()).into());
            }
            let puzzle = self.puzzle.parameters.load(word)?;
            let program = Program::load_for(&self.heuristic, Some(&puzzle))?;
            return Ok(write!(out, "{}", program.emit_solver(&puzzle, self.size)?)?);
        }
        let puzzle = self.puzzle.load()?;
        let program = Program::load_for(&self.heuristic, puzzle.as_ref())?;
        let (language, rounding) = (self.language, self.raw.rounding());
        // The bounds are on the rounded value.
        let proved = puzzle.iter().filter(|_| rounding == Rounding::Up);
        let proved = proved.flat_map(|family| program.guarantees(family, &[]).unwrap_or_default());
        let notes = proved.map(|guarantee| guarantee.to_string()).collect();
        let options = EmitOptions { language, rounding, puzzle: puzzle.as_ref(), notes };
        Ok(write!(out, "{}", program.emit_with(&options)?)?)
    }
}

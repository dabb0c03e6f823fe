//! `neurosketch emit`.

use std::io::Write;

use clap::Args;
use neurosketch::{EmitOptions, Language, Program};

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
}

impl Emit {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let puzzle = self.puzzle.load()?;
        let program = Program::load_for(&self.heuristic, puzzle.as_ref())?;
        let (language, rounding) = (self.language, self.raw.rounding());
        let options = EmitOptions { language, rounding, puzzle: puzzle.as_ref(), notes: vec![] };
        Ok(write!(out, "{}", program.emit_with(&options)?)?)
    }
}

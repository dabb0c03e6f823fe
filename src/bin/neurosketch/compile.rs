//! `neurosketch compile`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use neurosketch::Program;

use crate::Outcome;
use crate::options::OptionalPuzzle;

/// Compiles a heuristic to an object file or a shared library, with a C header.
#[derive(Args)]
pub struct Compile {
    /// A shipped name, a file or the program's text.
    #[arg(allow_hyphen_values = true)]
    heuristic: String,
    /// The .o or .so file to write. The header goes beside it, as .h.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    puzzle: OptionalPuzzle,
}

impl Compile {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let puzzle = self.puzzle.load()?;
        let program = Program::load_for(&self.heuristic, puzzle.as_ref())?;
        let header = program.compile_object(puzzle.as_ref())?.write(&self.output)?;
        Ok(writeln!(out, "{}\n{}", self.output.display(), header.display())?)
    }
}

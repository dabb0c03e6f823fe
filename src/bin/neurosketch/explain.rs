//! `neurosketch explain`.

use std::io::Write;
use std::time::{Duration, Instant};

use clap::Args;
use neurosketch::{Program, Puzzle, Result, Solver};

use crate::Outcome;
use crate::options::Parameters;

/// About how many operations one timed search may take, and for how long searches are timed.
const TIMED_OPERATIONS: f64 = 1e7;
const TIMING: Duration = Duration::from_millis(50);

/// Shows how a heuristic is compiled for a puzzle, and what an expansion costs.
#[derive(Args)]
pub struct Explain {
    /// A shipped name, a file or the program's text.
    #[arg(allow_hyphen_values = true)]
    heuristic: String,
    /// A shipped name or a file.
    #[arg(long)]
    puzzle: String,
    /// The number of tokens. A puzzle of one size needs none.
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    #[command(flatten)]
    parameters: Parameters,
    /// Also prints Cranelift's IR for the kernel that runs on any processor.
    #[arg(long)]
    ir: bool,
}

impl Explain {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let family = self.parameters.load(&self.puzzle)?;
        let program = Program::load_for(&self.heuristic, Some(&family))?;
        let puzzle = family.at_optional_size(self.size)?;
        let explanation = program.explain(&puzzle)?;
        writeln!(out, "{explanation}")?;
        let limit = (TIMED_OPERATIONS / explanation.operations.max(1.0)).ceil() as u64;
        if let Some(nanoseconds) = time(&puzzle, &program, limit)? {
            writeln!(out, "  {nanoseconds:.0} ns here, on random instances")?;
        }
        if self.ir {
            write!(out, "\nCranelift IR\n{}", explanation.ir)?;
        }
        Ok(())
    }
}

/// The mean time of an expansion, if the instances need any.
fn time(puzzle: &Puzzle, program: &Program, limit: u64) -> Result<Option<f64>> {
    let solver = Solver::new(puzzle, program)?;
    let (mut expanded, mut taken) = (0, Duration::ZERO);
    for start in puzzle.random_states(100, 0) {
        let started = Instant::now();
        expanded += solver.solve(&start, Some(limit))?.expanded;
        taken += started.elapsed();
        if taken > TIMING {
            break;
        }
    }
    Ok((expanded > 0).then(|| taken.as_nanos() as f64 / expanded as f64))
}

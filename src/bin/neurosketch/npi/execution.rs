//! What `npi run` and `npi reference` share.

use std::io::Write;

use clap::Args;
use neurosketch::npi::{Ending, RunOptions};
use neurosketch::read_input;

use crate::{Failure, Outcome};

#[derive(Args)]
pub struct Execution {
    /// Such as "123+456", "3 1 1" or "2>1 1>3"; or a file that holds it; or - for standard input.
    #[arg(allow_hyphen_values = true)]
    input: String,
    /// Prints the indented call trace before the answer.
    #[arg(long)]
    trace: bool,
    /// The step limit [default: 10^10, or for a network twice the reference program's steps + 1000]
    #[arg(long, value_name = "STEPS")]
    max_steps: Option<u64>,
}

impl Execution {
    pub fn run(
        self,
        out: &mut dyn Write,
        program: impl FnOnce(&str, RunOptions) -> neurosketch::Result<Ending>,
    ) -> Outcome {
        // A trace may have billions of lines left when its reader goes away.
        let mut trace = |depth: usize, signature: &str| {
            if let Err(cause) = writeln!(out, "{}{signature}", "  ".repeat(depth)) {
                std::process::exit(Failure::from(cause).report().into());
            }
        };
        let options = RunOptions {
            max_steps: self.max_steps,
            trace: if self.trace { Some(&mut trace) } else { None },
            network: false,
        };
        match program(&read_input(&self.input)?, options)? {
            Ok(finished) => Ok(writeln!(out, "{}", finished.answer)?),
            Err(halt) => {
                eprintln!("{halt}");
                Err(Failure::Refuted)
            }
        }
    }
}

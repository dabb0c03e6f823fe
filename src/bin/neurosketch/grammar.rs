//! `neurosketch grammar`.

use std::io::Write;

use clap::Args;
use neurosketch::Census;

use crate::Outcome;
use crate::options::OptionalPuzzle;

/// Checks a grammar, and shows its neural abstraction, its programs of each size and samples.
#[derive(Args)]
pub struct Grammar {
    /// A shipped name, such as thesis, or a file.
    grammar: String,
    /// The largest size to count.
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u8).range(1..=50))]
    max_size: u8,
    /// How many programs and sketches to show of each size.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(..=1000))]
    samples: u16,
    /// The seed for the samples.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    puzzle: OptionalPuzzle,
}

impl Grammar {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let puzzle = self.puzzle.load()?;
        let grammar = neurosketch::Grammar::load_for(&self.grammar, puzzle.as_ref())?;
        let abstraction = grammar.abstraction();
        let programs = grammar.census(puzzle.as_ref(), self.max_size.into())?;
        let sketches = abstraction.census(puzzle.as_ref(), self.max_size.into())?;
        writeln!(out, "Neural abstraction\n\n{abstraction}")?;
        self.table(out, "programs", &programs)?;
        writeln!(out)?;
        self.table(out, "sketches", &sketches)
    }

    fn table(&self, out: &mut dyn Write, noun: &str, census: &Census) -> Outcome {
        writeln!(out, "size  {noun:>15}  samples")?;
        for size in 1..=usize::from(self.max_size) {
            let count = match census.count(size) {
                exact @ ..1e15 => format!("{exact}"),
                rough => format!("{rough:.3e}"),
            };
            let samples = census.samples(size, self.samples.into(), self.seed ^ size as u64);
            let mut samples = samples.iter().map(ToString::to_string);
            let row = format!("{size:>4}  {count:>15}  {}", samples.next().unwrap_or_default());
            writeln!(out, "{}", row.trim_end())?;
            for sample in samples {
                writeln!(out, "{:23}{sample}", "")?;
            }
        }
        Ok(())
    }
}

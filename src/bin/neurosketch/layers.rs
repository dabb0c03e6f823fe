//! `neurosketch layers`.

use std::io::Write;

use clap::Args;
use neurosketch::{Error, LayerLimits, LayersEnd};

use crate::Outcome;
use crate::options::Parameters;

/// The longest list that `--json` prints. Large costs leave most distances empty.
const MAX_LISTED_DISTANCE: u64 = 10_000_000;

/// Counts the states at each distance from the goal.
#[derive(Args)]
pub struct Layers {
    /// A shipped name or a file.
    puzzle: String,
    /// The number of tokens. A puzzle of one size needs none.
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    #[command(flatten)]
    parameters: Parameters,
    /// Stops after this distance. [default: none]
    #[arg(long, value_name = "D")]
    depth: Option<u64>,
    /// Prints one list, with a count for each distance from 0.
    #[arg(long)]
    json: bool,
}

impl Layers {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let family = self.parameters.load(&self.puzzle)?;
        let puzzle = family.at_optional_size(self.size)?;
        let distance = self.depth.unwrap_or(u64::MAX);
        let layers = puzzle.layers(LayerLimits { distance, ..LayerLimits::default() });
        let last = layers.iter().last().map_or(0, |layer| layer.distance());
        if layers.end() == LayersEnd::Cut {
            let message = format!(
                "more than {} states lie this near the goal, which is all that fits in memory \
                 (the limit is 3 GiB). Use --depth {} or a smaller size",
                layers.count(),
                last.saturating_sub(1)
            );
            return Err(Error::Invalid(message).into());
        }
        if self.json {
            if last > MAX_LISTED_DISTANCE {
                let message = format!("a list up to distance {last} is too long; omit --json");
                return Err(Error::Invalid(message).into());
            }
            let mut counts = vec![0; last as usize + 1];
            layers.iter().for_each(|layer| counts[layer.distance() as usize] = layer.count());
            return Ok(writeln!(out, "{counts:?}")?);
        }
        writeln!(out, "distance  {:>10}", "states")?;
        for layer in layers.iter() {
            writeln!(out, "{:>8}  {:>10}", layer.distance(), layer.count())?;
        }
        Ok(writeln!(out, "{:>8}  {:>10}", "total", layers.count())?)
    }
}

//! `neurosketch npi train`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use neurosketch::npi::{Progress, Size, Style, Task, Trained, Training, Verdict};

use super::{print_verdict, require};
use crate::Outcome;

#[derive(Args)]
pub struct Train {
    /// addition, bubble-sort, bubble-sort-digits, topological-sort, quicksort or pancake-sort.
    task: String,
    /// Where to save the model.
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// How the programs repeat. Only a style without loops can be verified.
    #[arg(long, default_value_t, ignore_case = true)]
    style: Style,
    /// Sets the initial weights, the training inputs and the batches.
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Stops after this many steps, saves the model as it is, and exits with 1 unless it verifies.
    #[arg(long, value_name = "S")]
    steps: Option<usize>,
    /// Trains on the paper's training set alone, without feeding back verification failures.
    #[arg(long)]
    no_feedback: bool,
    /// Traces this input in place of the paper's training set. May be repeated.
    #[arg(long = "example", value_name = "INPUT", allow_hyphen_values = true)]
    examples: Vec<String>,
    #[command(flatten)]
    network: NetworkSize,
}

#[derive(Args)]
pub struct NetworkSize {
    /// Uses the paper's network, two layers of 256 units.
    #[arg(long, conflicts_with_all = ["layers", "units"])]
    paper_network: bool,
    /// The LSTM's layers.
    #[arg(long, default_value_t = Size::SMALL.layers)]
    layers: usize,
    /// The units in each layer.
    #[arg(long, default_value_t = Size::SMALL.units)]
    units: usize,
}

impl Train {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let task = Task::named(&self.task)?;
        let training = Training {
            style: self.style,
            seed: self.seed,
            size: self.network.size(),
            max_steps: self.steps.unwrap_or(Training::default().max_steps),
            feedback: !self.no_feedback,
            inputs: self.examples,
        };
        let describe = |Progress { steps, restarts, decisions, wrong }| {
            let attempt =
                if restarts > 0 { format!(" (attempt {})", restarts + 1) } else { String::new() };
            format!(
                "{steps} steps{attempt}: {} of {decisions} training decisions learnt",
                decisions - wrong
            )
        };
        let Trained { model, progress, verdict } = task.train(&training, |progress| {
            if progress.steps % 500 == 0 {
                eprintln!("{}", describe(progress));
            }
        })?;
        model.save(&self.out)?;
        writeln!(out, "saved {} after {}", self.out.display(), describe(progress))?;
        print_verdict(out, &verdict, &task)?;
        let only_had_to_fit =
            self.steps.is_none() && (self.no_feedback || matches!(verdict, Verdict::Infinite(_)));
        require(verdict.is_verified() || (only_had_to_fit && progress.wrong == 0))
    }
}

impl NetworkSize {
    pub fn size(&self) -> Size {
        if self.paper_network {
            Size::PAPER
        } else {
            Size { layers: self.layers, units: self.units }
        }
    }
}

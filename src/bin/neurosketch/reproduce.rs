//! `neurosketch reproduce`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use neurosketch::experiments::{Scale, reproduce};

use crate::Outcome;
use crate::options::{Threads, command_line, make_folder};
use crate::progress::StageBar;
use crate::table::report_table;

/// Runs the experiments of the NeuroSketcher thesis, and writes its figures as a report.
#[derive(Args)]
pub struct Reproduce {
    /// Takes a first look, with less of everything.
    #[arg(long)]
    quick: bool,
    /// The folder for report.html, and for its figures, tables and data.
    #[arg(long, value_name = "DIR", default_value = "neurosketch-reproduce")]
    out: PathBuf,
    /// How many seeds each network is trained with. [default: 5, or 2 with --quick]
    #[arg(long, value_name = "COUNT")]
    seeds: Option<u64>,
    /// How long the LSTM and feed-forward networks train. [default: 20, or 10 with --quick]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// The CPU time for one method at one size. [default: 7, or 0.5 with --quick]
    #[arg(long, value_name = "SECONDS")]
    allowance: Option<f64>,
    #[command(flatten)]
    threads: Threads,
}

impl Reproduce {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let mut scale = if self.quick { Scale::quick() } else { Scale::full() };
        scale.seeds = self.seeds.unwrap_or(scale.seeds);
        scale.allowance = self.allowance.unwrap_or(scale.allowance);
        scale.settings.baseline.epochs = self.epochs.unwrap_or(scale.settings.baseline.epochs);
        scale.check()?;
        let pool = self.threads.pool()?;
        make_folder(&self.out)?;
        let bar = StageBar::default();
        let results = pool.install(|| reproduce(&scale, &|status| bar.show(status)))?;
        drop(bar);
        let saved = results.report(&command_line()).save(&self.out);
        for (title, table) in results.tables() {
            writeln!(out, "{title}\n{}\n", report_table(&table))?;
        }
        saved?;
        Ok(writeln!(out, "The report is {}", self.out.join("report.html").display())?)
    }
}

//! `neurosketch npi tables`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use neurosketch::Error;
use neurosketch::npi::{AccuracyColumn, AccuracyTable, Experiment, Task};
use neurosketch::report::{Cell, Report, Table};

use super::train::NetworkSize;
use crate::Outcome;
use crate::options::make_folder;
use crate::table::report_table;

const ACCURACY: &str = "percent of problems solved: mean (least to most) over the seeds";

#[derive(Args)]
pub struct Tables {
    /// Only this task's tables.
    task: Option<String>,
    /// How many seeds to train with.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=1000))]
    seeds: u64,
    /// Prints each table as a line of JSON, with every seed's figures.
    #[arg(long)]
    json: bool,
    /// Also writes the tables as report.html, LaTeX and CSV into this folder.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    network: NetworkSize,
}

impl Tables {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let mut experiments = Experiment::all();
        if let Some(name) = &self.task {
            let name = Task::named(name)?.name();
            experiments.retain(|experiment| experiment.task == name);
            if experiments.is_empty() {
                return Err(Error::Invalid(format!("the paper has no table for {name}")).into());
            }
        }
        self.out.as_deref().map(make_folder).transpose()?;
        let mut report = Report::new("The accuracy of Neural Programmer-Interpreters");
        for experiment in experiments {
            eprintln!("training {} on {}", experiment.task, experiment.training_set);
            let accuracy = experiment.run(self.seeds, self.network.size())?;
            let title = format!("{}, trained on {}", accuracy.task, accuracy.training_set);
            let table = tabulate(&accuracy);
            if self.json {
                writeln!(out, "{}", serde_json::to_string(&accuracy).map_err(io::Error::from)?)?;
            } else {
                writeln!(out, "{title}\n{ACCURACY}\n{}\n", report_table(&table))?;
            }
            out.flush()?;
            report.heading(&title);
            report.table(table);
        }
        Ok(self.out.iter().try_for_each(|folder| report.save(folder))?)
    }
}

fn tabulate(accuracy: &AccuracyTable) -> Table {
    let mut columns: Vec<Vec<String>> = Vec::new();
    let labels = ["size".into()].into_iter().chain(accuracy.sizes.iter().map(usize::to_string));
    columns.push(labels.chain(["fit".into(), "verified".into()]).collect());
    for column in &accuracy.columns {
        let ours = (0..accuracy.sizes.len()).map(|row| spread(column, row));
        let fit = column.seeds.iter().filter(|seed| seed.fits).count();
        let verified = column.seeds.iter().filter(|seed| seed.verified).count();
        let counts = [fit, verified].map(|count| format!("{count}/{}", column.seeds.len()));
        columns.push([column.style.to_string()].into_iter().chain(ours).chain(counts).collect());
        if let Some(paper) = &column.paper {
            columns.push(
                ["paper".into()].into_iter().chain(paper.iter().map(f64::to_string)).collect(),
            );
        }
    }
    let row = |row: usize| {
        columns.iter().map(|cells| cells.get(row).cloned().unwrap_or_default()).collect_vec()
    };
    let mut table = Table::new(accuracy.task, ACCURACY, row(0));
    (1..columns[0].len()).for_each(|at| table.row(row(at).iter().map(Cell::number)));
    table
}

fn spread(column: &AccuracyColumn, row: usize) -> String {
    let percents =
        column.seeds.iter().map(|seed| seed.percent[row]).sorted_by(f64::total_cmp).collect_vec();
    let mean = percents.iter().sum::<f64>() / percents.len() as f64;
    match percents[..] {
        [least, .., most] if least < most => format!("{mean:.1} ({least:.0} to {most:.0})"),
        _ => format!("{mean:.1}"),
    }
}

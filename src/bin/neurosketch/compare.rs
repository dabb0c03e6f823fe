//! `neurosketch compare`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use neurosketch::experiments::{Attempt, Comparison, Entrant, pancake_sort};
use neurosketch::{Heuristic, PuzzleFamily, Result};

use crate::Outcome;
use crate::options::{Format, Parameters, command_line, make_folder};
use crate::table::report_table;
use crate::workload::{SearchOptions, Workload};

const POLICY: &str = "pancake-sort";

/// Runs heuristics on the same instances, and writes a report with tables and plots.
#[derive(Args)]
pub struct Compare {
    /// A shipped name or a file.
    puzzle: String,
    /// Each a shipped name, a program's or a model's file, or a program's text; or the policy pancake-sort.
    #[arg(required = true, value_name = "HEURISTIC")]
    heuristics: Vec<String>,
    /// The folder for report.html, and for its figures, tables and data.
    #[arg(long, value_name = "DIR", default_value = "neurosketch-compare")]
    out: PathBuf,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    parameters: Parameters,
    #[command(flatten)]
    format: Format,
}

/// A heuristic that is ready to search with, or the policy's results, which cost next to nothing.
enum Ready {
    Heuristic(Heuristic),
    Policy(Vec<Attempt>),
}

impl Compare {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let family = self.parameters.load(&self.puzzle)?;
        let workload = self.search.load(&family)?;
        // A fault in the last heuristic, or in the folder, should not cost the others' searches.
        let words = self.heuristics.iter().map(|word| word.strip_prefix(' ').unwrap_or(word));
        let ready: Vec<Ready> =
            words.clone().map(|word| prepare(word, &family, &workload)).try_collect()?;
        make_folder(&self.out)?;

        let mut entrants = Vec::new();
        for (name, ready) in words.zip(ready) {
            let (definition, attempts) = match ready {
                Ready::Policy(attempts) => (
                    "// No search: flips the largest unsorted token up, then home.".into(),
                    attempts,
                ),
                Ready::Heuristic(heuristic) => {
                    eprintln!("Solving with {name}");
                    let timed = workload.solve_timed(&heuristic)?;
                    let attempts = timed.iter().map(|(outcome, time)| Attempt::new(outcome, *time));
                    (heuristic.to_string(), attempts.collect())
                }
            };
            entrants.push(Entrant { name: name.to_owned(), definition, attempts });
        }

        let comparison = Comparison::new(&family, &workload.instances, self.search.limit, entrants)
            .with_beam(workload.beam);
        let saved = comparison.report(&command_line()).save(&self.out);
        if self.format.json {
            write!(out, "{}", comparison.json_lines())?;
        } else if self.format.csv {
            write!(out, "{}", comparison.csv())?;
        } else {
            writeln!(out, "{}\n", report_table(&comparison.table()))?;
            writeln!(out, "{} Intervals are at 95% confidence.", comparison.summary())?;
        }
        saved?;
        out.flush()?;
        eprintln!("The report is {}", self.out.join("report.html").display());
        Ok(())
    }
}

fn prepare(word: &str, family: &PuzzleFamily, workload: &Workload) -> Result<Ready> {
    if word == POLICY {
        let instances = workload.instances.iter();
        let attempts = instances.map(|one| pancake_sort(workload.puzzle_of(one), &one.state));
        return attempts.try_collect().map(Ready::Policy);
    }
    let heuristic = Heuristic::load_for(word, Some(family))?;
    workload.solvers(&heuristic)?;
    Ok(Ready::Heuristic(heuristic))
}

/// Lets a program's text start with `-`, though options may follow any number of programs. Such an
/// argument gets a leading space, which hides it from clap, and which `run` takes off again.
pub fn shield_programs(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if arguments.get(1).is_some_and(|command| command == "compare") {
        let mut follows_option = false;
        for argument in &mut arguments[2..] {
            let text = argument.to_str().unwrap_or_default();
            let is_option = text.starts_with("--");
            let is_value = std::mem::replace(&mut follows_option, is_option && !text.contains('='));
            if text.starts_with('-') && !is_option && !is_value && text != "-h" {
                *argument = format!(" {text}").into();
            }
        }
    }
    arguments
}

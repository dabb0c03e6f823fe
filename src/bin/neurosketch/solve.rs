//! `neurosketch solve`.

use std::io::{self, Write};

use clap::Args;
use itertools::Itertools;
use neurosketch::Heuristic;
use neurosketch::report::{csv, spreadsheet_text};
use serde::Serialize;

use crate::Outcome;
use crate::options::{Format, Parameters};
use crate::table::table;
use crate::workload::{SearchOptions, Workload};

/// The table shows no more of a solution than this many moves.
const MOVES_IN_TABLE: usize = 12;

/// Solves instances with a heuristic, and counts the search's work.
#[derive(Args)]
pub struct Solve {
    /// A shipped name or a file.
    puzzle: String,
    /// A shipped name, a program's or a model's file, or the program's text.
    #[arg(allow_hyphen_values = true)]
    heuristic: String,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    parameters: Parameters,
    #[command(flatten)]
    format: Format,
}

/// One instance's result. Its fields are the keys of `--json`.
#[derive(Serialize)]
struct Record<'a> {
    solved: bool,
    cost: Option<u64>,
    expanded: u64,
    generated: u64,
    moves: Option<Vec<Label<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    id: String,
    state: &'a [i16],
}

/// A move's label. In JSON it is a number if it reads as one.
struct Label<'a>(&'a str);

impl Solve {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let family = self.parameters.load(&self.puzzle)?;
        let heuristic = Heuristic::load_for(&self.heuristic, Some(&family))?;
        let workload = self.search.load(&family)?;
        let outcomes = workload.solve(&heuristic)?;
        let records = outcomes.iter().enumerate();
        let records = records.map(|(index, outcome)| Record::new(&workload, index, outcome));
        Ok(match (self.format.json, self.format.csv) {
            (true, _) => write_json(records, out),
            (_, true) => write_csv(records, out),
            _ => write_table(&records.collect_vec(), out),
        }?)
    }
}

impl<'a> Record<'a> {
    fn new(workload: &'a Workload, index: usize, outcome: &neurosketch::Outcome) -> Self {
        let instance = &workload.instances[index];
        let puzzle = workload.puzzle_of(instance);
        let solution = outcome.solution.as_ref().ok();
        Self {
            solved: solution.is_some(),
            cost: solution.map(|solution| solution.cost),
            expanded: outcome.expanded,
            generated: outcome.generated,
            moves: solution.map(|solution| puzzle.labels(&solution.moves).map(Label).collect()),
            reason: outcome.solution.as_ref().err().map(ToString::to_string),
            id: instance.name(index),
            state: &instance.state,
        }
    }

    fn labels(&self) -> impl Iterator<Item = &str> {
        self.moves.iter().flatten().map(|label| label.0)
    }
}

impl Serialize for Label<'_> {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match self.0.parse::<i64>() {
            Ok(number) if !self.0.starts_with(['+', '0']) || self.0 == "0" => {
                number.serialize(output)
            }
            _ => self.0.serialize(output),
        }
    }
}

fn write_json<'a>(
    records: impl Iterator<Item = Record<'a>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    for record in records {
        writeln!(out, "{}", serde_json::to_string(&record)?)?;
    }
    Ok(())
}

fn write_csv<'a>(records: impl Iterator<Item = Record<'a>>, out: &mut dyn Write) -> io::Result<()> {
    let header = "id size solved cost expanded generated reason moves state";
    let row = |record: Record| {
        vec![
            spreadsheet_text(&record.id),
            record.state.len().to_string(),
            record.solved.to_string(),
            record.cost.iter().join(""),
            record.expanded.to_string(),
            record.generated.to_string(),
            record.reason.iter().join(""),
            spreadsheet_text(&record.labels().join(" ")),
            format!("{:?}", record.state),
        ]
    };
    let rows = [header.split(' ').map(String::from).collect()].into_iter().chain(records.map(row));
    out.write_all(csv(rows).as_bytes())
}

fn write_table(records: &[Record], out: &mut dyn Write) -> io::Result<()> {
    let row = |record: &Record| {
        let rest = record.labels().nth(MOVES_IN_TABLE).map(|_| "...");
        let moves = record.labels().take(MOVES_IN_TABLE).chain(rest).join(" ");
        [
            record.id.clone(),
            record.state.len().to_string(),
            record.cost.map_or("-".to_owned(), |cost| cost.to_string()),
            record.expanded.to_string(),
            record.generated.to_string(),
            record.reason.as_ref().map_or(moves, |reason| format!("unsolved: {reason}")),
        ]
    };
    let header = ["instance", "size", "cost", "expanded", "generated", "moves"];
    writeln!(out, "{}", table(header, records.iter().map(row)))?;
    let costs = records.iter().filter_map(|record| record.cost).collect_vec();
    write!(out, "\nSolved {} of {}.", costs.len(), records.len())?;
    let totals = [
        ("Cost", costs.iter().sum::<u64>(), costs.len()),
        ("Expanded", records.iter().map(|record| record.expanded).sum(), records.len()),
        ("Generated", records.iter().map(|record| record.generated).sum(), records.len()),
    ];
    for (name, total, count) in totals.into_iter().filter(|&(.., count)| count > 0) {
        write!(out, " {name} {total} (mean {:.1}).", total as f64 / count as f64)?;
    }
    writeln!(out)
}

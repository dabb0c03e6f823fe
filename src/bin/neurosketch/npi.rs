//! `neurosketch npi`: recursive Neural Programmer-Interpreters.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use comfy_table::{Table, presets};
use itertools::Itertools;
use neurosketch::npi::{
    AccuracyColumn, AccuracyTable, Ending, Experiment, Model, Progress, RunOptions, Size, Style,
    Task, Trained, Training, Verdict,
};
use neurosketch::report::{self, Cell, Report};
use neurosketch::{Error, read_input};

use crate::options::make_folder;
use crate::{Failure, Outcome};

const ACCURACY: &str = "percent of problems solved: mean (least to most) over the seeds";

/// Trains a neural program on short inputs, verifies it for all inputs, and compiles it to Rust.
#[derive(Args)]
pub struct Npi {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Trains a model on execution traces, until it verifies.
    Train(Train),
    /// Runs a model on an input.
    Run {
        /// A file that `npi train` wrote.
        model: PathBuf,
        #[command(flatten)]
        execution: Execution,
        /// Call the network at every step, even if the model is verified.
        #[arg(long)]
        network: bool,
    },
    /// Checks a model's network on every observation sequence that can occur within a call.
    Verify {
        /// A file that `npi train` wrote.
        model: PathBuf,
    },
    /// Prints a verified model's finite controller as a standalone Rust program.
    Emit {
        /// A file that `npi train` wrote.
        model: PathBuf,
    },
    /// Runs a task's reference program, whose traces models learn from.
    Reference {
        /// A name from `npi tasks`.
        task: String,
        #[command(flatten)]
        execution: Execution,
        /// recursive, partial or iterative.
        #[arg(long, default_value_t)]
        style: Style,
    },
    /// Lists the tasks, their domains and the sizes of their verification sets.
    Tasks,
    /// Regenerates the accuracy tables of Cai, Shin and Song (2017).
    Tables(Tables),
}

#[derive(Args)]
struct Train {
    /// addition, bubble-sort, bubble-sort-digits, topological-sort, quicksort or pancake-sort.
    task: String,
    /// Where to save the model.
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// recursive, partial or iterative. Only a style without loops can be verified.
    #[arg(long, default_value_t)]
    style: Style,
    /// Sets the initial weights, the training inputs and the batches.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Stop after this many steps, save the model as it is, and exit with 1 unless it verifies.
    #[arg(long)]
    steps: Option<usize>,
    /// Train on the paper's training set alone, without feeding back verification failures.
    #[arg(long)]
    no_feedback: bool,
    /// Trace this input in place of the paper's training set. May be repeated.
    #[arg(long = "example", value_name = "INPUT", allow_hyphen_values = true)]
    examples: Vec<String>,
    #[command(flatten)]
    network: NetworkSize,
}

#[derive(Args)]
struct NetworkSize {
    /// Use the paper's network, two layers of 256 units.
    #[arg(long, conflicts_with_all = ["layers", "units"])]
    paper_network: bool,
    /// The LSTM's layers.
    #[arg(long, default_value_t = Size::SMALL.layers)]
    layers: usize,
    /// The units in each layer.
    #[arg(long, default_value_t = Size::SMALL.units)]
    units: usize,
}

#[derive(Args)]
struct Execution {
    /// Such as "123+456", "3 1 1" or "2>1 1>3"; or a file that holds it; or - for standard input.
    #[arg(allow_hyphen_values = true)]
    input: String,
    /// Print the indented call trace before the answer.
    #[arg(long)]
    trace: bool,
    /// The step limit [default: 10^10, or for a network twice the reference program's steps + 1000]
    #[arg(long, value_name = "STEPS")]
    max_steps: Option<u64>,
}

#[derive(Args)]
struct Tables {
    /// Only this task's tables.
    task: Option<String>,
    /// How many seeds to train with.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=1000))]
    seeds: u64,
    /// Print each table as a line of JSON, with every seed's figures.
    #[arg(long)]
    json: bool,
    /// Also write the tables as report.html, LaTeX and CSV into this folder.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    network: NetworkSize,
}

impl Npi {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        match self.command {
            Command::Train(train) => train.run(out),
            Command::Run { model, execution, network } => {
                let model = Model::load(model)?;
                if model.controller_states().is_none() {
                    eprintln!("warning: the model is not verified, so its answer may be wrong");
                }
                execution
                    .run(out, |input, options| model.run(input, RunOptions { network, ..options }))
            }
            Command::Verify { model } => {
                let mut model = Model::load(model)?;
                let verdict = model.verify()?;
                print_verdict(out, &verdict, model.task())?;
                require(verdict.is_verified())
            }
            Command::Emit { model } => {
                let mut model = Model::load(model)?;
                if model.controller_states().is_none() {
                    let verdict = model.verify()?;
                    if !verdict.is_verified() {
                        eprintln!(
                            "only a verified model can be emitted, and this one is not\n{verdict}"
                        );
                        return Err(Failure::Refuted);
                    }
                }
                Ok(write!(out, "{}", model.emit()?)?)
            }
            Command::Reference { task, execution, style } => {
                let task = Task::named(&task)?;
                execution.run(out, |input, options| task.run(style, input, options))
            }
            Command::Tasks => print_tasks(out),
            Command::Tables(tables) => tables.run(out),
        }
    }
}

impl Train {
    fn run(self, out: &mut dyn Write) -> Outcome {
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
    fn size(&self) -> Size {
        if self.paper_network {
            Size::PAPER
        } else {
            Size { layers: self.layers, units: self.units }
        }
    }
}

impl Execution {
    fn run(
        self,
        out: &mut dyn Write,
        program: impl FnOnce(&str, RunOptions) -> neurosketch::Result<Ending>,
    ) -> Outcome {
        let mut written = Ok(());
        let mut trace = |depth: usize, signature: &str| {
            if written.is_ok() {
                written = writeln!(out, "{}{signature}", "  ".repeat(depth));
            }
        };
        let options = RunOptions {
            max_steps: self.max_steps,
            trace: if self.trace { Some(&mut trace) } else { None },
            network: false,
        };
        let ending = program(&read_input(&self.input)?, options)?;
        written?;
        match ending {
            Ok(finished) => Ok(writeln!(out, "{}", finished.answer)?),
            Err(halt) => {
                eprintln!("{halt}");
                Err(Failure::Refuted)
            }
        }
    }
}

impl Tables {
    fn run(self, out: &mut dyn Write) -> Outcome {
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
            let table = experiment.run(self.seeds, self.network.size())?;
            if self.json {
                writeln!(out, "{}", serde_json::to_string(&table).map_err(io::Error::from)?)?;
            } else {
                print_accuracy(out, &table)?;
            }
            out.flush()?;
            report_accuracy(&mut report, &table);
        }
        Ok(self.out.iter().try_for_each(|folder| report.save(folder))?)
    }
}

fn require(success: bool) -> Outcome {
    if success { Ok(()) } else { Err(Failure::Refuted) }
}

fn print_verdict(out: &mut dyn Write, verdict: &Verdict, task: &Task) -> io::Result<()> {
    writeln!(out, "{verdict}")?;
    if verdict.is_verified() {
        writeln!(out, "so it agrees with the reference program on {}", task.domain())?;
    }
    Ok(())
}

fn new_table(header: Vec<String>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(header);
    table
}

fn print_tasks(out: &mut dyn Write) -> Outcome {
    let mut table =
        new_table(["task", "domain", "sequences", "decisions"].map(String::from).into());
    for task in Task::shipped() {
        let size = task.verification_set_size(Style::Recursive)?.expect("recursion leaves no loop");
        let counts = [size.sequences, size.decisions].map(|count| count.to_string());
        table.add_row([task.name(), task.domain(), &counts[0], &counts[1]]);
    }
    Ok(writeln!(out, "{table}")?)
}

/// The header, and then the rows.
fn accuracy_rows(accuracy: &AccuracyTable) -> Vec<Vec<String>> {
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
    (0..columns[0].len()).map(row).collect()
}

fn report_accuracy(report: &mut Report, accuracy: &AccuracyTable) {
    let rows = accuracy_rows(accuracy);
    let mut table = report::Table::new(accuracy.task, ACCURACY, &rows[0]);
    rows[1..].iter().for_each(|row| table.row(row.iter().map(Cell::number)));
    report.heading(&format!("{}, trained on {}", accuracy.task, accuracy.training_set));
    report.table(table);
}

fn print_accuracy(out: &mut dyn Write, accuracy: &AccuracyTable) -> io::Result<()> {
    let mut rows = accuracy_rows(accuracy);
    let mut table = new_table(rows.remove(0));
    table.add_rows(rows);
    writeln!(out, "{}, trained on {}", accuracy.task, accuracy.training_set)?;
    writeln!(out, "{ACCURACY}\n{table}\n")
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

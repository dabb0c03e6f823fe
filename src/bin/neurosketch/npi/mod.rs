//! `neurosketch npi`: recursive Neural Programmer-Interpreters.

mod execution;
mod tables;
mod train;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use neurosketch::npi::{Model, RunOptions, Style, Task, Verdict};
use neurosketch::report::{Cell, Table};

use crate::table::report_table;
use crate::{Failure, Outcome};
use execution::Execution;
use tables::Tables;
use train::Train;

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
        /// Calls the network at every step, even if the model is verified.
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
        /// How its programs repeat.
        #[arg(long, default_value_t, ignore_case = true)]
        style: Style,
    },
    /// Lists the tasks, their domains and the sizes of their verification sets.
    Tasks,
    /// Regenerates the accuracy tables of Cai, Shin and Song (2017).
    Tables(Tables),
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

fn print_tasks(out: &mut dyn Write) -> Outcome {
    let mut table = Table::new("tasks", "", ["task", "domain", "sequences", "decisions"]);
    for task in Task::shipped() {
        let size = task.verification_set_size(Style::Recursive)?.expect("recursion leaves no loop");
        let words = [task.name(), task.domain()].map(Cell::text);
        table.row(words.into_iter().chain([size.sequences, size.decisions].map(Cell::number)));
    }
    Ok(writeln!(out, "{}", report_table(&table))?)
}

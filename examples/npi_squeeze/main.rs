//! Adds a task to the Neural Programmer-Interpreter: squeeze each run of equal characters to one.
//! Trains on one short text, verifies for all, and prints the controller as Rust.
//!
//! `scripts/cargo-torch run --release --example npi_squeeze > squeeze.rs`

mod environment;
mod task;

use std::error::Error;
use std::process::ExitCode;

use neurosketch::npi::{RunOptions, Task, Training};

fn squeeze() -> Result<(), Box<dyn Error>> {
    let task = Task::new(task::definition())?;
    let trained = task.train(&Training::default(), |_| ())?;
    eprintln!("{}", trained.verdict);
    eprintln!("{}", trained.model.run("Mississippi", RunOptions::default())??.answer);
    print!("{}", trained.model.emit()?);
    Ok(())
}

fn main() -> ExitCode {
    match squeeze() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

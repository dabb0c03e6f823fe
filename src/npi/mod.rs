//! Recursive Neural Programmer-Interpreters (Cai, Shin and Song, 2017): train on short inputs, verify
//! for all inputs, then run or print the finite controller that the network is.
//!
//! ```no_run
//! use neurosketch::npi::{RunOptions, Task, Training};
//!
//! let trained = Task::named("addition")?.train(&Training::default(), |_| ())?;
//! assert!(trained.verdict.is_verified());
//! let finished = trained.model.run("123+456", RunOptions::default())??;
//! assert_eq!(finished.answer, "579");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Training, verifying and running a network need the `torch` feature. Reference programs,
//! verification sets, and running or printing a verified model do not. A [`Definition`] adds a task.

mod accuracy;
mod controller;
mod curriculum;
mod definition;
mod emit;
#[rustfmt::skip]
mod environments;
mod interpreter;
mod model;
pub mod program;
mod run;
mod sequences;
mod task;
mod tasks;
mod train;
mod verification_set;
mod verify;
mod vocabulary;

pub use accuracy::{AccuracyColumn, AccuracyTable, Experiment, SeedAccuracy};
pub use definition::{Definition, Random, Values};
pub use environments::interface::Environment;
pub use interpreter::Halt;
pub use model::Model;
pub use program::Style;
pub use run::{Ending, Finished, RunOptions, Tracer};
pub use task::Task;
pub use tasks::pancake_flips;
pub use train::{Progress, Trained, Training};
pub use verification_set::SetSize;
pub use verify::{Mismatch, Verdict};

pub use crate::neural::npi::Size;
pub use crate::neural::{Array, Weights};

//! Recursive Neural Programmer-Interpreters (Cai, Shin and Song, 2017): train on short inputs, verify
//! for all inputs, then run or print the finite controller that the network is.
//!
//! ```
//! use neurosketch::npi::{RunOptions, Style, Task, Training};
//!
//! let task = Task::named("quicksort")?;
//! assert_eq!(task.run(Style::Recursive, "3 1 2", RunOptions::default())??.answer, "1 2 3");
//!
//! # #[cfg(feature = "torch")] {
//! let trained = task.train(&Training::default(), |_| ())?;
//! assert!(trained.verdict.is_verified());
//! assert_eq!(trained.model.run("3 1 2", RunOptions::default())??.answer, "1 2 3");
//! assert!(trained.model.emit()?.contains("pub fn run"));
//! # }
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

#[doc(hidden)]
pub use accuracy::{AccuracyColumn, AccuracyTable, Experiment, SeedAccuracy};
pub use definition::{Definition, Random, Values};
pub use environments::interface::Environment;
pub use interpreter::Halt;
pub use model::Model;
pub use program::Style;
pub use run::{Ending, Finished, RunOptions, Tracer};
pub use task::Task;
#[doc(hidden)]
pub use tasks::pancake_flips;
pub use train::{Progress, Trained, Training};
pub use verification_set::SetSize;
pub use verify::{Mismatch, Verdict};

pub use crate::neural::npi::Size;
#[doc(hidden)]
pub use crate::neural::{Array, Weights};

//! Finds short, readable heuristics for permutation puzzles and compiles them to native code.
//!
//! A [`Program`] is parsed, and then interpreted, compiled, searched with or written out as source:
//!
//! ```
//! use neurosketch::{Language, Program, PuzzleFamily, Solver};
//!
//! let program = Program::parse("count(abs(var1 - var2) > 1, state, shift(state, -1, len + 1))")?;
//! assert_eq!(program.compile(5)?.call(&[5, 2, 4, 1, 3])?, 5);
//!
//! let pancake = PuzzleFamily::load("pancake")?.at_size(5)?;
//! let outcome = Solver::new(&pancake, &program)?.solve(&[5, 2, 4, 1, 3], None)?;
//! assert_eq!(outcome.solution.map(|solution| solution.cost), Ok(5));
//!
//! println!("{}", program.emit(Language::Rust)?);
//! # Ok::<(), neurosketch::Error>(())
//! ```
//!
//! | to | start at |
//! |---|---|
//! | parse, run, compile or emit a heuristic | [`Program`], or [`builder`] to write one in Rust |
//! | define a puzzle, and solve instances | [`PuzzleFamily`], [`Solver`] |
//! | find a heuristic | [`synthesize`], or [`Run`] with checkpoints |
//! | bound how far from optimal it can lead | [`prove`] |
//! | learn a program from labelled vectors | [`fit()`], or [`fit_with`] under a loss of your own |
//! | train a Neural Programmer-Interpreter | [`npi`] |
//!
//! Only what these pages show is the API. The crate's own binary, tests and benchmarks use a few
//! more items, which may change in any release.

mod baselines;
pub mod builder;
mod check;
mod emit;
mod enumerate;
mod error;
#[doc(hidden)]
pub mod experiments;
mod fields;
mod files;
mod fit;
mod grammar;
mod graph;
mod heuristic;
mod instances;
mod jit;
mod learn;
mod neural;
pub mod npi;
mod plan;
mod processor;
mod program;
pub mod prove;
mod puzzle;
#[doc(hidden)]
pub mod report;
mod run;
mod search;
mod shipped;
mod sketch;
mod source;
mod syntax;
mod synth;

pub use baselines::{Model, train};
pub use emit::{EmitOptions, Language};
pub use error::{Error, Result};
pub use fit::{Fit, FitSettings, fit, fit_with};
pub use grammar::Grammar;
pub use graph::Value;
pub use heuristic::Heuristic;
pub use instances::Instance;
pub use jit::{Compiled, Object};
pub use learn::Dataset;
pub use program::{Program, Rounding};
pub use puzzle::{Layer, LayerLimits, Layers, LayersEnd, Puzzle, PuzzleFamily};
pub use search::{Beam, Outcome, Solution, Solver, Unsolved};
pub use source::{Diagnostics, Fault, Span};
pub use synth::{Loss, Run, Settings, Synthesis, synthesize};

/// The parts of [`Settings`] and [`FitSettings`].
///
/// ```
/// use neurosketch::settings::{HoleModel, Rung};
///
/// let mut settings = neurosketch::Settings::thesis();
/// settings.hole_model = HoleModel::Tables;
/// settings.rungs = vec![Rung { size: 8, instances: 20, limit: 1000 }];
/// ```
pub mod settings {
    pub use crate::baselines::{BaselineSettings, Encoding, Method};
    pub use crate::enumerate::BaseSynthesizer;
    pub use crate::fit::Metric;
    pub use crate::learn::{HoleModel, Sampling, TrainingSize};
    pub use crate::synth::{Objective, Refinement, Rung, SketchChoice};
}

/// What [`synthesize`], [`fit()`] and [`train`] report. Their examples show how to read it.
pub mod results {
    pub use crate::baselines::Training;
    pub use crate::fit::FittedProgram;
    pub use crate::run::{Status, Stop};
    pub use crate::synth::{FoundHeuristic, FoundSketch, FrontPoint, KnownHeuristic, Score};
}

// For the binary, the tests and the benchmarks.
#[doc(hidden)]
pub use {
    files::read_input,
    fit::fit_watched,
    grammar::Census,
    puzzle::Drawing,
    run::Shard,
    search::{Explanation, FastPath, Progress},
    synth::{SettingsFile, Shards, Slurm, synthesize_watched},
};

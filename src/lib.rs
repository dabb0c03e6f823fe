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
//! [`synthesize`] finds such programs, and [`prove`] bounds how far from optimal they can lead.

mod baselines;
pub mod builder;
mod check;
mod emit;
mod enumerate;
mod error;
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
pub mod report;
mod run;
mod search;
mod shipped;
mod sketch;
mod source;
mod syntax;
mod synth;

pub use baselines::{BaselineSettings, Encoding, Method, Model, Training, train, train_watched};
pub use emit::{EmitOptions, Language};
pub use enumerate::BaseSynthesizer;
pub use error::{Error, Result};
#[doc(hidden)]
pub use files::read_input;
pub use fit::{Fit, FitSettings, FittedProgram, Metric, fit, fit_watched, fit_with};
pub use grammar::{Census, Grammar};
pub use graph::Value;
pub use heuristic::Heuristic;
pub use instances::Instance;
pub use jit::{Compiled, Object};
pub use learn::{
    Dataset, HoleModel, RankSettings, RankedSketch, Ranking, Sampling, Skip, TrainedSketch,
    TrainingSize,
};
pub use program::{Program, Rounding};
pub use puzzle::{Drawing, Layer, LayerLimits, Layers, LayersEnd, Puzzle, PuzzleFamily};
pub use run::{Shard, Status, Stop};
pub use search::{Beam, Explanation, FastPath, Outcome, Progress, Solution, Solver, Unsolved};
pub use source::{Diagnostics, Fault, Span};
pub use synth::{
    FoundHeuristic, FoundSketch, FrontPoint, KnownHeuristic, Loss, Objective, Refinement, Run,
    Rung, Score, Settings, SettingsFile, Shards, SketchChoice, Slurm, Synthesis, synthesize,
    synthesize_watched,
};

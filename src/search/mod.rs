//! Searching a puzzle with a compiled heuristic.
//!
//! `kernel` picks the fastest way to score a node's children that the heuristic's plan allows, a
//! walker in `walk` keeps the nodes in the form that this way needs, and `ida` or `beam`
//! drives any walker.

mod beam;
mod children;
mod explain;
mod guards;
mod ida;
mod kernel;
mod outcome;
mod race;
mod solver;
mod steps;
mod walk;
mod words;

pub use beam::Beam;
pub(crate) use children::{Evaluator, round_estimate};
pub use explain::Explanation;
pub use kernel::FastPath;
pub(crate) use kernel::{Kernel, Searcher};
pub use outcome::{Outcome, Progress, Solution, Unsolved};
pub(crate) use race::{Race, RaceLayout, RaceRules};
pub use solver::Solver;

//! Experiments: heuristics side by side on the same instances.

mod attempt;
mod compare;
mod plots;
mod policy;
mod statistics;

pub use attempt::{Attempt, Stopwatch};
pub use compare::{Comparison, Entrant};
pub use policy::pancake_sort;

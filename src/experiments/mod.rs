//! Experiments: heuristics side by side on the same instances, and those of the thesis.

mod attempt;
mod compare;
mod plots;
mod policy;
mod reproduce;
mod statistics;

pub use attempt::{Attempt, Stopwatch};
pub use compare::{Comparison, Entrant};
pub use policy::pancake_sort;
pub use reproduce::{Reproduction, Scale, reproduce};

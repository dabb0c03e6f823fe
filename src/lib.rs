//! Finds short, readable heuristics for permutation puzzles and compiles them to native code.

mod error;
mod files;

pub use error::{Error, Result};

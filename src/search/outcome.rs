//! What a search reports.

use std::fmt;

/// The result of searching from one start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The path to a goal, or why there is none.
    pub solution: Result<Solution, Unsolved>,
    /// The nodes whose children were looked at, over all iterations.
    pub expanded: u64,
    /// The children whose f the plain algorithm would look at, over all iterations.
    pub generated: u64,
}

/// A path to a goal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The sum of the moves' costs.
    pub cost: u64,
    /// Each move's place in the puzzle's list of moves, from 0.
    pub moves: Vec<usize>,
}

/// Why a search ended without a solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unsolved {
    /// It needed more expansions than the limit.
    Limit,
    /// No goal can be reached.
    Unsolvable,
    /// IDA*'s path outgrew 1 GiB, or a beam filled its history and got no closer.
    Memory,
    /// A beam had no new children. A wider one may have.
    DeadEnd,
}

impl fmt::Display for Unsolved {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Limit => "limit",
            Self::Unsolvable => "unsolvable",
            Self::Memory => "memory",
            Self::DeadEnd => "dead end",
        })
    }
}

/// Where a running search stands.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The bound on f in this iteration, or the least f in a beam's layer.
    pub bound: i64,
    /// The expansions so far.
    pub expanded: u64,
}

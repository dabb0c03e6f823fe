//! What the prover answers.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The answer on one statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It holds at all the sizes in question.
    Proved,
    /// It fails in a state that the proof gives.
    Refuted,
    /// Neither could be shown.
    Unknown,
}

/// What is known of a heuristic h on a puzzle. Hmax and Hmin are its greatest and least values at
/// the goals of one size.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proof {
    /// The size that all this holds for. Without one, it holds for every size up to the limit of
    /// 4,096 tokens.
    pub size: Option<usize>,
    /// A proved F with h(s) - Hmax <= F * optimal(s) in every solvable state s.
    pub factor: Option<f64>,
    /// A proved bound on Hmax - Hmin.
    pub spread: Option<u64>,
    /// Whether h <= optimal.
    pub admissible: Verdict,
    /// Whether no move lowers h by more than its cost.
    pub consistent: Verdict,
    /// The answer on the claim, if there was one.
    pub claim: Option<Verdict>,
    /// A state that refutes the claim, or admissibility if there was none. No state of its size that
    /// does so is nearer to a goal.
    pub counterexample: Option<Counterexample>,
    /// If that statement is undecided: it holds in every solvable state of the sizes up to this.
    pub checked_up_to: Option<usize>,
    /// A proved bound on how far a move lowers h, for each unit of its cost.
    pub largest_drop: Option<f64>,
    /// The steepest move that was found.
    pub steepest: Option<Transition>,
    /// Whether `steepest` attains `largest_drop`.
    pub is_drop_exact: bool,
    /// The reasoning, a step at a time.
    pub argument: Vec<String>,
}

/// A solvable state in which a statement fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Counterexample {
    /// Its tokens.
    pub state: Vec<i16>,
    /// The heuristic's value.
    pub h: i64,
    /// The cost of its cheapest solution.
    pub optimal: u64,
}

/// A move from a state, and what it does to h.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Transition {
    /// The state before the move.
    pub state: Vec<i16>,
    /// The move's label.
    #[serde(rename = "move")]
    pub step: String,
    /// The move's cost.
    pub cost: u32,
    /// h before the move.
    pub before: i64,
    /// h after it.
    pub after: i64,
}

/// A proved bound on the cost of IDA*'s solutions: max(1, `factor`) * optimal + `spread`.
/// It prints as one line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guarantee {
    /// The puzzle's name, with any parameters that were set.
    pub puzzle: String,
    /// The sizes that it holds for. Without any, it holds for every size up to the limit of 4,096.
    pub sizes: Option<Vec<usize>>,
    /// As in [`Proof`].
    pub factor: f64,
    /// As in [`Proof`].
    pub spread: Option<u64>,
    /// Whether h <= optimal is proved.
    pub admissible: bool,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Proved => "proved",
            Self::Refuted => "refuted",
            Self::Unknown => "unknown",
        })
    }
}

impl fmt::Display for Guarantee {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { puzzle, factor, .. } = self;
        let sizes = match self.sizes.as_deref() {
            None => "every size up to 4,096".to_owned(),
            Some([size]) => format!("size {size}"),
            Some(sizes) => format!("sizes {}", sizes.iter().join(", ")),
        };
        // A heuristic that is below 0 at the goals can be admissible, and still lead IDA* astray.
        let admissible = if self.admissible && *factor <= 1.0 { "admissible, and " } else { "" };
        let cost = cost_bound(*factor, self.spread);
        write!(
            formatter,
            "Proved for {puzzle} at {sizes}: {admissible}h - Hmax <= {factor} * optimal, where Hmax \
             is the greatest h at a goal. IDA*'s solutions {cost}."
        )
    }
}

/// What a factor and a spread say of IDA*'s solutions, to follow those words.
pub(super) fn cost_bound(factor: f64, spread: Option<u64>) -> String {
    let multiple = if factor <= 1.0 { String::new() } else { format!("{factor} * ") };
    match spread {
        Some(0) if factor <= 1.0 => "are optimal".to_owned(),
        Some(0) => format!("cost at most {multiple}optimal"),
        Some(spread) => format!("cost at most {multiple}optimal + {spread}"),
        None => format!("cost at most {multiple}optimal + Hmax - Hmin"),
    }
}

//! Enumeration: the distinct programs of a grammar, smallest first.
//!
//! Two programs are the same if they agree at every probe point (observational equivalence).
//! Nothing here knows what a program is scored by, and no result depends on the number of threads.
//!
//! ```text
//! let mut bank = BottomUp::new(&grammar, &environment, nonterminal, &probes)?;
//! while let Some(stage) = bank.next_size(max_size) {
//!     while let Some(batch) = bank.next_batch() {
//!         let kept = bank.fold(&batch, Vec::new, |kept, handle, outputs| …);
//!     }
//! }
//! ```

mod bank;
mod bottom_up;
mod examples;
mod lanes;
mod probes;
mod reals;
mod seen;
mod semantics;
mod sieve;
mod sketches;
#[cfg(test)]
mod tests;
mod top_down;

pub(crate) use bottom_up::BottomUp;
pub(crate) use probes::Probes;
pub(crate) use seen::{Seen, key};
pub(crate) use sieve::Sieve;
#[cfg(test)]
pub(crate) use sketches::{sketches, sketches_by};
pub(crate) use top_down::TopDown;

use crate::check::Environment;
use crate::error::Result;
use crate::grammar::{Grammar, Symbol};
use crate::graph::Value;
use crate::run::Alarm;
use crate::syntax::Expr;

/// The order in which a grammar's programs are enumerated.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum BaseSynthesizer {
    /// Builds each size from the distinct programs of smaller sizes.
    #[default]
    BottomUp,
    /// Expands the leftmost nonterminal. It finds as much, far more slowly.
    TopDown,
}

/// A base synthesizer.
pub(crate) trait Enumerator: Sized + Sync {
    /// Enumerates the programs of the nonterminal `start`, in the scope that `probes` are for.
    fn new(
        grammar: &Grammar,
        environment: &Environment,
        start: Symbol,
        probes: &Probes,
    ) -> Result<Self>;

    /// Moves on to the next size that may have new programs, and says how much work it holds.
    /// There is none past `max_size`, nor once every distinct program has been seen.
    fn next_size(&mut self, max_size: usize) -> Option<Stage>;

    /// Some more of the new programs of this size, in order, until there are no more. A batch is a
    /// bounded amount of work, and may be empty.
    fn next_batch(&mut self) -> Option<Vec<Handle>>;

    /// How many programs and subprograms it has tried without a kernel, which is the slow way.
    fn interpreted(&self) -> u64;

    /// Ends the enumeration at `alarm`, or once it has interpreted `most`. Between two batches of
    /// whole programs there may be any number of subprograms to build, so a caller cannot see to that.
    fn limit(&mut self, _alarm: Alarm, _most: u64) {}

    /// Lets it leave out the programs of the size in hand that `sieve` gives to other shards. No
    /// larger size may follow.
    fn sift(&mut self, _sieve: Sieve) {}

    /// Shows `step` each program's outputs, in parallel. `handles` is cut into runs of a fixed
    /// length, and the result has one state for each run, in order.
    fn fold<State: Send>(
        &self,
        handles: &[Handle],
        start: impl Fn() -> State + Sync,
        step: impl Fn(&mut State, Handle, Outputs) + Sync,
    ) -> Vec<State>;

    /// The program, with the user's operators written out.
    fn expression(&self, handle: Handle) -> Expr;
}

/// One size of an enumeration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stage {
    pub size: usize,
    /// How many programs will be tried, equivalent ones included.
    pub combinations: u64,
}

/// Names a program to the enumerator that made it. Smaller programs sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Handle {
    size: u32,
    class: u32,
    /// Its place in the enumerator's order.
    ordinal: u64,
}

impl Handle {
    fn new(class: usize, size: usize, ordinal: u64) -> Self {
        Self { size: size as u32, class: class as u32, ordinal }
    }

    fn class(self) -> usize {
        self.class as usize
    }

    /// The program's size in its grammar.
    pub fn size(self) -> usize {
        self.size as usize
    }
}

/// A program's value at each probe point. One that leaves 64 bits at any point is never shown.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Outputs<'a> {
    /// Integers that all lie strictly between -2^30 and 2^30, or truth values as 0 and 1.
    Narrow(&'a [i32]),
    /// Real numbers, each as the two halves of its bits.
    Real(&'a [i32]),
    /// Anything else. Vectors follow one another.
    Wide(&'a [Value]),
}

impl Outputs<'_> {
    pub fn to_values(self) -> Vec<Value> {
        match self {
            Self::Narrow(column) => column.iter().map(|&value| Value::Int(value.into())).collect(),
            Self::Real(column) => reals::read(column).map(Value::Real).collect(),
            Self::Wide(values) => values.to_vec(),
        }
    }

    /// Replaces the contents of `numbers` with the values.
    #[inline]
    pub fn write_reals(self, numbers: &mut Vec<f64>) {
        numbers.clear();
        match self {
            Self::Narrow(column) => numbers.extend(column.iter().map(|&value| f64::from(value))),
            Self::Real(column) => numbers.extend(reals::read(column)),
            Self::Wide(values) => numbers.extend(values.iter().map(|value| value.as_real())),
        }
    }
}

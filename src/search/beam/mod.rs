//! Beam search, over the same walkers as IDA*.
//!
//! Each layer holds the best new children of the one before: those of least cost plus heuristic,
//! with ties in the order of their parents and then of their moves. Children are ranked by value
//! alone, so only about as many are made as the layer has room for.

mod history;
mod layers;
mod shortlist;

use serde::{Deserialize, Serialize};

pub(super) use layers::{Layers, search};

use crate::error::{Result, refuse};
use crate::puzzle::Puzzle;

const MAX_WIDTH: usize = 2_000_000;
/// Two layers of this many tokens take 1 GiB.
const MAX_LAYER_TOKENS: usize = 1 << 28;
const MAX_HISTORY: usize = 1 << 30;

/// The settings of a beam search. See [`Solver::with_beam`](crate::Solver::with_beam).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Beam {
    /// The most states in a layer.
    pub width: usize,
    /// How many states are remembered, at about 40 bytes each, so that none is visited twice. A
    /// search that has more forgets them if it is still getting closer, and otherwise gives up.
    pub history: usize,
}

impl Beam {
    /// The width of `solve --search beam`.
    #[doc(hidden)]
    pub const DEFAULT_WIDTH: usize = 5000;
    /// The width of `synth --search beam`. What serves a narrow beam mostly serves a wide one.
    #[doc(hidden)]
    pub const SYNTHESIS_WIDTH: usize = 30;

    /// A beam of this width, with a history of 2^24 states or of 16 layers, whichever is more.
    pub fn new(width: usize) -> Self {
        Self { width, history: width.saturating_mul(16).max(1 << 24) }
    }

    pub(crate) fn check(self, puzzle: &Puzzle) -> Result<()> {
        let widest = MAX_WIDTH.min(MAX_LAYER_TOKENS / puzzle.size);
        if !(1..=widest).contains(&self.width) {
            let (size, width) = (puzzle.size, self.width);
            refuse!("a beam's width must be from 1 to {widest} for {size} tokens, not {width}");
        }
        if !(self.width..=MAX_HISTORY).contains(&self.history) {
            refuse!("a beam's history must be at least its width, and at most 2^30");
        }
        Ok(())
    }
}

/// Starts to bring a value into the cache.
#[inline(always)]
fn prefetch<T>(_value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has this instruction, which is only a hint.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_value).cast());
    }
}

//! The states that code for other programs accepts: those on which nothing can overflow.

use std::fmt;

use crate::check::Typed;
use crate::error::Result;
use crate::graph::{Domain, Interval};
use crate::puzzle::MAX_TOKENS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Guard {
    pub max_len: usize,
    pub tokens: Interval,
}

impl Guard {
    /// The longest permutations that `program` is safe on, then the widest tokens at that length.
    pub fn widest(program: &Typed) -> Result<Self> {
        let is_safe = |guard: Self| program.admit(&guard.domain()).is_ok();
        let everything = Self { max_len: MAX_TOKENS, tokens: Interval::ANY_TOKEN };
        if is_safe(everything) {
            return Ok(everything);
        }
        let signed = is_safe(Self { max_len: 1, tokens: Interval::new(-1, 1) });
        let up_to = |max_len: usize, magnitude: usize| {
            let magnitude = magnitude as i64;
            let low = if signed { -magnitude } else { 1 };
            Self { max_len, tokens: Interval::new(low, magnitude.min(Interval::ANY_TOKEN.high)) }
        };
        program.admit(&up_to(1, 1).domain())?;
        let max_len = greatest(1, MAX_TOKENS, |len| is_safe(up_to(len, len)));
        let magnitude = greatest(max_len, 1 << 15, |magnitude| is_safe(up_to(max_len, magnitude)));
        Ok(up_to(max_len, magnitude))
    }

    pub fn domain(self) -> Domain {
        Domain::new(Interval::new(1, self.max_len as i64), self.tokens)
    }

    /// Whether some `i16` is not accepted as a token.
    pub fn limits_tokens(self) -> bool {
        self.tokens != Interval::ANY_TOKEN
    }
}

/// Bisects for a great number that `holds`, as `low` does.
fn greatest(mut low: usize, mut high: usize, holds: impl Fn(usize) -> bool) -> usize {
    while low < high {
        let middle = (low + high).div_ceil(2);
        if holds(middle) { low = middle } else { high = middle - 1 }
    }
    low
}

/// What the code takes, such as "at most 4096 tokens".
impl fmt::Display for Guard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "at most {} tokens", self.max_len)?;
        if self.limits_tokens() {
            write!(formatter, ", each from {} to {}", self.tokens.low, self.tokens.high)?;
        }
        Ok(())
    }
}

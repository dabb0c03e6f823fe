//! The tokens that every state of a puzzle holds.

use std::fmt;

use crate::graph::Interval;

#[derive(Clone, Debug)]
pub(crate) struct Inventory {
    /// Whether moves flip signs. If so, a token and its negative count as one.
    pub is_signed: bool,
    range: Interval,
    /// How often each token of `range` occurs.
    counts: Vec<i32>,
}

/// How some tokens differ from a puzzle's.
pub(crate) struct Mismatch {
    /// How many are too many.
    pub surplus: usize,
    cause: String,
}

impl Inventory {
    pub fn new(goal: &[i16], is_signed: bool) -> Self {
        let tokens = goal.iter().map(|&token| if is_signed { token.abs() } else { token }.into());
        let range = Interval::around(tokens.clone());
        let mut counts = vec![0; range.count()];
        tokens.for_each(|token| counts[(token - range.low) as usize] += 1);
        Self { is_signed, range, counts }
    }

    /// The range of the tokens in any state.
    pub fn tokens(&self) -> Interval {
        if self.is_signed { Interval::new(-self.range.high, self.range.high) } else { self.range }
    }

    /// The same tokens with a number added to each.
    pub fn shifted(&self, by: i64) -> Self {
        Self { range: Interval::new(self.range.low + by, self.range.high + by), ..self.clone() }
    }

    /// What is wrong with as many tokens as the puzzle has, if anything.
    pub fn mismatch(&self, tokens: impl IntoIterator<Item = i64>) -> Option<Mismatch> {
        let mut left = self.counts.clone();
        let (mut surplus, mut first) = (0, None);
        for token in tokens {
            match self.slot(token).map(|slot| &mut left[slot]) {
                Some(count @ 1..) => *count -= 1,
                _ => (surplus, first) = (surplus + 1, first.or(Some(token))),
            }
        }
        let token = first?;
        let cause = match self.slot(token).map_or(0, |slot| self.counts[slot]) {
            0 => format!("{token} is not one of its tokens"),
            1 => format!("{token} is repeated"),
            count => format!("{token} occurs more than {count} times"),
        };
        let missing = self.range.values().zip(left).find(|&(_, count)| count > 0);
        let missing = missing.map(|(token, _)| format!(", and {token} is missing"));
        Some(Mismatch { surplus, cause: cause + &missing.unwrap_or_default() })
    }

    fn slot(&self, token: i64) -> Option<usize> {
        let token = if self.is_signed { token.saturating_abs() } else { token };
        self.range.contains(token).then(|| (token - self.range.low) as usize)
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

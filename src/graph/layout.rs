//! Functions of a few small integers, stored as tables.

use itertools::Itertools;

use super::Interval;

/// Where one function's values lie in an array of tables. The last argument varies fastest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub offset: usize,
    pub arguments: Vec<Interval>,
}

impl Layout {
    /// The number of entries, saturating.
    pub fn entries(&self) -> usize {
        self.arguments.iter().fold(1, |entries, range| entries.saturating_mul(range.count()))
    }

    pub fn span(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.entries()
    }

    /// The index of the entry for arguments that are in range.
    #[inline]
    pub fn index(&self, arguments: impl IntoIterator<Item = i64>) -> usize {
        let step = |index, (range, value): (&Interval, i64)| {
            index * range.count() + (value - range.low) as usize
        };
        self.offset + self.arguments.iter().zip(arguments).fold(0, step)
    }

    /// The arguments of each entry, in order.
    pub fn points(&self) -> impl Iterator<Item = Vec<i64>> + use<> {
        self.arguments.iter().map(|range| range.values()).multi_cartesian_product()
    }
}

//! Functions of a few small integers, stored as tables.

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

    /// Looks up each row of `arguments`.
    #[inline(always)]
    pub fn look_up_rows(&self, tables: &[i32], arguments: &[i64], values: &mut [i64]) {
        let table = &tables[self.span()];
        if let [first, second] = self.arguments[..] {
            let stride = second.count() as i64;
            let origin = first.low * stride + second.low;
            for (value, [a, b]) in values.iter_mut().zip(arguments.as_chunks().0) {
                *value = table[(a * stride + b - origin) as usize].into();
            }
            return;
        }
        for (row, value) in values.iter_mut().enumerate() {
            let row = &arguments[row * self.arguments.len()..];
            *value = tables[self.index(row.iter().copied())].into();
        }
    }

    /// Visits the arguments of each entry in order, until `visit` returns nothing.
    pub fn try_for_each_point(&self, mut visit: impl FnMut(&[i64]) -> Option<()>) -> Option<()> {
        let mut point: Vec<i64> = self.arguments.iter().map(|range| range.low).collect();
        loop {
            visit(&point)?;
            let Some(rising) = (0..point.len()).rfind(|&at| point[at] < self.arguments[at].high)
            else {
                return Some(());
            };
            point[rising] += 1;
            (rising + 1..point.len()).for_each(|at| point[at] = self.arguments[at].low);
        }
    }
}

//! The vector registers that the kernel works in. Their methods are instructions, so a kernel is
//! built for a register only where the processor has it.

use std::ops::Mul;

use bytemuck::Pod;

use crate::graph::Interval;

/// A register of numbers. Words wrap.
pub(in crate::search) trait Lanes: Pod + Send + Sync {
    /// `number` in every lane.
    fn constant(number: f64) -> Self;

    fn add(self, other: Self) -> Self;

    fn subtract(self, other: Self) -> Self;

    fn multiply(self, other: Self) -> Self;

    /// Floored for words. Anything where `other` is 0.
    fn divide(self, other: Self) -> Self;

    /// The square root, floored for words.
    fn root(self) -> Self;

    fn floor(self) -> Self;

    fn min(self, other: Self) -> Self;

    fn max(self, other: Self) -> Self;

    fn if_less(self, other: Self, yes: Self, no: Self) -> Self;

    fn if_equal(self, other: Self, yes: Self, no: Self) -> Self;
}

/// A register of signed integers.
pub(in crate::search) trait Words: Lanes {
    type Word: Pod + Into<i32> + From<i16> + Mul<Output = Self::Word> + TryFrom<i32>;

    const LANES: usize = size_of::<Self>() / size_of::<Self::Word>();

    /// Every word. A lane's value is never the least, which stands for "below them all".
    const ALL: Interval = {
        let half = 1 << (8 * size_of::<Self::Word>() - 1);
        Interval::new(-half, half - 1)
    };

    /// About how many cycles a shuffle takes, with its loads.
    const SHUFFLE_COST: usize;

    /// A register of 64-bit floats, of the same size.
    type Reals: Lanes;

    /// Calls `work` from a function of its own, which is compiled for this register.
    fn outlined(work: impl FnOnce());

    /// Wraps `word` into every lane.
    fn splat(word: i64) -> Self;

    /// The words of `window` that the lanes index, modulo their number.
    fn shuffle(self, window: [Self; 2]) -> Self;

    /// The words of `table` that the lanes index, read as unsigned.
    ///
    /// # Safety
    /// Each index must be less than the table's last.
    unsafe fn gather(self, table: &[Self::Word]) -> Self;

    /// The sum of the lanes, in every lane.
    fn total(self) -> Self;

    /// A bit for each lane that is at most `other`'s.
    fn at_most(self, other: Self) -> u64;

    /// The lanes in some order, and perhaps twice over.
    fn to_reals(self) -> [Self::Reals; 4];

    /// Undoes `to_reals`. The reals must be integers that fit.
    fn from_reals(reals: [Self::Reals; 4]) -> Self;

    /// Whether lanes can take these values.
    fn holds(values: Interval) -> bool {
        Self::ALL.low < values.low && values.high <= Self::ALL.high
    }

    #[inline(always)]
    fn words(vectors: &[Self]) -> &[Self::Word] {
        bytemuck::cast_slice(vectors)
    }

    #[inline(always)]
    fn words_mut(vectors: &mut [Self]) -> &mut [Self::Word] {
        bytemuck::cast_slice_mut(vectors)
    }

    #[inline(always)]
    fn wrap(number: i64) -> Self::Word {
        bytemuck::pod_read_unaligned(&number.to_le_bytes()[..size_of::<Self::Word>()])
    }

    /// The register with `word(lane)` in each lane, wrapped.
    fn from_fn(mut word: impl FnMut(usize) -> i64) -> Self {
        let mut vector = [Self::zeroed()];
        let lanes = Self::words_mut(&mut vector).iter_mut().enumerate();
        lanes.for_each(|(lane, slot)| *slot = Self::wrap(word(lane)));
        vector[0]
    }
}

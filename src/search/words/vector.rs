//! The vector registers that the kernel works in. Their methods are instructions, so a kernel is
//! built for a register only where the processor has it.

use bytemuck::Pod;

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

/// A register of signed 16-bit integers.
pub(in crate::search) trait Words: Lanes {
    const LANES: usize = size_of::<Self>() / 2;

    /// About how many cycles a shuffle takes, with its loads.
    const SHUFFLE_COST: usize;

    /// A register of 64-bit floats, of the same size.
    type Reals: Lanes;

    /// Calls `work` from a function of its own, which is compiled for this register.
    fn outlined(work: impl FnOnce());

    fn splat(word: i16) -> Self;

    /// The words of `window` that the lanes index, modulo their number.
    fn shuffle(self, window: [Self; 2]) -> Self;

    /// The words of `table` that the lanes index, read as unsigned.
    ///
    /// # Safety
    /// Each index must be less than the table's last.
    unsafe fn gather(self, table: &[i16]) -> Self;

    /// The sum of the lanes, in every lane.
    fn total(self) -> Self;

    /// A bit for each lane that is at most `other`'s.
    fn at_most(self, other: Self) -> u64;

    fn to_reals(self) -> [Self::Reals; 4];

    /// The reals must be integers that fit.
    fn from_reals(reals: [Self::Reals; 4]) -> Self;

    /// The register with `word(lane)` in each lane.
    fn from_fn(mut word: impl FnMut(usize) -> i16) -> Self {
        let mut vector = Self::zeroed();
        let lanes = bytemuck::cast_slice_mut::<Self, i16>(std::slice::from_mut(&mut vector));
        lanes.iter_mut().enumerate().for_each(|(lane, slot)| *slot = word(lane));
        vector
    }
}

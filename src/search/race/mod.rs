//! Counts IDA*'s expansions on several tiny instances at once, for the candidates of a sketch.
//!
//! Scoring a candidate is a few hundred expansions, each of which waits for the one before. Here a
//! whole table sits in vector registers, a step has no branch to mispredict, and several searches
//! take steps in turn, so the processor overlaps them. Only totals are wanted, so their order is free.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod layout;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx512::Race;
pub(crate) use layout::RaceLayout;

/// What a race may spend, and what it makes of each search that ends.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(crate) struct RaceRules<'a> {
    pub starts: &'a [Vec<i16>],
    /// The most expansions for one start.
    pub limit: u64,
    /// The race is lost once the charges, and the expansions of searches under way, pass this.
    pub budget: u64,
    /// Takes a search's expansions and, if it reached a goal, the cost. At least the expansions.
    pub charge: &'a dyn Fn(u64, Option<u64>) -> u64,
}

/// No other processor has the instructions.
#[cfg(not(target_arch = "x86_64"))]
pub(crate) enum Race {}

#[cfg(not(target_arch = "x86_64"))]
impl Race {
    pub fn new(_: &RaceLayout) -> Option<Self> {
        None
    }

    pub fn fill(&mut self, _: &[&[i32]]) -> bool {
        match *self {}
    }

    pub fn run(&mut self, _: &RaceRules) -> Option<u64> {
        match *self {}
    }
}

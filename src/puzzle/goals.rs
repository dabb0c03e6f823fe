//! A puzzle's goals, indexed so that nearly every other state is rejected at a glance.

/// There are many more buckets than goals, so that most are empty.
const BUCKETS_PER_GOAL: usize = 16;
const MIN_BUCKETS: usize = 1024;

#[derive(Clone, Debug)]
pub(crate) struct Goals {
    all: Vec<Vec<i16>>,
    /// The goals whose `glance` falls in each bucket. Their number is a power of two.
    buckets: Vec<Vec<u32>>,
}

impl Goals {
    /// There must be at least one goal.
    pub fn new(all: Vec<Vec<i16>>) -> Self {
        let count = (BUCKETS_PER_GOAL * all.len()).clamp(MIN_BUCKETS, 1 << 16).next_power_of_two();
        let mut buckets = vec![Vec::new(); count];
        for (goal, number) in all.iter().zip(0..) {
            buckets[glance(goal) & (count - 1)].push(number);
        }
        Self { all, buckets }
    }

    pub fn first(&self) -> &[i16] {
        &self.all[0]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[i16]> {
        self.all.iter().map(Vec::as_slice)
    }

    #[inline]
    pub fn contains(&self, state: &[impl Copy + Into<i32>]) -> bool {
        let bucket = &self.buckets[glance(state) & (self.buckets.len() - 1)];
        let is_state = |goal: &[i16]| {
            goal.iter().map(|&token| i32::from(token)).eq(state.iter().map(|&token| token.into()))
        };
        bucket.iter().any(|&number| is_state(&self.all[number as usize]))
    }
}

/// A hash of a few tokens from all over the state.
#[inline]
fn glance(state: &[impl Copy + Into<i32>]) -> usize {
    let token = |at: usize| state.get(at).map_or(0, |&token| token.into() as usize);
    let spread = [0, 1, state.len() / 2, state.len().wrapping_sub(1)].map(token);
    spread.into_iter().fold(0, |hash: usize, token| hash.wrapping_mul(37).wrapping_add(token))
}

//! A puzzle's goals, indexed so that nearly every other state is rejected at a glance.

use crate::graph::Interval;

#[derive(Clone, Debug)]
pub(crate) struct Goals {
    all: Vec<Vec<i16>>,
    /// The goals that start with each token, from the least such token.
    by_first_token: Vec<Vec<usize>>,
    least_first_token: i64,
}

impl Goals {
    /// There must be at least one goal.
    pub fn new(all: Vec<Vec<i16>>) -> Self {
        let firsts = Interval::around(all.iter().map(|goal| goal[0].into()));
        let mut by_first_token = vec![Vec::new(); firsts.count()];
        for (number, goal) in all.iter().enumerate() {
            by_first_token[(i64::from(goal[0]) - firsts.low) as usize].push(number);
        }
        Self { all, by_first_token, least_first_token: firsts.low }
    }

    pub fn first(&self) -> &[i16] {
        &self.all[0]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[i16]> {
        self.all.iter().map(Vec::as_slice)
    }

    pub fn contains(&self, state: &[i16]) -> bool {
        let slot = state.first().map(|&first| (i64::from(first) - self.least_first_token) as usize);
        let candidates = slot.and_then(|slot| self.by_first_token.get(slot));
        candidates.is_some_and(|numbers| numbers.iter().any(|&number| self.all[number] == state))
    }
}

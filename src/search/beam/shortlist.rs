//! The best children of a layer, found by counting how many have each value.
//!
//! The counts give a threshold, which falls as better children arrive. The walkers apply it in
//! vector lanes, so most children never get here. One pass of a counting sort then orders the rest.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::search::walk::MAX_MAGNITUDE;

/// A threshold that admits every child.
const OPEN: i64 = 4 * MAX_MAGNITUDE;
const RECENT: usize = 32;

/// A child that has a value, but no state yet.
#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    /// Its parent's place in the layer.
    pub parent: u32,
    pub step: u32,
    pub sum: i32,
    /// Which of the shortlist's ties it belongs to.
    tie: u32,
}

/// The candidates of one value.
#[derive(Clone, Copy)]
struct Tie {
    value: i64,
    count: usize,
}

#[derive(Default)]
pub(super) struct Shortlist {
    wanted: usize,
    threshold: i64,
    /// An earlier round gave out every child below this value, and so many of those at it.
    given: (i64, usize),
    to_skip: usize,
    /// In order of arrival. Those in a tie that was dropped stay until the list is too long.
    arrivals: Vec<Candidate>,
    ties: Vec<Tie>,
    tie_of: FxHashMap<i64, u32>,
    /// A guess at `tie_of`, by the value's low bits.
    recent_ties: [u32; RECENT],
    /// The values of the ties that are kept, and how many candidates they hold in all.
    kept_values: BinaryHeap<(i64, u32)>,
    kept: usize,
    sorted: Vec<Candidate>,
}

impl Shortlist {
    /// Starts on a layer's children, to keep at least the best `wanted`.
    pub fn start(&mut self, wanted: usize) {
        self.given = (i64::MIN, 0);
        self.resume(wanted);
    }

    /// Starts on the same children again, to keep those that follow the ones that were sorted.
    pub fn resume(&mut self, wanted: usize) {
        (self.wanted, self.threshold, self.kept, self.to_skip) = (wanted, OPEN, 0, self.given.1);
        self.arrivals.clear();
        self.ties.clear();
        self.tie_of.clear();
        self.kept_values.clear();
    }

    /// The greatest value that is still worth offering.
    #[inline(always)]
    pub fn threshold(&self) -> i64 {
        self.threshold
    }

    /// Whether no child was turned away.
    pub fn is_complete(&self) -> bool {
        self.threshold == OPEN
    }

    #[inline(always)]
    pub fn offer(&mut self, value: i64, parent: u32, step: u32, sum: i32) {
        if value > self.threshold || (value <= self.given.0 && self.was_given(value)) {
            return;
        }
        let mut tie = self.recent_ties[value as usize % RECENT];
        if self.ties.get(tie as usize).is_none_or(|tie| tie.value != value) {
            tie = self.find_tie(value);
        }
        self.ties[tie as usize].count += 1;
        self.arrivals.push(Candidate { parent, step, sum, tie });
        self.kept += 1;
        if self.kept >= self.wanted {
            self.tighten();
        }
    }

    #[cold]
    fn was_given(&mut self, value: i64) -> bool {
        let is_skipped = value == self.given.0 && self.to_skip > 0;
        self.to_skip -= usize::from(is_skipped);
        is_skipped || value < self.given.0
    }

    #[cold]
    fn find_tie(&mut self, value: i64) -> u32 {
        let tie = *self.tie_of.entry(value).or_insert_with(|| {
            let tie = self.ties.len() as u32;
            self.ties.push(Tie { value, count: 0 });
            self.kept_values.push((value, tie));
            tie
        });
        self.recent_ties[value as usize % RECENT] = tie;
        tie
    }

    /// Drops the worst tie if there are enough without it. A newcomer must beat the worst one left.
    #[inline(always)]
    fn tighten(&mut self) {
        while let Some(&(value, tie)) = self.kept_values.peek() {
            self.threshold = value - 1;
            if self.kept - self.ties[tie as usize].count < self.wanted {
                break;
            }
            self.drop_worst_tie();
        }
    }

    #[cold]
    fn drop_worst_tie(&mut self) {
        let Some((_, tie)) = self.kept_values.pop() else { return };
        self.kept -= std::mem::take(&mut self.ties[tie as usize].count);
        if self.arrivals.len() > 8 * self.wanted {
            self.sweep();
        }
    }

    /// Frees the room of the dropped ties, and numbers the rest afresh.
    fn sweep(&mut self) {
        let ties = std::mem::take(&mut self.ties);
        let mut arrivals = std::mem::take(&mut self.arrivals);
        self.tie_of.clear();
        self.kept_values.clear();
        arrivals.retain_mut(|candidate| {
            let old = ties[candidate.tie as usize];
            if old.count > 0 {
                candidate.tie = self.find_tie(old.value);
                self.ties[candidate.tie as usize] = old;
            }
            old.count > 0
        });
        self.arrivals = arrivals;
    }

    /// Ends the round, and puts the candidates in order of value and else of arrival.
    pub fn sort(&mut self) {
        if let Some(&(value, tie)) = self.kept_values.peek() {
            let before = if value == self.given.0 { self.given.1 } else { 0 };
            self.given = (value, before + self.ties[tie as usize].count);
        }
        // Each count becomes its tie's next place. Dropped ties all write to one spare place.
        let (spare, mut end) = (self.kept, self.kept);
        self.ties.iter_mut().filter(|tie| tie.count == 0).for_each(|tie| tie.count = spare);
        while let Some((_, tie)) = self.kept_values.pop() {
            end -= self.ties[tie as usize].count;
            self.ties[tie as usize].count = end;
        }
        self.sorted.resize(self.sorted.len().max(spare + 1), Candidate::default());
        for candidate in &self.arrivals {
            let place = &mut self.ties[candidate.tie as usize].count;
            self.sorted[*place] = *candidate;
            *place += usize::from(*place < spare);
        }
    }

    #[inline(always)]
    pub fn sorted(&self) -> &[Candidate] {
        &self.sorted[..self.kept]
    }

    #[inline(always)]
    pub fn value_of(&self, candidate: Candidate) -> i64 {
        self.ties[candidate.tie as usize].value
    }
}

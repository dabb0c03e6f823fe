//! The hashes of the outputs seen so far. This is nearly all the memory of a large enumeration.

use std::num::NonZeroU64;

use rayon::prelude::*;

/// Shards grow one at a time, so that growing never doubles the memory.
const SHARDS: usize = 64;
/// Every task reads the whole batch, so more than this would not help.
const MAX_TASKS: usize = 16;
/// This many hashes have their slots fetched together.
const RUN: usize = 256;

pub(crate) struct Seen {
    shards: Vec<Shard>,
}

/// A table with linear probing, in which 0 is a free slot.
struct Shard {
    slots: Vec<u64>,
    count: usize,
}

/// A hash as the table can hold it.
pub(crate) fn key(hash: u64) -> NonZeroU64 {
    NonZeroU64::new(hash).unwrap_or(NonZeroU64::MAX)
}

impl Seen {
    pub fn new() -> Self {
        // Tables that start at different sizes grow at different times, so memory rises smoothly.
        let slots = |number: usize| 8.0 * 4_f64.powf(number as f64 / SHARDS as f64);
        let shard = |number| Shard { slots: vec![0; slots(number) as usize], count: 0 };
        Self { shards: (0..SHARDS).map(shard).collect() }
    }

    /// Adds a batch, and returns where each new hash first stands in it, in order.
    pub fn extend(&mut self, hashes: &[Option<NonZeroU64>]) -> Vec<u32> {
        let share = SHARDS.div_ceil(rayon::current_num_threads().min(MAX_TASKS));
        let tasks = self.shards.par_chunks_mut(share).enumerate();
        let found: Vec<Vec<u32>> =
            tasks.map(|(task, shards)| insert_own(shards, task * share, hashes)).collect();
        let mut new = found.concat();
        // The stable sort merges the tasks' sorted runs.
        #[allow(clippy::stable_sort_primitive)]
        new.sort();
        new
    }
}

/// Inserts the hashes that belong to `shards`, which are numbered from `first`.
fn insert_own(shards: &mut [Shard], first: usize, hashes: &[Option<NonZeroU64>]) -> Vec<u32> {
    let shard_of = |hash: u64| (hash as usize % SHARDS).wrapping_sub(first);
    let mut new = Vec::new();
    let mut own = [(0, 0); RUN];
    for (run, start) in hashes.chunks(RUN).zip((0..).step_by(RUN)) {
        let mut count = 0;
        for (hash, at) in run.iter().map(|hash| hash.map_or(0, NonZeroU64::get)).zip(start..) {
            own[count] = (hash, at);
            count += usize::from((hash != 0) & (shard_of(hash) < shards.len()));
        }
        // Loads that nothing branches on wait for memory side by side.
        let fetched = own[..count].iter().map(|&(hash, _)| shards[shard_of(hash)].peek(hash));
        std::hint::black_box(fetched.fold(0, |all, one| all ^ one));
        let inserted =
            own[..count].iter().filter(|&&(hash, _)| shards[shard_of(hash)].insert(hash));
        new.extend(inserted.map(|&(_, at)| at));
    }
    new
}

impl Shard {
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize
    }

    fn peek(&self, hash: u64) -> u64 {
        self.slots.get(self.home(hash)).copied().unwrap_or(0)
    }

    fn insert(&mut self, hash: u64) -> bool {
        if self.count * 4 >= self.slots.len() * 3 {
            self.grow();
        }
        let mut at = self.home(hash);
        while self.slots[at] != 0 {
            if self.slots[at] == hash {
                return false;
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        self.slots[at] = hash;
        self.count += 1;
        true
    }

    /// Small tables grow fast, to save time, and large ones slowly, to save memory.
    #[cold]
    fn grow(&mut self) {
        let old = self.slots.len();
        let capacity = if old < 1 << 17 { old * 4 } else { old + old / 2 };
        // `vec!` leaves its pages untouched, and a slot is read before it is written. Each page would
        // fault twice, and the second fault interrupts every other thread.
        let slots = std::iter::repeat_n(std::hint::black_box(0), capacity).collect();
        let old = std::mem::replace(self, Self { slots, count: 0 });
        for hash in old.slots.into_iter().filter(|&hash| hash != 0) {
            self.insert(hash);
        }
    }
}

//! What a beam search remembers of earlier layers: how it came to each state, and a hash of it.

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

/// A prime, so that a heuristic's multiples spread over the sets too.
const SETS: usize = 251;

/// A state's parent, by its number, and the move from there. The root is number 0.
#[derive(Clone, Copy)]
struct Link {
    parent: u32,
    step: u32,
}

pub(super) struct History {
    links: Vec<Link>,
    /// Equal states have equal heuristics, so the hashes are kept apart by heuristic. A layer spans
    /// few values, whose sets then stay in the cache.
    hashes: Box<[FxHashSet<u64>; SETS]>,
}

impl Default for History {
    fn default() -> Self {
        Self { links: Vec::new(), hashes: Box::new(std::array::from_fn(|_| FxHashSet::default())) }
    }
}

impl History {
    pub fn clear(&mut self) {
        self.links.clear();
        self.forget_hashes();
    }

    pub fn len(&self) -> usize {
        self.links.len()
    }

    /// Gives a state the next number, unless it has been here before.
    #[inline(always)]
    pub fn add(&mut self, state: &[u8], heuristic: i64, parent: usize, step: u32) -> bool {
        let is_new = self.hashes[heuristic.cast_unsigned() as usize % SETS].insert(xxh3_64(state));
        if is_new {
            self.links.push(Link { parent: parent as u32, step });
        }
        is_new
    }

    /// The move that made a state, unless it is the root.
    #[inline(always)]
    pub fn step_to(&self, number: usize) -> Option<u32> {
        (number > 0).then(|| self.links[number].step)
    }

    /// The moves from the root to the newest state.
    pub fn trace(&self, path: &mut Vec<u32>) {
        let mut number = self.len() - 1;
        while let Some(step) = self.step_to(number) {
            path.push(step);
            number = self.links[number].parent as usize;
        }
        path.reverse();
    }

    /// Keeps only the paths to the newest `count` states, which stay the newest.
    #[cold]
    pub fn forget(&mut self, count: usize) {
        self.forget_hashes();
        let mut renumbered = vec![None; self.len()];
        renumbered[self.len() - count..].fill(Some(0));
        for (number, link) in self.links.iter().enumerate().rev() {
            if renumbered[number].is_some() {
                renumbered[link.parent as usize] = Some(0);
            }
        }
        let (mut number, mut kept) = (0, 0);
        self.links.retain_mut(|link| {
            let is_kept = renumbered[number].is_some();
            link.parent = renumbered[link.parent as usize].unwrap_or(0);
            renumbered[number] = Some(kept);
            (number, kept) = (number + 1, kept + u32::from(is_kept));
            is_kept
        });
    }

    /// The next search will need about as much room as this one did.
    fn forget_hashes(&mut self) {
        for set in self.hashes.iter_mut() {
            let used = set.len();
            set.clear();
            set.shrink_to(2 * used + 64);
        }
    }
}

//! What a beam search remembers of earlier layers: how it came to each state, and a hash of it.

use xxhash_rust::xxh3::xxh3_64;

use super::prefetch;

/// A prime, so that a heuristic's multiples spread over the sets too.
const SETS: usize = 251;
const LEAST_SLOTS: usize = 64;

/// A state's parent, by its number, and the move from there. The root is number 0.
#[derive(Clone, Copy)]
struct Link {
    parent: u32,
    step: u32,
}

/// What a state is known by.
#[derive(Clone, Copy, Default)]
pub(super) struct Key {
    set: usize,
    /// Never 0.
    hash: u64,
}

/// A set with open addressing, which unlike the standard one can be prefetched from.
struct Hashes {
    /// A power of two of them, at most half in use. The others are 0.
    slots: Vec<u64>,
    len: usize,
}

pub(super) struct History {
    links: Vec<Link>,
    /// Equal states have equal heuristics, so the hashes are kept apart by heuristic. A layer spans
    /// few values, whose sets then stay in the cache.
    hashes: Box<[Hashes; SETS]>,
}

impl Default for History {
    fn default() -> Self {
        Self { links: Vec::new(), hashes: Box::new(std::array::from_fn(|_| Hashes::default())) }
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

    /// A state's key. Its place in memory is fetched, to be at hand for `add`.
    #[inline(always)]
    pub fn key(&self, state: &[u8], heuristic: i64) -> Key {
        let key =
            Key { set: heuristic.cast_unsigned() as usize % SETS, hash: xxh3_64(state).max(1) };
        let set = &self.hashes[key.set];
        prefetch(&set.slots[set.home(key.hash)]);
        key
    }

    /// Gives a state the next number, unless it has been here before.
    #[inline(always)]
    pub fn add(&mut self, key: Key, parent: usize, step: u32) -> bool {
        let is_new = self.hashes[key.set].insert(key.hash);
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

    fn forget_hashes(&mut self) {
        self.hashes.iter_mut().for_each(Hashes::clear);
    }
}

impl Default for Hashes {
    fn default() -> Self {
        Self { slots: vec![0; LEAST_SLOTS], len: 0 }
    }
}

impl Hashes {
    /// Keeps about as much room as was used, which the next search will likely need too.
    fn clear(&mut self) {
        if self.slots.len() > LEAST_SLOTS.max(8 * self.len) {
            self.slots = vec![0; LEAST_SLOTS.max((4 * self.len).next_power_of_two())];
        } else if self.len > 0 {
            self.slots.fill(0);
        }
        self.len = 0;
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        hash as usize & (self.slots.len() - 1)
    }

    /// The slot that holds `hash`, or else the one where it belongs.
    #[inline(always)]
    fn slot(&mut self, hash: u64) -> &mut u64 {
        let mut at = self.home(hash);
        while self.slots[at] != 0 && self.slots[at] != hash {
            at = self.home(at as u64 + 1);
        }
        &mut self.slots[at]
    }

    #[inline(always)]
    fn insert(&mut self, hash: u64) -> bool {
        let is_new = std::mem::replace(self.slot(hash), hash) == 0;
        self.len += usize::from(is_new);
        if 2 * self.len > self.slots.len() {
            self.grow();
        }
        is_new
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![0; 2 * self.slots.len()];
        for hash in std::mem::replace(&mut self.slots, larger) {
            if hash != 0 {
                *self.slot(hash) = hash;
            }
        }
    }
}

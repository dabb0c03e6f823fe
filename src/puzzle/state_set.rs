//! A set of states that packs each into a few machine words and numbers them in order of arrival.

use std::hint::black_box;

use itertools::izip;
use xxhash_rust::xxh3::xxh3_64;

use crate::graph::Interval;

/// Where each token's bits lie in a packed state.
#[derive(Debug)]
pub(super) struct Packing {
    /// Each position's word and shift.
    places: Vec<(u16, u8)>,
    least_token: i16,
    mask: u64,
    pub words: usize,
}

impl Packing {
    pub fn new(size: usize, tokens: Interval) -> Self {
        let bits = tokens.count().next_power_of_two().ilog2().max(1) as usize;
        let per_word = 64 / bits;
        let place = |at: usize| ((at / per_word) as u16, (at % per_word * bits) as u8);
        Self {
            places: (0..size).map(place).collect(),
            least_token: tokens.low as i16,
            mask: (1 << bits) - 1,
            words: size.div_ceil(per_word),
        }
    }

    #[inline]
    pub fn set(&self, packed: &mut [u64], position: usize, token: i16) {
        let (word, shift) = self.places[position];
        let code = u64::from(token.wrapping_sub(self.least_token).cast_unsigned());
        let word = &mut packed[usize::from(word)];
        *word = *word & !(self.mask << shift) | code << shift;
    }

    pub fn pack(&self, state: &[i16]) -> Vec<u64> {
        let mut packed = vec![0; self.words];
        for (position, &token) in state.iter().enumerate() {
            self.set(&mut packed, position, token);
        }
        packed
    }

    pub fn unpack(&self, packed: &[u64]) -> impl Iterator<Item = i16> {
        self.places.iter().map(|&(word, shift)| {
            ((packed[usize::from(word)] >> shift & self.mask) as i16).wrapping_add(self.least_token)
        })
    }
}

#[derive(Debug)]
pub(super) struct StateSet {
    words: usize,
    packed: Vec<u64>,
    /// Open addressing. A slot is 0, or a state's hash above its number plus 1.
    slots: Vec<u64>,
}

impl StateSet {
    pub fn new(words: usize) -> Self {
        Self { words, packed: Vec::new(), slots: vec![0; 64] }
    }

    pub fn len(&self) -> usize {
        self.packed.len() / self.words
    }

    pub fn get(&self, number: usize) -> &[u64] {
        &self.packed[number * self.words..][..self.words]
    }

    pub fn number_of(&self, state: &[u64]) -> Option<usize> {
        let hash = hash(state);
        self.find(state, hash, self.home(hash)).ok()
    }

    /// Adds the new ones of several states, laid end to end. Returns false if one was left out
    /// because the set already held `capacity`, or memory ran out.
    pub fn extend(&mut self, states: &[u64], capacity: usize) -> bool {
        let hashes: Vec<u32> = states.chunks_exact(self.words).map(hash).collect();
        let mut len = self.len();
        while 3 * self.slots.len() < 4 * (len + hashes.len()) {
            if !self.grow() {
                return false;
            }
        }
        if self.packed.try_reserve(states.len()).is_err() {
            return false;
        }
        // Reading every slot first lets the cache misses overlap.
        black_box(hashes.iter().fold(0, |all, &hash| all | self.slots[self.home(hash)]));
        // So does reading the states that they name.
        let starts: Vec<usize> =
            hashes.iter().map(|&hash| self.probe(hash, self.home(hash))).collect();
        let named = |&at: &usize| (self.slots[at] as u32 as usize).saturating_sub(1) * self.words;
        black_box(starts.iter().fold(0, |all, at| all | self.packed.get(named(at)).unwrap_or(&0)));
        for (state, hash, start) in izip!(states.chunks_exact(self.words), hashes, starts) {
            if let Err(vacant) = self.find(state, hash, start) {
                if len >= capacity {
                    return false;
                }
                len += 1;
                self.slots[vacant] = u64::from(hash) << 32 | len as u64;
                state.iter().for_each(|&word| self.packed.push(word));
            }
        }
        true
    }

    /// The first slot from `at` on that is free or has this hash.
    #[inline]
    fn probe(&self, hash: u32, mut at: usize) -> usize {
        while (self.slots[at] != 0) & ((self.slots[at] >> 32) as u32 != hash) {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    /// The state's number, or the slot where it belongs. It is in none from its home to before `at`.
    #[inline]
    fn find(&self, state: &[u64], hash: u32, mut at: usize) -> Result<usize, usize> {
        loop {
            at = self.probe(hash, at);
            let number = (self.slots[at] as u32 as usize).checked_sub(1).ok_or(at)?;
            if self.get(number).iter().eq(state) {
                return Ok(number);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    /// The hash's high bits choose, so that growing reads and writes the slots in order.
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    /// Doubles the slots, unless memory has run out.
    fn grow(&mut self) -> bool {
        let mut larger = Vec::new();
        if larger.try_reserve_exact(2 * self.slots.len()).is_err() {
            return false;
        }
        larger.resize(2 * self.slots.len(), 0);
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot != 0 {
                let mut at = self.home((slot >> 32) as u32);
                while self.slots[at] != 0 {
                    at = (at + 1) & (self.slots.len() - 1);
                }
                self.slots[at] = slot;
            }
        }
        true
    }
}

#[inline]
fn hash(state: &[u64]) -> u32 {
    xxh3_64(bytemuck::cast_slice(state)) as u32
}

//! The children that are yet to be taken, for walkers that keep a state on each level of the path.

/// For each level, a bit for each move whose child was picked.
pub(super) struct Picks {
    words: Vec<u64>,
    words_per_level: usize,
}

#[derive(Clone, Copy)]
pub(in crate::search) struct LevelNode {
    pub(super) depth: usize,
    /// What is left of the word of the level's picks that is being taken, and its number.
    bits: u64,
    word: u32,
    remaining: u32,
}

impl LevelNode {
    #[inline(always)]
    pub(super) fn at(depth: usize) -> Self {
        Self { depth, bits: 0, word: 0, remaining: 0 }
    }

    /// Starts on `picks`, the words of its level.
    #[inline(always)]
    pub(super) fn start_on(&mut self, picks: &[u64]) {
        (self.bits, self.remaining) = (picks[0], picks[0].count_ones());
        // Counting in a loop costs more than the rest of a small expansion's bookkeeping.
        if picks.len() > 1 {
            self.remaining = picks.iter().map(|word| word.count_ones()).sum();
        }
    }

    #[inline(always)]
    pub(super) fn has_child(&self) -> bool {
        self.remaining > 0
    }

    /// The lowest pick of the word in hand, which must have one.
    #[inline(always)]
    pub(super) fn take_bit(&mut self) -> u32 {
        let bit = self.bits.trailing_zeros();
        self.bits &= self.bits - 1;
        self.remaining -= 1;
        bit
    }
}

impl Picks {
    pub fn new(moves: usize) -> Self {
        Self { words: Vec::new(), words_per_level: moves.div_ceil(64).max(1) }
    }

    pub fn bytes_per_level(&self) -> usize {
        8 * self.words_per_level
    }

    pub fn reserve(&mut self, levels: usize) {
        self.words.resize(levels * self.words_per_level, 0);
    }

    #[inline(always)]
    pub fn of(&mut self, node: &LevelNode) -> &mut [u64] {
        &mut self.words[node.depth * self.words_per_level..][..self.words_per_level]
    }

    /// The move of the next picked child.
    #[inline(always)]
    pub fn take_step(&self, parent: &mut LevelNode) -> u32 {
        while parent.bits == 0 {
            parent.word += 1;
            parent.bits = self.words[parent.depth * self.words_per_level + parent.word as usize];
        }
        64 * parent.word + parent.take_bit()
    }
}

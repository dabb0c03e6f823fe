//! Vectors whose every lane is a fixed weighted sum of some words of an array.
//!
//! One step shuffles a window of two registers, weighs the lanes, and adds them in. Neighbouring
//! lanes mostly want neighbouring words, so a few steps do, however long the array is.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::machine::WIDTH;
use super::vector::Words;

/// A lane gets `weight` times the word at `source`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Share {
    pub lane: usize,
    pub source: usize,
    pub weight: i64,
}

/// The array that a shuffle reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    State,
    Memory,
}

/// Offsets in bytes.
#[derive(Clone, Copy)]
struct Step {
    window: u32,
    pattern: u32,
}

/// The steps for a few vectors, which take turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shuffle {
    first_step: u32,
    turns: u32,
    pub width: u8,
    source: Source,
    has_one_window: bool,
}

pub(super) struct Shuffles<V> {
    steps: Vec<Step>,
    /// The distinct pairs of indices and weights. Long runs of lanes repeat the same few.
    patterns: Vec<[V; 2]>,
    numbers: FxHashMap<Vec<i64>, usize>,
    /// How many registers of each source are read.
    registers: [usize; 2],
}

impl<V: Words> Shuffles<V> {
    pub fn new() -> Self {
        let (steps, patterns, numbers, registers) = Default::default();
        Self { steps, patterns, numbers, registers }
    }

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// The shuffle that makes each of 1 to `WIDTH` vectors from its shares.
    pub fn add(
        &mut self,
        source: Source,
        vectors: impl IntoIterator<Item = Vec<Share>>,
    ) -> Shuffle {
        let each: Vec<Vec<Step>> = vectors.into_iter().map(|shares| self.plan(shares)).collect();
        assert!((1..=WIDTH).contains(&each.len()));
        let windows = || each.iter().flatten().map(|step| step.window);
        let last_window = windows().max().unwrap_or(0);
        let registers = &mut self.registers[source as usize];
        *registers = (last_window as usize / size_of::<V>() + 2).max(*registers);
        let shuffle = Shuffle {
            first_step: self.steps.len() as u32,
            turns: each.iter().map(Vec::len).max().unwrap_or(0).max(1) as u32,
            width: each.len() as u8,
            source,
            has_one_window: windows().all_equal(),
        };
        let idle = Step { window: last_window, pattern: self.pattern(vec![0; 2 * V::LANES]) };
        for turn in 0..shuffle.turns as usize {
            self.steps.extend(each.iter().map(|steps| steps.get(turn).unwrap_or(&idle)));
        }
        shuffle
    }

    /// Each step has the lowest window that is still needed, and serves each lane that it can.
    fn plan(&mut self, mut shares: Vec<Share>) -> Vec<Step> {
        shares.sort_unstable();
        // A window that starts at the last register would reach no more than the one before.
        let last = shares.iter().map(|share| share.source / V::LANES).max().unwrap_or(0);
        let mut lanes: Vec<&[Share]> = shares.chunk_by(|a, b| a.lane == b.lane).collect();
        let mut steps = Vec::new();
        while let Some(lowest) = lanes.iter().map(|lane| lane[0].source / V::LANES).min() {
            let (window, mut pattern) = (lowest.min(last.max(1) - 1), vec![0; 2 * V::LANES]);
            lanes.retain_mut(|waiting| {
                let Share { lane, source, weight } = waiting[0];
                let index = source - window * V::LANES;
                if index < 2 * V::LANES {
                    (pattern[lane], pattern[V::LANES + lane]) = (index as i64, weight);
                    *waiting = &waiting[1..];
                }
                !waiting.is_empty()
            });
            let window = (window * size_of::<V>()) as u32;
            steps.push(Step { window, pattern: self.pattern(pattern) });
        }
        steps
    }

    fn pattern(&mut self, words: Vec<i64>) -> u32 {
        let number = *self.numbers.entry(words).or_insert_with_key(|words| {
            self.patterns.push([0, V::LANES].map(|start| V::from_fn(|lane| words[start + lane])));
            self.patterns.len() - 1
        });
        (number * size_of::<[V; 2]>()) as u32
    }

    #[inline(always)]
    pub fn can_read(&self, state: &[V], memory: &[V]) -> bool {
        state.len() >= self.registers[Source::State as usize]
            && memory.len() >= self.registers[Source::Memory as usize]
    }

    /// Writes the first of `vectors`, as many as the shuffle makes.
    ///
    /// # Safety
    /// The shuffle must come from `add`, and `can_read` must hold.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        shuffle: &Shuffle,
        state: &[V],
        memory: &[V],
        vectors: &mut [V; WIDTH],
    ) {
        let source = if shuffle.source == Source::State { state } else { memory };
        // SAFETY: passed on to the caller.
        unsafe {
            match shuffle.width {
                1 => self.run_on::<1>(shuffle, source, vectors),
                2 => self.run_on::<2>(shuffle, source, vectors),
                3 => self.run_on::<3>(shuffle, source, vectors),
                _ => self.run_on::<WIDTH>(shuffle, source, vectors),
            }
        }
    }

    #[inline(always)]
    unsafe fn run_on<const N: usize>(
        &self,
        shuffle: &Shuffle,
        source: &[V],
        vectors: &mut [V; WIDTH],
    ) {
        // SAFETY: `add` made these steps, and each step's pattern. The caller vouches for windows.
        unsafe {
            let first = self.steps.as_ptr().add(shuffle.first_step as usize);
            let turns =
                std::slice::from_raw_parts(first.cast::<[Step; N]>(), shuffle.turns as usize);
            let window =
                |step: &Step| *source.as_ptr().byte_add(step.window as usize).cast::<[V; 2]>();
            let mut sums = [V::zeroed(); N];
            macro_rules! add_up {
                ($step:ident => $window:expr) => {
                    for turn in turns {
                        for (sum, $step) in sums.iter_mut().zip(turn) {
                            let [indices, weights] =
                                *self.patterns.as_ptr().byte_add($step.pattern as usize);
                            *sum = sum.add(indices.shuffle($window).multiply(weights));
                        }
                    }
                };
            }
            if shuffle.has_one_window {
                let only = window(&*first);
                add_up!(step => only);
            } else {
                add_up!(step => window(step));
            }
            vectors[..N].copy_from_slice(&sums);
        }
    }
}

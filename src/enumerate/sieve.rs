//! Deals a hole's bodies out among shards, by their values at a few points.
//!
//! Bodies that agree there, up to a constant, go to one shard. So no class of bodies is scored
//! twice, and a shard can pass over another's combination for one vector operation.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::bank::{Bank, Block};
use super::lanes::{Kernel, WIDE};
use super::probes::digest;
use super::semantics::Scratch;
use super::{Handle, Outputs};
use crate::grammar::MAX_CHILDREN;
use crate::graph::Type;
use crate::run::{Alarm, Shard};

/// One vector's worth.
const POINTS: usize = 16;
/// A kernel runs on this many combinations side by side.
pub(super) const TILE: usize = 64;

type Sample = [i32; POINTS];

#[derive(Clone)]
pub(crate) struct Sieve {
    shard: Shard,
    points: [usize; POINTS],
    /// They add up to 0, so that a constant changes no key.
    weights: Sample,
}

impl Sieve {
    /// Looks at some of the first `points` probes.
    pub fn new(shard: Shard, points: usize) -> Self {
        let shuffled = (0..points).sorted_by_key(|&point| digest(point)).collect_vec();
        let mut weights: Sample = std::array::from_fn(|at| digest(at) as i32);
        weights[0] = weights[1..].iter().fold(0, |sum, &weight| sum.wrapping_sub(weight));
        Self { shard, points: std::array::from_fn(|at| shuffled[at % points]), weights }
    }

    pub fn owns(&self, outputs: Outputs) -> bool {
        let sample = match outputs {
            Outputs::Narrow(column) | Outputs::Real(column) => self.sample(column),
            Outputs::Wide(values) => self.points.map(|point| values[point].as_int() as i32),
        };
        self.shard.owns_hash(key(&sample, &self.weights))
    }

    fn sample(&self, column: &[i32]) -> Sample {
        self.points.map(|point| column[point])
    }
}

#[inline(always)]
fn key(sample: &[i32], weights: &[i32]) -> u32 {
    let terms = sample.iter().zip(weights).map(|(&value, &weight)| value.wrapping_mul(weight));
    terms.fold(0, i32::wrapping_add).cast_unsigned()
}

/// The key of each sample in `lanes`. Told their length, the compiler would gather lanes across
/// samples, which is nearly three times slower.
#[inline(always)]
pub(super) fn sample_keys(lanes: &[i32], weights: &[i32], keys: &mut [u32]) {
    let samples = lanes.chunks_exact(std::hint::black_box(POINTS));
    keys.iter_mut().zip(samples).for_each(|(slot, sample)| *slot = key(sample, weights));
}

/// A sieve at work on the last level of a bank.
pub(super) struct Sifter {
    sieve: Sieve,
    /// By rule, for a tile.
    kernels: FxHashMap<usize, Kernel>,
    /// By class and size, a sample of each entry. That of a wide entry starts with `WIDE`.
    samples: FxHashMap<(usize, usize), Vec<Sample>>,
}

/// Space that a thread uses again and again.
#[derive(Default)]
pub(super) struct Tile {
    children: Vec<Vec<Sample>>,
    registers: Vec<i32>,
    results: Vec<i32>,
}

impl Sifter {
    /// Prepares for those of the roots' last blocks that are worth sifting.
    pub fn new(sieve: Sieve, bank: &Bank, alarm: &Alarm) -> Self {
        let mut sifter =
            Self { sieve, kernels: FxHashMap::default(), samples: FxHashMap::default() };
        let rules = &bank.semantics.rules;
        let is_whole = |class: usize| [Type::INT, Type::BOOL].contains(&rules.classes[class].ty);
        for &root in rules.roots.iter().filter(|&&root| is_whole(root)) {
            let probes = bank.semantics.probes(root).select(&sifter.sieve.points.repeat(TILE));
            for block in bank.levels[root].last().into_iter().flat_map(|level| &level.blocks) {
                // Sampling an entry costs as much as trying a combination.
                let entries = block.children.iter().map(|child| child.count).sum::<u64>();
                if bank.semantics.kernels[block.rule].is_none()
                    || !block.children.iter().all(|child| is_whole(child.class))
                    || block.count <= entries.max(1)
                    || !alarm.has_room(entries as usize * size_of::<Sample>())
                {
                    continue;
                }
                let (graph, result) = rules.graph(&rules.classes[root], &rules.rules[block.rule]);
                sifter.kernels.extend(Some(block.rule).zip(Kernel::new(&graph, result, &probes)));
                block.children.iter().for_each(|child| sifter.store(bank, child.class, child.size));
            }
        }
        sifter
    }

    fn store(&mut self, bank: &Bank, class: usize, size: usize) {
        let sample = |scratch: &mut Scratch, &ordinal: &u64| {
            bank.load(Handle::new(class, size, ordinal), scratch);
            if scratch.column[0] == WIDE {
                [WIDE; POINTS]
            } else {
                self.sieve.sample(&scratch.column)
            }
        };
        let entries = bank.levels[class][size].entries.par_iter();
        let samples = || entries.map_init(Scratch::default, sample).collect();
        self.samples.entry((class, size)).or_insert_with(samples);
    }

    /// For the tile of a block's combinations from `first`, a bit for each that may be this shard's.
    pub fn sift(&self, bank: &Bank, block: &Block, first: u64, tile: &mut Tile) -> u64 {
        let mut keys = [0; TILE];
        let Some(()) = self.keys(bank, block, first, tile, &mut keys) else { return u64::MAX };
        let owned = keys.iter().map(|&key| u64::from(self.sieve.shard.owns_hash(key)));
        owned.enumerate().fold(0, |all, (at, bit)| all | bit << at)
    }

    /// Gives nothing if the lanes cannot tell.
    fn keys(
        &self,
        bank: &Bank,
        block: &Block,
        first: u64,
        tile: &mut Tile,
        keys: &mut [u32],
    ) -> Option<()> {
        let kernel = self.kernels.get(&block.rule)?;
        tile.children.resize(block.children.len(), Vec::new());
        // A child keeps each entry for a run of combinations, while the faster ones go through theirs.
        let (first, mut run) = (first - block.first, 1);
        for child in &block.children {
            let (samples, own) =
                (self.samples.get(&(child.class, child.size))?, &mut tile.children[child.slot]);
            let (mut entry, mut left) = ((first / run % child.count) as usize, run - first % run);
            own.resize(TILE, [0; POINTS]);
            for slot in own {
                *slot = *Some(&samples[entry]).filter(|sample| sample[0] != WIDE)?;
                left -= 1;
                if left == 0 {
                    (entry, left) = (if entry + 1 == samples.len() { 0 } else { entry + 1 }, run);
                }
            }
            run = run.saturating_mul(child.count);
        }
        let columns: [&[i32]; MAX_CHILDREN] = std::array::from_fn(|slot| {
            tile.children.get(slot).map_or(&[][..], |samples| samples.as_flattened())
        });
        let instructions = bank.semantics.instructions;
        tile.results.resize(TILE * POINTS, 0);
        kernel.run(instructions, &columns, &mut tile.registers, &mut tile.results).then_some(())?;
        instructions.sample_keys(&tile.results, &self.sieve.weights, keys);
        Some(())
    }
}

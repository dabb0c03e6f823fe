//! Any group, as a chain of stabilisers by the Schreier-Sims algorithm, within a limit on the work.

use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::permutation::{Partition, Permutation, sides};
use crate::puzzle::Change;
use crate::syntax::descend;

/// The most sides that building a chain may touch: about a second's worth.
const BUILDING_WORK: usize = 2_000_000_000;

/// Storing a permutation counts as this many products, which bounds the memory.
const STORAGE_WEIGHT: usize = 64;

/// The most sides that one question about a state may touch. Only repeated tokens need many.
const SEARCHING_WORK: usize = 20_000_000;

#[derive(Debug)]
pub(super) struct Chain {
    size: usize,
    levels: Vec<Level>,
}

/// The subgroup that fixes the bases of all earlier levels.
#[derive(Debug)]
struct Level {
    base: usize,
    generators: Vec<Permutation>,
    /// An element for each side that the base can go to, and its inverse.
    cosets: Vec<[Permutation; 2]>,
    /// Each such side's place in `cosets`.
    coset_of: FxHashMap<usize, usize>,
    /// The least side in each side's orbit.
    leaders: Vec<u16>,
}

/// Counts down. Whatever takes one returns nothing once it is spent.
pub(super) struct Budget(usize);

impl Budget {
    pub fn for_search() -> Self {
        Self(SEARCHING_WORK)
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.0 = self.0.checked_sub(work)?;
        Some(())
    }
}

impl Chain {
    pub fn new(size: usize, generators: &[&[Change]]) -> Option<Self> {
        let mut chain = Self { size, levels: Vec::new() };
        let mut budget = Budget(BUILDING_WORK);
        for changes in generators {
            chain.insert(0, Permutation::of(changes, size), &mut budget)?;
        }
        for level in &mut chain.levels {
            let mut partition = Partition::new(2 * size);
            for generator in &level.generators {
                (0..2 * size).for_each(|side| partition.join(side, generator.image(side)));
            }
            level.leaders = (0..2 * size).map(|side| partition.leader(side) as u16).collect();
        }
        Some(chain)
    }

    /// Enlarges the subgroup at `depth`, and those below it, to hold `element`.
    fn insert(&mut self, depth: usize, element: Permutation, budget: &mut Budget) -> Option<()> {
        if self.holds(depth, element.clone(), budget)? {
            return Some(());
        }
        if depth == self.levels.len() {
            let base = (0..2 * self.size).find(|&side| element.image(side) != side)?;
            let identity = Permutation::identity(self.size);
            self.levels.push(Level {
                base,
                generators: Vec::new(),
                cosets: vec![[identity.clone(), identity]],
                coset_of: FxHashMap::from_iter([(base, 0)]),
                leaders: Vec::new(),
            });
        }
        let level = &mut self.levels[depth];
        let newest = level.generators.len();
        level.generators.push(element);
        let mut pending: Vec<_> = (0..level.cosets.len()).map(|coset| (newest, coset)).collect();
        while let Some((generator, coset)) = pending.pop() {
            let level = &mut self.levels[depth];
            let product = level.generators[generator].then(&level.cosets[coset][0]);
            let side = product.image(level.base);
            if let Some(&known) = level.coset_of.get(&side) {
                // By Schreier's lemma, these generate the next subgroup.
                let fixing = level.cosets[known][1].then(&product);
                descend(|| self.insert(depth + 1, fixing, budget))?;
            } else {
                budget.spend(STORAGE_WEIGHT * 2 * self.size)?;
                pending.extend((0..=newest).map(|generator| (generator, level.cosets.len())));
                level.coset_of.insert(side, level.cosets.len());
                let inverse = product.inverse();
                level.cosets.push([product, inverse]);
            }
        }
        Some(())
    }

    fn holds(&self, depth: usize, mut element: Permutation, budget: &mut Budget) -> Option<bool> {
        budget.spend(8 * self.size)?;
        for level in &self.levels[depth..] {
            let side = element.image(level.base);
            if side != level.base {
                let Some(&coset) = level.coset_of.get(&side) else { return Some(false) };
                budget.spend(2 * self.size)?;
                element = level.cosets[coset][1].then(&element);
            }
        }
        Some(element.0.iter().zip(0..).all(|(&side, at)| side == at))
    }

    /// Whether some element turns `state` into `goal`.
    pub fn connects(&self, state: &[i16], goal: &[i16], budget: &mut Budget) -> Option<bool> {
        self.search(0, &sides(state), &sides(goal), budget)
    }

    /// With distinct tokens at most one coset of each level fits, so nothing is ever retried.
    fn search(&self, depth: usize, now: &[i16], goal: &[i16], budget: &mut Budget) -> Option<bool> {
        budget.spend(now.len())?;
        let Some(level) = self.levels.get(depth) else { return Some(now == goal) };
        if level.census(now) != level.census(goal) {
            return Some(false);
        }
        for element in level.fitting(now, goal) {
            if descend(|| self.search(depth + 1, &element.apply(now), goal, budget))? {
                return Some(true);
            }
        }
        Some(false)
    }

    /// The logarithm of the number of states that the group makes of `state`: its order, over the
    /// number of elements that leave the state as it is.
    pub fn log_count(&self, state: &[i16], budget: &mut Budget) -> Option<f64> {
        let (state, mut total) = (sides(state), 0.0);
        for (depth, level) in self.levels.iter().enumerate() {
            let mut fixing = 1;
            // The first coset is the identity's.
            for element in level.fitting(&state, &state).skip(1) {
                let moved = element.apply(&state);
                fixing += u32::from(self.search(depth + 1, &moved, &state, budget)?);
            }
            total += (level.cosets.len() as f64 / f64::from(fixing)).ln();
        }
        Some(total)
    }

    /// What a uniformly random element makes of `state`.
    pub fn draw(&self, state: &[i16], random: &mut impl Rng) -> Vec<i16> {
        let cosets = self.levels.iter().filter_map(|level| level.cosets.choose(random));
        let drawn = cosets.fold(sides(state), |sides, [element, _]| element.apply(&sides));
        drawn.into_iter().step_by(2).collect()
    }
}

impl Level {
    /// The elements that bring the goal's token to the base.
    fn fitting(&self, now: &[i16], goal: &[i16]) -> impl Iterator<Item = &Permutation> {
        let elements = self.cosets.iter().map(|[element, _]| element);
        elements.filter(|element| now[element.image(self.base)] == goal[self.base])
    }

    /// A hash of which tokens lie in which orbit, which this subgroup cannot change.
    fn census(&self, sides: &[i16]) -> u64 {
        let hash = |(&leader, &token): (&u16, &i16)| {
            xxh3_64(bytemuck::bytes_of(&[leader, token.cast_unsigned()]))
        };
        self.leaders.iter().zip(sides).map(hash).fold(0, u64::wrapping_add)
    }
}

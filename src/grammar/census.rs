//! Counting the programs of each size, and drawing from them uniformly.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Grammar, Rule, Rules, inputs};
use crate::error::{Result, refuse};
use crate::program::Program;
use crate::puzzle::PuzzleFamily;
use crate::syntax::Expr;

/// Counts up to this size stay finite as floats.
const MAX_SIZE: usize = 50;

/// An operator that uses its operand twice doubles the text, so a small program can be vast.
const MAX_PARTS: usize = 10_000;

/// How many programs a grammar has of each size. Equivalent ones are counted apart, and so are two
/// derivations of one text.
#[derive(Clone, Debug)]
pub struct Census {
    rules: Rules,
    /// By class, then size.
    counts: Vec<Vec<f64>>,
}

impl Grammar {
    /// Counts the programs up to `max_size`, which may read the parameters of `puzzle`.
    #[doc(hidden)]
    pub fn census(&self, puzzle: Option<&PuzzleFamily>, max_size: usize) -> Result<Census> {
        Census::new(Rules::of_programs(self, &inputs(puzzle))?, max_size)
    }
}

impl Census {
    pub(crate) fn new(rules: Rules, max_size: usize) -> Result<Self> {
        if max_size > MAX_SIZE {
            refuse!("programs are counted up to size {MAX_SIZE}, not {max_size}");
        }
        let mut census = Self { counts: vec![vec![0.0]; rules.classes.len()], rules };
        for size in 1..=max_size {
            for class in 0..census.counts.len() {
                let ways = census.rules_of(class).map(|rule| census.ways(rule, size));
                let count = ways.fold(0.0, |total, ways| total + ways);
                census.counts[class].push(count);
            }
        }
        Ok(census)
    }

    /// The number of programs of exactly `size`, or 0 past the sizes counted. It is exact below 2^53.
    pub fn count(&self, size: usize) -> f64 {
        self.rules.roots.iter().fold(0.0, |total, &root| total + self.of(root, size))
    }

    /// Up to `count` different programs of `size`, drawn uniformly.
    pub fn samples(&self, size: usize, count: usize, seed: u64) -> Vec<Program> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let drawn = (0..count.saturating_mul(20)).map_while(|_| self.sample(size, &mut random));
        let programs =
            drawn.filter_map(|drawn| Program::from_tree(&drawn.with_bare_holes().into()).ok());
        programs.unique_by(Program::to_string).take(count).collect()
    }

    /// A uniformly random program of `size`, if there is any and it is short enough to write out.
    pub(crate) fn sample(&self, size: usize, random: &mut impl Rng) -> Option<Expr> {
        let root = self.rules.roots.choose_weighted(random, |&root| self.of(root, size)).ok()?;
        self.draw(*root, size, random)
    }

    /// The number of programs of a class that have exactly `size`.
    pub(crate) fn of(&self, class: usize, size: usize) -> f64 {
        self.counts[class].get(size).copied().unwrap_or(0.0)
    }

    fn draw(&self, class: usize, size: usize, random: &mut impl Rng) -> Option<Expr> {
        let rules = self.rules_of(class).map(|rule| (rule, self.ways(rule, size))).collect_vec();
        let (rule, _) = rules.choose_weighted(random, |&(_, ways)| ways).ok()?;
        let mut left = size - rule.cost;
        let mut children = Vec::new();
        for (at, &child) in rule.children.iter().enumerate() {
            let rest = self.sequences(&rule.children[at + 1..], left);
            let sizes = (1..=left).collect_vec();
            let weight = |&own: &usize| self.of(child, own) * rest[left - own];
            let own = *sizes.choose_weighted(random, weight).ok()?;
            children.push(self.draw(child, own, random)?);
            left -= own;
        }
        Some(rule.template.instantiate(&children)).filter(|all| all.walk().nth(MAX_PARTS).is_none())
    }

    fn rules_of(&self, class: usize) -> impl Iterator<Item = &Rule> {
        self.rules.classes[class].rules.iter().map(|&rule| &self.rules.rules[rule])
    }

    /// The number of programs of `size` that start with `rule`.
    fn ways(&self, rule: &Rule, size: usize) -> f64 {
        size.checked_sub(rule.cost).map_or(0.0, |left| self.sequences(&rule.children, left)[left])
    }

    /// For each total size up to `most`, the number of ways to pick a program of each class.
    fn sequences(&self, classes: &[usize], most: usize) -> Vec<f64> {
        let none = (0..=most).map(|total| f64::from(total == 0)).collect_vec();
        classes.iter().fold(none, |before, &class| {
            let ways =
                |total| (0..=total).map(|own| self.of(class, own) * before[total - own]).sum();
            (0..=most).map(ways).collect()
        })
    }
}

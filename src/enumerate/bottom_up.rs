//! Bottom-up search with observational equivalence (the thesis's Algorithm 2).

use itertools::Itertools;
use rayon::prelude::*;

use super::bank::{Bank, Block, Child, Level};
use super::seen::Seen;
use super::semantics::{Scratch, Semantics, evenly};
use super::sieve::{Sifter, TILE, Tile};
use super::{Enumerator, Handle, Outputs, Probes, Sieve, Stage};
use crate::check::Environment;
use crate::error::Result;
use crate::grammar::{Grammar, Rule, Rules, Symbol};
use crate::run::Alarm;
use crate::syntax::{Expr, descend};

/// How many combinations a batch tries, with a kernel and without.
const BATCH: u64 = 1 << 17;
const INTERPRETED_BATCH: u64 = 1 << 11;

/// Each class of equivalent programs is represented by its first: the smallest, then the one whose
/// alternatives come first in the grammar.
pub(crate) struct BottomUp {
    pub(super) bank: Bank,
    /// By class.
    seen: Vec<Seen>,
    /// By class, the next ordinal to try in its last level.
    next: Vec<u64>,
    /// The size in hand. Classes other than the start's grow only as far as it needs them.
    size: usize,
    interpreted: u64,
    most_interpreted: u64,
    alarm: Alarm,
    /// Whether a limit has ended it.
    is_halted: bool,
    sifter: Option<Sifter>,
}

impl BottomUp {
    fn rules(&self) -> &Rules {
        &self.bank.semantics.rules
    }

    /// Whether every rule has been tried on every choice of the entries that there are.
    fn is_exhausted(&self) -> bool {
        let (rules, levels) = (self.rules(), &self.bank.levels);
        let largest =
            |class: usize| levels[class].iter().rposition(|level| !level.entries.is_empty());
        let largest = (0..levels.len()).map(largest).collect_vec();
        rules.classes.iter().zip(levels).all(|(class, levels)| {
            class.rules.iter().map(|&rule| &rules.rules[rule]).all(|rule| {
                let children: Option<usize> =
                    rule.children.iter().map(|&child| largest[child]).sum();
                children.is_none_or(|children| rule.cost + children < levels.len())
            })
        })
    }

    /// Finishes every level of `class` up to `size`.
    fn grow(&mut self, class: usize, size: usize) {
        while self.bank.levels[class].len() <= size {
            descend(|| self.open_level(class));
            while self.try_batch(class).is_some() {}
        }
    }

    /// Plans the next size of `class`, and returns its number of combinations.
    fn open_level(&mut self, class: usize) -> u64 {
        let size = self.bank.levels[class].len();
        let (mut blocks, mut total) = (Vec::new(), 0_u64);
        for number in self.rules().classes[class].rules.clone() {
            let rule = self.rules().rules[number].clone();
            let Some(spare) = size.checked_sub(self.rules().least_size(&rule)) else { continue };
            for &child in &rule.children {
                self.grow(child, self.rules().classes[child].least_size + spare);
            }
            for mut children in self.splits(&rule, 0, size - rule.cost) {
                let commutes = rule.is_commutative();
                if commutes && children[0].size < children[1].size {
                    continue;
                }
                if self.bank.semantics.kernels[number].is_some() && !self.is_halted {
                    children.iter().for_each(|child| {
                        self.bank.store_columns(child.class, child.size, &self.alarm)
                    });
                }
                let is_symmetric = commutes && children[0].size == children[1].size;
                let count = children.iter().map(|child| child.count).fold(1, u64::saturating_mul);
                children.sort_by_key(|child| (child.count, std::cmp::Reverse(child.slot)));
                blocks.push(Block { rule: number, first: total, count, children, is_symmetric });
                total = total.saturating_add(count);
            }
        }
        self.bank.levels[class].push(Level::new(blocks));
        self.next[class] = 0;
        total
    }

    /// The ways to share `size` among the children of `rule` from `slot` on, none from an empty level.
    fn splits(&self, rule: &Rule, slot: usize, size: usize) -> Vec<Vec<Child>> {
        let Some(&class) = rule.children.get(slot) else {
            return if size == 0 { vec![Vec::new()] } else { Vec::new() };
        };
        let least = if slot + 1 == rule.children.len() { size } else { 1 };
        let levels = self.bank.levels[class].iter().enumerate().take(size + 1).skip(least);
        let choices =
            levels.filter(|(_, level)| !level.entries.is_empty()).flat_map(|(own, level)| {
                let child = Child { slot, class, size: own, count: level.entries.len() as u64 };
                let rests = self.splits(rule, slot + 1, size - own).into_iter();
                rests.map(move |rest| [vec![child], rest].concat())
            });
        choices.collect()
    }

    /// Tries some more combinations of the last level of `class`, and returns the new programs.
    fn try_batch(&mut self, class: usize) -> Option<Vec<Handle>> {
        let (bank, first) = (&self.bank, self.next[class]);
        let size = bank.levels[class].len() - 1;
        let blocks = &bank.levels[class][size].blocks;
        let block = blocks.get(blocks.partition_point(|block| block.end() <= first))?;
        self.is_halted |= self.interpreted >= self.most_interpreted || self.alarm.is_late();
        if self.is_halted {
            return None;
        }
        let has_kernel = bank.semantics.kernels[block.rule].is_some();
        let most = if has_kernel { BATCH } else { INTERPRETED_BATCH };
        let mut hashes = vec![None; most.min(block.end() - first) as usize];

        let run = (most / 128) as usize;
        let runs = evenly(hashes.par_chunks_mut(run).enumerate());
        runs.for_each_init(<(Scratch, Tile)>::default, |(scratch, tile), (number, hashes)| {
            let starts = (first + (number * run) as u64..).step_by(TILE);
            for (hashes, start) in hashes.chunks_mut(TILE).zip(starts) {
                let mut wanted = u64::MAX >> (TILE - hashes.len());
                if let Some(sifter) = &self.sifter {
                    wanted &= sifter.sift(bank, block, start, tile);
                }
                while wanted != 0 {
                    let at = wanted.trailing_zeros();
                    wanted &= wanted - 1;
                    let picks = block.picks(start + u64::from(at));
                    if !(block.is_symmetric && picks[0] > picks[1]) {
                        bank.compute(class, block, &picks, scratch);
                        hashes[at as usize] = bank.semantics.hash(class, scratch);
                    }
                }
            }
        });

        self.interpreted += if has_kernel { 0 } else { hashes.len() as u64 };
        self.next[class] += hashes.len() as u64;
        let new = self.seen[class].extend(&hashes);
        let ordinals = new.iter().map(|&offset| first + u64::from(offset));
        self.bank.levels[class][size].entries.extend(ordinals.clone());
        Some(ordinals.map(|ordinal| Handle::new(class, size, ordinal)).collect())
    }
}

impl Enumerator for BottomUp {
    fn new(
        grammar: &Grammar,
        environment: &Environment,
        start: Symbol,
        probes: &Probes,
    ) -> Result<Self> {
        let bank = Bank::new(Semantics::new(grammar, environment, start, probes)?);
        let seen = bank.levels.iter().map(|_| Seen::new()).collect();
        Ok(Self {
            next: vec![0; bank.levels.len()],
            bank,
            seen,
            size: 0,
            interpreted: 0,
            most_interpreted: u64::MAX,
            alarm: Alarm::default(),
            is_halted: false,
            sifter: None,
        })
    }

    fn next_size(&mut self, max_size: usize) -> Option<Stage> {
        while self.size < max_size {
            // Larger programs are built from all of this size.
            while self.next_batch().is_some() {}
            if self.is_halted || self.is_exhausted() {
                break;
            }
            self.size += 1;
            let roots = self.rules().roots.clone().into_iter();
            let combinations = roots.map(|root| self.open_level(root)).fold(0, u64::saturating_add);
            if combinations > 0 {
                return Some(Stage { size: self.size, combinations });
            }
        }
        None
    }

    fn next_batch(&mut self) -> Option<Vec<Handle>> {
        self.rules().roots.clone().into_iter().find_map(|root| self.try_batch(root))
    }

    fn interpreted(&self) -> u64 {
        self.interpreted
    }

    fn limit(&mut self, alarm: Alarm, most: u64) {
        (self.alarm, self.most_interpreted) = (alarm, most);
    }

    fn sift(&mut self, sieve: Sieve) {
        self.sifter = Some(Sifter::new(sieve, &self.bank, &self.alarm));
    }

    fn fold<State: Send>(
        &self,
        handles: &[Handle],
        start: impl Fn() -> State + Sync,
        step: impl Fn(&mut State, Handle, Outputs) + Sync,
    ) -> Vec<State> {
        self.bank.semantics.fold(
            handles,
            |handle, scratch| self.bank.load(handle, scratch),
            start,
            step,
        )
    }

    fn expression(&self, handle: Handle) -> Expr {
        self.bank.expression(handle)
    }
}

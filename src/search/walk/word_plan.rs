//! A plan and a puzzle's moves, laid out for the word walker.

use super::Engine;
#[cfg(target_arch = "x86_64")]
use super::{Walker, words::ANY, words::WordWalker};
use crate::plan::{Plan, Tables};
use crate::processor::Instructions;
use crate::puzzle::Puzzle;
use crate::search::FastPath;
use crate::search::steps::Steps;
use crate::search::words::{Machine, Words};

/// A child is made by shuffles if the state takes no more registers than this.
pub(super) const MAX_SHUFFLED: usize = 4;
/// The goals are scored if they hold no more tokens than this.
const MAX_GOAL_TOKENS: usize = 1 << 16;

/// A plan laid out for some register that this processor has.
pub(in crate::search) trait WordKernel: Send + Sync {
    fn engine(&self) -> Box<dyn Engine + '_>;

    /// A model of the operations in one expansion.
    fn operations(&self) -> f64;
}

/// The kernel for a plan without holes, on a puzzle without conditions, if it suits lanes of words.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(in crate::search) fn word_kernel<'a>(
    plan: &Plan,
    tables: &Tables,
    puzzle: &'a Puzzle,
    set: Instructions,
    without: &[FastPath],
) -> Option<Box<dyn WordKernel + 'a>> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m256i, __m512i};

        use crate::search::words::Broad;
        let widths = match set.is_available().then_some(set)? {
            Instructions::Avx512 => [WordPlan::<__m512i>::boxed, WordPlan::<Broad<__m512i>>::boxed],
            Instructions::Avx2 => [WordPlan::<__m256i>::boxed, WordPlan::<Broad<__m256i>>::boxed],
            Instructions::Portable => return None,
        };
        widths.into_iter().find_map(|boxed| boxed(plan, tables, puzzle, without))
    }
    #[cfg(not(target_arch = "x86_64"))]
    None
}

pub(super) struct WordPlan<'a, V> {
    pub puzzle: &'a Puzzle,
    pub machine: Machine<V>,
    pub steps: Steps,
    pub cost: i64,
    pub is_signed: bool,
    /// How many registers a state takes.
    pub registers: usize,
    /// For each move, register of the child and window of the parent, the indices and the signs
    /// of the tokens that come from there. Empty if `steps` is faster.
    pub shuffles: Vec<[V; 2]>,
    /// No state with a greater heuristic is a goal.
    pub greatest_at_goal: i64,
}

impl<'a, V: Words> WordPlan<'a, V> {
    #[cfg(target_arch = "x86_64")]
    fn boxed(
        plan: &Plan,
        tables: &Tables,
        puzzle: &'a Puzzle,
        without: &[FastPath],
    ) -> Option<Box<dyn WordKernel + 'a>> {
        let (steps, registers) = (Steps::new(puzzle), puzzle.size.div_ceil(V::LANES));
        let cost = steps.common_cost?;
        let machine = Machine::new(plan, tables, puzzle, without)?;
        let positions: Vec<i16> = (1..=(registers * V::LANES) as i16).collect();
        let mut shuffles = Vec::new();
        for step in puzzle.moves.iter().filter(|_| registers <= MAX_SHUFFLED) {
            let sources = step.apply(&positions);
            for (sources, window) in
                itertools::iproduct!(sources.chunks(V::LANES), 0..registers.div_ceil(2))
            {
                let source = |lane: usize| i64::from(sources[lane]);
                let index = |lane| source(lane).abs() - 1;
                let is_here = |lane| index(lane) as usize / (2 * V::LANES) == window;
                let sign = |lane| if is_here(lane) { source(lane).signum() } else { 0 };
                shuffles.push([V::from_fn(index), V::from_fn(sign)]);
            }
        }
        let (is_signed, greatest_at_goal) = (puzzle.is_signed(), V::ALL.high);
        let mut plan =
            Self { puzzle, machine, steps, cost, is_signed, registers, shuffles, greatest_at_goal };
        if puzzle.goals.iter().count() * puzzle.size <= MAX_GOAL_TOKENS {
            let mut walker = WordWalker::<V, ANY>::new(&plan);
            plan.greatest_at_goal = puzzle.goals.iter().map(|goal| walker.start(goal).1).max()?;
        }
        Some(Box::new(plan))
    }
}

#[cfg(target_arch = "x86_64")]
impl<V: Words> WordKernel for WordPlan<'_, V> {
    fn engine(&self) -> Box<dyn Engine + '_> {
        use super::x86::VectorEngine;
        // SAFETY: `word_kernel` detected the instructions.
        unsafe {
            match (self.registers, self.puzzle.moves.len()) {
                (1, 1..=64) => Box::new(VectorEngine::<_, V>::new(WordWalker::<V, 1>::new(self))),
                (2, 1..=64) => Box::new(VectorEngine::<_, V>::new(WordWalker::<V, 2>::new(self))),
                _ => Box::new(VectorEngine::<_, V>::new(WordWalker::<V, ANY>::new(self))),
            }
        }
    }

    fn operations(&self) -> f64 {
        (self.machine.cost + self.registers + 60) as f64
    }
}

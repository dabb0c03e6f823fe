//! The walker that keeps each level's state in vectors of words, and scores all children in lanes.

use super::picks::{LevelNode, Picks};
use super::{Engine, LayerWalker, Overshoot, Walker};
use crate::plan::{Plan, Tables};
use crate::processor::Instructions;
use crate::puzzle::Puzzle;
use crate::search::FastPath;
use crate::search::steps::Steps;
use crate::search::words::{Machine, Memory, Words};

/// A child is made by shuffles if the state takes no more registers than this.
const MAX_SHUFFLED: usize = 4;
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

struct WordPlan<'a, V> {
    puzzle: &'a Puzzle,
    machine: Machine<V>,
    steps: Steps,
    cost: i64,
    is_signed: bool,
    /// How many registers a state takes.
    registers: usize,
    /// For each move, register of the child and window of the parent, the indices and the signs
    /// of the tokens that come from there. Empty if `steps` is faster.
    shuffles: Vec<[V; 2]>,
    /// No state with a greater heuristic is a goal.
    greatest_at_goal: i64,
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

/// For `REGISTERS`: the plan's number, with any number of moves.
const ANY: usize = 0;

/// A state takes `REGISTERS`, and there are at most 64 moves. Knowing that spares several loops.
struct WordWalker<'a, V, const REGISTERS: usize> {
    plan: &'a WordPlan<'a, V>,
    memory: Memory<V>,
    /// Each level's state, and then a spare register.
    states: Vec<V>,
    picks: Picks,
}

#[derive(Clone, Copy)]
struct WordNode {
    level: LevelNode,
    /// Whether its heuristic allows it to be a goal, or after `expand` whether some child's does.
    may_be_goal: bool,
}

impl<'a, V: Words, const REGISTERS: usize> WordWalker<'a, V, REGISTERS> {
    fn new(plan: &'a WordPlan<'a, V>) -> Self {
        let (memory, picks) = (plan.machine.new_memory(), Picks::new(plan.puzzle.moves.len()));
        Self { plan, memory, states: vec![V::zeroed(); plan.registers + 1], picks }
    }

    #[inline(always)]
    fn take_step(&self, parent: &mut WordNode) -> u32 {
        if REGISTERS == ANY {
            self.picks.take_step(&mut parent.level)
        } else {
            parent.level.take_bit()
        }
    }

    #[inline(always)]
    fn holds_goal(&self, state: &[V]) -> bool {
        let puzzle = self.plan.puzzle;
        puzzle.goals.contains(&V::words(state)[..puzzle.size])
    }

    /// The lanes past the tokens stay 0.
    #[inline(always)]
    fn apply(plan: &WordPlan<V>, step: usize, parent: &[V], child: &mut [V]) {
        let (registers, windows) = (child.len(), child.len().div_ceil(2));
        if registers > MAX_SHUFFLED {
            return plan.steps.apply(step, V::words(parent), V::words_mut(child));
        }
        let is_plain = windows == 1 && !plan.is_signed;
        let shuffles = &plan.shuffles[step * registers * windows..][..registers * windows];
        for (number, register) in child.iter_mut().enumerate() {
            let mut tokens = V::zeroed();
            for window in 0..windows {
                let [indices, signs] = shuffles[number * windows + window];
                let window = [parent[2 * window], parent[(2 * window + 1).min(registers - 1)]];
                let moved = indices.shuffle(window);
                tokens = tokens.add(if is_plain { moved } else { moved.multiply(signs) });
            }
            *register = tokens;
        }
    }
}

/// The values of 64 moves' children.
#[derive(Clone, Copy)]
struct Values<'a, V>(&'a [V]);

impl<V: Words> Values<'_, V> {
    #[inline(always)]
    fn at_most(self, limit: i64) -> u64 {
        let limit = V::splat(limit.clamp(V::ALL.low, V::ALL.high));
        let mut bits = 0;
        for (at, values) in self.0[..64 / V::LANES].iter().enumerate() {
            bits |= values.at_most(limit) << (at * V::LANES);
        }
        bits
    }

    #[inline(always)]
    fn of(self, lane: usize) -> i64 {
        i64::from(V::words(self.0)[lane].into())
    }

    /// The `wanted` children that are within `room`. Notes by how little the others miss.
    #[inline(always)]
    fn pick(self, wanted: u64, room: i64, overshoot: &mut Overshoot) -> u64 {
        let picks = wanted & self.at_most(room);
        if overshoot.news() > 0 {
            let mut news = wanted & !picks & self.at_most(room + overshoot.news());
            while news != 0 {
                *overshoot = overshoot.with(self.of(news.trailing_zeros() as usize) - room);
                news &= news - 1;
            }
        }
        picks
    }
}

impl<V: Words, const REGISTERS: usize> Walker for WordWalker<'_, V, REGISTERS> {
    type Node = WordNode;

    fn start(&mut self, state: &[i16]) -> (WordNode, i64) {
        let words = V::words_mut(&mut self.states);
        words.iter_mut().zip(state).for_each(|(word, &token)| *word = token.into());
        let values = Values(self.plan.machine.score(&self.states, &mut self.memory));
        let root = WordNode { level: LevelNode::at(0), may_be_goal: true };
        (root, values.of(self.plan.puzzle.moves.len()))
    }

    #[inline(always)]
    fn is_goal(&self, node: &WordNode) -> bool {
        node.may_be_goal && self.holds_goal(&self.states[node.level.depth * self.cells()..])
    }

    #[inline(always)]
    fn expand(
        &mut self,
        node: &mut WordNode,
        last: Option<u32>,
        room: i64,
        overshoot: &mut Overshoot,
    ) -> u64 {
        let WordPlan { puzzle, machine, steps, cost, greatest_at_goal, .. } = self.plan;
        let (moves, room) = (puzzle.moves.len(), room - cost);
        let skipped = last.and_then(|last| steps.undone_by[last as usize]);
        let wanted = |first: usize| {
            let skipped = skipped.unwrap_or(u32::MAX).wrapping_sub(first as u32);
            !u64::MAX.unbounded_shl((moves - first) as u32) & !1_u64.unbounded_shl(skipped)
        };
        let state = &self.states[node.level.depth * self.cells()..];
        let values = machine.score(state, &mut self.memory);
        let mut goals = 0;
        if REGISTERS == ANY {
            let picks = self.picks.of(&node.level);
            for (number, word) in picks.iter_mut().enumerate() {
                let values = Values(&values[number * (64 / V::LANES)..]);
                *word = values.pick(wanted(64 * number), room, overshoot);
                goals |= *word & values.at_most(*greatest_at_goal);
            }
            node.level.start_on(picks);
        } else {
            let picks = Values(values).pick(wanted(0), room, overshoot);
            goals = picks & Values(values).at_most(*greatest_at_goal);
            node.level.start_on(&[picks]);
        }
        node.may_be_goal = goals != 0;
        (moves - usize::from(skipped.is_some())) as u64
    }

    #[inline(always)]
    fn has_child(node: &WordNode) -> bool {
        node.level.has_child()
    }

    #[inline(always)]
    fn take_child(&mut self, parent: &mut WordNode) -> (u32, i64, WordNode) {
        let (step, registers, depth) = (self.take_step(parent), self.cells(), parent.level.depth);
        let (state, child) =
            self.states[depth * registers..][..2 * registers].split_at_mut(registers);
        Self::apply(self.plan, step as usize, state, child);
        (step, self.plan.cost, WordNode { level: LevelNode::at(depth + 1), ..*parent })
    }

    fn bytes_per_level(&self) -> usize {
        self.cells() * size_of::<V>() + self.picks.bytes_per_level()
    }

    fn reserve(&mut self, levels: usize) {
        self.states.resize(levels * self.cells() + 1, V::zeroed());
        self.picks.reserve(levels);
    }
}

/// A state's `sum` is its heuristic.
impl<V: Words, const REGISTERS: usize> LayerWalker for WordWalker<'_, V, REGISTERS> {
    type Cell = V;

    #[inline(always)]
    fn cells(&self) -> usize {
        if REGISTERS == ANY { self.plan.registers } else { REGISTERS }
    }

    fn write_root(&mut self, state: &[i16], root: &mut [V]) -> (i64, i32) {
        self.reserve(1);
        let value = self.start(state).1;
        root.copy_from_slice(&self.states[..self.cells()]);
        (value, value as i32)
    }

    #[inline(always)]
    fn is_goal_state(&self, state: &[V], value: i32) -> bool {
        i64::from(value) <= self.plan.greatest_at_goal && self.holds_goal(state)
    }

    #[inline(always)]
    fn score_children(
        &mut self,
        state: &[V],
        _: i32,
        last: Option<u32>,
        room: i64,
        mut offer: impl FnMut(u32, i64, i32),
    ) -> u64 {
        let cells = self.cells();
        self.states[..cells].copy_from_slice(state);
        let mut node = WordNode { level: LevelNode::at(0), may_be_goal: true };
        let looked_at = self.expand(&mut node, last, room, &mut { Overshoot::IGNORED });
        let values = Values(self.plan.machine.values(&self.memory));
        while Self::has_child(&node) {
            let step = self.take_step(&mut node);
            let value = values.of(step as usize);
            offer(step, self.plan.cost + value, value as i32);
        }
        looked_at
    }

    #[inline(always)]
    fn write_child(&self, parent: &[V], step: u32, child: &mut [V]) -> i64 {
        Self::apply(self.plan, step as usize, parent, &mut child[..self.cells()]);
        self.plan.cost
    }
}

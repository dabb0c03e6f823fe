//! The walker that keeps each level's state in vectors of words, and scores all children in lanes.

use super::picks::{LevelNode, Picks};
use super::word_plan::{MAX_SHUFFLED, WordPlan};
use super::{LayerWalker, Overshoot, Walker};
use crate::search::words::{Memory, Words};

/// For `REGISTERS`: the plan's number, with any number of moves.
pub(super) const ANY: usize = 0;
/// A dive through long states would spend most of its time on fresh memory, so levels this far
/// apart share their place, and the earlier state is made again if the search comes back to it.
const RING: usize = 32;

/// A state takes `REGISTERS`, and there are at most 64 moves. Knowing that spares several loops.
pub(super) struct WordWalker<'a, V, const REGISTERS: usize> {
    plan: &'a WordPlan<'a, V>,
    memory: Memory<V>,
    /// Each level's state, and then a spare register. With `ANY`, only the last `RING` levels'.
    states: Vec<V>,
    /// With `ANY`, the first level whose state is kept, and the path's moves.
    oldest: usize,
    path: Vec<u32>,
    picks: Picks,
}

#[derive(Clone, Copy)]
pub(super) struct WordNode {
    level: LevelNode,
    /// Whether its heuristic allows it to be a goal, or after `expand` whether some child's does.
    may_be_goal: bool,
}

impl<'a, V: Words, const REGISTERS: usize> WordWalker<'a, V, REGISTERS> {
    pub fn new(plan: &'a WordPlan<'a, V>) -> Self {
        let (memory, picks) = (plan.machine.new_memory(), Picks::new(plan.puzzle.moves.len()));
        let states = vec![V::zeroed(); RING * plan.registers + 1];
        Self { plan, memory, states, oldest: 0, path: Vec::new(), picks }
    }

    /// Where a level's state lies.
    #[inline(always)]
    fn place(&self, depth: usize) -> usize {
        self.cells() * if REGISTERS == ANY { depth % RING } else { depth }
    }

    /// The states of a level and of the next.
    #[inline(always)]
    fn parent_and_child(&mut self, depth: usize) -> [&mut [V]; 2] {
        let (parent, child, cells) = (self.place(depth), self.place(depth + 1), self.cells());
        if REGISTERS != ANY {
            return self.states[parent..][..2 * cells].split_at_mut(cells).into();
        }
        let both = self.states.get_disjoint_mut([parent..parent + cells, child..child + cells]);
        both.expect("neighbouring levels have places of their own")
    }

    /// Undoes moves until a level's state is kept again.
    #[inline(always)]
    fn recall(&mut self, depth: usize) {
        while REGISTERS == ANY && depth < self.oldest {
            self.oldest -= 1;
            let step = &self.plan.puzzle.moves[self.path[self.oldest] as usize];
            let [parent, child] = self.parent_and_child(self.oldest);
            parent.copy_from_slice(child);
            let (parent, child) = (V::words_mut(parent), V::words(child));
            for change in &step.changes {
                parent[usize::from(change.from)] =
                    child[usize::from(change.to)] * change.carry(1).into();
            }
        }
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
        self.oldest = 0;
        let words = V::words_mut(&mut self.states);
        words.iter_mut().zip(state).for_each(|(word, &token)| *word = token.into());
        let values = Values(self.plan.machine.score(&self.states, &mut self.memory));
        let root = WordNode { level: LevelNode::at(0), may_be_goal: true };
        (root, values.of(self.plan.puzzle.moves.len()))
    }

    #[inline(always)]
    fn is_goal(&self, node: &WordNode) -> bool {
        // Only the root can be asked about when its state is not kept, and it was asked before.
        let is_kept = REGISTERS != ANY || node.level.depth >= self.oldest;
        node.may_be_goal && is_kept && self.holds_goal(&self.states[self.place(node.level.depth)..])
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
        self.recall(node.level.depth);
        let state = &self.states[self.place(node.level.depth)..];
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
        let (plan, step, depth) = (self.plan, self.take_step(parent), parent.level.depth);
        self.recall(depth);
        let [state, child] = self.parent_and_child(depth);
        Self::apply(plan, step as usize, state, child);
        if REGISTERS == ANY {
            self.path[depth] = step;
            self.oldest = self.oldest.max((depth + 2).saturating_sub(RING));
        }
        (step, plan.cost, WordNode { level: LevelNode::at(depth + 1), ..*parent })
    }

    fn bytes_per_level(&self) -> usize {
        if REGISTERS == ANY { self.picks.bytes_per_level() + 4 } else { REGISTERS * size_of::<V>() }
    }

    fn reserve(&mut self, levels: usize) {
        if REGISTERS == ANY {
            self.picks.reserve(levels);
            self.path.resize(levels, 0);
        } else {
            self.states.resize(levels * REGISTERS + 1, V::zeroed());
        }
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

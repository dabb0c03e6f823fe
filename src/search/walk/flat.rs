//! The walker for any heuristic and any puzzle: each level of the path keeps its state in full.

use std::borrow::Cow;
use std::ops::Range;

use super::picks::{LevelNode, Picks};
use super::{LayerWalker, MAX_MAGNITUDE, Overshoot, Walker};
use crate::graph::Interval;
use crate::puzzle::Puzzle;
use crate::search::children::{ChildScratch, Children, Lookups};
use crate::search::guards::{GuardScratch, Guards};
use crate::search::steps::Steps;

/// A child's value that no bound admits, and that is no news as an overshoot.
const NEVER: i64 = 8 * MAX_MAGNITUDE;

pub(in crate::search) struct Flat<'a> {
    puzzle: &'a Puzzle,
    tokens: Interval,
    steps: &'a Steps,
    guards: &'a Guards,
    children: &'a Children,
    lookups: Cow<'a, Lookups>,
    scratch: ChildScratch,
    guard_scratch: GuardScratch,
    states: Vec<i16>,
    picks: Picks,
}

impl<'a> Flat<'a> {
    pub fn new(
        puzzle: &'a Puzzle,
        steps: &'a Steps,
        guards: &'a Guards,
        children: &'a Children,
        lookups: &'a Lookups,
    ) -> Self {
        Self {
            puzzle,
            tokens: puzzle.tokens(),
            steps,
            guards,
            children,
            lookups: Cow::Borrowed(lookups),
            scratch: children.scratch(puzzle),
            guard_scratch: GuardScratch::default(),
            states: vec![0; puzzle.size],
            picks: Picks::new(puzzle.moves.len()),
        }
    }
}

impl Walker for Flat<'_> {
    type Node = LevelNode;

    fn start(&mut self, state: &[i16]) -> (LevelNode, i64) {
        assert!(state.iter().all(|&token| self.tokens.contains(token.into())));
        self.states[..self.puzzle.size].copy_from_slice(state);
        // SAFETY: the tokens were just checked, and only `replace_table` changes the tables.
        let value =
            unsafe { self.children.value(state, self.steps, &self.lookups, &mut self.scratch) };
        (LevelNode::at(0), value)
    }

    #[inline(always)]
    fn is_goal(&self, node: &LevelNode) -> bool {
        self.puzzle
            .goals
            .contains(&self.states[node.depth * self.puzzle.size..][..self.puzzle.size])
    }

    #[inline(always)]
    fn expand(
        &mut self,
        node: &mut LevelNode,
        last: Option<u32>,
        room: i64,
        overshoot: &mut Overshoot,
    ) -> u64 {
        let state = &self.states[node.depth * self.puzzle.size..][..self.puzzle.size];
        let picks = self.picks.of(node);
        let skipped = last.and_then(|last| self.steps.undone_by[last as usize]);
        // SAFETY: moves keep the tokens within the range that `start` checked.
        let allowed = unsafe { self.guards.allowed(state, &mut self.guard_scratch) };
        let wanted = allowed.iter().copied().filter(|&step| Some(step) != skipped);
        // SAFETY: as above.
        unsafe {
            self.children.score(state, wanted.clone(), self.steps, &self.lookups, &mut self.scratch)
        };

        let (values, costs) = (&mut self.scratch.values, &self.steps.costs);
        let looked_at = if let Some(cost) =
            self.steps.common_cost.filter(|_| allowed.len() == costs.len())
        {
            values[skipped.map_or(costs.len(), |step| step as usize)] = NEVER;
            let (values, room) = (&values[..costs.len()], room - cost);
            for (at, values) in values.chunks(64).enumerate() {
                picks[at] =
                    values.iter().rev().fold(0, |bits, &value| 2 * bits + u64::from(value <= room));
            }
            if overshoot.news() > 0 {
                *overshoot =
                    values.iter().fold(*overshoot, |least, value| least.with(value - room));
            }
            costs.len() - usize::from(skipped.is_some())
        } else {
            picks.fill(0);
            wanted.fold(0, |count, step| {
                let (step, excess) =
                    (step as usize, values[step as usize] + costs[step as usize] - room);
                picks[step / 64] |= u64::from(excess <= 0) << (step % 64);
                *overshoot = overshoot.with(excess);
                count + 1
            })
        };
        node.start_on(picks);
        looked_at as u64
    }

    #[inline(always)]
    fn has_child(node: &LevelNode) -> bool {
        node.has_child()
    }

    #[inline(always)]
    fn take_child(&mut self, parent: &mut LevelNode) -> (u32, i64, LevelNode) {
        let step = self.picks.take_step(parent);
        let size = self.puzzle.size;
        let (state, child) = self.states[parent.depth * size..][..2 * size].split_at_mut(size);
        self.steps.apply(step as usize, state, child);
        (step, self.steps.costs[step as usize], LevelNode::at(parent.depth + 1))
    }

    unsafe fn replace_table(&mut self, span: Range<usize>, entries: &[i32]) {
        let lookups = self.lookups.to_mut();
        lookups.tables[span].copy_from_slice(entries);
        self.children.prepare(lookups);
    }

    fn bytes_per_level(&self) -> usize {
        2 * self.puzzle.size + self.picks.bytes_per_level()
    }

    fn reserve(&mut self, levels: usize) {
        self.states.resize(levels * self.puzzle.size, 0);
        self.picks.reserve(levels);
    }
}

impl LayerWalker for Flat<'_> {
    type Cell = i16;

    #[inline(always)]
    fn cells(&self) -> usize {
        self.puzzle.size
    }

    fn write_root(&mut self, state: &[i16], root: &mut [i16]) -> (i64, i32) {
        self.reserve(1);
        root.copy_from_slice(state);
        (self.start(state).1, 0)
    }

    #[inline(always)]
    fn is_goal_state(&self, state: &[i16], _: i32) -> bool {
        self.puzzle.goals.contains(state)
    }

    #[inline(always)]
    fn score_children(
        &mut self,
        state: &[i16],
        _: i32,
        last: Option<u32>,
        room: i64,
        mut offer: impl FnMut(u32, i64, i32),
    ) -> u64 {
        self.states.copy_from_slice(state);
        let mut node = LevelNode::at(0);
        let looked_at = self.expand(&mut node, last, room, &mut { Overshoot::IGNORED });
        while Self::has_child(&node) {
            let step = self.picks.take_step(&mut node) as usize;
            offer(step as u32, self.steps.costs[step] + self.scratch.values[step], 0);
        }
        looked_at
    }

    #[inline(always)]
    fn write_child(&self, parent: &[i16], step: u32, child: &mut [i16]) -> i64 {
        self.steps.apply(step as usize, parent, child);
        self.steps.costs[step as usize]
    }
}

//! The walker that keeps a state in vector registers, a byte a token, and scores every child at once.

use std::marker::PhantomData;

use num_traits::PrimInt;

use super::wide_plan::{MAX_LANES, WidePlan};
use super::{LayerWalker, Overshoot, Walker};

#[cfg(not(target_arch = "x86_64"))]
impl WidePlan<'_> {
    pub fn engine(&self, _: crate::processor::Instructions) -> Option<Box<dyn super::Engine + '_>> {
        None
    }
}

/// A vector register of bytes. Only `Wide` calls these, and it is built only where the processor has
/// their instructions.
pub(super) trait Register: bytemuck::Pod + Send {
    const LANES: usize;

    /// A register with `byte` in every lane.
    fn splat(byte: u8) -> Self;

    fn add(self, other: Self) -> Self;

    fn subtract(self, other: Self) -> Self;

    /// The bytes of `table` that the lanes index, modulo its length of at most 256.
    fn select<const LEN: usize>(self, table: &[Self; LEN]) -> Self;

    /// A bit for each lane that, as a signed byte, exceeds `other`'s.
    fn exceeds(self, other: Self) -> u64;
}

/// A plan's shuffles, laid out for a state of `K` registers.
pub(super) trait Shuffles<R, const K: usize>: Send {
    fn new(plan: &WidePlan) -> Self;

    /// Each move's change to the sum.
    fn changes(&self, state: &[R; K]) -> [R; K];

    fn child(&self, parent: &[R; K], step: u32) -> [R; K];
}

/// The state takes `K` registers of type `R`. `Bits` has a bit for each lane.
pub(super) struct Wide<'a, R, Bits, S, const K: usize> {
    plan: &'a WidePlan<'a>,
    shuffles: S,
    register: PhantomData<R>,
    /// The moves to try after each move, and then at the root.
    successors: Vec<Bits>,
}

#[derive(Clone, Copy)]
pub(super) struct WideNode<R, Bits, const K: usize> {
    state: [R; K],
    /// Each move's change to the sum.
    changes: [R; K],
    picks: Bits,
    sum: i32,
}

impl<R: Register, Bits: PrimInt, const K: usize> WideNode<R, Bits, K> {
    #[inline(always)]
    fn new(state: &[R], sum: i32) -> Self {
        let state = *whole(state);
        Self { state, changes: state, picks: Bits::zero(), sum }
    }

    /// The move of the next picked child.
    #[inline(always)]
    fn take_step(&mut self) -> u32 {
        let step = self.picks.trailing_zeros();
        self.picks = self.picks & (self.picks - Bits::one());
        step
    }
}

#[inline(always)]
fn whole<R, const K: usize>(state: &[R]) -> &[R; K] {
    state.first_chunk().expect("a state takes K registers")
}

pub(super) fn registers<R: Register, const K: usize>(bytes: &[u8]) -> [R; K] {
    std::array::from_fn(|at| bytemuck::pod_read_unaligned(&bytes[at * R::LANES..][..R::LANES]))
}

#[inline(always)]
fn lane<R: Register, const K: usize>(registers: &[R; K], at: usize) -> u8 {
    bytemuck::cast_slice::<R, u8>(registers)[at % (K * R::LANES)]
}

impl<'a, R: Register, Bits: PrimInt + Send, S: Shuffles<R, K>, const K: usize>
    Wide<'a, R, Bits, S, K>
{
    /// # Safety
    /// The processor must have `R`'s instructions.
    pub unsafe fn new(plan: &'a WidePlan) -> Self {
        let moves = &plan.puzzle.moves;
        let all = (0..moves.len()).fold(Bits::zero(), |bits, step| bits | Bits::one() << step);
        let without =
            |skipped: Option<usize>| skipped.map_or(all, |step| all ^ Bits::one() << step);
        Self {
            plan,
            shuffles: S::new(plan),
            register: PhantomData,
            successors: moves.iter().map(|step| without(step.undone_by)).chain([all]).collect(),
        }
    }

    /// The moves whose child's sum is at most `greatest`.
    #[inline(always)]
    fn at_most(node: &WideNode<R, Bits, K>, greatest: i32) -> Bits {
        let limit = R::splat((greatest - node.sum).clamp(-128, 127) as u8);
        let mut above = Bits::zero();
        for at in 0..K {
            let bits = Bits::from(node.changes[at].exceeds(limit)).unwrap_or(Bits::zero());
            above = above | bits << (at * R::LANES);
        }
        !above
    }

    #[cold]
    fn note(
        &self,
        node: WideNode<R, Bits, K>,
        missed: Bits,
        room: i64,
        mut overshoot: Overshoot,
    ) -> Overshoot {
        for step in (0..self.plan.puzzle.moves.len())
            .filter(|&step| missed >> step & Bits::one() != Bits::zero())
        {
            let sum = node.sum + i32::from(lane(&node.changes, step) as i8);
            self.plan.rising.note(sum, room, &mut overshoot);
        }
        overshoot
    }

    #[cold]
    fn holds_goal(&self, state: [R; K]) -> bool {
        let WidePlan { puzzle, least_token, .. } = *self.plan;
        let mut tokens = [0; MAX_LANES];
        for (token, &byte) in tokens.iter_mut().zip(bytemuck::cast_slice::<R, u8>(&state)) {
            *token = least_token.wrapping_add(byte.into());
        }
        puzzle.is_goal(&tokens[..puzzle.size])
    }
}

impl<R: Register, Bits: PrimInt + Send, S: Shuffles<R, K>, const K: usize> Walker
    for Wide<'_, R, Bits, S, K>
{
    type Node = WideNode<R, Bits, K>;

    fn start(&mut self, state: &[i16]) -> (Self::Node, i64) {
        let least = self.plan.least_token;
        let mut bytes = [0; MAX_LANES];
        bytes.iter_mut().zip(state).for_each(|(byte, token)| *byte = (token - least) as u8);
        let (sum, state) = (self.plan.rising.sum(state), registers(&bytes));
        (WideNode { state, changes: state, picks: Bits::zero(), sum }, self.plan.rising.value(sum))
    }

    #[inline(always)]
    fn is_goal(&self, node: &Self::Node) -> bool {
        self.plan.rising.goal_sums.contains(node.sum.into()) && self.holds_goal(node.state)
    }

    #[inline(always)]
    fn expand(
        &mut self,
        node: &mut Self::Node,
        last: Option<u32>,
        room: i64,
        overshoot: &mut Overshoot,
    ) -> u64 {
        node.changes = self.shuffles.changes(&node.state);
        let rising = &self.plan.rising;
        let successors =
            self.successors[last.map_or(self.successors.len() - 1, |step| step as usize)];
        node.picks = successors & Self::at_most(node, rising.greatest_sum(room));
        if overshoot.news() > 0 {
            let news = successors
                & !node.picks
                & Self::at_most(node, rising.greatest_news(room, *overshoot));
            if news != Bits::zero() {
                *overshoot = self.note(*node, news, room, *overshoot);
            }
        }
        successors.count_ones().into()
    }

    #[inline(always)]
    fn has_child(node: &Self::Node) -> bool {
        node.picks != Bits::zero()
    }

    #[inline(always)]
    fn take_child(&mut self, parent: &mut Self::Node) -> (u32, i64, Self::Node) {
        let step = parent.take_step();
        let state = self.shuffles.child(&parent.state, step);
        let sum = parent.sum + i32::from(lane(&{ parent.changes }, step as usize) as i8);
        (step, 1, WideNode { state, changes: state, picks: Bits::zero(), sum })
    }
}

impl<R: Register, Bits: PrimInt + Send, S: Shuffles<R, K>, const K: usize> LayerWalker
    for Wide<'_, R, Bits, S, K>
{
    type Cell = R;

    #[inline(always)]
    fn cells(&self) -> usize {
        K
    }

    fn write_root(&mut self, state: &[i16], root: &mut [R]) -> (i64, i32) {
        let (node, value) = self.start(state);
        root.copy_from_slice(&node.state);
        (value, node.sum)
    }

    #[inline(always)]
    fn is_goal_state(&self, state: &[R], sum: i32) -> bool {
        self.is_goal(&WideNode::new(state, sum))
    }

    #[inline(always)]
    fn score_children(
        &mut self,
        state: &[R],
        sum: i32,
        last: Option<u32>,
        room: i64,
        mut offer: impl FnMut(u32, i64, i32),
    ) -> u64 {
        let mut node = WideNode::new(state, sum);
        let looked_at = self.expand(&mut node, last, room, &mut { Overshoot::IGNORED });
        let changes = node.changes;
        while Self::has_child(&node) {
            let step = node.take_step();
            let sum = sum + i32::from(lane(&changes, step as usize) as i8);
            offer(step, 1 + self.plan.rising.value(sum), sum);
        }
        looked_at
    }

    #[inline(always)]
    fn write_child(&self, parent: &[R], step: u32, child: &mut [R]) -> i64 {
        child.copy_from_slice(&self.shuffles.child(whole(parent), step));
        1
    }
}

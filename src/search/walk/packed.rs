//! The walker for small puzzles in which one token, such as a blank, swaps with a neighbour, under a
//! sum of a term for each token. The whole state is one integer.

use num_traits::{AsPrimitive, PrimInt};

use super::rising::Rising;
use super::{Engine, LayerWalker, Overshoot, Portable, Walker};
use crate::plan::{Plan, Tables};
use crate::puzzle::{Move, Puzzle};
use crate::search::guards::Pivot;

/// The most moves that a state allows.
const MAX_CHOICES: usize = 4;
/// Tokens count from 0 and are less than this.
const TOKENS: usize = 32;
/// A change that no bound admits.
const NEVER: i32 = 1 << 28;

pub(in crate::search) struct PackedPlan<'a> {
    puzzle: &'a Puzzle,
    pivot: Pivot,
    rising: Rising,
    least_token: i16,
    /// The bits that a token takes.
    width: usize,
    /// What to try after each move, then at a root with the pivot at each position.
    menus: Vec<Menu>,
}

#[derive(Clone)]
struct Menu {
    count: usize,
    choices: [Choice; MAX_CHOICES],
}

#[derive(Clone)]
struct Choice {
    step: u32,
    /// The bit offsets of the pivot, and of the token that it swaps with.
    pivot: u8,
    other: u8,
    /// The change to the sum, for each such token.
    changes: [i32; TOKENS],
}

impl<'a> PackedPlan<'a> {
    /// A model of the operations in one expansion.
    pub const OPERATIONS: f64 = 30.0;

    pub fn new(plan: &Plan, tables: &Tables, puzzle: &'a Puzzle, pivot: &Pivot) -> Option<Self> {
        let tokens = puzzle.tokens();
        let width = tokens.count().next_power_of_two().ilog2().max(1) as usize;
        let is_small = tokens.count() <= TOKENS && width * puzzle.size <= 128;
        let is_unary = plan.terms().all(|term| plan.shape(term).arity == 1);
        if !is_small || !is_unary || pivot.moves.iter().any(|moves| moves.len() > MAX_CHOICES) {
            return None;
        }
        let rising = Rising::new(plan, tables, puzzle)?;
        let choice = |place: usize, step: u32| {
            let other = swaps_with(&puzzle.moves[step as usize], place)?;
            let mut changes = [NEVER; TOKENS];
            let mut state = puzzle.goal().to_vec();
            for (change, token) in changes.iter_mut().zip(tokens.values()) {
                (state[place], state[other]) = (pivot.token, token as i16);
                let before = rising.sum(&state);
                state.swap(place, other);
                *change = rising.sum(&state) - before;
            }
            Some((
                other,
                Choice {
                    step,
                    pivot: (width * place) as u8,
                    other: (width * other) as u8,
                    changes,
                },
            ))
        };
        let at_place = |(place, moves): (usize, &Vec<u32>)| {
            moves.iter().map(|&step| choice(place, step)).collect()
        };
        let by_place: Vec<Vec<(usize, Choice)>> =
            pivot.moves.iter().enumerate().map(at_place).collect::<Option<_>>()?;
        let menu = |place: usize, skipped: Option<usize>| {
            let choices = by_place[place].iter().map(|(_, choice)| choice);
            let choices: Vec<&Choice> =
                choices.filter(|choice| Some(choice.step as usize) != skipped).collect();
            let idle = Choice { step: 0, pivot: 0, other: 0, changes: [NEVER; TOKENS] };
            let nth = |at: usize| choices.get(at).copied().unwrap_or(&idle).clone();
            Menu { count: choices.len(), choices: std::array::from_fn(nth) }
        };
        let mut by_step: Vec<&(usize, Choice)> = by_place.iter().flatten().collect();
        by_step.sort_by_key(|(_, choice)| choice.step);
        let after = by_step
            .iter()
            .map(|(place, choice)| menu(*place, puzzle.moves[choice.step as usize].undone_by));
        let menus = after.chain((0..puzzle.size).map(|place| menu(place, None))).collect();
        Some(Self {
            puzzle,
            pivot: pivot.clone(),
            rising,
            least_token: tokens.low as i16,
            width,
            menus,
        })
    }

    pub fn engine(&self, use_avx2: bool) -> Box<dyn Engine + '_> {
        if self.width * self.puzzle.size <= 64 {
            Box::new(Portable::new(Packed::<u64>::new(self), use_avx2))
        } else {
            Box::new(Portable::new(Packed::<u128>::new(self), use_avx2))
        }
    }
}

/// The position that a move swaps with `place`, if that is all it does.
fn swaps_with(step: &Move, place: usize) -> Option<usize> {
    let [a, b] = step.changes[..] else { return None };
    [a, b].iter().find(|change| usize::from(change.to) == place).map(|change| change.from.into())
}

struct Packed<'a, Board> {
    plan: &'a PackedPlan<'a>,
    token_mask: usize,
    pivot: Board,
    /// What to try at the root of a beam.
    root_menu: &'a Menu,
}

#[derive(Clone, Copy)]
struct PackedNode<'a, Board> {
    board: Board,
    menu: &'a Menu,
    sum: i32,
    picks: u32,
}

impl<'a, Board: PrimInt + Send + From<u8> + AsPrimitive<usize>> Packed<'a, Board> {
    fn new(plan: &'a PackedPlan) -> Self {
        let pivot = ((plan.pivot.token - plan.least_token) as u8).into();
        Self { plan, token_mask: (1 << plan.width) - 1, pivot, root_menu: &plan.menus[0] }
    }

    #[inline(always)]
    fn token(&self, board: Board, offset: u8) -> usize {
        (board >> offset.into()).as_() & self.token_mask & (TOKENS - 1)
    }

    #[inline(always)]
    fn sum_after(&self, node: &PackedNode<Board>, at: usize) -> i32 {
        let choice = &node.menu.choices[at];
        node.sum + choice.changes[self.token(node.board, choice.other)]
    }

    #[cold]
    fn holds_goal(&self, board: Board) -> bool {
        let PackedPlan { puzzle, width, least_token, .. } = *self.plan;
        let token = |at: usize| least_token + self.token(board, (width * at) as u8) as i16;
        puzzle.is_goal(&(0..puzzle.size).map(token).collect::<Vec<i16>>())
    }
}

impl<'a, Board: PrimInt + Send + From<u8> + AsPrimitive<usize>> Walker for Packed<'a, Board> {
    type Node = PackedNode<'a, Board>;

    fn start(&mut self, state: &[i16]) -> (Self::Node, i64) {
        let plan = self.plan;
        let push = |board: Board, token: &i16| {
            board << plan.width | ((token - plan.least_token) as u8).into()
        };
        let board = state.iter().rev().fold(Board::zero(), push);
        let menu = &plan.menus[plan.puzzle.moves.len() + plan.pivot.place_in(state)];
        let sum = plan.rising.sum(state);
        (PackedNode { board, menu, sum, picks: 0 }, plan.rising.value(sum))
    }

    #[inline(always)]
    fn is_goal(&self, node: &Self::Node) -> bool {
        self.plan.rising.goal_sums.contains(node.sum.into()) && self.holds_goal(node.board)
    }

    #[inline(always)]
    fn expand(
        &mut self,
        node: &mut Self::Node,
        _: Option<u32>,
        room: i64,
        overshoot: &mut Overshoot,
    ) -> u64 {
        let rising = &self.plan.rising;
        let (greatest, news) = (rising.greatest_sum(room), rising.greatest_news(room, *overshoot));
        let mut visit = |at: usize| {
            let sum = self.sum_after(node, at);
            if ((sum - greatest - 1) as u32) < (news - greatest) as u32 {
                std::hint::cold_path();
                rising.note(sum, room, overshoot);
            }
            u32::from(sum <= greatest) << at
        };
        // The move that would undo the last one is off the menu, so the last choice is rare.
        let mut picks = visit(0) | visit(1) | visit(2);
        if node.menu.count == MAX_CHOICES {
            picks |= visit(3);
        }
        node.picks = picks;
        node.menu.count as u64
    }

    #[inline(always)]
    fn has_child(node: &Self::Node) -> bool {
        node.picks != 0
    }

    #[inline(always)]
    fn take_child(&mut self, parent: &mut Self::Node) -> (u32, i64, Self::Node) {
        let at = parent.picks.trailing_zeros() as usize % MAX_CHOICES;
        parent.picks &= parent.picks - 1;
        let choice = &parent.menu.choices[at];
        let flip = self.pivot ^ (self.token(parent.board, choice.other) as u8).into();
        let board = parent.board ^ flip << choice.pivot.into() ^ flip << choice.other.into();
        let menu = &self.plan.menus[choice.step as usize];
        (choice.step, 1, PackedNode { board, menu, sum: self.sum_after(parent, at), picks: 0 })
    }
}

impl<Board> LayerWalker for Packed<'_, Board>
where
    Board: PrimInt + Send + From<u8> + AsPrimitive<usize> + bytemuck::Pod,
{
    type Cell = Board;

    #[inline(always)]
    fn cells(&self) -> usize {
        1
    }

    fn write_root(&mut self, state: &[i16], root: &mut [Board]) -> (i64, i32) {
        let (node, value) = self.start(state);
        (root[0], self.root_menu) = (node.board, node.menu);
        (value, node.sum)
    }

    #[inline(always)]
    fn is_goal_state(&self, state: &[Board], sum: i32) -> bool {
        self.is_goal(&PackedNode { board: state[0], menu: self.root_menu, sum, picks: 0 })
    }

    #[inline(always)]
    fn score_children(
        &mut self,
        state: &[Board],
        sum: i32,
        last: Option<u32>,
        room: i64,
        mut offer: impl FnMut(u32, i64, i32),
    ) -> u64 {
        let menu = last.map_or(self.root_menu, |step| &self.plan.menus[step as usize]);
        let mut node = PackedNode { board: state[0], menu, sum, picks: 0 };
        let looked_at = self.expand(&mut node, last, room, &mut { Overshoot::IGNORED });
        while Self::has_child(&node) {
            let (step, cost, child) = self.take_child(&mut node);
            offer(step, cost + self.plan.rising.value(child.sum), child.sum);
        }
        looked_at
    }

    #[inline(always)]
    fn write_child(&self, parent: &[Board], step: u32, child: &mut [Board]) -> i64 {
        let swap = self.plan.puzzle.moves[step as usize].changes[0];
        let [a, b] = [swap.to, swap.from].map(|at| self.plan.width * usize::from(at));
        let flip: Board =
            ((self.token(parent[0], a as u8) ^ self.token(parent[0], b as u8)) as u8).into();
        child[0] = parent[0] ^ flip << a ^ flip << b;
        1
    }
}

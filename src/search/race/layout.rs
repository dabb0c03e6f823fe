//! A tiny plan laid out for a race: every term of every child, each in a byte lane.
#![cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]

use crate::graph::{Binary, Node};
use crate::plan::{Plan, Subject, Term};
use crate::puzzle::Change;
use crate::search::Kernel;

/// The most tokens, and the most moves with staying put as one more.
pub(super) const WIDTH: usize = 16;
pub(super) const MAX_ENTRIES: usize = 256;
const MAX_TERMS: usize = 48;

/// A state, a byte a token, counting from the least token.
pub(super) type Bytes = [u8; WIDTH];

#[derive(Clone)]
pub(crate) struct RaceLayout {
    /// One for each term of the sum.
    pub(super) slots: Vec<Slot>,
    /// The length of a row of the tables.
    pub(super) stride: u8,
    /// For each move and then for staying put, the position that each token comes from.
    pub(super) sources: [Bytes; WIDTH],
    /// The moves to try after each of those.
    pub(super) successors: [u16; WIDTH],
    /// The number of moves, which is also the lane of staying put.
    pub(super) moves: usize,
    /// The goal that starts with each token, or bytes that no state has.
    pub(super) goals: [Bytes; WIDTH],
    pub(super) entries: usize,
    least_token: i16,
}

/// One term, in each child: its entry is `base + stride * state[scaled] + state[plain]`.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub scaled: Bytes,
    pub plain: Bytes,
    pub base: u8,
}

/// As a position, this reads 0.
pub(super) const NOWHERE: u8 = 0x80;

impl RaceLayout {
    /// Nothing unless the kernel's heuristic is a plain sum of holes of at most two tokens, on a tiny
    /// puzzle with no conditions, signs or costs.
    pub fn new(kernel: &Kernel) -> Option<Self> {
        let (plan, puzzle) = (kernel.plan.as_ref()?, kernel.puzzle);
        let (moves, entries) = (puzzle.moves.len(), kernel.holes.last()?.span().end);
        let is_plain = !puzzle.has_conditions()
            && !puzzle.is_signed()
            && puzzle.moves.iter().all(|step| step.cost == 1);
        let is_tiny = puzzle.size <= WIDTH
            && puzzle.tokens().count() <= WIDTH
            && moves < WIDTH
            && entries <= MAX_ENTRIES;
        let [sum] = &plan.sums[..] else { return None };
        if !is_plain || !is_tiny || sum.len() > MAX_TERMS || !is_the_sum(plan) {
            return None;
        }
        let mut sources = [std::array::from_fn(|at| at as u8); WIDTH];
        let mut successors = [(1 << moves) - 1; WIDTH];
        for (number, step) in puzzle.moves.iter().enumerate() {
            step.changes
                .iter()
                .for_each(|&Change { to, from, .. }| sources[number][usize::from(to)] = from as u8);
            successors[number] ^= step.undone_by.map_or(0, |skipped| 1 << skipped);
        }
        let stride = kernel
            .holes
            .iter()
            .filter_map(|hole| hole.arguments.get(1))
            .next()
            .map_or(1, |row| row.count());
        let slots =
            sum.iter().map(|term| slot(kernel, stride, term, &sources)).collect::<Option<_>>()?;
        let stride = stride as u8;
        let least_token = puzzle.tokens().low as i16;
        let mut layout = Self {
            slots,
            stride,
            sources,
            successors,
            moves,
            goals: [[u8::MAX; WIDTH]; WIDTH],
            entries,
            least_token,
        };
        for goal in puzzle.goals.iter() {
            let goal = layout.bytes(goal);
            let known = std::mem::replace(&mut layout.goals[usize::from(goal[0])], goal);
            (known[0] == u8::MAX).then_some(())?;
        }
        Some(layout)
    }

    pub(super) fn bytes(&self, state: &[i16]) -> Bytes {
        std::array::from_fn(|at| state.get(at).map_or(0, |token| (token - self.least_token) as u8))
    }
}

/// A constant added to the sum changes no search.
fn is_the_sum(plan: &Plan) -> bool {
    let sum = match plan.graph[plan.formula] {
        Node::Binary(Binary::Add, [sum, constant]) if plan.graph.constant(constant).is_some() => {
            sum
        }
        _ => plan.formula,
    };
    plan.graph[sum] == Node::Input(0)
}

fn slot(kernel: &Kernel, stride: usize, term: &Term, sources: &[Bytes; WIDTH]) -> Option<Slot> {
    let (plan, puzzle, holes) = (kernel.plan.as_ref()?, kernel.puzzle, &kernel.holes);
    let (shape, reads) = (plan.shape(term), plan.reads(term));
    let Node::Hole(hole, _, ref arguments) = plan.graph[shape.root] else { return None };
    let layout = holes
        .get(hole as usize)
        .filter(|_| shape.subject == Subject::Tokens && shape.arity <= 2)?;
    // The entry when each token is this much above the least.
    let entry = |above: [i64; 2]| {
        let argument = |&id| match plan.graph[id] {
            Node::Input(input) => Some(puzzle.tokens().low + above[input as usize]),
            _ => plan.graph.integer(id),
        };
        Some(layout.index(arguments.iter().map(argument).collect::<Option<Vec<i64>>>()?))
    };
    let base = entry([0, 0])?;
    let (mut scaled, mut plain) = (None, None);
    for (read, above) in reads.iter().zip([[1, 0], [0, 1]]) {
        let operand = match entry(above)? - base {
            1 => &mut plain,
            step if step == stride => &mut scaled,
            _ => return None,
        };
        operand
            .replace(sources.map(|sources| sources[usize::from(read.at)]))
            .is_none()
            .then_some(())?;
    }
    let [scaled, plain] = [scaled, plain].map(|positions| positions.unwrap_or([NOWHERE; WIDTH]));
    Some(Slot { scaled, plain, base: base as u8 })
}

//! Which moves a state allows.

use crate::error::Result;
use crate::graph::{Id, Node, Value};
use crate::jit::{Job, StateRoutine};
use crate::puzzle::Puzzle;

pub(super) enum Guards {
    /// Every move, always.
    Open(Vec<u32>),
    Pivot(Pivot),
    /// Each move's condition, compiled.
    Tested(StateRoutine, usize),
}

/// Every move asks only that one token, such as a blank, is at some position.
#[derive(Clone)]
pub(super) struct Pivot {
    pub token: i16,
    /// The moves that each of its positions allows.
    pub moves: Vec<Vec<u32>>,
}

/// Scratch space for `Guards::allowed`.
#[derive(Default)]
pub(super) struct GuardScratch {
    words: Vec<i64>,
    allowed: Vec<u32>,
}

impl Guards {
    pub fn new(puzzle: &Puzzle) -> Result<Self> {
        if puzzle.moves.iter().all(|step| step.condition.is_none()) {
            return Ok(Self::Open((0..puzzle.moves.len() as u32).collect()));
        }
        if let Some(pivot) = Pivot::find(puzzle) {
            return Ok(Self::Pivot(pivot));
        }
        let mut graph = puzzle.conditions.clone();
        let always = graph.add(Node::Constant(Value::Bool(true)));
        let roots: Vec<Id> =
            puzzle.moves.iter().map(|step| step.condition.unwrap_or(always)).collect();
        let job = Job { graph: &graph, roots: &roots, domain: &puzzle.domain(), layouts: &[] };
        Ok(Self::Tested(StateRoutine::new(job, None)?, roots.len()))
    }

    pub fn reads_state(&self) -> bool {
        !matches!(self, Self::Open(_))
    }

    /// About what part of the moves a state allows.
    pub fn share(&self) -> f64 {
        match self {
            Self::Open(_) => 1.0,
            Self::Pivot(pivot) => 1.0 / pivot.moves.len() as f64,
            Self::Tested(..) => 0.5,
        }
    }

    /// The moves that `state` allows, in order.
    ///
    /// # Safety
    /// The tokens must be within the puzzle's range.
    #[inline(always)]
    pub unsafe fn allowed<'a>(&'a self, state: &[i16], scratch: &'a mut GuardScratch) -> &'a [u32] {
        match self {
            Self::Open(all) => all,
            Self::Pivot(pivot) => &pivot.moves[pivot.place_in(state)],
            Self::Tested(routine, count) => {
                scratch.words.resize(count + routine.scratch_words, 0);
                let (holds, words) = scratch.words.split_at_mut(*count);
                // SAFETY: the caller vouches for the tokens, and conditions have no holes.
                unsafe { routine.run(state, &[], holds, words) };
                scratch.allowed.clear();
                scratch
                    .allowed
                    .extend((0..*count as u32).filter(|&step| holds[step as usize] != 0));
                &scratch.allowed
            }
        }
    }
}

impl Pivot {
    fn find(puzzle: &Puzzle) -> Option<Self> {
        let (mut pivot, mut moves) = (None, vec![Vec::new(); puzzle.size]);
        for (guard, number) in puzzle.guards.iter().zip(0..) {
            let [(position, token)] = guard.tokens[..] else { return None };
            if !guard.is_plain() || *pivot.get_or_insert(token) != token {
                return None;
            }
            moves[position].push(number);
        }
        let token = pivot.filter(|&token| token == 0 || !puzzle.is_signed())?;
        let is_unique = puzzle.goal().iter().filter(|&&other| other == token).count() == 1;
        is_unique.then_some(Self { token, moves })
    }

    #[inline]
    pub fn place_in(&self, state: &[i16]) -> usize {
        // A sum has no early exit to mispredict, and vectorises.
        let places =
            state.iter().zip(0_u16..).map(|(&token, at)| if token == self.token { at } else { 0 });
        places.sum::<u16>().into()
    }
}

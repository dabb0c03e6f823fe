//! A puzzle's moves, laid out for making children quickly.

use std::ops::{Mul, Range};

use itertools::Itertools;

use crate::puzzle::{Change, Puzzle};

#[derive(Clone, Copy)]
struct Placement {
    to: u16,
    from: u16,
    sign: i16,
}

/// Neighbouring tokens that stay neighbours, and so are moved a vector at a time.
struct Run {
    to: Range<usize>,
    /// The lowest position that they come from.
    from: usize,
    is_reversed: bool,
    sign: i16,
}

/// A shorter run is faster as placements.
const MIN_RUN: usize = 32;

pub(super) struct Steps {
    runs: Vec<Run>,
    placements: Vec<Placement>,
    /// Where each move's placements and runs start, and where the last one's end.
    starts: Vec<(usize, usize)>,
    /// Whether each move lists every position.
    complete: bool,
    pub costs: Vec<i64>,
    /// The cost of every move, if they all have the same.
    pub common_cost: Option<i64>,
    pub undone_by: Vec<Option<u32>>,
}

impl Steps {
    pub fn new(puzzle: &Puzzle) -> Self {
        // On a short state, a loop of one length beats a copy and a loop that is mispredicted.
        let changes: usize = puzzle.moves.iter().map(|step| step.changes.len()).sum();
        let complete = puzzle.size <= 12
            || (puzzle.size <= 40 && 3 * changes >= puzzle.size * puzzle.moves.len());
        let placement = |&Change { to, from, negated }: &Change| Placement {
            to,
            from,
            sign: if negated { -1 } else { 1 },
        };
        let (mut placements, mut runs, mut starts) = (Vec::new(), Vec::new(), vec![(0, 0)]);
        for step in &puzzle.moves {
            if complete {
                let start = placements.len();
                placements.extend((0..puzzle.size as u16).map(|to| Placement {
                    to,
                    from: to,
                    sign: 1,
                }));
                for change in &step.changes {
                    placements[start + usize::from(change.to)] = placement(change);
                }
            } else {
                // No position is read twice, so a run cannot turn round.
                let follows = |a: &Change, b: &Change| {
                    a.to + 1 == b.to && a.from.abs_diff(b.from) == 1 && a.negated == b.negated
                };
                for run in step.changes.chunk_by(follows) {
                    if run.len() < MIN_RUN {
                        placements.extend(run.iter().map(placement));
                        continue;
                    }
                    let (first, last) = (run[0], run[run.len() - 1]);
                    runs.push(Run {
                        to: first.to.into()..usize::from(last.to) + 1,
                        from: first.from.min(last.from).into(),
                        is_reversed: first.from > last.from,
                        sign: placement(&first).sign,
                    });
                }
            }
            starts.push((placements.len(), runs.len()));
        }
        let costs: Vec<i64> = puzzle.moves.iter().map(|step| step.cost.into()).collect();
        let undone_by = puzzle.moves.iter().map(|step| Some(step.undone_by? as u32)).collect();
        let common_cost = costs.iter().copied().all_equal_value().ok();
        Self { runs, placements, starts, complete, costs, common_cost, undone_by }
    }

    #[inline(always)]
    pub fn apply<Token>(&self, step: usize, parent: &[Token], child: &mut [Token])
    where
        Token: Copy + From<i16> + Mul<Output = Token>,
    {
        let (start, end) = (self.starts[step], self.starts[step + 1]);
        let placements = &self.placements[start.0..end.0];
        let token =
            |placement: &Placement| parent[usize::from(placement.from)] * placement.sign.into();
        if self.complete {
            child.iter_mut().zip(placements).for_each(|(slot, placement)| *slot = token(placement));
        } else {
            child.copy_from_slice(parent);
            placements
                .iter()
                .for_each(|placement| child[usize::from(placement.to)] = token(placement));
            for Run { to, from, is_reversed, sign } in &self.runs[start.1..end.1] {
                let (slots, tokens) =
                    (child[to.clone()].iter_mut(), parent[*from..][..to.len()].iter());
                let carry = |(slot, &token): (&mut Token, &Token)| *slot = token * (*sign).into();
                match is_reversed {
                    true => slots.zip(tokens.rev()).for_each(carry),
                    false => slots.zip(tokens).for_each(carry),
                }
            }
        }
    }
}

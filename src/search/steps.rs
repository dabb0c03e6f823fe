//! A puzzle's moves, laid out for making children quickly.

use itertools::Itertools;

use crate::puzzle::{Change, Puzzle};

#[derive(Clone, Copy)]
struct Placement {
    to: u16,
    from: u16,
    sign: i16,
}

pub(super) struct Steps {
    placements: Vec<Placement>,
    /// Where each move's placements start, and where the last one's end.
    starts: Vec<usize>,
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
        let (mut placements, mut starts) = (Vec::with_capacity(changes), vec![0]);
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
                placements.extend(step.changes.iter().map(placement));
            }
            starts.push(placements.len());
        }
        let costs: Vec<i64> = puzzle.moves.iter().map(|step| step.cost.into()).collect();
        let undone_by = puzzle.moves.iter().map(|step| Some(step.undone_by? as u32)).collect();
        let common_cost = costs.iter().copied().all_equal_value().ok();
        Self { placements, starts, complete, costs, common_cost, undone_by }
    }

    #[inline(always)]
    pub fn apply(&self, step: usize, parent: &[i16], child: &mut [i16]) {
        let placements = &self.placements[self.starts[step]..self.starts[step + 1]];
        let token = |placement: &Placement| parent[usize::from(placement.from)] * placement.sign;
        if self.complete {
            child.iter_mut().zip(placements).for_each(|(slot, placement)| *slot = token(placement));
        } else {
            child.copy_from_slice(parent);
            placements
                .iter()
                .for_each(|placement| child[usize::from(placement.to)] = token(placement));
        }
    }
}

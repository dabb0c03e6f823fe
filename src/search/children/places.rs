//! Sums over `inverse(state)`.
//!
//! Which of their terms a move changes depends on the state. But a term's value in every child
//! depends only on where its tokens are now, so it is a row in a table, and the children's sums are
//! a sum of rows.

use crate::graph::{Interval, Layout};
use crate::plan::{Plan, Subject};
use crate::puzzle::Puzzle;

const MAX_ENTRIES: usize = 1 << 24;
/// Rows are padded to whole blocks of this many entries, which is three AVX2 registers.
const BLOCK: usize = 24;

pub(in crate::search) struct PlaceRows {
    size: usize,
    /// The moves, and staying put.
    children: usize,
    /// A row's entries: one for each move, one for staying put, then padding.
    width: usize,
    /// For each place, a row of where its token goes, from 1.
    destinations: Vec<i64>,
    /// The tables of the shapes that read places.
    shapes: Vec<Layout>,
    sums: Vec<Vec<PlaceTerm>>,
    rows: usize,
}

/// Its row is `stride * place(tokens[0]) + place(tokens[1])` rows on, with places from 0.
struct PlaceTerm {
    first_block: usize,
    stride: usize,
    tokens: [u16; 2],
}

impl PlaceRows {
    /// Nothing, if a term over places is not a table of one or two of them, or the rows are too many.
    pub fn new(plan: &Plan, puzzle: &Puzzle) -> Option<Self> {
        let (size, width) = (puzzle.size, (puzzle.moves.len() + 1).next_multiple_of(BLOCK));
        let (mut shapes, mut first_rows, mut rows) = (Vec::new(), Vec::new(), 0);
        for shape in &plan.shapes {
            first_rows.push(rows);
            if shape.subject == Subject::Places {
                shapes.push(shape.layout.clone().filter(|_| shape.arity <= 2)?);
                rows += size.pow(shape.arity as u32);
            }
        }
        let mut sums = Vec::new();
        for sum in &plan.sums {
            let terms = sum.iter().filter(|term| plan.shape(term).subject == Subject::Places);
            let reach = terms
                .clone()
                .map(|term| plan.shape(term).range.abs().unwrap_or(Interval::ALL).high);
            i32::try_from(reach.fold(0, i64::saturating_add)).ok()?;
            let terms = terms.map(|term| {
                let reads = plan.reads(term);
                let tokens = [reads[0].at + 1, reads[reads.len() - 1].at + 1];
                PlaceTerm {
                    first_block: first_rows[term.shape as usize] * width / BLOCK,
                    stride: size * (reads.len() - 1),
                    tokens,
                }
            });
            sums.push(terms.collect());
        }
        if rows * width > MAX_ENTRIES {
            return None;
        }
        let places = if rows == 0 { 0 } else { size as i64 };
        let mut destinations: Vec<i64> =
            (1..=places).flat_map(|place| vec![place; width]).collect();
        for (number, step) in puzzle.moves.iter().enumerate().filter(|_| rows > 0) {
            for change in &step.changes {
                destinations[usize::from(change.from) * width + number] = i64::from(change.to) + 1;
            }
        }
        Some(Self {
            size,
            children: puzzle.moves.len() + 1,
            width,
            destinations,
            shapes,
            sums,
            rows,
        })
    }

    /// A model of the operations in one expansion.
    pub fn operations(&self) -> f64 {
        (self.sums.iter().map(Vec::len).sum::<usize>() * self.children.next_multiple_of(16) / 4)
            as f64
    }

    pub fn scratch_words(&self) -> usize {
        self.width + self.size + 1
    }

    /// Derives the rows from the shapes' tables.
    pub fn fill(&self, tables: &[i32], rows: &mut Vec<i32>) {
        rows.clear();
        rows.reserve(self.rows * self.width);
        let each_place = || self.destinations.chunks_exact(self.width);
        for layout in &self.shapes {
            for first in each_place() {
                if layout.arguments.len() == 1 {
                    rows.extend(first.iter().map(|&place| tables[layout.index([place])]));
                    continue;
                }
                for second in each_place() {
                    rows.extend(
                        first.iter().zip(second).map(|(&a, &b)| tables[layout.index([a, b])]),
                    );
                }
            }
        }
    }

    /// The terms of the nth sum, added up for each child and then for the state itself.
    #[inline(always)]
    pub fn add_up<'a>(
        &self,
        sum: usize,
        state: &[i16],
        rows: &[i32],
        scratch: &'a mut [i32],
    ) -> &'a [i32] {
        let terms = &self.sums[sum];
        if terms.is_empty() {
            return &[];
        }
        let (totals, places) = scratch.split_at_mut(self.width);
        let (blocks, blocks_in_row) = (rows.as_chunks::<BLOCK>().0, self.width / BLOCK);
        for (at, token) in state.iter().enumerate() {
            if let Some(place) = places.get_mut(usize::from(token.unsigned_abs())) {
                *place = (at * blocks_in_row) as i32;
            }
        }
        // One block of every row at a time, so that its total stays in registers.
        for (column, total) in totals.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            let (mut so_far, blocks) = ([0; BLOCK], &blocks[column..]);
            for &PlaceTerm { first_block, stride, tokens: [a, b] } in terms {
                let place = |token: u16| places[usize::from(token)] as usize;
                let block = &blocks[first_block + stride * place(a) + place(b)];
                for lane in 0..BLOCK {
                    so_far[lane] += block[lane];
                }
            }
            *total = so_far;
        }
        totals
    }
}
